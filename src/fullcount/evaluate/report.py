"""A scored run, whatever its kind. The comparison and every view are functions of this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fullcount.core.model import ModelInfo
from fullcount.evaluate.evidence import Evidence
from fullcount.evaluate.metrics import Metrics
from fullcount.evaluate.records import Header, Pass
from fullcount.evaluate.store import Run
from fullcount.evaluate.verdict import EXIT_CODES, Verdict, Word


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """How one case, or one block of speech, went in one pass."""

    id: str
    text: str
    expected: Any
    # Whether it counts towards accuracy.
    correct: bool
    # For each of the kind's own metrics that it counts towards, whether it has that one's fault.
    faults: Mapping[str, bool] = field(default_factory=dict)
    # What was wrong with it. A row can be correct and still have a fault.
    why: str | None
    # Whether it ended in an error rather than in a wrong answer.
    is_error: bool
    # Whether an outage or an early end took its answer, so that it says nothing of the feature.
    is_lost: bool
    was_run: bool = True
    seconds: float = 0.0
    replies: Sequence[str] = ()
    # Its entry in `--out`, and its cells in the CSV.
    details: Mapping[str, Any]
    cells: Sequence[Any]


@dataclass(frozen=True)
class Table:
    head: tuple[str, ...]
    body: Sequence[tuple[str, ...]]


@dataclass(frozen=True, kw_only=True)
class Result:
    """One pass, scored and held against its gate."""

    planned: Pass
    # The model that really answered; None for a pass that never started.
    info: ModelInfo | None
    # What sets it apart from the run's other passes, in a sentence and in a table's cell.
    title: str
    short_title: str
    # What it was measured in, such as "under stress".
    setting: str = ""
    verdict: Verdict
    # What weakens the verdict and is the kind's own to say, such as leaks.
    weaknesses: Sequence[str]
    # False where nothing ran, so that there are no figures to show.
    has_figures: bool
    # Its figures by field and value, for a kind whose answers have them.
    breakdown: Table | None = None
    facts: Sequence[tuple[str, str]]
    evidence: Evidence
    # Counts for scripts, as name=value. The start of this line never changes.
    score: str
    # Each is read from the run's files when it is called, so a large run is never held in memory.
    rows: Callable[[], Iterator[Row]]
    failures: Callable[[], Iterator[Row]]
    # What it was measured under, by name. A comparison names those that differ.
    conditions: Mapping[str, str]
    # How many rows an outage or an early end took.
    lost: int
    # Why else its figures may mislead beside another run's. Each reads on from the run's name.
    cautions: Sequence[str] = ()
    # The kind's own keys in `--out`.
    details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def metrics(self) -> Metrics:
        return self.verdict.count.metrics

    @property
    def subject(self) -> str:
        what = "the model alone" if self.planned.subject == "model" else "the feature as shipped"
        return f"{what}, {self.setting}" if self.setting else what

    @property
    def caveats(self) -> list[str]:
        """What the verdict does not mean, however it is shown. Each has a line under it."""
        return [*self.verdict.terms, *self.weaknesses, *self.verdict.unsettled]


@dataclass(frozen=True)
class Page:
    """A kind's part of the HTML report: NAME.html.j2, NAME.js and any NAME.css in a package."""

    package: str
    name: str
    # What the template is given, beyond the report.
    values: Callable[[], Mapping[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Report:
    run: Run[Header]
    # What one row is called: "case" or "block".
    unit: str
    finished: bool
    results: Sequence[Result]
    # Whether another pass that the verdict needs was not run to its end.
    is_cut_short: bool = False
    # Tables that set the passes side by side, and sentences to go under them.
    tables: Sequence[Table] = ()
    remarks: Sequence[str] = ()
    # Whether the terminal prints the score line of every result, or the headline's alone.
    scores_all: bool = False
    # Further lists of rows, each under its heading.
    asides: Sequence[tuple[str, Callable[[], Iterator[Row]]]] = ()
    # The keys of the metrics that a comparison shows, by their headings.
    compared: Mapping[str, str]
    # The headings of a row's `cells`.
    columns: Sequence[str]
    # The kind's own keys at the top of `--out`.
    details: Mapping[str, Any] = field(default_factory=dict)
    can_resume: bool = False
    page: Page
    # The model's replies as a file for `replay:FILE`, in pieces.
    recordings: Callable[[], Iterator[str]]

    @property
    def headline(self) -> Result:
        """The result that the views lead with."""
        return self.results[self.run.header.lead]

    @property
    def verdict(self) -> Word:
        """What the exit code stands for."""
        word = self.headline.verdict.word
        return "cannot_judge" if word == "pass" and self.is_cut_short else word

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

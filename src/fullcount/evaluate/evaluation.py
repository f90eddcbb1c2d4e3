"""How a kind of feature is measured and scored: the half of a kind that production never loads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from fullcount.core.errors import InputError
from fullcount.core.places import DEFAULT_RUNS
from fullcount.engine.declaration import Declaration
from fullcount.evaluate.health import Finding
from fullcount.evaluate.records import Header
from fullcount.evaluate.report import Report
from fullcount.evaluate.store import Run

OwnOptions = TypeVar("OwnOptions")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What `fullcount eval` takes for every kind."""

    corpus: Path | None = None
    models: Sequence[str] = ()
    model_only: bool = False
    min_accuracy: float | None = None
    no_latency_gate: bool = False
    baseline: Report | None = None
    tag: str | None = None
    runs_dir: Path = DEFAULT_RUNS
    # The files that will be written when the run ends.
    outputs: Sequence[Path] = ()
    # The options that only some kinds take, where they were given. `round_trip` is --round-trip.
    own: Mapping[str, Any] = field(default_factory=dict)

    def own_as(self, options: type[OwnOptions], declared: Declaration) -> OwnOptions:
        """`options` is a dataclass of those that a kind takes. Any other is refused."""
        known = {one.name for one in fields(options)}  # type: ignore[arg-type]
        for name in self.own:
            if name not in known:
                raise InputError(
                    f"{declared.name} is of kind {declared.logic.spec.kind}, which has no use for "
                    f"it; drop --{name.replace('_', '-')}"
                )
        return options(**self.own)


@dataclass(frozen=True)
class Subject:
    """The feature to measure, and how another process would come by it."""

    declared: Declaration
    # What it was loaded from; None for an object that only this process has.
    target: str | None
    # A module-level function that loads a target.
    load: Callable[[str], Declaration]


@dataclass(frozen=True)
class Plan:
    """A run's folder, and the work that fills it."""

    run: Run[Header]
    measure: Callable[[], None]


class Evaluation(ABC):
    # The record that its run.json holds.
    header: ClassVar[type[Header]]

    @abstractmethod
    def plan(self, subject: Subject, options: Options) -> Plan:
        """Check every input, and make the run's folder only if all of them are sound."""

    @abstractmethod
    def resume(self, run: Run[Header], subject: Callable[[], Subject], options: Options) -> Plan:
        """Plan what an unfinished run has left, or say why it cannot go on."""

    @abstractmethod
    def score(self, run: Run[Header]) -> Report:
        """No model is needed, and nothing is written."""

    @abstractmethod
    def examine(self, declared: Declaration) -> Iterator[Finding]:
        """For `doctor`: whether the feature's files are in order. Nothing is loaded."""

    def labelled(self, run: Run[Header], labels: Path) -> Mapping[str, bytes]:
        """For `rescore --labels`: the files that a copy of the run gains."""
        raise InputError(f"--labels is for watch features, and {run.name} is not a run of one")

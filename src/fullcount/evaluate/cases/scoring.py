"""What a kind says about its labelled cases: which answers are right, and its own metrics."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from fullcount.core.case import Case
from fullcount.core.context import Context
from fullcount.core.equality import exact
from fullcount.core.errors import InputError
from fullcount.core.gate import Gate
from fullcount.core.model import ModelInfo
from fullcount.core.spec import Spec
from fullcount.engine.declaration import Declaration
from fullcount.evaluate.cases import fields
from fullcount.evaluate.cases.fields import shown
from fullcount.evaluate.cases.records import Call, CaseHeader, StoredCase
from fullcount.evaluate.gate import Applied
from fullcount.evaluate.metrics import Metrics
from fullcount.evaluate.records import Pass

if TYPE_CHECKING:
    from fullcount.evaluate.cases.counting import Sample

# The shares of the kinds that act on what they are told.
WRONG_ACTIONS, WRONG_SENSITIVE = "wrong_action_rate", "wrong_sensitive_rate"
_MOST_NAMED = 6


@dataclass(frozen=True, kw_only=True)
class Share:
    """A kind's own metric: the share of cases that are free of some fault, or that have it."""

    name: str
    # The fault in a word or two, such as "wrong params".
    fault: str
    # Whether a call that was answered has the fault. It sees only what the run stored.
    has_fault: Callable[[StoredCase, Any], bool]
    # Whether a case that expects this counts towards the metric at all.
    applies: Callable[[Any], bool] = lambda _: True
    # A ceiling counts the cases that have the fault, and its key in [gate] is max_NAME. Any other
    # counts the cases that were answered without it.
    is_ceiling: bool = False
    # Whether it stands beside accuracy wherever that is shown, and is given for each case.
    is_leading: bool = False
    # For a share that reads more of the answer than accuracy does: what it reads, such as "params".
    # It is held to accuracy's bar until it has one of its own.
    beyond_accuracy: str = ""

    @property
    def key(self) -> str:
        return f"max_{self.name}" if self.is_ceiling else self.name


class Situation(NamedTuple):
    """How a case is called: with this context, after these turns, which are not scored."""

    context: Context
    earlier: Sequence[str] = ()


class Scoring:
    """As it stands, an answer is right if it has every field that the case lists, exactly.

    A worker process gets it as a pickle.
    """

    # The record that a call is stored as. The keys that `mark` gives are fields of it.
    call: ClassVar[type[Call]] = Call
    # Whether an answer may leave its case to a person. `is_automated` then tells which do not.
    hands_over: ClassVar[bool] = False

    # While measuring.

    def read(self, case: Case) -> Case:
        """The case as it is to be scored."""
        return case

    def problem(self, spec: Spec, case: Case) -> str | None:
        """Why this case cannot be scored, if it cannot."""
        if fields.listed(case.expected, spec.scored):
            return None
        return "lists no scored field" + (f" ({', '.join(spec.scored)})" if spec.scored else "")

    def situation(self, spec: Spec, case: StoredCase, language: str | None) -> Situation:
        return _spoken_in(language)

    def stressed(self, declared: Declaration, cases: Iterable[Case]) -> Iterator[Case]:
        """For --stress: hard cases made from these, each with its kind of "change" in `meta`."""
        raise InputError(f"--stress rewords commands, and {declared.name} takes none")

    def described(self, spec: Spec, header: CaseHeader) -> CaseHeader:
        """The header with whatever scoring will need to know of the feature."""
        return header

    def gives_away(self, spec: Spec, case: StoredCase, answer: Any) -> bool:
        """Whether an example that the case nearly copies, and has this answer, makes it a leak."""
        return not self.mark(spec, case, answer).get("why")

    def label(self, spec: Spec, value: Any) -> str | None:
        """The class that an expected value or an output belongs to."""
        if isinstance(value, dict):
            value = value.get(spec.shape.label_field)
        return value if isinstance(value, str) else None

    def mark(self, spec: Spec, case: StoredCase, output: Any) -> dict[str, Any]:
        """`correct`, `why`, `got` and `missed`, for a call that was answered with JSON data."""
        expected, missed = case.expected, dict[str, Any]()
        faults = []
        if not isinstance(expected, dict):
            if not spec.scored.get(fields.WHOLE, exact)(expected, output):
                missed[fields.WHOLE] = output
                faults.append(f"expected {shown(expected)}, got {shown(output)}")
        elif not isinstance(output, dict):
            missed = dict.fromkeys(fields.listed(expected, spec.scored))
            faults.append(f"expected an object, got {shown(output)}")
        else:
            wanted = fields.listed(expected, spec.scored)
            for path, got, why in fields.missed(wanted, output, spec.scored):
                missed[path] = got
                faults.append(why)
        marks = {"correct": not faults, "why": "; ".join(faults) or None, "missed": missed or None}
        return {**marks, "got": self.label(spec, output)}

    # While scoring a saved run.

    def listed(self, header: CaseHeader, case: StoredCase) -> Mapping[str, Any]:
        """The scored fields that a case lists, by their paths. Only its `expected` may decide."""
        return fields.listed(case.expected, header.feature.scored)

    def is_optional(self, path: str) -> bool:
        """Whether it is in the nature of this field that most cases lack it."""
        return False

    def passes_over(self, case: StoredCase, call: Call) -> bool:
        """Whether the answer has optional fields, and the case lists none to hold them to."""
        return False

    def shares(self, header: CaseHeader) -> Sequence[Share]:
        return ()

    def is_automated(self, call: Call) -> bool:
        return False

    def metrics(self, sample: "Sample") -> Metrics:
        """Those of its own that are not shares."""
        return {}

    def accuracy_name(self, header: CaseHeader) -> str:
        return "accuracy"

    def default_gate(self, header: CaseHeader, planned: Pass, info: ModelInfo | None) -> Applied:
        return Applied(Gate({"accuracy": 0.8}))

    def caveats(self, metrics: Metrics, gate: Gate) -> Iterator[str]:
        """What the verdict's headline has to admit, such as a fault that the gate lets through."""
        return iter(())

    def scored_fields(self, header: CaseHeader) -> list[str]:
        """The fields that accuracy rests on."""
        listed = header.cases.fields
        scored = header.feature.scored or listed
        return [name for name in scored if name in listed or name.partition(".")[0] in listed]

    def verified(self, header: CaseHeader, sample: "Sample") -> Iterator[str]:
        """What the run showed beyond its accuracy."""
        return iter(())

    def not_verified(self, header: CaseHeader, sample: "Sample") -> Iterator[str]:
        scored = {top for name in self.scored_fields(header) for top in (name, name.split(".")[0])}
        if unscored := [name for name in header.feature.fields if name not in scored]:
            yield f"{named(unscored)} (not scored)"

    def facts(self, header: CaseHeader, sample: "Sample") -> Iterator[tuple[str, str]]:
        """More lines for the views, each under a short name."""
        return iter(())

    def details(self, header: CaseHeader, sample: "Sample") -> dict[str, Any]:
        """More keys for a result in `--out`."""
        return {}


@lru_cache(maxsize=64)
def _spoken_in(language: str | None) -> Situation:
    return Situation(Context(language=language))


def named(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")

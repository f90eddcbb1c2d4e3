"""How much of the tickets was routed with no person, and how much of that was right."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from fullcount.core.gate import Gate
from fullcount.core.model import ModelInfo
from fullcount.core.numbers import counted, percent
from fullcount.core.spec import Spec
from fullcount.engine.fast import promise
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.records import Call, CaseHeader
from fullcount.evaluate.cases.tally import AUTOMATED
from fullcount.evaluate.gate import Applied
from fullcount.evaluate.metrics import Metric, Metrics
from fullcount.evaluate.records import Pass
from fullcount.files.settings import USUAL_PRECISION
from fullcount.kinds.structured.scoring import StructuredScoring
from fullcount.kinds.triage.logic import TriageSpec

_PRECISION = "automated_precision"


class TriageScoring(StructuredScoring):
    hands_over = True

    def described(self, spec: Spec, header: CaseHeader) -> CaseHeader:
        # A scenario has no examples, and no precision of its own.
        own = spec if isinstance(spec, TriageSpec) else None
        header.feature.precision = precision = own.precision if own else USUAL_PRECISION
        needed = promise.examples_needed(precision)
        header.feature.examples_lacking = own.examples_lacking if own else needed
        return header

    def is_automated(self, call: Call) -> bool:
        return not call.output["needs_human"]

    def metrics(self, sample: Sample) -> Metrics:
        share = sample.rate(lambda grade: AUTOMATED in grade.flags)
        right = sample.rate(lambda g: g.is_right, among=lambda g: AUTOMATED in g.flags)
        category = sample.fields.get("category") or sample.fields.get("label")
        return {
            "automated_rate": Metric.of("automated_rate", share),
            # A feature that hands every ticket over has broken no promise.
            _PRECISION: Metric.of(_PRECISION, right, is_optional=True),
            "macro_f1": Metric("macro_f1", category.macro_f1 if category else None),
        }

    def default_gate(self, header: CaseHeader, planned: Pass, info: ModelInfo | None) -> Applied:
        usual, feature = super().default_gate(header, planned, info), header.feature
        if not (feature.precision and _is_promised(header) and planned.subject == "feature"):
            return usual
        kept = {_PRECISION: feature.precision}
        return replace(usual, gate=Gate({**usual.gate.bars, **kept}), kept=kept)

    def caveats(self, metrics: Metrics, gate: Gate) -> Iterator[str]:
        if not metrics["automated_rate"].value:
            yield "every ticket was handed over"

    def facts(self, header: CaseHeader, sample: Sample) -> Iterator[tuple[str, str]]:
        if said := _promise(header, sample.tally.start.fitted if sample.tally.start else {}):
            yield "promise", said

    def not_verified(self, header: CaseHeader, sample: Sample) -> Iterator[str]:
        yield from super().not_verified(header, sample)
        if header.feature.precision and not _is_promised(header):
            yield "a precision on new tickets, as none is promised"

    def details(self, header: CaseHeader, sample: Sample) -> dict[str, object]:
        return {
            "promised_precision": header.feature.precision if _is_promised(header) else None,
            "examples_lacking": header.feature.examples_lacking,
        }


def _is_promised(header: CaseHeader) -> bool:
    return header.feature.examples_lacking == 0


def _promise(header: CaseHeader, fitted: Mapping[str, float]) -> str | None:
    precision, lacking = header.feature.precision, header.feature.examples_lacking
    if precision is None:
        return None
    if lacking is None:
        return "no precision is promised, as no number of examples could show 100%"
    if lacking:
        more = counted(lacking, "more example")
        return f"no precision is promised; {percent(precision)} needs {more}"
    if not fitted:
        return None
    if (highest := fitted.get("highest_precision")) is not None:
        instead = f"precision = {highest:g} would automate some" if highest else "nor any other"
        return f"these examples cannot show a precision of {percent(precision)}; {instead}"
    return (
        f"{percent(precision)} of automated tickets are right, with {promise.CERTAINTY:.0%} "
        f"certainty, if they are like the examples; they need a confidence of {fitted['bar']:.3f}"
    )

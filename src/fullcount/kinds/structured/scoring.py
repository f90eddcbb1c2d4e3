"""A structured answer is right if each scored field agrees with the case, in its own way."""

from collections.abc import Mapping

from fullcount.core.case import Case
from fullcount.core.equality import Comparison
from fullcount.core.spec import Spec
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.kinds.structured.logic import StructuredSpec


class StructuredScoring(Scoring):
    def comparisons(self, spec: Spec) -> Mapping[str, Comparison]:
        assert isinstance(spec, StructuredSpec)
        return spec.scored

    def problem(self, spec: Spec, case: Case) -> str | None:
        scored = self.comparisons(spec)
        if scored and scored.keys().isdisjoint(case.expected):
            return f"lists no scored field ({', '.join(scored)})"
        return None

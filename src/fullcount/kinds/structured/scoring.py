"""A structured answer is right if each scored field agrees with the case, in its own way."""

from typing import Any

from fullcount.core.spec import Spec
from fullcount.evaluate.cases.records import StoredCase
from fullcount.evaluate.cases.scoring import Scoring


class StructuredScoring(Scoring):
    def gives_away(self, spec: Spec, case: StoredCase, answer: Any) -> bool:
        """An example need not have every field, or word a summary as the case does."""
        return case.label is None or self.label(spec, answer) in (case.label, None)

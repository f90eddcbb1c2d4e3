"""The kind of a plain function, which is named as module:object rather than declared."""

from typing import TYPE_CHECKING

from fullcount.engine.declaration import Declaration
from fullcount.files.toml import Document
from fullcount.kinds.kind import Kind

if TYPE_CHECKING:
    from fullcount.evaluate.evaluation import Evaluation


class FunctionKind(Kind):
    def declare(self, document: Document) -> Declaration:
        raise document.error([(["kind"], "a plain function has no folder; name module:object")])

    def evaluation(self) -> "Evaluation":
        from fullcount.kinds.by_cases import CaseEvaluation
        from fullcount.kinds.function.scoring import FunctionScoring

        return CaseEvaluation(FunctionScoring())


KIND = FunctionKind()

"""The structured kind: a text in, and a JSON object of a known shape out."""

from typing import TYPE_CHECKING

from fullcount.engine.declaration import Declaration
from fullcount.files.toml import Document
from fullcount.kinds.kind import Kind
from fullcount.kinds.structured import folder
from fullcount.kinds.structured.presenter import StructuredPresenter

if TYPE_CHECKING:
    from fullcount.evaluate.evaluation import Evaluation


class StructuredKind(Kind):
    def declare(self, document: Document) -> Declaration:
        return folder.declare(document)

    def evaluation(self) -> "Evaluation":
        from fullcount.kinds.by_cases import CaseEvaluation
        from fullcount.kinds.structured.scoring import StructuredScoring

        return CaseEvaluation(StructuredScoring())

    def presenter(self, declared: Declaration) -> StructuredPresenter:
        return StructuredPresenter(declared)


KIND = StructuredKind()

"""The structured kind: a text in, and a JSON object of a known shape out."""

from typing import TYPE_CHECKING

from fullcount.engine.declaration import Declaration
from fullcount.files.toml import Document
from fullcount.kinds.kind import Kind
from fullcount.kinds.presenter import AnswerForm, Presenter
from fullcount.kinds.structured import folder
from fullcount.kinds.structured.logic import StructuredLogic

if TYPE_CHECKING:
    from fullcount.evaluate.evaluation import Evaluation


class StructuredPresenter(Presenter):
    """An answer is corrected by picking each field that has a list of values."""

    def form(self) -> AnswerForm | None:
        logic = self.declared.logic
        assert isinstance(logic, StructuredLogic)
        if not (label := logic.spec.shape.label_field):
            return None
        others = {name: values for name, values in logic.choices.items() if name != label}
        return AnswerForm(label, dict.fromkeys(logic.spec.shape.labels, others))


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

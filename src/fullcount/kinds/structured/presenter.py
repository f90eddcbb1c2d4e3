"""A structured answer is corrected by picking each field that has a list of values."""

from fullcount.kinds.presenter import AnswerForm, Presenter
from fullcount.kinds.structured.logic import StructuredLogic


class StructuredPresenter(Presenter):
    def form(self) -> AnswerForm | None:
        logic = self.declared.logic
        assert isinstance(logic, StructuredLogic)
        if not (label := logic.spec.shape.label_field):
            return None
        others = {name: values for name, values in logic.choices.items() if name != label}
        return AnswerForm(label, dict.fromkeys(logic.spec.shape.labels, others))

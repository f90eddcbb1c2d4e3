"""The triage kind: a structured feature whose schema and fallback are given."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from fullcount.core.shape import Shape
from fullcount.engine import examples
from fullcount.engine.declaration import Declaration
from fullcount.files.settings import GateTable, Rate, Some
from fullcount.files.toml import Document
from fullcount.kinds.structured import folder
from fullcount.kinds.structured.kind import StructuredKind
from fullcount.kinds.structured.settings import WithTools
from fullcount.kinds.triage.form import FIELDS, SCORED, Triage
from fullcount.kinds.triage.logic import TriageLogic

if TYPE_CHECKING:
    from fullcount.evaluate.evaluation import Evaluation


class TriageGate(GateTable):
    automated_rate: Rate | None = None
    automated_precision: Rate | None = None
    macro_f1: Rate | None = None


class TriageSettings(WithTools):
    categories: Some | Annotated[dict[str, str], Field(min_length=1)] | None = None
    priorities: Annotated[int, Field(ge=1, le=100)] = 4
    summary_length: Annotated[int, Field(ge=1)] = 120
    gate: TriageGate = Field(default_factory=TriageGate)


class TriageKind(StructuredKind):
    gate = TriageGate

    def declare(self, document: Document) -> Declaration:
        chosen = document.checked(TriageSettings)
        names = chosen.categories
        if names is None:
            shape = Shape(label_field="category", fields=FIELDS, columns=chosen.columns)
            learned = examples.read(document.path.parent, shape, [])
            names = [case.expected["category"] for case in learned if "category" in case.expected]
        if not names:
            raise document.error([(["kind"], '"categories" is missing, and no example gives one')])
        categories = names if isinstance(names, dict) else dict.fromkeys(names, "")
        triage = Triage(categories, chosen.priorities, chosen.summary_length)
        logic = partial(TriageLogic, context=chosen.context, has_rules=bool(chosen.instructions))
        return folder.of_form(document, chosen, triage.form(chosen.instructions), [], SCORED, logic)

    def evaluation(self) -> "Evaluation":
        from fullcount.kinds.by_cases import CaseEvaluation
        from fullcount.kinds.triage.scoring import TriageScoring

        return CaseEvaluation(TriageScoring())

    def starter_from(
        self, source: str, columns: Mapping[str, str], notes: list[str]
    ) -> dict[str, str]:
        from fullcount.kinds.triage import from_export

        return from_export.files(Path(source), columns, notes)


KIND = TriageKind()

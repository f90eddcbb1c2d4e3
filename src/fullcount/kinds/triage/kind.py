"""The triage kind: a structured feature whose schema and fallback are given."""

from typing import Annotated

from pydantic import Field

from fullcount.core.shape import Shape
from fullcount.engine import examples
from fullcount.engine.declaration import Declaration
from fullcount.files.settings import Some
from fullcount.files.toml import Document
from fullcount.kinds.structured import folder
from fullcount.kinds.structured.kind import StructuredKind
from fullcount.kinds.structured.settings import WithTools
from fullcount.kinds.triage.form import SCORED, Triage

_FIELDS = {
    "category": "string",
    "priority": "integer",
    "summary": "string",
    "needs_human": "boolean",
}


class TriageSettings(WithTools):
    categories: Some | Annotated[dict[str, str], Field(min_length=1)] | None = None
    priorities: Annotated[int, Field(ge=1, le=100)] = 4
    summary_length: Annotated[int, Field(ge=1)] = 120


class TriageKind(StructuredKind):
    def declare(self, document: Document) -> Declaration:
        chosen = document.checked(TriageSettings)
        names = chosen.categories
        if names is None:
            shape = Shape(label_field="category", fields=_FIELDS, columns=chosen.columns)
            learned = examples.read(document.path.parent, shape, [])
            names = [case.expected["category"] for case in learned if "category" in case.expected]
        if not names:
            raise document.error([(["kind"], '"categories" is missing, and no example gives one')])
        categories = names if isinstance(names, dict) else dict.fromkeys(names, "")
        triage = Triage(categories, chosen.priorities, chosen.summary_length)
        return folder.of_form(document, chosen, triage.form(chosen.instructions), [], SCORED)


KIND = TriageKind()

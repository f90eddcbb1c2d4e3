"""Ticket triage: a category, a priority, a summary, and whether a person has to look."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fullcount.core.errors import RejectedError
from fullcount.engine.tools import closed_object
from fullcount.kinds.structured.forms import Form

SCORED = ("category", "needs_human")
FIELDS = {
    "category": "string",
    "priority": "integer",
    "summary": "string",
    "needs_human": "boolean",
}
_KEYS = tuple(FIELDS)


@dataclass(frozen=True)
class Triage:
    # Each with its description, which may be empty.
    categories: Mapping[str, str]
    priorities: int = 4
    summary_length: int = 120

    def form(self, instructions: str) -> Form:
        listing = "\n".join(
            f"- {name}: {about}" if about else f"- {name}"
            for name, about in self.categories.items()
        )
        parts = ["Triage the support ticket.", instructions.strip(), f"Categories:\n{listing}"]
        schema = closed_object({
            "category": {"type": "string", "enum": list(self.categories)},
            "priority": {
                "type": "integer",
                "enum": list(range(1, self.priorities + 1)),
                "description": "1 is the most urgent",
            },
            "summary": {"type": "string", "minLength": 1, "maxLength": self.summary_length},
            "needs_human": {"type": "boolean", "description": "whether a person has to handle it"},
        })  # fmt: skip
        return Form(
            instructions="\n".join(filter(None, parts)),
            schema=schema,
            accept=self.accept,
            fallback=self.fallback,
            described=self.categories,
        )

    def accept(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        """Nothing is coerced, and the first fault found is the one reported."""
        for key in _KEYS:
            if key not in answer:
                raise RejectedError(f'the key "{key}" is missing')
        for key in answer:
            if key not in _KEYS:
                raise RejectedError(f'"{key}" is not a key of the answer')
        category, priority, summary, needs_human = (answer[key] for key in _KEYS)
        if not isinstance(category, str) or category not in self.categories:
            raise _wrong("category", category, f"one of {', '.join(self.categories)}")
        if type(priority) is not int or not 1 <= priority <= self.priorities:
            raise _wrong("priority", priority, f"an integer from 1 to {self.priorities}")
        if not isinstance(summary, str):
            raise _wrong("summary", summary, "a string")
        if not 1 <= len(summary.strip()) <= self.summary_length:
            raise RejectedError(
                f'"summary" must have 1 to {self.summary_length} '
                f"characters, not {len(summary.strip())}"
            )
        if not isinstance(needs_human, bool):
            raise _wrong("needs_human", needs_human, "true or false")
        return dict(zip(_KEYS, (category, priority, summary.strip(), needs_human), strict=True))

    def fallback(self, ticket: str) -> dict[str, Any]:
        """A hand-over to a person."""
        return dict(zip(_KEYS, (None, None, self._opening(ticket), True), strict=True))

    def _opening(self, ticket: str) -> str:
        return ticket.strip()[: self.summary_length]


def _wrong(key: str, value: Any, wanted: str) -> RejectedError:
    return RejectedError(f'"{key}" must be {wanted}, not {json.dumps(value, ensure_ascii=False)}')

"""What a server shows and says of a kind's answers. None of this is part of the call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fullcount.core.context import Context
from fullcount.core.outcome import Outcome, jsonable
from fullcount.engine.declaration import Declaration


@dataclass(frozen=True)
class Taken:
    """Characters `start` to `end` of a text, and what they were taken for."""

    start: int
    end: int
    # A param's name, or "refused" for the words that caused a refusal.
    role: str
    value: Any = None


@dataclass(frozen=True)
class Spoken:
    """An answer as a voice assistant acts on it."""

    # Each is the name of one of the assistant's intents, with its slots.
    calls: Sequence[tuple[str, Mapping[str, Any]]] = ()
    reply: str | None = None
    # With no calls: whether the reply is a question that the speaker should answer.
    asks: bool = False


@dataclass(frozen=True)
class AnswerForm:
    """How a person can pick the right answer. A field has its choices, or none for free text."""

    label_field: str
    # For each label, the fields that go with it.
    fields: Mapping[str, Mapping[str, Sequence[Any]]] = field(default_factory=dict)
    # The key that those go under in an example, if not beside the label.
    under: str | None = None


class Presenter:
    """As it stands, this serves any kind whose answer has a label."""

    # Whether `spoken` means anything, and so whether it can be a voice assistant's agent.
    speaks = False

    def __init__(self, declared: Declaration) -> None:
        self.declared, self._shape = declared, declared.logic.spec.shape
        self._labels = frozenset(self._shape.labels)

    def label(self, outcome: Outcome) -> str:
        """One of the feature's own labels or "", never a text's words: metrics are filed by it."""
        output = jsonable(outcome.output)
        found = output.get(self._shape.label_field) if isinstance(output, dict) else None
        return found if isinstance(found, str) and found in self._labels else ""

    def refusal(self, outcome: Outcome) -> str | None:
        """Why nothing was done, as one of a fixed set of words."""
        return None

    def taken(self, text: str, context: Context, outcome: Outcome) -> list[Taken]:
        """In the order of the text, and none overlapping."""
        return []

    def form(self) -> AnswerForm | None:
        label = self._shape.label_field
        return AnswerForm(label, {name: {} for name in self._shape.labels}) if label else None

    def languages(self) -> list[str]:
        return list(dict.fromkeys([self.declared.language or "en", *self.declared.to_english]))

    def spoken(self, outcome: Outcome) -> Spoken:
        return Spoken()

"""What a server shows and says of a kind's answers. None of this is part of the call."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fullcount.core.context import Context
from fullcount.core.errors import InputError
from fullcount.core.outcome import Outcome, jsonable
from fullcount.engine.declaration import Declaration

# The role of the words that caused a refusal.
REFUSED = "refused"


@dataclass(frozen=True)
class Taken:
    """Characters `start` to `end` of a text, and what they were taken for."""

    start: int
    end: int
    # Such as a param's name.
    role: str
    value: Any = None


class Pick(NamedTuple):
    """One command of an answer, in the terms of its form. `said` is its values for reading."""

    label: Any
    values: Mapping[str, Any]
    said: str = ""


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
    # What a field or a choice is called, if not by itself; and by label, what a field takes.
    names: Mapping[str, str] = field(default_factory=dict)
    hints: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The field that takes several choices. With one, an answer may also have several commands.
    many: str | None = None
    # How far a correction reaches.
    note: str = ""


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

    def picks(self, answer: Any) -> list[Pick]:
        """Of an output, or of what an example expects."""
        if not isinstance(answer, dict):
            return [] if answer is None else [Pick(None, {}, _shown(answer))]
        found, has_params = [], self._shape.has_params
        for command in (has_params and answer.get("commands")) or [answer]:
            rest = {k: v for k, v in command.items() if k != self._shape.label_field}
            values = (rest.get("params") or {}) if has_params else rest
            said = "  ".join(f"{k}={_shown(v)}" for k, v in values.items() if v is not None)
            found.append(Pick(command.get(self._shape.label_field), values, said))
        return found

    def draft(self, text: str, context: Context, outcome: Outcome) -> list[Pick]:
        """What a correction of the call starts from."""
        return self.picks(jsonable(outcome.output))[:1]

    def expected(self, picked: Sequence[Pick]) -> Any:
        """What an example holds for these. Typed text is a number or a truth value if it can be."""
        if not (form := self.form()) or len(picked) != 1:
            raise InputError("pick one answer")
        label, values = picked[0].label, dict(picked[0].values)
        for name, choices in form.fields.get(label, {}).items():
            with suppress(KeyError, TypeError, ValueError):
                values[name] = values[name] if choices else json.loads(values[name])
        return {form.label_field: label, **({form.under: values} if form.under else values)}

    def reworded(self, reason: str) -> str:
        """With any code in it put into plain words."""
        return reason

    def akin(self, text: str, language: str | None) -> list[str]:
        """Other texts whose answers a correction of this one may change."""
        return []

    def house(self) -> Mapping[str, Any] | None:
        """For a kind that has one."""
        return None

    def languages(self) -> list[str]:
        return list(dict.fromkeys([self.declared.language or "en", *self.declared.to_english]))

    def spoken(self, outcome: Outcome) -> Spoken:
        return Spoken()


def quoted(text: str, words: str, role: str, value: Any) -> list[Taken]:
    """Where the text has these very words, if it does. As whole words, if it has those."""
    sought = re.escape(words)
    found = re.search(rf"(?i)(?<!\w){sought}(?!\w)", text) or re.search(f"(?i){sought}", text)
    return [Taken(*found.span(), role, value)] if found and words else []


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

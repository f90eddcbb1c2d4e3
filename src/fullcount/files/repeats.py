"""Notice texts that a file holds twice, with the same label or with different ones."""

from array import array
from collections.abc import Mapping
from typing import Any

from fullcount.core.case import Case
from fullcount.core.fingerprint import canonical
from fullcount.core.text import clip, identity

_MOST_NAMED = 5
_CONFLICT, _DUPLICATE, _USED_ID = "with conflicting labels", "duplicated", "with a used id"

# One text may rightly have different answers where these differ.
_SETTING = ("home", "area", "states", "earlier")


def setting(meta: Mapping[str, Any]) -> list[str]:
    return [canonical(meta[name]) for name in _SETTING if name in meta] if meta else []


class Repeats:
    """Keeps a hash and a line for each text, so that a large file takes little memory."""

    def __init__(self, label_field: str | None) -> None:
        self._label_field = label_field
        # The number of the first case with each text, and each case's line and answer.
        self._first: dict[int, int] = {}
        self._lines, self._answers = array("q"), array("q")
        self._ids: set[int] = set()
        self._counts = dict.fromkeys((_CONFLICT, _DUPLICATE, _USED_ID), 0)
        self._named: list[str] = []

    def add(self, case: Case) -> str:
        """Returns the text as it is compared, which saves the caller working it out again."""
        text, expected = identity(case.text), case.expected
        label = expected.get(self._label_field) if isinstance(expected, dict) else None
        answer = hash(label if isinstance(label, str) else canonical(expected))
        at, key = len(self._lines), hash((text, *setting(case.meta)) if case.meta else (text,))
        self._lines.append(int(case.where.rpartition(":")[2] or 0))
        self._answers.append(answer)
        if (first := self._first.setdefault(key, at)) < at:
            quoted, line = f'"{clip(case.text, 50)}"', self._lines[first]
            if self._answers[first] == answer:
                self._name(_DUPLICATE, case, f"{quoted} is a duplicate of line {line}")
            else:
                self._name(_CONFLICT, case, f"{quoted} has a conflicting label on line {line}")
        if (own := hash(case.id)) in self._ids:
            self._name(_USED_ID, case, f'the id "{clip(case.id, 50)}" is used twice')
        self._ids.add(own)
        return text

    def notes(self, noun: str) -> list[str]:
        more = [
            f"{count - _MOST_NAMED:,} more {noun}s {kind}"
            for kind, count in self._counts.items()
            if count > _MOST_NAMED
        ]
        return self._named + more

    def _name(self, kind: str, case: Case, note: str) -> None:
        self._counts[kind] += 1
        if self._counts[kind] <= _MOST_NAMED:
            self._named.append(f"{case.where}: {note}")

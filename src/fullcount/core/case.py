"""A labelled text: an example to learn from, or a case to be judged on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


# Not frozen, as that takes four times as long to make, and a run makes one for each case.
@dataclass(slots=True)
class Case:
    id: str
    text: str
    expected: Any
    meta: Mapping[str, Any] = field(default_factory=dict)
    # The file and line that it came from, for messages.
    where: str = field(default="", compare=False)
    # For an `expected` that is one bare value: the heading of the column that held it.
    column: str | None = field(default=None, compare=False)

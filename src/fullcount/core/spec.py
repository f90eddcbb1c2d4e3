"""What an evaluation needs to know about a feature, whatever its kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fullcount.core.case import Case
from fullcount.core.fingerprint import fingerprint
from fullcount.core.gate import Gate

# Takes the expected value and the one given, and says whether they agree.
Comparison = Callable[[Any, Any], object]


@dataclass(frozen=True, kw_only=True)
class Shape:
    """What a case's `expected` holds."""

    # The field that names a case's class, such as "intent", and the values that it can have.
    label_field: str | None = None
    labels: tuple[str, ...] = ()
    # Each field's JSON type, where it is known, so that a spreadsheet's cells can be read.
    fields: Mapping[str, str | None] = field(default_factory=dict)
    has_params: bool = False
    params: tuple[str, ...] = ()
    # The columns of a user's file that hold `text`, `id` or a field.
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Spec:
    kind: str
    shape: Shape = field(default_factory=Shape)
    # Fingerprints of the settings, prompt and examples, apart so that a change can be named.
    parts: Mapping[str, str] = field(default_factory=dict)
    gate: Gate | None = None
    # How each scored field is compared. With none, every field that a case lists is scored.
    scored: Mapping[str, Comparison] = field(default_factory=dict)
    otherwise: str | None = None
    # The labels that make nothing happen: questions, and the catch-all.
    harmless: frozenset[str] = frozenset()
    examples: tuple[Case, ...] = ()
    has_fast_stage: bool = False
    # What was odd about the feature's files, though not wrong.
    notes: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        return fingerprint([self.kind, dict(self.parts)])

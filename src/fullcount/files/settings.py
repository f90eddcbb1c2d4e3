"""What feature.toml may say, whatever its kind. Each kind adds keys of its own."""

from typing import Annotated, Literal

from pydantic import AliasChoices, Field

from fullcount.core.fingerprint import fingerprint
from fullcount.core.gate import Gate
from fullcount.files.toml import Table

FORMAT = 1
USUAL_PRECISION = 0.95

Rate = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Name = Annotated[str, Field(min_length=1)]
Some = Annotated[list[Name], Field(min_length=1)]


class Bars(Table):
    """A [gate] table. Each key names a metric."""

    def gate(self) -> Gate | None:
        """None for a table that asks for nothing, so that the kind's default applies."""
        stated = self.model_dump(exclude_defaults=True)
        return Gate.of(stated) if stated else None


class FieldTable(Table):
    """The bars of one field. The last three are one for each of its values, or one by value."""

    accuracy: Rate | None = None
    macro_f1: Rate | None = None
    precision: Rate | dict[str, Rate] | None = None
    recall: Rate | dict[str, Rate] | None = None
    f1: Rate | dict[str, Rate] | None = None


class GateTable(Bars):
    """The keys that any feature measured on labelled cases may have. One that its kind has no
    metric for can never be met."""

    accuracy: Rate | None = Field(
        default=None, validation_alias=AliasChoices("accuracy", "intent_acc")
    )
    exact_acc: Rate | None = None
    params_acc: Rate | None = None
    json_valid: Rate | None = None
    p50_ms: Positive | None = None
    p95_ms: Positive | None = None
    max_fallback_rate: Rate | None = None
    max_wrong_action_rate: Rate | None = None
    max_wrong_sensitive_rate: Rate | None = None
    lower_bound: bool = False
    labels: dict[str, Rate] = Field(default_factory=dict)
    fields: dict[str, FieldTable] = Field(default_factory=dict)
    stress: "GateTable | None" = None


class Tolerance(Table):
    tolerance: Annotated[float, Field(ge=0)]


class Similarity(Table):
    similarity: Annotated[float, Field(gt=0, le=1)]


class OwnScore(Table):
    function: Name
    at_least: float


# How a field is compared, under [score].
Score = Name | Tolerance | Similarity | OwnScore


class TranslatorTable(Table):
    """Each is "argos", a command as a list, or "file.py:function"."""

    to_english: Name | Some | None = None
    from_english: Name | Some | None = None


class Common(Table):
    format: Literal[1] = 1
    kind: str
    model: Name
    encoder: Name | Some = "best"
    precision: Annotated[float, Field(ge=0.5, le=1)] = USUAL_PRECISION
    timeout_s: Annotated[float, Field(gt=0, le=86_400)] = 60.0
    attempts: Annotated[int, Field(ge=1, le=10)] = 2
    context: Annotated[int, Field(ge=256, le=1_048_576)] = 4096
    repack: bool = False
    json_mode: Literal["schema", "json"] = "schema"
    language: Name | None = None
    translators: dict[str, TranslatorTable] = Field(default_factory=dict)
    columns: dict[str, Name] = Field(default_factory=dict)
    gate: GateTable = Field(default_factory=GateTable)

    def behaviour(self) -> str:
        """A fingerprint of the settings that bear on the answers."""
        apart = {"kind", "gate", "model", "columns", "format"}
        return fingerprint(self.model_dump(mode="json", exclude=apart, exclude_defaults=True))


def listed(value: str | list[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)

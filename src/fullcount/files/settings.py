"""What feature.toml may say."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field

from fullcount.core.gate import Gate
from fullcount.files.toml import Table

FORMAT = 1

Rate = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Name = Annotated[str, Field(min_length=1)]
Some = Annotated[list[Name], Field(min_length=1)]


class GateTable(Table):
    accuracy: Rate | None = Field(
        default=None, validation_alias=AliasChoices("accuracy", "intent_acc")
    )
    params_acc: Rate | None = None
    json_valid: Rate | None = None
    p50_ms: Positive | None = None
    p95_ms: Positive | None = None
    max_fallback_rate: Rate | None = None
    max_wrong_action_rate: Rate | None = None
    lower_bound: bool = False
    labels: dict[str, Rate] = Field(default_factory=dict)

    def gate(self) -> Gate | None:
        """None for a table that asks for nothing, so that the default applies."""
        gate = Gate(**self.model_dump())
        return gate if gate != Gate() else None


class TranslatorTable(Table):
    """Each is "argos", a command as a list, or "file.py:function"."""

    to_english: Name | Some | None = None
    from_english: Name | Some | None = None


class Common(Table):
    format: Literal[1] = 1
    kind: str
    model: Name
    encoder: Name | Some = "best"
    precision: Annotated[float, Field(ge=0.5, le=1)] = 0.95
    timeout_s: Annotated[float, Field(gt=0, le=86_400)] = 60.0
    attempts: Annotated[int, Field(ge=1, le=10)] = 2
    context: Annotated[int, Field(ge=256, le=1_048_576)] = 4096
    repack: bool = False
    json_mode: Literal["schema", "json"] = "schema"
    language: Name | None = None
    translators: dict[str, TranslatorTable] = Field(default_factory=dict)
    columns: dict[str, Name] = Field(default_factory=dict)
    gate: GateTable = Field(default_factory=GateTable)


class IntentTable(Table):
    description: str = ""
    params: list[Name] | dict[str, Name | Some] | None = None
    sensitive: bool = False
    action: bool | None = None


class DeviceTable(Table):
    kind: Name | None = None
    room: Name | None = None
    synonyms: list[Name] = Field(default_factory=list)


class IntentSettings(Common):
    otherwise: Name | None = None
    intents: dict[str, IntentTable | str] = Field(default_factory=dict)
    params: dict[str, Name | Some] = Field(default_factory=dict)
    rooms: dict[str, list[Name]] = Field(default_factory=dict)
    kinds: dict[str, list[Name]] = Field(default_factory=dict)
    devices: dict[str, DeviceTable] = Field(default_factory=dict)
    lists: dict[str, dict[str, list[Name]]] = Field(default_factory=dict)


class ToolTable(Table):
    description: str = ""
    function: Name | None = None
    data: Name | None = None
    parameters: dict[str, Literal["str", "int", "float", "bool"]] = Field(default_factory=dict)


class Tolerance(Table):
    tolerance: Annotated[float, Field(ge=0)]


class WithTools(Common):
    instructions: str = ""
    tools: dict[str, ToolTable] = Field(default_factory=dict)
    tool_budget: Annotated[int, Field(ge=0, le=50)] = 3
    tool_timeout_s: Positive = 10.0
    max_tokens: Annotated[int, Field(ge=1)] = 512
    shots: Annotated[int, Field(ge=0)] = 12
    score: dict[str, Name | Tolerance] = Field(default_factory=dict)


class StructuredSettings(WithTools):
    # A JSON Schema as a table or a file, or "file.py:Model".
    shape: Name | dict[str, Any] = Field(alias="schema")
    fallback: dict[str, Any] | None = None


class TriageSettings(WithTools):
    categories: Some | Annotated[dict[str, str], Field(min_length=1)] | None = None
    priorities: Annotated[int, Field(ge=1, le=100)] = 4
    summary_length: Annotated[int, Field(ge=1)] = 120


def listed(value: str | list[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)

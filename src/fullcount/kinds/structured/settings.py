"""What a structured feature's feature.toml may say."""

from typing import Annotated, Any, Literal

from pydantic import Field

from fullcount.files.settings import Common, Name, Positive, Score
from fullcount.files.toml import Table


class ToolTable(Table):
    description: str = ""
    function: Name | None = None
    data: Name | None = None
    parameters: dict[str, Literal["str", "int", "float", "bool"]] = Field(default_factory=dict)


class WithTools(Common):
    instructions: str = ""
    tools: dict[str, ToolTable] = Field(default_factory=dict)
    tool_budget: Annotated[int, Field(ge=0, le=50)] = 3
    tool_timeout_s: Positive = 10.0
    max_tokens: Annotated[int, Field(ge=1)] = 512
    shots: Annotated[int, Field(ge=0)] = 12
    score: dict[str, Score] = Field(default_factory=dict)


class StructuredSettings(WithTools):
    # A JSON Schema as a table or a file, or "file.py:Model".
    shape: Name | dict[str, Any] = Field(alias="schema")
    fallback: dict[str, Any] | None = None

"""A structured feature's form and scoring, from a JSON Schema or a pydantic model."""

import copy
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, PydanticUserError, ValidationError

from fullcount.core.equality import Comparison
from fullcount.core.errors import InputError, RejectedError, suggest
from fullcount.core.shape import Shape
from fullcount.engine import schemas
from fullcount.engine.loop import Policy
from fullcount.engine.tools import Tool, Toolbox
from fullcount.kinds.structured.settings import WithTools


@dataclass(frozen=True, kw_only=True)
class Form:
    """What is asked of the model, and what is done with its answer."""

    instructions: str
    schema: schemas.Schema
    # Gives the output for a decoded answer, or raises RejectedError.
    accept: Callable[[Any], Any]
    fallback: Callable[[str], Any]
    # What some of the fields' values mean.
    described: Mapping[str, str] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)
    settings: WithTools = field(default_factory=WithTools.model_construct)

    @property
    def with_schema(self) -> bool:
        return self.settings.json_mode == "schema"


def form_of(shape: Any, instructions: str, fallback: Any) -> Form:
    """`fallback` is a value, or a function from the text to one."""
    if isinstance(shape, type) and issubclass(shape, BaseModel):
        try:
            schema = schemas.closed(schemas.inlined(shape.model_json_schema()))
        except PydanticUserError as error:
            raise InputError(f"{shape.__name__} has no JSON Schema: {error.message}") from error
        accept = _through(shape, schemas.checker(schema))
    elif isinstance(shape, Mapping):
        schemas.checker(shape)
        schema = schemas.closed(schemas.inlined(shape))
        accept = schemas.checker(schema)
    else:
        raise InputError("the schema must be a pydantic model or a JSON Schema")
    if schema.get("type", "object") != "object":
        raise InputError("the schema must describe an object: put the value under a key")
    give_up = fallback if callable(fallback) else lambda _: copy.deepcopy(fallback)
    whole = {"type": "object", **schema}
    return Form(instructions=instructions, schema=whole, accept=accept, fallback=give_up)


def equipped(form: Form, chosen: WithTools, tools: list[Tool]) -> Form:
    """With its tools, and with what its settings say of how to ask."""
    has_own = "tool" in form.schema.get("properties", {})
    if has_own and tools:
        raise InputError('a feature with tools cannot have a field named "tool"')
    named = {tool.name: tool for tool in tools}
    if len(named) < len(tools):
        raise InputError("two tools have the same name")
    box = Toolbox(named, chosen.tool_budget, expects_calls=not has_own)
    return replace(form, policy=Policy(chosen.attempts, box), settings=chosen)


def shape_of(form: Form, scored: Mapping[str, Comparison], columns: Mapping[str, str]) -> Shape:
    """The first scored field with a list of names is what cases are grouped by."""
    properties = form.schema.get("properties", {})
    label, labels = None, tuple[str, ...]()
    for name in scored or properties:
        values = schemas.options(properties.get(name))
        if values and all(isinstance(value, str) for value in values):
            label, labels = name, tuple(values)
            break
    fields = {name: schemas.json_type(one) for name, one in properties.items()}
    return Shape(label_field=label, labels=labels, fields=fields, columns=columns)


def check_path(form: Form, name: str) -> None:
    """Refuse to score a field that the schema does not have."""
    properties = form.schema.get("properties", {})
    for key in [name] if name in properties else name.split("."):
        if properties and key not in properties:
            raise InputError(f'the answer has no field "{name}" to score{suggest(key, properties)}')
        properties = _properties(properties.get(key))


def _properties(schema: Any) -> dict[str, Any]:
    """Of an object, also where it may be null or is a list's item."""
    if not isinstance(schema, dict):
        return {}
    inner = [schema.get("items"), *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    found = {key: value for one in inner for key, value in _properties(one).items()}
    return {**found, **schema.get("properties", {})}


def _through(model: type[BaseModel], fits: Callable[[Any], Any]) -> Callable[[Any], BaseModel]:
    def accept(value: Any) -> BaseModel:
        try:
            return model.model_validate_json(json.dumps(fits(value)), strict=True)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise RejectedError(f'"{place}": {first["msg"]}' if place else first["msg"]) from error
        except (RejectedError, InputError):
            raise
        except Exception as error:  # A user's validator may raise anything.
            raise RejectedError(f"checking it raised {type(error).__name__}: {error}") from error

    return accept

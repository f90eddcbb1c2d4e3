"""Tools that a model may call: the checks that a call passes, and how it is run."""

import contextvars
import inspect
import json
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, get_type_hints

from fullcount.core import limits
from fullcount.core.errors import InputError, RejectedError
from fullcount.core.outcome import jsonable
from fullcount.core.text import plain
from fullcount.core.threads import in_background
from fullcount.engine.imports import describe
from fullcount.engine.schemas import inlined

# A parameter's type, as feature files spell it, with its Python and JSON Schema types.
PARAMETER_TYPES: dict[str, tuple[type, str]] = {
    "str": (str, "string"),
    "int": (int, "integer"),
    "float": (float, "number"),
    "bool": (bool, "boolean"),
}


class ToolError(Exception):
    """A tool raised or did not return in time."""


@dataclass(frozen=True, slots=True)
class Parameter:
    schema: Mapping[str, Any]
    # Gives the argument to pass on, or raises ValueError with what was wanted.
    check: Callable[[Any], Any]
    required: bool = True

    @property
    def wanted(self) -> str:
        choices = "|".join(map(json.dumps, self.schema.get("enum", ())))
        return choices or str(self.schema.get("type", "JSON"))


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Parameter]
    run: Callable[..., Any]

    @property
    def call_schema(self) -> dict[str, Any]:
        properties = {name: dict(parameter.schema) for name, parameter in self.parameters.items()}
        required = [name for name, parameter in self.parameters.items() if parameter.required]
        arguments = closed_object(properties, required)
        return closed_object({"tool": {"enum": [self.name]}, "arguments": arguments})

    @property
    def usage(self) -> str:
        """One line that shows a model how to call it."""
        arguments = ", ".join(f'"{name}": <{one.wanted}>' for name, one in self.parameters.items())
        call = f'{{"tool": "{self.name}", "arguments": {{{arguments}}}}}'
        return f"{call} - {self.description}" if self.description else call


@dataclass(frozen=True, slots=True)
class ToolUse:
    tool: Tool
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Toolbox:
    """The tools allowed, and how many calls may run for one text."""

    tools: Mapping[str, Tool] = field(default_factory=dict)
    budget: int = 3
    # False where an answer has a field of its own that is named "tool".
    expects_calls: bool = True
    # The `texts` that tools gave for the prompt's examples, which are other people's records.
    shown: frozenset[str] = frozenset()

    def check_answer(self, answer: Any, known: list[Any]) -> None:
        """Refuse one that takes from `shown` what this call's text and results, `known`, lack."""
        given, own = texts(answer), " ".join(texts(known))
        # A value with four digits, such as a phone number, is no coincidence even in a sentence.
        given |= {s for s in self.shown if s in " ".join(given) and sum(map(str.isdigit, s)) >= 4}
        if any(one not in own for one in given & self.shown):
            raise RejectedError("it repeats what a tool gave for another text")

    def is_call(self, value: Any) -> bool:
        return self.expects_calls and isinstance(value, dict) and "tool" in value

    def check(self, call: Mapping[str, Any]) -> ToolUse:
        name = call["tool"]
        if call.keys() != {"tool", "arguments"}:
            odd = ", ".join(sorted(call.keys() ^ {"tool", "arguments"}))
            raise RejectedError(f'a tool call has just the keys "tool" and "arguments"; see {odd}')
        if not isinstance(name, str) or name not in self.tools:
            allowed = f"the tools are {', '.join(self.tools)}" if self.tools else "there are none"
            raise RejectedError(f"{json.dumps(name)} is not a tool; {allowed}")
        tool, given = self.tools[name], call["arguments"]
        if not isinstance(given, dict):
            raise RejectedError(f'the "arguments" of {name} must be an object')
        for key in given:
            if key not in tool.parameters:
                raise RejectedError(f'{name} has no argument "{key}"')
        arguments = {}
        for key, parameter in tool.parameters.items():
            if key in given:
                try:
                    arguments[key] = parameter.check(given[key])
                except ValueError as error:
                    raise RejectedError(f'the argument "{key}" of {name}: {error}') from error
            elif parameter.required:
                raise RejectedError(f'{name} needs the argument "{key}"')
        return ToolUse(tool, arguments)


def closed_object(properties: dict[str, Any], required: list[str] | None = None) -> dict[str, Any]:
    """The schema of an object with these keys and no others; all are required by default."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required is None else required,
        "additionalProperties": False,
    }


def lookup(
    name: str, records: Mapping[str, Any], parameters: Mapping[str, str], description: str = ""
) -> Tool:
    """A tool that gives the record filed under its first argument."""
    first = next(iter(parameters))

    def run(**arguments: Any) -> Any:
        key = arguments[first]
        return records.get(key if isinstance(key, str) else json.dumps(key), {"error": "not found"})

    typed = {key: _plain_parameter(kind) for key, kind in parameters.items()}
    return Tool(name, description, typed, run)


def from_function(function: Callable[..., Any], name: str = "", description: str = "") -> Tool:
    """A tool from a typed function. The first paragraph of its docstring tells the model of it."""
    name = name or getattr(function, "__name__", "tool")
    hints = get_type_hints(function, include_extras=True)
    parameters = {}
    for key, declared in inspect.signature(function).parameters.items():
        if declared.kind not in (declared.POSITIONAL_OR_KEYWORD, declared.KEYWORD_ONLY):
            raise InputError(f'the tool {name} must take "{key}" by name')
        if key not in hints:
            raise InputError(f'the tool {name} needs a type for its parameter "{key}"')
        parameters[key] = _typed_parameter(hints[key], declared.default is declared.empty, name)
    about = description or " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
    return Tool(name, about, parameters, function)


def _plain_parameter(kind: str) -> Parameter:
    python_type, json_type = PARAMETER_TYPES[kind]

    def check(value: Any) -> Any:
        if type(value) is not python_type:
            raise ValueError(f"must be a {kind}, not {json.dumps(value)}")
        return value

    return Parameter({"type": json_type}, check)


def _typed_parameter(hint: Any, required: bool, tool: str) -> Parameter:
    from pydantic import PydanticUserError, TypeAdapter, ValidationError

    try:
        adapter = TypeAdapter(hint)
        schema = inlined(adapter.json_schema())
    except PydanticUserError as error:
        raise InputError(f"the tool {tool} takes a {hint}, which JSON cannot hold") from error

    def check(value: Any) -> Any:
        try:
            return adapter.validate_json(json.dumps(value), strict=True)
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"]) from error

    return Parameter(schema, check, required)


def run_tool(use: ToolUse, seconds: float) -> Any:
    """The tool's result as JSON data. Neither an exception nor a hang goes further than this."""
    name = use.tool.name

    def work() -> Any:
        return jsonable(finished(use.tool.run(**use.arguments)))

    running = in_background(partial(contextvars.copy_context().run, work))
    if not wait([running], max(seconds, 0)).done:
        raise ToolError(f"the tool {name} did not return within {seconds:.3g} s")
    if error := running.exception():
        raise ToolError(f"the tool {name} raised {describe(error)}")
    value = running.result()
    if (size := len(json.dumps(value))) > limits.REPLY.most:
        raise ToolError(f"the result of the tool {name}: {limits.REPLY.breach(size)}")
    return value


def finished(value: Any) -> Any:
    """What a function returned, or for an async function, what it comes to."""
    if not inspect.iscoroutine(value):
        return value
    import asyncio

    return asyncio.run(value)


def texts(value: Any) -> set[str]:
    """The strings anywhere in a JSON value, without letter case or punctuation."""
    if isinstance(value, dict | list):
        return set().union(*map(texts, value.values() if isinstance(value, dict) else value))
    return {plain(value)} if isinstance(value, str) else set()

"""Asking a server: the prompt, the schema and the checks for {"intent": ..., "params": {...}}."""

import json
import re
from collections.abc import Sequence
from typing import Any

from fullcount.core.case import Case
from fullcount.core.equality import as_number
from fullcount.core.errors import RejectedError, suggest
from fullcount.core.model import Json, Message, Prefix, Request
from fullcount.engine.tools import closed_object
from fullcount.kinds.intent.catalog import PARSED_TYPES, Catalog, Param
from fullcount.kinds.intent.params import typed_value
from fullcount.kinds.intent.utterance import Reader
from fullcount.language.numbers import tidy

_MAX_TOKENS = 160
_SHOTS = 8
_MOST_VALUES_SHOWN = 30
_TIME = re.compile(r"([01]\d|2[0-3]):[0-5]\d")
_WANTED = {
    "number": "a number",
    "duration": "seconds",
    "time": '"HH:MM"',
    "text": "words from the text",
}


def prefix(catalog: Catalog, examples: Sequence[Case]) -> Prefix:
    """Devices are left out, since a program can change them while it runs."""
    lines = [
        'Classify the text. Reply with JSON only: {"intent": NAME, "params": {...}}.',
        "Give only the params that the text states.",
        "Intents:",
    ]
    for name, intent in catalog.intents.items():
        params = f"({', '.join(intent.params)})" if intent.params else ""
        about = intent.description or ("anything else" if name == catalog.otherwise else "")
        lines.append(f"- {name}{params}" + (f": {about}" if about else ""))
    if typed := _all_params(catalog):
        lines += ["Params:", *(f"- {n}: {_wanted(catalog, p)}" for n, p in typed.items())]
    turns = [Message("system", "\n".join(lines))]
    for case in _shots(catalog, examples):
        reply = {"intent": case.expected["intent"], "params": case.expected.get("params", {})}
        turns += [
            Message("user", case.text),
            Message("assistant", json.dumps(reply, ensure_ascii=False)),
        ]
    return Prefix(tuple(turns))


class JsonForm:
    def __init__(self, reader: Reader, fixed: Prefix, with_schema: bool) -> None:
        self._reader, self._catalog, self._prefix = reader, reader.catalog, fixed
        self._params = _all_params(self._catalog)
        self._constraint = Json(self._schema() if with_schema else None)
        self._home: tuple[Message, ...] = ()
        if devices := self._catalog.home.devices:
            listing = "; ".join(
                d.name
                + (f" ({about})" if (about := ", ".join(filter(None, (d.kind, d.room)))) else "")
                for d in devices
            )
            self._home = (
                Message("user", f"The devices are: {listing}"),
                Message("assistant", "OK"),
            )

    def request(self, text: str) -> Request:
        messages = (*self._home, Message("user", text))
        return Request(self._prefix, messages, self._constraint, _MAX_TOKENS)

    def accept(self, reply: dict[str, Any]) -> dict[str, Any]:
        catalog, intent, given = self._catalog, reply.get("intent"), reply.get("params")
        if "intent" not in reply:
            raise RejectedError('the reply has no "intent"')
        if extra := reply.keys() - {"intent", "params"}:
            raise RejectedError(f'"{min(extra)}" is not a key of the reply')
        if not isinstance(intent, str) or intent not in catalog.intents:
            hint = suggest(str(intent), catalog.intents)
            raise RejectedError(f"{json.dumps(intent)} is not one of the intents{hint}")
        if not isinstance(given, dict | None):
            raise RejectedError('"params" must be an object')
        params = {}
        for name, value in (given or {}).items():
            param = catalog.params_of(intent).get(name) or self._params.get(name)
            if param is None and catalog.intents[intent].params_declared:
                raise RejectedError(f'{intent} has no param "{name}"')
            if value not in (None, ""):
                params[name] = self._checked(name, value, param) if param else value
        return {"intent": intent, "params": params}

    def _checked(self, name: str, value: Any, param: Param) -> Any:
        if not param.declared and param.types[0] != "device":
            return value
        for kind in param.types:
            number = as_number(value)
            if number is not None and (kind == "number" or (kind == "duration" and number >= 0)):
                return tidy(float(number))
            if isinstance(value, str):
                if kind == "text" or (kind == "time" and _TIME.fullmatch(value)):
                    return value
                if listed := self._reader.gazetteer.values(value, kind):
                    return typed_value(self._catalog.name_of(kind, listed[0]), param)
        raise RejectedError(
            f'{json.dumps(value)} is not a value of "{name}", '
            f"which is {_wanted(self._catalog, param)}"
        )

    def _schema(self) -> dict[str, Any]:
        properties = {}
        for name, param in self._params.items():
            kinds = param.types if param.declared else ("text", "number")
            listed = [value for kind in kinds for value in self._catalog.names(kind)]
            options: list[dict[str, Any]] = []
            if "text" in kinds or "time" in kinds:
                options.append({"type": "string"})
            elif listed:
                options.append({"enum": list(dict.fromkeys(listed))})
            if "number" in kinds or "duration" in kinds:
                options.append({"type": "number"})
            if not param.declared:
                options.append({"type": "boolean"})
            if options:
                properties[name] = options[0] if len(options) == 1 else {"anyOf": options}
        intent = {"type": "string", "enum": list(self._catalog.intents)}
        return closed_object({"intent": intent, "params": closed_object(properties, [])})


def _all_params(catalog: Catalog) -> dict[str, Param]:
    """Each param, with every type that any intent gives it."""
    merged: dict[str, Param] = {}
    for intent in catalog.intents:
        for name, param in catalog.params_of(intent).items():
            known = merged.get(name, param)
            types = tuple(dict.fromkeys(known.types + param.types))
            merged[name] = Param(types, known.declared and param.declared)
    return merged


def _wanted(catalog: Catalog, param: Param) -> str:
    """A param's types in words. Only declared values are listed, never the devices' own."""
    declared = {"room": catalog.rooms, "kind": catalog.kinds, **catalog.lists}
    listed = [v for kind in param.types for v in declared.get(kind, ()) if as_number(v) is None]
    parts = [", ".join(list(dict.fromkeys(listed))[:_MOST_VALUES_SHOWN])] if listed else []
    parts += [_WANTED[kind] for kind in param.types if kind in (*PARSED_TYPES, "text")]
    if "device" in param.types:
        parts.append("a device's exact name, only if the text names that device")
    return " or ".join(parts) or f"the name of a {param.types[0].removeprefix('seen:')} on the list"


def _shots(catalog: Catalog, examples: Sequence[Case]) -> list[Case]:
    """The example with the most params of a few intents, and the catch-all's last.

    Only one names a device: it shows how, but would outlive that device.
    """
    richest: dict[str, Case] = {}
    with_device: list[Case] = []
    for case in examples:
        intent, given = case.expected["intent"], case.expected.get("params", {})
        typed = catalog.params_of(intent)
        if any("device" in typed[name].types for name in given if name in typed):
            with_device = with_device or [case]
        elif intent not in richest or len(given) > len(richest[intent].expected.get("params", {})):
            richest[intent] = case
    last = [richest.pop(catalog.otherwise)] if catalog.otherwise in richest else []
    step = max(1, -(-len(richest) // (_SHOTS - 1)))
    return [*with_device, *list(richest.values())[::step], *last]

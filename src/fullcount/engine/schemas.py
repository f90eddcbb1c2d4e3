"""JSON Schemas: checking a value against one, and describing one to a model."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from fullcount.core.errors import InputError, RejectedError

Schema = Mapping[str, Any]

_MOST_INLINED = 10_000


def inlined(schema: Schema) -> dict[str, Any]:
    """The schema with its own definitions written out, so that it can sit inside another.

    A recursive schema is given back as it is.
    """
    definitions = {
        f"#/{shelf}/{name}": definition
        for shelf in ("$defs", "definitions")
        for name, definition in schema.get(shelf, {}).items()
    }
    budget = _MOST_INLINED

    def expand(node: Any, inside: tuple[str, ...]) -> Any:
        nonlocal budget
        if isinstance(node, list):
            return [expand(item, inside) for item in node]
        if not isinstance(node, dict):
            return node
        reference = node.get("$ref")
        if not isinstance(reference, str):
            return {key: expand(item, inside) for key, item in node.items()}
        if not reference.startswith("#"):
            raise InputError(f'the schema refers to "{reference}"; it must hold all that it needs')
        budget -= 1
        if reference in inside or reference not in definitions or budget < 0:
            raise RecursionError
        rest = {key: item for key, item in node.items() if key != "$ref"}
        return expand({**definitions[reference], **rest}, (*inside, reference))

    try:
        expanded: dict[str, Any] = expand(
            {key: item for key, item in schema.items() if key not in ("$defs", "definitions")}, ()
        )
    except RecursionError:
        return dict(schema)
    return expanded


def closed(schema: Any) -> Any:
    """The schema with unlisted keys refused in each object that does not say otherwise."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = dict(schema)
    for key in ("items", "prefixItems", "anyOf", "oneOf"):
        if key in result:
            result[key] = closed(result[key])
    for key in ("properties", "$defs", "definitions"):
        if isinstance(result.get(key), dict):
            result[key] = {name: closed(inner) for name, inner in result[key].items()}
    if "properties" in result and not result.keys() & {"allOf", "patternProperties"}:
        result.setdefault("additionalProperties", False)
    return result


def checker(schema: Schema) -> Callable[[Any], Any]:
    """A function that gives back a value that fits, and otherwise raises RejectedError."""
    from jsonschema import Draft202012Validator, SchemaError, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    base = validators.validator_for(schema, Draft202012Validator)
    try:
        base.check_schema(dict(schema))
    except SchemaError as error:
        place = ".".join(map(str, error.absolute_path)) or "its top"
        raise InputError(f"the schema is not valid at {place}: {error.message}") from error
    # The standard takes 2.0 for an integer, but the program that gets it would not.
    types = base.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    # An empty registry, so that no reference is ever fetched.
    validator = validators.extend(base, type_checker=types)(  # type: ignore[no-untyped-call]
        schema, registry=Registry(), format_checker=base.FORMAT_CHECKER
    )

    def check(value: Any) -> Any:
        try:
            error = best_match(validator.iter_errors(value))
        except Unresolvable as broken:
            raise InputError(f"the schema has a reference that leads nowhere: {broken}") from None
        if error is None:
            return value
        place = ".".join(map(str, error.absolute_path))
        raise RejectedError(f'"{place}": {error.message}' if place else error.message)

    return check


def options(field: Any) -> list[Any]:
    """The values of a field that has only a few; otherwise none."""
    if not isinstance(field, Mapping):
        return []
    if field.get("type") == "boolean":
        return [False, True]
    return list(field.get("enum", ()))


def json_type(field: Any) -> str | None:
    """A field's one type, leaving null aside."""
    if not isinstance(field, Mapping):
        return None
    declared = field.get("type", [])
    kinds = {declared} if isinstance(declared, str) else set(declared)
    kinds |= {json_type(member) or "null" for member in field.get("anyOf", ())}
    kinds |= {"string"} if all(isinstance(v, str) for v in field.get("enum", [0])) else set()
    kinds -= {"null"}
    return kinds.pop() if len(kinds) == 1 else None


def described(schema: Schema) -> str:
    """The keys of an answer, one a line. A server's model never sees the schema itself."""
    lines = []
    for name, field in schema.get("properties", {}).items():
        field = field if isinstance(field, Mapping) else {}
        rules = {k: v for k, v in field.items() if k not in ("title", "description", "default")}
        if values := options(field):
            form = " or ".join(json.dumps(value, ensure_ascii=False) for value in values)
        else:
            form = (
                rules["type"] if rules.keys() == {"type"} else json.dumps(rules, ensure_ascii=False)
            )
        optional = "" if name in schema.get("required", ()) else ", optional"
        about = f": {field['description']}" if field.get("description") else ""
        lines.append(f'- "{name}" ({form}{optional}){about}')
    return "\n".join(lines) or json.dumps(schema, ensure_ascii=False)

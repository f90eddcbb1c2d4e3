"""An answer's fields by their paths, such as "customer.name", and the values that they hold."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from fullcount.core.equality import Comparison, exact
from fullcount.core.errors import InputError
from fullcount.core.text import clip
from fullcount.engine.imports import describe

# Stands for a field that an answer lacks, where None would be a value.
MISSING = object()
# The one field of an answer that is no object.
WHOLE = "answer"


def listed(expected: Any, scored: Collection[str] = ()) -> dict[str, Any]:
    """The fields of `scored` that a case lists; or with none, all that it lists."""
    if not isinstance(expected, dict):
        return {WHOLE: expected}
    if not scored:
        return dict(_leaves(expected, "")) if dict in map(type, expected.values()) else expected
    return {path: value for path in scored if (value := at(expected, path)) is not MISSING}


def at(value: Any, path: str) -> Any:
    """A path through a list gives that field of each item, and one through a null gives null."""
    if isinstance(value, list):
        items = [at(item, path) for item in value]
        is_lacking = items and all(item is MISSING for item in items)
        return MISSING if is_lacking else [None if item is MISSING else item for item in items]
    if not isinstance(value, dict):
        return None if value is None else MISSING
    if path in value:
        return value[path]
    key = next((key for key in value if path.startswith(f"{key}.")), None)
    return MISSING if key is None else at(value[key], path[len(key) + 1 :])


def missed(
    wanted: Mapping[str, Any],
    output: Any,
    comparisons: Mapping[str, Comparison],
    otherwise: Comparison = exact,
) -> Iterator[tuple[str, Any, str]]:
    """For each field that the output has wrong: its path, what it holds, and why."""
    for path, value in wanted.items():
        got = at(output, path)
        if got is MISSING and value is None and "." in path:
            continue
        try:
            if got is MISSING or not comparisons.get(path, otherwise)(value, got):
                yield path, None if got is MISSING else got, differs(path, value, got)
        except InputError as error:
            raise InputError(f'the score of "{path}": {error}') from error
        except Exception as error:
            yield path, got, f"comparing {path} raised {describe(error)}"


def values(held: Any) -> tuple[str, ...]:
    """By the names that a gate knows them by. Each item of a list is a value."""
    if isinstance(held, str):
        return (held,)
    if isinstance(held, list) and held:
        return tuple(dict.fromkeys(map(_name, held)))
    return (_name(held),)


def differs(name: str, expected: Any, got: Any) -> str:
    return f"{name}: expected {shown(expected)}, got {'nothing' if got is MISSING else shown(got)}"


def shown(value: Any) -> str:
    return clip(json.dumps(value, ensure_ascii=False), 80)


def _name(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _leaves(value: dict[str, Any], above: str) -> Iterator[tuple[str, Any]]:
    for key, held in value.items():
        if isinstance(held, dict) and held:
            yield from _leaves(held, f"{above}{key}.")
        else:
            yield above + key, held

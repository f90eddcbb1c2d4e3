"""An answer's fields by their paths, such as "customer.name": which are wrong, and how often.

Each scored field is counted on the cases that list it, and each of its values likewise.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fullcount.core.equality import Comparison, exact
from fullcount.core.errors import InputError
from fullcount.core.gate import FieldBar
from fullcount.core.text import clip
from fullcount.engine.imports import describe
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.stats import Rate

# Stands for a field that an answer lacks, where None would be a value.
MISSING = object()
# The one field of an answer that is no object.
WHOLE = "answer"
# Fields by their paths, each with the names of its values.
Held = tuple[tuple[str, tuple[str, ...]], ...]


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


def held(by_path: Mapping[str, Any]) -> Held:
    return tuple([(path, values(value)) for path, value in by_path.items()])


@dataclass(slots=True)
class Value:
    name: str
    # The cases that expect it and got it, all that expect it, and all that got it.
    found: int = 0
    expected: int = 0
    given: int = 0

    @property
    def precision(self) -> Rate:
        return Rate(self.found, self.given)

    @property
    def recall(self) -> Rate:
        return Rate(self.found, self.expected)

    @property
    def f1(self) -> float:
        return 2 * self.found / (self.expected + self.given)

    def to_json(self) -> dict[str, Any]:
        rates = {"precision": self.precision.value, "recall": self.recall.value, "f1": self.f1}
        return {"expected": self.expected, "given": self.given, "correct": self.found, **rates}


class Field:
    def __init__(self) -> None:
        self.right = self.total = 0
        self._values: dict[str, Value] = {}

    def add(self, wanted: tuple[str, ...], instead: tuple[str, ...] | None, cases: int) -> None:
        """`instead` is what a wrong answer held."""
        given = wanted if instead is None else instead
        self.total += cases
        self.right += cases * (instead is None)
        for name in {*wanted, *given}:
            value = self._values.setdefault(name, Value(name))
            value.expected += cases * (name in wanted)
            value.given += cases * (name in given)
            value.found += cases * (name in wanted and name in given)

    @property
    def accuracy(self) -> Rate:
        return Rate(self.right, self.total)

    @cached_property
    def values(self) -> list[Value]:
        """Those with the most mistakes first."""
        return sorted(
            self._values.values(), key=lambda v: (2 * v.found - v.expected - v.given, v.name)
        )

    @property
    def macro_f1(self) -> float:
        scores = [one.f1 for one in self.values if one.expected]
        return sum(scores) / len(scores)

    def metric(self, bar: FieldBar) -> Metric:
        """A bar that names no value is for each value that a case expects, so for the worst."""
        if bar.figure == "accuracy":
            return Metric.of(bar.key, self.accuracy, is_listed=False)
        if bar.figure == "macro_f1":
            return Metric(bar.key, self.macro_f1, is_listed=False)
        each = [
            _of_value(bar._replace(value=one.name), one)
            for one in self.values
            if (one.expected if bar.value is None else one.name == bar.value)
        ]
        return min(each, key=lambda one: one.value or 0, default=Metric(bar.key, None))

    def to_json(self) -> dict[str, Any]:
        return {
            "total": self.total,
            "correct": self.right,
            "accuracy": self.accuracy.value,
            "macro_f1": self.macro_f1,
            "values": {one.name: one.to_json() for one in self.values},
        }


def _of_value(bar: FieldBar, value: Value) -> Metric:
    if bar.figure == "f1":
        return Metric(bar.key, value.f1, is_listed=False)
    return Metric.of(bar.key, getattr(value, bar.figure), is_listed=False)

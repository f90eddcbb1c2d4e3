"""When an answer counts as equal to the expected one."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from fullcount.core.text import fold

# Takes the expected value and the one given, and says whether they agree.
Comparison = Callable[[Any, Any], object]

_NUMERAL = re.compile(r"[+-]?\d{1,100}(?:\.\d{1,100})?", re.ASCII)


def exact(expected: Any, got: Any) -> bool:
    """Equal as JSON values: 5 is 5.0, but neither "5" nor, for 1, true."""
    return _alike(expected, got, lambda a, b: isinstance(a, bool) == isinstance(b, bool) and a == b)


def loose(expected: Any, got: Any) -> bool:
    """Equal but for letter case, outer spaces, and a number written as text."""
    return _alike(expected, got, lambda a, b: _loosened(a) == _loosened(b))


def within(tolerance: float) -> Callable[[Any, Any], bool]:
    def close(expected: Any, got: Any) -> bool:
        a, b = as_number(expected), as_number(got)
        if a is None or b is None:
            return exact(expected, got)
        return abs(a - b) <= Decimal(str(tolerance))

    return lambda expected, got: _alike(expected, got, close)


def as_number(value: Any) -> Decimal | None:
    if isinstance(value, str):
        return Decimal(value) if _NUMERAL.fullmatch(value.strip()) else None
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Decimal(str(value))
    return None


def _loosened(value: Any) -> tuple[str, Any]:
    if (number := as_number(value)) is not None:
        return "number", number
    return ("text", fold(value).strip()) if isinstance(value, str) else ("other", value)


def _alike(a: Any, b: Any, same: Callable[[Any, Any], bool]) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_alike(a[key], b[key], same) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(_alike(x, y, same) for x, y in zip(a, b, strict=True))
    return same(a, b)

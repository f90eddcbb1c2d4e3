"""When an answer counts as equal to the expected one."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from fullcount.core.errors import InputError, suggest
from fullcount.core.text import clip, fold, identity

# Takes the expected value and the one given, and says whether they agree.
Comparison = Callable[[Any, Any], bool]

_NUMERAL = re.compile(r"[+-]?\d{1,100}(?:\.\d{1,100})?", re.ASCII)
_PADDED = re.compile(r"\s*[+-]?0\d")


def exact(expected: Any, got: Any) -> bool:
    """Equal as JSON values: 5 is 5.0, but neither "5" nor, for 1, true."""
    return _alike(expected, got, lambda a, b: isinstance(a, bool) == isinstance(b, bool) and a == b)


def loose(expected: Any, got: Any) -> bool:
    """Equal but for letter case, outer spaces, and a number written as text.

    Two texts are never compared as numbers, so the version "1.10" is not "1.1".
    """
    return _alike(expected, got, _is_loosely_same)


def within(tolerance: float) -> Callable[[Any, Any], bool]:
    def close(expected: Any, got: Any) -> bool:
        a, b = as_number(expected), as_number(got)
        if a is None or b is None:
            return exact(expected, got)
        return abs(a - b) <= Decimal(str(tolerance))

    return lambda expected, got: _alike(expected, got, close)


def any_order(expected: Any, got: Any) -> bool:
    """Lists with the same items, each as often."""
    if not (isinstance(expected, list) and isinstance(got, list)):
        return exact(expected, got)
    left = list(got)
    for item in expected:
        if (at := next((at for at, one in enumerate(left) if exact(item, one)), None)) is None:
            return False
        del left[at]
    return not left


def similarity(expected: Any, got: Any) -> float:
    """From 0 to 1: the share of two texts' words that they have in the same order."""
    from rapidfuzz.distance import Indel

    if not (isinstance(expected, str) and isinstance(got, str)):
        return float(exact(expected, got))
    return round(Indel.normalized_similarity(identity(expected).split(), identity(got).split()), 9)


_NAMED: dict[str, Comparison] = {"exact": exact, "ignore_case": loose, "any_order": any_order}


def comparison(how: Any) -> Comparison:
    """From what `score` says of a field: a name, a tolerance, a function, or a table."""
    match dict(how) if isinstance(how, Mapping) else how:
        case str() if how in _NAMED:
            return _NAMED[how]
        case {"tolerance": bar, **rest} if not rest and _is_number(bar) and bar >= 0:
            return within(bar)
        case {"similarity": bar, **rest} if not rest and _is_number(bar) and 0 < bar <= 1:
            return _decided(similarity, bar)
        case {"function": own, "at_least": bar, **rest} if not rest and _is_number(bar):
            return _decided(own, bar)
        case int() | float() if _is_number(how) and how >= 0:
            return within(how)
        case own if callable(own):
            return _decided(own, None)
    raise InputError(f'"{how}" is no way to compare{suggest(str(how), _NAMED)}')


def _decided(function: Callable[[Any, Any], Any], bar: float | None) -> Comparison:
    """A bool decides, and a number needs a bar. What is merely truthy proves nothing."""

    def agrees(expected: Any, got: Any) -> bool:
        result = function(expected, got)
        if getattr(result, "shape", None) == ():
            result = result.item()  # One of numpy's scalars.
        if isinstance(result, bool):
            return result
        if _is_number(result) and bar is not None:
            return bool(result >= bar)
        mend = "give it a bar with at_least" if _is_number(result) else "it must give a bool"
        raise InputError(f"its function gave {clip(repr(result), 40)}; {mend}")

    return agrees


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def as_number(value: Any) -> Decimal | None:
    if isinstance(value, str):
        return Decimal(value) if _NUMERAL.fullmatch(value.strip()) else None
    return Decimal(str(value)) if _is_number(value) else None


def _is_loosely_same(a: Any, b: Any) -> bool:
    if isinstance(a, str) and isinstance(b, str):
        return fold(a).strip() == fold(b).strip()
    # With a leading zero it is a code, and no number.
    x, y = (None if isinstance(v, str) and _PADDED.match(v) else as_number(v) for v in (a, b))
    return bool(a == b if x is None and y is None else x == y)


def _alike(a: Any, b: Any, same: Callable[[Any, Any], bool]) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        # A key that is null says the same as one that is absent.
        return all(_alike(a.get(key), b.get(key), same) for key in {*a, *b})
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(_alike(x, y, same) for x, y in zip(a, b, strict=True))
    return same(a, b)

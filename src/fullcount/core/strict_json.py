"""JSON as the standard has it: no NaN, no repeated keys, and bounded nesting."""

import json
import math
import re
from collections import Counter
from typing import Any

from fullcount.core import limits

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(f"the number {literal[:20]} is too large")
    return number


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f'the key "{key}" appears twice')
    return found


DECODER = json.JSONDecoder(
    parse_constant=_refuse_constant, parse_float=_finite, object_pairs_hook=_unique
)


def check_nesting(text: str) -> None:
    """Raise ValueError where brackets outside strings nest past the limit."""
    if text.count("[") + text.count("{") <= limits.NESTING.most:
        return
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        first = text[token.start()]
        depth += (first in "[{") - (first in "]}")
        if depth > limits.NESTING.most:
            raise ValueError(limits.NESTING.breach())


def loads(text: str) -> Any:
    """Parse all of `text`, or raise ValueError with the cause."""
    check_nesting(text)
    return DECODER.decode(text)

"""Amounts in a rule and in speech. An entailment model cannot tell which of two is the larger."""

import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from fullcount.core.text import words
from fullcount.language import pack
from fullcount.language.numbers import tidy
from fullcount.language.rules import Comparison

_NUMBER = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:\.\d{1,6})?(?!\d)")
# Whisper writes "two and a half thousand" as "2.5,000".
_SCALED = re.compile(r"(?<![\d.,])(\d{1,3}\.\d{1,2})((?:,000){1,3})(?!\d)")
# Thousands set apart by a space or a full stop or after decimals, or a decimal comma.
_DOUBTFUL = re.compile(r"\d[ .]\d{3}(?!\d)|\.\d+,\d|\d,\d{1,2}(?![\d,])\D")
_SUFFIX = re.compile(r"[a-z]|\s(?![ai]\b)[a-z]\b", re.IGNORECASE)
_COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Amount(NamedTuple):
    value: float
    # The name of a unit that a pack knows, or else the word after the number.
    unit: str
    # Where it stands with its unit; and that text, with {} for the number.
    start: int
    end: int
    form: str
    # False where the number may go on, or be meant in another way: "$2M", "1 500", "1.000".
    is_plain: bool


class Limit(NamedTuple):
    """A part of a rule such as "I spend over 50 euros". `form` is that part with "{} euros"."""

    comparison: Comparison
    value: float
    unit: str
    form: str

    def __str__(self) -> str:
        return f"{self.comparison} {tidy(self.value):,} {self.unit}".strip()

    def said(self, text: str) -> list[float]:
        """The amounts in `text` that can be compared with this one. None if any is in doubt."""
        found = [one for one in _amounts(_in_digits(text)) if one.unit == self.unit]
        return [one.value for one in found] if all(one.is_plain for one in found) else []

    def takes(self, value: float) -> bool:
        return bool(_COMPARE[self.comparison](value, self.value))

    def with_amount(self, value: float) -> str:
        return self.form.replace("{}", str(tidy(value)), 1)


def limit_in(part: str) -> Limit | None:
    """Only where the part has just one: a range is left to the judge."""
    found = list(_limits(_in_digits(part)))
    return found[0] if len(found) == 1 else None


def _limits(text: str) -> Iterator[Limit]:
    known = [language.rules for language in pack.for_rules()]
    for one in _amounts(text):
        before, after = text[: one.start], text[one.end :]
        is_known = any(one.unit in rules.units for rules in known)
        if not one.is_plain or (not is_known and any(r.loose_limit.search(before) for r in known)):
            continue
        readings = [
            (comparison, f"{pattern.sub('', before)}{one.form}{after}")
            for rules in known
            for comparison, pattern in rules.before_limit.items()
            if pattern.search(before)
        ] + [
            (comparison, f"{before}{one.form}{pattern.sub('', after)}")
            for rules in known
            for comparison, pattern in rules.after_limit.items()
            if pattern.search(after)
        ]
        if readings:
            yield Limit(readings[0][0], one.value, one.unit, readings[0][1])


def _in_digits(text: str) -> str:
    text = _SCALED.sub(lambda one: str(round(float(one[1]) * 1000 ** one[2].count(","))), text)
    for language in pack.for_rules():
        text = language.in_digits(text)
    return text


def _amounts(text: str) -> Iterator[Amount]:
    scales = {k: v for language in pack.for_rules() for k, v in language.rules.scales.items()}
    for number in _NUMBER.finditer(text):
        value, (start, end) = float(number[0].replace(",", "")), number.span()
        scale = next(iter(words(text[end:])), None)
        if scale and scale.text in scales and not text[end : end + scale.start].strip():
            value, end = value * scales[scale.text], end + scale.end
        gap = end + (text[end : end + 1] in (" ", "-"))
        is_plain = not (
            _DOUBTFUL.search(text[max(start - 2, 0) : number.end() + 5])
            or any(one.rules.range_joint.match(text[end:]) for one in pack.for_rules())
        )
        if start and not text[start - 1].isalnum() and (sign := _unit(text[start - 1])):
            is_plain &= not _SUFFIX.match(text[end:])
            yield Amount(value, sign[0], start - 1, end, f"{text[start - 1]}{{}}", is_plain)
            continue
        word = next((one for one in words(text[gap:])[:1] if one.start == 0), None)
        unit, length = _unit(text[gap:]) or ((word.text.rstrip("s"), word.end) if word else ("", 0))
        stop = gap + length if length else end
        yield Amount(value, unit, start, stop, f"{{}}{text[end:stop]}", is_plain)


def _unit(text: str) -> tuple[str, int] | None:
    """The known unit that `text` starts with, and its length."""
    for language in pack.for_rules():
        for name, pattern in language.rules.units.items():
            if found := pattern.match(text):
                return name, found.end()
    return None

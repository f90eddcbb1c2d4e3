"""Numbers in a text, whether written as digits or spelt out in English."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fullcount.core.text import Word, words

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_UNITS = {word: value for value, word in enumerate(_SMALL.split())}
_TENS = {
    word: 10 * value
    for value, word in enumerate(
        ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2
    )
}
_SCALES = {"hundred": 100, "thousand": 1000}
_DIGITS = re.compile(r"\d{1,15}(?:[.,]\d{1,2}|\.\d{1,15})?|(\d{1,3}(?:,\d{3}){1,4})")

Number = int | float


class Token(NamedTuple):
    """A word, or a whole number however many words it took. A number's `text` is its digits."""

    text: str
    start: int
    end: int
    value: Number | None = None


def tidy(value: float) -> Number:
    return int(value) if value == int(value) else value


def tokens(text: str) -> list[Token]:
    found, result, at = words(text), list[Token](), 0
    while at < len(found):
        value, length = _number(found, at)
        start, end = found[at].start, found[at + length - 1].end
        if value is None:
            result.append(Token(found[at].text, start, end))
        else:
            if result and result[-1].text in ("minus", "negative"):
                value, start = -value, result.pop().start
            elif text[max(start - 2, 0) : start] in ("-", " -"):
                value = -value
            result.append(Token(str(tidy(value)), start, end, tidy(value)))
        at += length
    return result


def _number(found: Sequence[Word], at: int) -> tuple[float | None, int]:
    """The number that starts at word `at`, and how many words it takes."""

    def word(index: int) -> str:
        return found[index].text if index < len(found) else ""

    if digits := _DIGITS.fullmatch(word(at)):
        value, end = float(word(at).replace(",", "" if digits.group(1) else ".")), at + 1
    else:
        whole, end = _spelt(found, at)
        if end == at:
            return None, 1
        value = whole
    if word(end) == "point" and _UNITS.get(word(end + 1), 10) < 10:
        return value + _UNITS[word(end + 1)] / 10, end + 2 - at
    if (word(end), word(end + 1), word(end + 2)) == ("and", "a", "half"):
        return value + 0.5, end + 3 - at
    return value, end - at


def _spelt(found: Sequence[Word], at: int) -> tuple[int, int]:
    """A whole number and where it ends. "seven thirty" is two numbers; "thirty seven" is one."""
    total = group = 0
    # The next word must be worth less than this, or else it starts another number.
    room, end = 100, at
    while end < len(found):
        word = found[end].text
        following = found[end + 1].text if end + 1 < len(found) else ""
        value = _UNITS.get(word, _TENS.get(word))
        if value is not None and value < room and (value or end == at):
            group, room = group + value, 10 if word in _TENS else 0
        elif word == "hundred" and group < 100:
            group, room = (group or 1) * 100, 100
        elif word == "thousand" and not total:
            total, group, room = (group or 1) * 1000, 0, 100
        elif not (
            (word == "a" and end == at and following in _SCALES)
            or (word == "and" and end > at and room == 100 and following in _UNITS | _TENS)
        ):
            break
        end += 1
    return total + group, end

"""Numbers in a text, whether written as digits or spelt out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fullcount.core.text import words
from fullcount.language.data import NO_WORDS, Table, Words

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


class Numbers(Table, frozen=True, kw_only=True):
    # Words for numbers under 100, and for 100 and 1000. Larger ones are said first.
    spelt: dict[str, int] = {}
    minus: Words = NO_WORDS
    point: Words = NO_WORDS
    # The "a" and the "and" of "a hundred and five".
    article: Words = NO_WORDS
    joint: Words = NO_WORDS
    # Words after a number that add to it, and that multiply it.
    added_fractions: dict[str, float] = {}
    multiples: dict[str, float] = {}
    units: Words = NO_WORDS
    # What tells "to 20" from "by 2" and "2 degrees warmer".
    before_setting: Words = NO_WORDS
    before_change: Words = NO_WORDS
    after_change: Words = NO_WORDS
    # After these, "one" stands for a thing.
    before_pronoun: Words = NO_WORDS

    def tokens(self, text: str) -> list[Token]:
        found, result, at = words(text), list[Token](), 0
        said = [word.text for word in found]
        while at < len(found):
            value, after = self._number(said, at)
            start, end = found[at].start, found[after - 1].end
            if value is None:
                result.append(Token(said[at], start, end))
            else:
                if result and result[-1].text in self.minus:
                    value, start = -value, result.pop().start
                elif text[max(start - 2, 0) : start] in ("-", " -"):
                    value = -value
                result.append(Token(str(tidy(value)), start, end, tidy(value)))
            at = after
        return result

    def _number(self, said: Sequence[str], at: int) -> tuple[float | None, int]:
        """The number that starts at word `at`, and where it ends."""
        if digits := _DIGITS.fullmatch(said[at]):
            value, end = float(said[at].replace(",", "" if digits.group(1) else ".")), at + 1
        else:
            value, end = self._whole(said, at)
            if end == at:
                return None, at + 1
        point, tenths, *_ = [*said[end : end + 2], "", ""]
        if point in self.point and self.spelt.get(tenths, 10) < 10:
            return value + self.spelt[tenths] / 10, end + 2
        for phrase, fraction in self.added_fractions.items():
            if said[end : end + len(phrase.split())] == phrase.split():
                return value + fraction, end + len(phrase.split())
        return value, end

    def _whole(self, said: Sequence[str], at: int) -> tuple[int, int]:
        """A spelt number and where it ends. "seven thirty" is two; "thirty seven" is one."""
        total = group = 0
        # The next word must be worth less than this, or else it starts another number.
        room, end = 100, at
        while end < len(said):
            value = self.spelt.get(said[end])
            following = self.spelt.get(said[end + 1], -1) if end + 1 < len(said) else -1
            opens_scale = said[end] in self.article and end == at and following >= 100
            joins = said[end] in self.joint and end > at and room == 100 and 0 <= following < 100
            if value is not None and value < room and (value or end == at):
                group, room = group + value, 10 if value >= 20 else 0
            elif value == 100 and group < 100:
                group, room = (group or 1) * 100, 100
            elif value == 1000 and not total:
                total, group, room = (group or 1) * 1000, 0, 100
            elif not (opens_scale or joins):
                break
            end += 1
        return total + group, end

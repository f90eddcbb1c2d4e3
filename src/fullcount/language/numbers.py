"""Numbers in a text, whether written as digits or spelt out."""

import functools
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from fullcount.core.text import Word, words
from fullcount.language.data import NEVER, NO_WORDS, Pattern, Table, Words

_DIGITS = re.compile(r"\d{1,15}(?:[.,]\d{1,2}|\.\d{1,15})?|(\d{1,3}(?:,\d{3}){1,4})")
# In words, for the tables of fractions.
_LONGEST_PHRASE = 4
# And for a spelt number under a million.
_LONGEST_NUMBER = 12

Number = int | float


class Token(NamedTuple):
    """A word, or a whole number however many words it took. A number's `text` is its digits."""

    text: str
    start: int
    end: int
    value: Number | None = None


def tidy(value: float) -> Number:
    return int(value) if value == int(value) else value


def phrase_at(table: Mapping[str, float], said: Sequence[str], at: int) -> tuple[float, int]:
    """The value of the longest phrase of `table` that starts at word `at`, or 0; and its end."""
    for end in range(min(at + _LONGEST_PHRASE, len(said)), at, -1):
        if value := table.get(" ".join(said[at:end])):
            return value, end
    return 0, at


@functools.cache
def _spellings(locale: str) -> dict[tuple[str, ...], int | None]:
    """The words of each number that a command is likely to have. None marks the start of one."""
    found: dict[tuple[str, ...], int | None] = {}
    if locale:
        from unicode_rbnf import RbnfEngine

        engine = RbnfEngine.for_language(locale)
        for number in (*range(200), *range(200, 1000, 10), *range(1000, 10_001, 100)):
            for rules, text in engine.format_number(number).text_by_ruleset.items():
                if "ordinal" not in rules and "year" not in rules and "days" not in rules:
                    said = tuple(word.text for word in words(text.replace("\u00ad", "")))
                    found.update({said[:n]: found.get(said[:n]) for n in range(1, len(said))})
                    found[said] = number
    return found


class Numbers(Table, frozen=True, kw_only=True):
    # Words for numbers under 100, and for 100 and 1000. Larger ones are said first.
    spelt: dict[str, float] = {}
    # A locale whose spelt numbers are taken from Unicode's rules, in every gender and case that
    # those have; and the words among them that are more often something else, such as an article.
    locale: str = ""
    not_numbers: Words = NO_WORDS
    # The start of a word that is a word of its own: the "l" of "l'entrée".
    elision: Pattern = NEVER
    minus: Words = NO_WORDS
    # Words for the decimal point; those that also mark the hour, and so take single digits only;
    # and a word that may close the decimals.
    point: Words = NO_WORDS
    hour_point: Words = NO_WORDS
    tenths: Words = NO_WORDS
    # The "a" and the "and" of "a hundred and five".
    article: Words = NO_WORDS
    joint: Words = NO_WORDS
    # Phrases that add to a number. They follow it or its unit, or are written as one word with it.
    added_fractions: dict[str, float] = {}
    # Phrases that add to a number only when they follow its unit.
    after_unit: dict[str, float] = {}
    # Phrases for a part of the unit after them, which may be written as one word with it.
    before_unit: dict[str, float] = {}
    # Words after a number that multiply it.
    multiples: dict[str, float] = {}
    # Words for parts of a whole, with how many make one.
    fractions: dict[str, int] = {}
    # The words for each unit, under its name. A fraction is a number of "percent".
    units: dict[str, Words] = {}
    # What tells "to 20" from "by 2" and "2 degrees warmer".
    before_setting: Words = NO_WORDS
    before_change: Words = NO_WORDS
    after_change: Words = NO_WORDS
    raising: Words = NO_WORDS
    lowering: Words = NO_WORDS
    # The "off" of "2 degrees off".
    taken_off: Words = NO_WORDS
    # The three parts of "move it from 6 to 7".
    altering: Words = NO_WORDS
    before_old: Words = NO_WORDS
    before_new: Words = NO_WORDS
    # A number that is, or may be, a time of day.
    clock_like: Pattern = NEVER
    # "A second" in "a second timer".
    additional: Pattern = NEVER
    # After these, "one" stands for a thing.
    before_pronoun: Words = NO_WORDS

    def __post_init__(self) -> None:
        try:
            _spellings(self.locale)
        except ValueError as error:
            raise ValueError(f'no locale is "{self.locale}"; use a code such as "it"') from error

    def unit(self, word: str) -> str | None:
        return next((name for name, names in self.units.items() if word in names), None)

    def tokens(self, text: str) -> list[Token]:
        """A fraction that follows a unit goes into the number's value and the unit's extent."""
        found, result, at = self._words(text), list[Token](), 0
        said = [word.text for word in found]
        if not any(map(self._may_count, said)):
            return [Token(word.text, word.start, word.end) for word in found]
        while at < len(found):
            value, after = self._number(said, at)
            start = found[at].start
            if value is None:
                result.append(Token(said[at], start, found[at].end))
                at += 1
                continue
            end = found[after - 1].end if after > at else start
            extra, at = self._after_unit(said, after)
            value += extra
            if result and result[-1].text in self.minus:
                value, start = -value, result.pop().start
            elif text[max(start - 2, 0) : start] in ("-", " -"):
                value = -value
            result.append(Token(str(tidy(value)), start, end, tidy(value)))
            if extra:
                result.append(Token(said[after], found[after].start, found[at - 1].end))
        return result

    def added(self, said: Sequence[str], at: int) -> tuple[float, int]:
        """The fraction that the words from `at` add to a number, and where they end."""
        return phrase_at(self.added_fractions, said, at)

    def _may_count(self, word: str) -> bool:
        """Every number has such a word. Most texts have none, and are spared the search."""
        is_spelt = word in self.spelt or (word,) in _spellings(self.locale)
        return bool(
            is_spelt or word[:1].isdigit() or self.unit(word) or self._compound([word], 0)[1]
        )

    def _after_unit(self, said: Sequence[str], at: int) -> tuple[float, int]:
        """The fraction that follows a unit at word `at`, and where it ends; or else 0 and `at`."""
        if at < len(said) and self.unit(said[at]):
            extra, end = phrase_at(self.added_fractions | self.after_unit, said, at + 1)
            if extra:
                return extra, end
        return 0, at

    def _words(self, text: str) -> list[Word]:
        found = []
        for word in words(text):
            if elided := self.elision.match(word.text):
                cut = len(elided.group().removesuffix("'"))
                found.append(Word(word.text[:cut], word.start, word.start + cut))
                word = Word(word.text[cut + 1 :], word.start + cut + 1, word.end)
            for part in self.before_unit:
                if word.text.startswith(part) and self.unit(word.text[len(part) :]):
                    found.append(Word(part, word.start, word.start + len(part)))
                    word = Word(word.text[len(part) :], word.start + len(part), word.end)
            found.append(word)
        return found

    def _number(self, said: Sequence[str], at: int) -> tuple[float | None, int]:
        """The number that starts at word `at`, and where it ends."""
        value, end = self._plain(said, at)
        if end == at:
            return self._implied(said, at)
        decimals, end = self._decimals(said, end)
        if decimals:
            return round(value + float(f"0.{decimals}"), len(decimals)), end
        extra, end = self.added(said, end)
        return value + extra, end

    def _plain(self, said: Sequence[str], at: int) -> tuple[float, int]:
        """A number in digits or in words, and where it ends, which is `at` if there is none."""
        if at >= len(said):
            return 0, at
        if digits := _DIGITS.fullmatch(said[at]):
            return float(said[at].replace(",", "" if digits.group(1) else ".")), at + 1
        readings = self._whole(said, at), self._by_rule(said, at), self._compound(said, at)
        return max(readings, key=lambda reading: reading[1])

    def _implied(self, said: Sequence[str], at: int) -> tuple[float | None, int]:
        """A number that only the unit after it shows to be one. It may have no words."""
        part, end = phrase_at(self.before_unit, said, at)
        place = max(end, at + 1)
        if place < len(said) and self.unit(said[place]):
            if part:
                return part, end
            if said[at] in self.not_numbers:
                return _spellings(self.locale).get((said[at],), 1), at + 1
            if said[at] in self.article and self._after_unit(said, at + 1)[0]:
                return 1, at + 1
        is_bare = self._after_unit(said, at)[0] and not (at and self.unit(said[at - 1]))
        return (1 if is_bare else None), at

    def _decimals(self, said: Sequence[str], at: int) -> tuple[str, int]:
        """The digits after a point at word `at`, and where they end."""
        point, digits, end = said[at] if at < len(said) else "", "", at + 1
        while point in self.point or point in self.hour_point:
            value, after = self._plain(said, end)
            most = 99 if point in self.point and not digits.strip("0") else 9
            if after == end or value > most or value % 1:
                break
            digits, end = digits + (said[end] if said[end].isdecimal() else f"{value:.0f}"), after
        if not digits:
            return "", at
        return digits, end + (end < len(said) and said[end] in self.tenths)

    def _compound(self, said: Sequence[str], at: int) -> tuple[float, int]:
        """A number and its added fraction, written as one word."""
        for phrase, fraction in self.added_fractions.items():
            stem = said[at].removesuffix(phrase.replace(" ", ""))
            if stem != said[at] and (whole := _spellings(self.locale).get((stem,))):
                return whole + fraction, at + 1
        return 0, at

    def _by_rule(self, said: Sequence[str], at: int) -> tuple[int, int]:
        spellings, found, end = _spellings(self.locale), (0, at), at + 1
        while end <= len(said) and (words := tuple(said[at:end])) in spellings:
            is_other = len(words) == 1 and words[0] in self.not_numbers
            if (value := spellings[words]) is not None and not is_other:
                found = value, end
            end += 1
        return found

    def _whole(self, said: Sequence[str], at: int) -> tuple[float, int]:
        """A spelt number and where it ends. "seven thirty" is two; "thirty seven" is one."""
        total = group = 0.0
        # The next word must be worth less than this, or else it starts another number.
        room, end = 100, at
        for word, following in pairwise([*said[at : at + _LONGEST_NUMBER], ""]):
            value, after = self.spelt.get(word, -1), self.spelt.get(following, -1)
            if 0 < value < room or (value == 0 and end == at):
                group, room = group + value, 10 if value >= 20 else 0
            elif value == 100 and group < 100:
                group, room = (group or 1) * 100, 100
            elif value == 1000 and not total:
                total, group, room = (group or 1) * 1000, 0, 100
            elif not self._links(word, after, is_first=end == at, room=room):
                break
            end += 1
        return total + group, end

    def _links(self, word: str, after: float, is_first: bool, room: int) -> bool:
        """Whether it is the article before a hundred, or the joint after one."""
        if is_first:
            return word in self.article and after >= 100
        return word in self.joint and room == 100 and 0 <= after < 100

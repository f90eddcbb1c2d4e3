"""Durations and times of day in a text."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from fullcount.language.data import NEVER, NO_WORDS, Pattern, Table, Words
from fullcount.language.line import Line
from fullcount.language.numbers import phrase_at, tidy

_COUNT = re.compile(r"\d+(?:\.\d+)?")
# Without 1, which after a unit is more often a pronoun.
_SIXTIETHS = re.compile(r"[2-9]|[1-5]\d")
_MINUTE, _HOUR = 60, 3600


class Quantity(NamedTuple):
    """A value, and the positions of the words that say it."""

    value: Any
    span: range


class _Term(NamedTuple):
    """An amount of one unit."""

    seconds: float
    unit: int
    end: int


class Clock(Table, frozen=True, kw_only=True):
    # The words for each unit, under its length in seconds.
    seconds: dict[str, Words] = {}
    # Words that count as one before a unit, and the forms of units that are one with no count.
    articles: Words = NO_WORDS
    alone: Words = NO_WORDS
    # Forms of units whose count may come after them.
    before_count: Words = NO_WORDS
    # Phrases for an amount of the unit after them, which may be written as one word with it.
    parts: dict[str, float] = {}
    # Phrases that add a fraction of a unit, or take one off. They follow the count or the unit.
    extras: dict[str, float] = {}
    # Words that may stand between any amount and its unit; between a part and its unit; and as
    # the end of a unit's name.
    fillers: Words = NO_WORDS
    links: Words = NO_WORDS
    unit_ends: Words = NO_WORDS
    # Words that add a smaller duration to a larger one, and that take it off.
    joint: Words = NO_WORDS
    less: Words = NO_WORDS
    # Words that look like a unit or its count, and are something else.
    not_durations: Pattern = NEVER
    # Tried in order. The groups are `hour`, `minute` or `digit`, and `offset` with `before`.
    times: list[Pattern] = []
    # Words for an hour ("noon"), and for an offset ("half").
    hours: dict[str, int] = {}
    minutes: dict[str, int] = {}
    # Words that belong to the time before them, and those that tell the part of the day.
    suffix: Pattern = NEVER
    morning: Pattern = NEVER
    afternoon: Pattern = NEVER
    night: Pattern = NEVER

    @property
    def day_parts(self) -> tuple[Pattern, ...]:
        return self.morning, self.afternoon, self.night

    def unit(self, word: str) -> int:
        """The seconds in the unit that a word names, or else 0."""
        return next((int(size) for size, names in self.seconds.items() if word in names), 0)

    def durations(self, words: Sequence[str]) -> list[Quantity]:
        """Each length of time, in seconds: "an hour and 10 minutes" is one, of 4200."""
        pieces = [(piece, at) for at, word in enumerate(words) for piece in self._pieces(word)]
        said, found, at = [piece for piece, _ in pieces], list[Quantity](), 0
        if not any(map(self.unit, said)):
            return found
        barred = Line(said).covered(self.not_durations)
        while at < len(said):
            if first := self._term(said, at, barred):
                seconds, _, end = self._with_smaller(said, first, barred)
                span = range(pieces[at][1], pieces[end - 1][1] + 1)
                found.append(Quantity(tidy(round(seconds, 3)), span))
                at = end
            else:
                at += 1
        return found

    def times_of_day(self, words: Sequence[str]) -> list[Quantity]:
        """Each time as "HH:MM", the clearest first. Digits must be as they were written.

        With no sign of morning or evening, the hour stays as it was said.
        """
        line, found, used = Line(words), list[Quantity](), set[int]()
        suffixes = {span.start: span.stop for span, _ in line.find(self.suffix)}
        for span, match in (one for pattern in self.times for one in line.find(pattern)):
            parts = match.groupdict()
            named = parts["hour"] in self.hours
            hour = self.hours[parts["hour"]] if named else int(parts["hour"])
            minute = int(parts.get("minute") or parts.get("digit") or 0)
            if hour > 24 or minute > 59 or not used.isdisjoint(span):
                continue
            span = range(span.start, suffixes.get(span.stop, span.stop))
            if not named:
                hour = self._in_day(hour, [" ".join(words[span.start : span.stop]), line.text])
            offset = parts.get("offset") or "0"
            minute += (self.minutes.get(offset) or int(offset)) * (-1 if parts.get("before") else 1)
            total = (hour * 60 + minute) % 1440
            found.append(Quantity(f"{total // 60:02}:{total % 60:02}", span))
            used.update(span)
        return found

    def _pieces(self, word: str) -> tuple[str, ...]:
        """A word, or else the part and the unit that it is made of."""
        for part in self.parts:
            rest = word.removeprefix(part)
            # A unit's one-letter name could be the ending of a plural.
            if 1 < len(rest) < len(word) and self.unit(rest):
                return part, rest
        return (word,)

    def _amounts(self, said: Sequence[str], at: int) -> Iterator[tuple[float, int]]:
        """Each amount that the words from `at` may say, and where its unit must then stand."""
        between = self.fillers | self.links
        part, end = phrase_at(self.parts, said, at)
        if part:
            yield part, _past(between, said, end)
        word = _word(said, at)
        if word in self.articles or _COUNT.fullmatch(word):
            count = 1 if word in self.articles else float(word)
            extra, end = phrase_at(self.extras, said, at + 1)
            yield count + extra, _past(self.fillers, said, end)
            part, end = phrase_at(self.parts, said, _past(self.fillers, said, at + 1))
            # Only parts smaller than a half come in numbers. Any other count is of something else.
            if part and (count == 1 or part < 0.5):
                yield count * part, _past(between, said, end)

    def _term(self, said: Sequence[str], at: int, barred: Container[int]) -> _Term | None:
        for amount, place in self._amounts(said, at):
            if (unit := self.unit(_word(said, place))) and place not in barred:
                return _Term(amount * unit, unit, _past(self.unit_ends, said, place + 1))
        word, following = _word(said, at), _word(said, at + 1)
        if at in barred or not (unit := self.unit(word)):
            return None
        if word in self.before_count and _COUNT.fullmatch(following) and at + 1 not in barred:
            return _Term(float(following) * unit, unit, at + 2)
        extra, _ = phrase_at(self.extras, said, at + 1)
        has_extra = extra and not self._term(said, at + 1, barred)
        return _Term(unit, unit, at + 1) if word in self.alone or has_extra else None

    def _with_smaller(self, said: Sequence[str], term: _Term, barred: Container[int]) -> _Term:
        """`term` with all that follows and belongs to it."""
        seconds, unit, end = term
        sign = -1 if _word(said, end) in self.less else 1
        start = end + (sign < 0 or _word(said, end) in self.joint)
        if following := self._term(said, start, barred):
            if following.unit >= unit and following.seconds >= min(unit, seconds):
                return term
            rest = self._with_smaller(said, following, barred)
            total = seconds + sign * rest.seconds
            return _Term(total, rest.unit, rest.end) if total > 0 else term
        extra, after = phrase_at(self.extras, said, end)
        if extra and seconds + extra * unit > 0:
            return _Term(seconds + extra * unit, unit, _past(self.unit_ends, said, after))
        # After a joint, a bare number is more often the start of something else.
        units = (_MINUTE, _HOUR) if start == end else (_HOUR,) if start + 1 == len(said) else ()
        if unit in units and start not in barred and _SIXTIETHS.fullmatch(_word(said, start)):
            return _Term(seconds + sign * int(said[start]) * unit / 60, unit // 60, start + 1)
        return term

    def _in_day(self, hour: int, texts: Sequence[str]) -> int:
        """By the first of `texts` that tells the part of the day."""
        for text in texts if hour <= 12 else ():
            if self.afternoon.search(text):
                return hour % 12 + 12
            if self.morning.search(text):
                return hour % 12
            if self.night.search(text):
                return hour + 12 if hour > 5 and hour != 12 else hour % 12
        return hour


def _word(said: Sequence[str], at: int) -> str:
    return said[at] if at < len(said) else ""


def _past(skipped: Container[str], said: Sequence[str], at: int) -> int:
    while _word(said, at) in skipped:
        at += 1
    return at

"""Durations and times of day in a text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fullcount.language.data import NEVER, Pattern, Table, Words
from fullcount.language.line import Line
from fullcount.language.numbers import tidy


class Quantity(NamedTuple):
    """A value, and the positions of the words that say it."""

    value: Any
    span: range


class Clock(Table, frozen=True, kw_only=True):
    # The words for each unit, under its length in seconds.
    seconds: dict[str, Words] = {}
    # One amount of one `unit`. Its other groups are `count`, `half`, `couple`, `quarters` (which
    # may hold `parts`) and `extra`, a fraction to add. With none of them, the amount is one.
    duration: Pattern = NEVER
    extras: dict[str, float] = {}
    # What may stand between the hours and the minutes of one duration.
    joint: str = ""
    # The 20 of "1 hour 20".
    smaller_unit: Pattern = NEVER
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
        line, found, unit = Line(words), list[Quantity](), 0
        for span, match in line.find(self.duration):
            size = self.unit(match["unit"])
            value, start, end = self._amount(match.groupdict()) * size, span.start, span.stop
            if size < unit and list(words[found[-1].span.stop : start]) in ([], [self.joint]):
                larger = found.pop()
                value, start = value + larger.value, larger.span.start
            if size in (60, 3600) and (rest := self.smaller_unit.match(line.text, match.end())):
                value, end = value + int(rest.group(1)) * size / 60, end + 1
            found.append(Quantity(tidy(value), range(start, end)))
            unit = size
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

    def _amount(self, groups: dict[str, str | None]) -> float:
        if count := groups.get("count"):
            amount = float(count)
        elif groups.get("quarters"):
            amount = float(groups.get("parts") or 1) / 4
        else:
            amount = 0.5 if groups.get("half") else 2 if groups.get("couple") else 1
        return amount + self.extras.get(groups.get("extra") or "", 0)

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

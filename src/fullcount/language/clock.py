"""Durations and times of day in a text."""

import re
from collections.abc import Iterator, Sequence

from fullcount.language.data import NEVER, Pattern, Table, Words
from fullcount.language.numbers import Number, Token, tidy


class Clock(Table, frozen=True, kw_only=True):
    # The words for each unit, under its length in seconds.
    seconds: dict[str, Words] = {}
    # One amount of one `unit`. Its other groups are `count`, `half`, `couple`, `quarters` (which
    # may hold `parts`) and `and_half`; with none of them, the amount is one.
    duration: Pattern = NEVER
    # What may stand between the hours and the minutes of one duration.
    joint: str = ""
    # The 20 of "1 hour 20".
    smaller_unit: Pattern = NEVER
    old_time: Pattern = NEVER
    new_time: str = ""
    # Tried in order. The groups are `hour`, `minute` or `digit`, and `offset` with `before`.
    times: list[Pattern] = []
    # Words for an hour ("noon"), and for an offset ("half").
    hours: dict[str, int] = {}
    minutes: dict[str, int] = {}
    morning: Pattern = NEVER
    afternoon: Pattern = NEVER
    night: Pattern = NEVER

    def length(self, tokens: Sequence[Token]) -> Number | None:
        """The first length of time, in seconds: "an hour and 10 minutes" is 4200."""
        text = " ".join(token.text for token in tokens)
        total, end, unit = 0.0, None, 0
        for match in _whole_words(self.duration, text):
            size = next(int(n) for n, names in self.seconds.items() if match["unit"] in names)
            is_next = text[end : match.start()].strip() in ("", self.joint)
            if end is not None and not (is_next and size < unit):
                break
            total, end, unit = total + _amount(match.groupdict()) * size, match.end(), size
        if unit in (60, 3600) and (rest := self.smaller_unit.match(text, end or 0)):
            total += int(rest.group(1)) * unit / 60
        return None if end is None else tidy(total)

    def time_of_day(self, tokens: Sequence[Token], said: str) -> str | None:
        """A time as "HH:MM". With no sign of morning or evening, the hour stays as it was said."""
        text = " ".join(
            said[token.start : token.end] if said[token.start].isdigit() else token.text
            for token in tokens
        )
        text = self.old_time.sub(self.new_time, text)
        for match in (match for pattern in self.times for match in _whole_words(pattern, text)):
            parts = match.groupdict()
            named = parts["hour"] in self.hours
            hour = self.hours[parts["hour"]] if named else int(parts["hour"])
            minute = int(parts.get("minute") or parts.get("digit") or 0)
            if hour > 24 or minute > 59:
                continue
            offset = parts.get("offset") or "0"
            minute += (self.minutes.get(offset) or int(offset)) * (-1 if parts.get("before") else 1)
            total = ((hour if named else self._in_day(hour, text)) * 60 + minute) % 1440
            return f"{total // 60:02}:{total % 60:02}"
        return None

    def _in_day(self, hour: int, text: str) -> int:
        if hour > 12:
            return hour
        if self.afternoon.search(text):
            return hour % 12 + 12
        if self.morning.search(text):
            return hour % 12
        if self.night.search(text):
            return hour + 12 if 5 < hour < 12 else hour % 12
        return hour


def _whole_words(pattern: Pattern, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(rf"(?<!\S)(?:{pattern.pattern})(?!\S)", text)


def _amount(groups: dict[str, str | None]) -> float:
    if count := groups.get("count"):
        amount = float(count)
    elif groups.get("quarters"):
        amount = float(groups.get("parts") or 1) / 4
    else:
        amount = 0.5 if groups.get("half") else 2 if groups.get("couple") else 1
    return amount + (0.5 if groups.get("and_half") else 0)

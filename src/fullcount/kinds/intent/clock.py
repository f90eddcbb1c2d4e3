"""Durations and times of day in an English text."""

import re
from collections.abc import Sequence

from fullcount.kinds.intent.numbers import Number, Token, tidy

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("day", "days"), 86_400),
}
_N = r"\d+(?:\.\d+)?"
_DURATION = re.compile(
    rf"(?<!\S)(?:(?P<parts>{_N} )?quarters? (?:of )?(?:an? )?|(?P<half>half (?:of )?(?:an? )?)"
    rf"|(?P<couple>couple (?:of )?)|(?P<count>{_N}) (?:more )?|an? (?=\w\w))"
    rf"(?P<unit>{'|'.join(_SECONDS)})(?P<and_half> and a half)?(?!\S)"
)
_BARE_NUMBER = re.compile(r" ([1-5]?\d)(?: please| timer)?$")
_OLD_TIME = re.compile(r"\bfrom (?:\S+ ){1,3}?to ")
_HOUR = r"(?P<hour>\d{1,2}|noon|midday|midnight)"
_TIMES = [
    re.compile(rf"(?<!\S){pattern}(?!\S)(?! (?:{'|'.join(_SECONDS)}|%|percent|degrees)(?!\S))")
    for pattern in (
        r"(?P<hour>\d{1,2})[:.](?P<minute>\d\d)",
        rf"(?P<offset>half|quarter|\d{{1,2}})(?: minutes)? (?P<side>past|after|to|before) {_HOUR}",
        rf"(?P<offset>half) {_HOUR}",
        r"(?P<hour>\d{1,2}) (?:(?:oh|o|0) (?P<digit>\d)|(?P<minute>\d\d))",
        rf"(?:(?<=\bat )|(?<=\bfor )|(?<=\bby )){_HOUR}",
        r"(?P<hour>[12]?\d)(?P<minute>[0-5]\d)",
        _HOUR,
    )
]
_NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
_MORNING = re.compile(r"(?<=\d )(am|a m)\b|\bmorning\b")
_LATER = re.compile(r"\b(pm|p m|afternoon|evening)\b")
_NIGHT = re.compile(r"\b(night|tonight)\b")


def duration(tokens: Sequence[Token]) -> Number | None:
    """The first length of time, in seconds: "an hour and 10 minutes" is 4200."""
    text = " ".join(token.text for token in tokens)
    total, end, unit = 0.0, None, 0
    for match in _DURATION.finditer(text):
        if end is not None and text[end : match.start()].strip() not in ("", "and"):
            break
        if end is not None and _SECONDS[match["unit"]] >= unit:
            break
        if match["count"]:
            count = float(match["count"])
        elif "quarter" in match.group():
            count = float(match["parts"] or 1) / 4
        else:
            count = 0.5 if match["half"] else 2 if match["couple"] else 1
        total += (count + 0.5 * bool(match["and_half"])) * _SECONDS[match["unit"]]
        end, unit = match.end(), _SECONDS[match["unit"]]
    # "1 hour 20" leaves the smaller unit unsaid.
    if unit in (60, 3600) and (rest := _BARE_NUMBER.match(text, end or 0)):
        total += int(rest.group(1)) * unit / 60
    return None if end is None else tidy(total)


def time_of_day(tokens: Sequence[Token], said: str) -> str | None:
    """A time as "HH:MM". With no sign of morning or evening, the hour is kept as it was said."""
    text = " ".join(
        said[token.start : token.end] if said[token.start].isdigit() else token.text
        for token in tokens
    )
    text = _OLD_TIME.sub("at ", text)
    for pattern in _TIMES:
        for match in pattern.finditer(text):
            parts = match.groupdict()
            named = parts["hour"] in _NAMED_HOURS
            hour = _NAMED_HOURS[parts["hour"]] if named else int(parts["hour"])
            minute = int(parts.get("minute") or parts.get("digit") or 0)
            if hour > 24 or minute > 59:
                continue
            offset = parts.get("offset") or "0"
            minutes = {"half": 30, "quarter": 15}.get(offset) or int(offset)
            if parts.get("side") in ("to", "before"):
                minutes = -minutes
            total = ((hour if named else _in_day(hour, text)) * 60 + minute + minutes) % 1440
            return f"{total // 60:02}:{total % 60:02}"
    return None


def _in_day(hour: int, text: str) -> int:
    if hour > 12:
        return hour
    if _LATER.search(text):
        return hour % 12 + 12
    if _MORNING.search(text):
        return hour % 12
    if _NIGHT.search(text):
        return hour + 12 if 5 < hour < 12 else hour % 12
    return hour

"""The days that a question is about."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from fullcount.commands import cues
from fullcount.commands.tagging import Span, cues_of
from fullcount.kinds.home.frame import WHOLE_DAY, Period
from fullcount.kinds.home.questions.words import NO_SPAN, values

_WEEK, _LONGEST_MONTH = 7, 31
# The 29th of February comes again within this many days.
_SEARCHED = 8 * 366
_COUNTED = frozenset({"weekday", "week", "weekend", "about"})
_DAYS = frozenset({"day", "weekday"})
_TENS = (20, 30)
CUES = frozenset({"day", "weekday", "month", "week", "hours", "weekend", "days", "monthly"})


def of(spans: Sequence[Span], today: date) -> Period | None:
    """From the first day that is named to the last. A part of the day alone is today's."""
    found = cues_of(spans)
    named = [*_dates(spans, today)] or [*_relative(spans, today)] or [*_wholes(found, today)]
    parts = values(spans, "hours")
    if not (named or parts):
        return None
    named = named or [Period(today, today)]
    first, last = min(one.first for one in named), max(one.last for one in named)
    start, end = map(int, parts[0].split("-")) if len(parts) == 1 else WHOLE_DAY
    is_exact = len({one[:2] for one in named}) == 1 and named[0].is_exact
    return Period(first, last, (start, end), is_exact)


def taken(spans: Sequence[Span]) -> list[Span]:
    """The numbers and ordinals that are part of a date or count days."""
    return [
        span
        for at, span in enumerate(spans)
        if (span.number is not None or _number(span.cues, "ordinal"))
        and (_day_of_month(spans, at) or _next(spans, at).cues & {"days"})
    ]


def is_shifted(spans: Sequence[Span]) -> bool:
    """Whether the words move the day by weeks, months or years, which `of` does not count."""
    padded = [NO_SPAN, NO_SPAN, *spans, NO_SPAN, NO_SPAN]
    return any(_is_shift(*padded[at : at + 5]) for at in range(len(spans)))


def _is_shift(earlier: Span, before: Span, span: Span, after: Span, later: Span) -> bool:
    is_counted = before.number is not None or {"any", "article"} <= before.cues
    lead = earlier if is_counted else before
    is_put_off = "delay" in after.cues and "glue" not in after.cues
    if span.cues & {"week:0", "monthly"}:
        is_from_day = is_counted and cues.of_sort(after.cues | later.cues, _DAYS)
        return bool("delay" in lead.cues or is_put_off or is_from_day)
    if cues.of_sort(span.cues, _DAYS):
        return "week:0" in after.cues or (is_put_off and "next" in later.cues)
    if "about:date" in span.cues:
        return "next" in before.cues or (is_counted and "delay" in lead.cues)
    is_unit = not span.cues and span.number is None and before.number is not None
    return is_unit and before.seconds is None and {"glue", "delay"} <= earlier.cues


def _next(spans: Sequence[Span], at: int) -> Span:
    return spans[at + 1] if at + 1 < len(spans) else NO_SPAN


def _number(found: frozenset[str], name: str) -> int | None:
    return None if (value := cues.value_of(found, name)) is None else int(value)


def _day_of_month(spans: Sequence[Span], at: int) -> int | None:
    span, before, after = spans[at], spans[at - 1] if at else NO_SPAN, _next(spans, at)
    if unit := _number(span.cues, "ordinal"):
        # An ordinal may as well count the days of the week, or events.
        is_date = not (after.terms or cues.of_sort(after.cues, _COUNTED))
        tens = int(before.number) if before.number and before.number in _TENS else 0
        return tens + unit if is_date else None
    month = [before, after, *(spans[at + 2 : at + 3] if "glue" in after.cues else ())]
    is_tens = span.number in _TENS and values([after], "ordinal")
    is_day = "dayof" in after.cues or values(month, "month") or is_tens
    return int(span.number) if is_day and span.number and span.number <= _LONGEST_MONTH else None


def _dates(spans: Sequence[Span], today: date) -> Iterator[Period]:
    """Each is the next day that has that number."""
    month = _number(cues_of(spans), "month")
    for at in range(len(spans)):
        if not _number(_next(spans, at).cues, "ordinal") and (day := _day_of_month(spans, at)):
            coming = (today + timedelta(n) for n in range(_SEARCHED))
            fitting = (one for one in coming if one.day == day and month in (None, one.month))
            if found := next(fitting, None):
                yield Period(found, found)


def _relative(spans: Sequence[Span], today: date) -> Iterator[Period]:
    week = _number(cues_of(spans), "week")
    monday = today + timedelta(_WEEK * (week or 0) - today.weekday())
    for at, span in enumerate(spans):
        count = span.number if "days" in _next(spans, at).cues else None
        lead = spans[at - 1].cues if at else frozenset()
        if (ahead := _number(span.cues, "day")) is not None:
            yield Period(today + timedelta(ahead), today + timedelta(ahead))
        elif (weekday := _number(span.cues, "weekday")) is not None:
            ahead = (weekday - today.weekday()) % _WEEK
            ahead = ahead - _WEEK if "previous" in lead else ahead or _WEEK * ("next" in lead)
            day = monday + timedelta(weekday) if week else today + timedelta(ahead)
            yield Period(day, day)
        elif "weekend" in span.cues:
            sunday = monday + timedelta(_WEEK - 1 - _WEEK * ("previous" in lead))
            saturday = sunday - timedelta(1)
            yield Period(sunday if sunday == today else saturday, sunday)
        elif count and 1 <= count <= _SEARCHED:
            yield Period(today, today + timedelta(int(count)), is_exact=False)


def _wholes(found: frozenset[str], today: date) -> Iterator[Period]:
    """A week or a month, less the days that are over."""
    if (week := _number(found, "week")) is not None:
        monday = today + timedelta(_WEEK * week - today.weekday())
        # People who say "this week" late in it often mean the next seven days.
        last = monday + timedelta(_WEEK - 1) if week else today + timedelta(_WEEK - 1)
        yield Period(max(monday, today) if week >= 0 else monday, last, is_exact=bool(week))
    elif "days" in found:
        yield Period(today, today + timedelta(3), is_exact=False)
    elif (month := _number(found, "month")) or "monthly" in found:
        month = month or (today.month - ("next" not in found)) % 12 + 1
        coming = [today + timedelta(n) for n in range(366)]
        start = next(at for at, one in enumerate(coming) if one.month == month)
        days = [one for one in coming[start : start + _LONGEST_MONTH] if one.month == month]
        yield Period(days[0], days[-1])

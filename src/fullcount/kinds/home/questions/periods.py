"""The days that a question is about."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import pairwise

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
    found, way = cues_of(spans), _way(spans)
    week = _number(found, "week")
    week = way if week == 0 else week
    named = [*_dates(spans, today)] or [*_relative(spans, today, way, week)]
    named = named or [*_wholes(found, today, way, week)]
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
    return not span.cues and before.number is not None and {"glue", "delay"} <= earlier.cues


def _way(spans: Sequence[Span]) -> int:
    """-1 for the last such day, week or month, and 1 for the next. A word on either side tells
    which, or else the past tense."""
    pairs = (cues_of(pair) for pair in pairwise(spans))
    beside = frozenset[str]().union(*(pair for pair in pairs if cues.of_sort(pair, CUES)))
    is_past = any(span.cues & {"when", "ask"} == {"when"} for span in spans)
    return 1 if "next" in beside else -1 if "previous" in beside or is_past else 0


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


def _relative(spans: Sequence[Span], today: date, way: int, week: int | None) -> Iterator[Period]:
    monday = today + timedelta(_WEEK * (week or min(way, 0)) - today.weekday())
    for at, span in enumerate(spans):
        if (ahead := _number(span.cues, "day")) is not None:
            yield _day(today, ahead)
        elif (weekday := _number(span.cues, "weekday")) is not None:
            ahead = (weekday - today.weekday()) % _WEEK
            ahead = ahead - _WEEK if way < 0 else ahead or _WEEK * way
            yield _day(monday, weekday) if week else _day(today, ahead)
        elif "weekend" in span.cues:
            saturday, sunday = monday + timedelta(_WEEK - 2), monday + timedelta(_WEEK - 1)
            yield Period(sunday if sunday == today else saturday, sunday)
        elif "days" in _next(spans, at).cues and 1 <= (count := int(span.number or 0)) <= _SEARCHED:
            is_single = way < 0 or "delay" in cues_of(spans[max(at - 1, 0) : at + 3])
            day = _day(today, -count if way < 0 else count)
            yield day if is_single else Period(today, day.last, is_exact=False)


def _day(start: date, ahead: int) -> Period:
    return Period(start + timedelta(ahead), start + timedelta(ahead))


def _wholes(found: frozenset[str], today: date, way: int, week: int | None) -> Iterator[Period]:
    """A week or a month, less the days of it that are over."""
    if week is not None:
        # People who say "this week" late in it often mean the next seven days.
        first = today + timedelta(_WEEK * week - today.weekday()) if week else today
        yield Period(first, first + timedelta(_WEEK - 1), is_exact=bool(week))
    elif "days" in found:
        yield Period(today, today + timedelta(3), is_exact=False)
    elif (month := _number(found, "month")) or "monthly" in found:
        ahead = (month - today.month) % 12 - 12 * (way < 0) if month else way
        starts = (divmod(today.year * 12 + today.month - 1 + ahead + n, 12) for n in (0, 1))
        first, end = (date(year, index + 1, 1) for year, index in starts)
        yield Period(first if ahead else today, end - timedelta(1))

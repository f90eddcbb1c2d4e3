"""Answer from the events of calendars."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from fullcount.core import limits
from fullcount.core.home import Row, Thing
from fullcount.kinds.home.frame import Period, Question
from fullcount.kinds.home.questions.telling import Teller, clock, text_of

# Nobody listens to more; and how many are told where no day is named.
_MOST_EVENTS, _FEW_EVENTS = 12, 3


class _Event(NamedTuple):
    # On the home's clock. An event is over as its end begins.
    start: datetime
    end: datetime
    what: str
    is_all_day: bool


def answer(teller: Teller, question: Question, calendars: Sequence[Thing]) -> Iterator[str]:
    held = {thing: _events(teller, thing) for thing in calendars}
    if any(some is not None for some in held.values()):
        events = sorted({event for some in held.values() for event in some or ()})
        if question.period:
            yield from _of_period(teller, question, question.period, events)
        else:
            yield _coming(teller, question, events)
    unseen = (thing for thing, some in held.items() if some is None)
    yield from (teller.phrasing.say("unseen", what=thing.name) for thing in unseen)


def _events(teller: Teller, calendar: Thing) -> list[_Event] | None:
    """None where they are absent, or none of them can be read."""
    rows = teller.rows(calendar, "events")
    found = [event for row in rows or () if (event := _event(teller, row))]
    return found if found or rows == [] else None


def _event(teller: Teller, row: Row) -> _Event | None:
    start, end = (teller.moment(row.get(key)) for key in ("start", "end"))
    if start is None:
        return None
    is_all_day = ":" not in str(row["start"])
    least = start + (timedelta(days=1) if is_all_day else timedelta(minutes=1))
    what, where = text_of(row, "summary"), text_of(row, "location")
    what = f"{what} ({where})" if where else what
    return _Event(start, max(end or least, least), what, is_all_day)


def _of_period(
    teller: Teller, question: Question, period: Period, events: Sequence[_Event]
) -> Iterator[str]:
    say, today, within = teller.phrasing.say, teller.today(), _within(events, period)
    found = (_sought(teller, question, within) if question.is_search else []) or within
    is_known = today <= period.first and period.last <= today + timedelta(limits.CALENDAR_DAYS)
    is_of_all = not (question.is_search or "except" in question.cues)
    if found and question.manner == "count" and is_of_all and period.is_exact:
        yield say("count", count=len(found))
    if found or is_known:
        yield _by_day(teller, found, period.first) or say("no_events", day=teller.period(period))
    if not is_known and not (found and period.first == period.last):
        yield say("too_far", count=limits.CALENDAR_DAYS)


def _coming(teller: Teller, question: Question, events: Sequence[_Event]) -> str:
    """Those that the speaker's words fit; or else the next one; or else today's, and a few more."""
    say, today = teller.phrasing.say, teller.today()
    now = teller.snapshot.now().replace(tzinfo=None)
    todays = _within(events, Period(today, today))
    ahead = [event for event in events if event.start > now]
    found = _sought(teller, question, sorted({*todays, *ahead}))[:_FEW_EVENTS]
    if found and question.cues & {"stop", "state:done"}:
        return " ".join(_whole(teller, event) for event in found)
    if found or question.is_search:
        words = teller.phrasing.joined(question.words)
        return _by_day(teller, found, today) or say("no_event", words=words)
    later = [event for event in ahead if event not in todays][: 1 if todays else _FEW_EVENTS]
    found = ahead[:1] if "next" in question.cues else [*todays, *later]
    return _by_day(teller, found, today) or say("nothing_ahead")


def _whole(teller: Teller, event: _Event) -> str:
    """From its start to its end."""
    say, last = teller.phrasing.say, event.end - timedelta(event.is_all_day)
    when = teller.period(Period(event.start.date(), last.date()))
    hours = "" if event.is_all_day else say("span", first=clock(event.start), last=clock(last))
    return say("day", day=when, what=", ".join(filter(None, [event.what, hours])))


def _within(events: Sequence[_Event], period: Period) -> list[_Event]:
    first, last = (
        datetime.combine(day, time()) + timedelta(hours=hour)
        for day, hour in zip((period.first, period.last), period.hours, strict=True)
    )
    return [event for event in events if event.start < last and event.end > first]


def _sought(teller: Teller, question: Question, events: Sequence[_Event]) -> list[_Event]:
    """Those with the most of the speaker's own words. One character is too little."""
    sizes = [len("".join(teller.shared(question, event.what))) for event in events]
    return [event for event, size in zip(events, sizes, strict=True) if size == max(*sizes, 2)]


def _by_day(teller: Teller, events: Sequence[_Event], first: date) -> str:
    phrasing, days = teller.phrasing, dict[date, list[str]]()
    for event in events[:_MOST_EVENTS]:
        day = max(event.start.date(), first)
        timed = phrasing.say("event", what=event.what, time=clock(event.start))
        is_timed = not event.is_all_day and event.start.date() == day
        days.setdefault(day, []).append(timed if is_timed else event.what)
    if len(events) > _MOST_EVENTS:
        days[max(days)].append(phrasing.say("more", count=len(events) - _MOST_EVENTS))
    return " ".join(
        teller.on(day, phrasing.listed(some, "and", None)) for day, some in days.items()
    )

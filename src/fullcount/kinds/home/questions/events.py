"""Answer from the events of calendars."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from fullcount.core import limits
from fullcount.core.home import Row, Thing
from fullcount.kinds.home.frame import Period, Question
from fullcount.kinds.home.questions.answers import Answers, clock, text_of

# Nobody listens to more; and how many are told where no day is named.
_MOST_EVENTS, _FEW_EVENTS = 12, 3


class _Event(NamedTuple):
    # On the home's clock. An event is over as its end begins.
    start: datetime
    end: datetime
    what: str
    is_all_day: bool


def answer(answers: Answers, question: Question, calendars: Sequence[Thing]) -> Iterator[str]:
    held = {thing: _events(answers, thing) for thing in calendars}
    if any(some is not None for some in held.values()):
        events = sorted({event for some in held.values() for event in some or ()})
        if question.period:
            yield from _of_period(answers, question, question.period, events)
        else:
            yield _coming(answers, question, events)
    unseen = (thing for thing, some in held.items() if some is None)
    yield from (answers.phrasing.say("unseen", what=thing.name) for thing in unseen)


def _events(answers: Answers, calendar: Thing) -> list[_Event] | None:
    """None where they are absent, or none of them can be read."""
    rows = answers.rows(calendar, "events")
    found = [event for row in rows or () if (event := _event(answers, row))]
    return found if found or rows == [] else None


def _event(answers: Answers, row: Row) -> _Event | None:
    start, end = (answers.moment(row.get(key)) for key in ("start", "end"))
    if start is None:
        return None
    is_all_day = ":" not in str(row["start"])
    least = start + (timedelta(days=1) if is_all_day else timedelta(minutes=1))
    what, where = text_of(row, "summary"), text_of(row, "location")
    what = f"{what} ({where})" if where else what
    return _Event(start, max(end or least, least), what, is_all_day)


def _of_period(
    answers: Answers, question: Question, period: Period, events: Sequence[_Event]
) -> Iterator[str]:
    say, today, within = answers.phrasing.say, answers.today(), _within(events, period)
    found = (_sought(answers, question, within) if question.is_search else []) or within
    is_known = today <= period.first and period.last <= today + timedelta(limits.CALENDAR_DAYS)
    is_of_all = question.is_clear and period.is_exact and not question.is_search
    if found and question.manner == "count" and is_of_all:
        yield say("count", count=len(found))
    if found or is_known:
        yield _by_day(answers, found, period.first) or say("no_events", day=answers.period(period))
    if not is_known:
        yield say("too_far", count=limits.CALENDAR_DAYS)


def _coming(answers: Answers, question: Question, events: Sequence[_Event]) -> str:
    """Those that the speaker's words fit; or else the next one; or else today's, and a few more."""
    say, today = answers.phrasing.say, answers.today()
    now = answers.snapshot.now().replace(tzinfo=None)
    todays = _within(events, Period(today, today))
    ahead = [event for event in events if event.start > now]
    found = _sought(answers, question, sorted({*todays, *ahead}))[:_FEW_EVENTS]
    if found and question.cues & {"stop", "state:done"}:
        return " ".join(_whole(answers, event) for event in found)
    if found or question.is_search:
        words = answers.phrasing.joined(question.words)
        return _by_day(answers, found, today) or say("no_event", words=words)
    coming = sorted({*todays, *ahead})[: max(len(todays) + 1, _FEW_EVENTS)]
    found = ahead[:1] if "next" in question.cues else coming
    return _by_day(answers, found, today) or say("nothing_ahead")


def _whole(answers: Answers, event: _Event) -> str:
    """From its start to its end."""
    say, last = answers.phrasing.say, event.end - timedelta(event.is_all_day)
    when = answers.period(Period(event.start.date(), last.date()))
    hours = "" if event.is_all_day else say("span", first=clock(event.start), last=clock(last))
    return say("day", day=when, what=", ".join(filter(None, [event.what, hours])))


def _within(events: Sequence[_Event], period: Period) -> list[_Event]:
    first, last = (
        datetime.combine(day, time()) + timedelta(hours=hour)
        for day, hour in zip((period.first, period.last), period.hours, strict=True)
    )
    return [event for event in events if event.start < last and event.end > first]


def _sought(answers: Answers, question: Question, events: Sequence[_Event]) -> list[_Event]:
    """Those with the most of the speaker's own words. One character is too little."""
    sizes = [len("".join(answers.shared(question, event.what))) for event in events]
    return [event for event, size in zip(events, sizes, strict=True) if size == max(*sizes, 2)]


def _by_day(answers: Answers, events: Sequence[_Event], first: date) -> str:
    phrasing, days = answers.phrasing, dict[date, list[str]]()
    for event in events[:_MOST_EVENTS]:
        day = max(event.start.date(), first)
        timed = phrasing.say("event", what=event.what, time=clock(event.start))
        is_timed = not event.is_all_day and event.start.date() == day
        days.setdefault(day, []).append(timed if is_timed else event.what)
    if len(events) > _MOST_EVENTS:
        days[max(days)].append(phrasing.say("more", count=len(events) - _MOST_EVENTS))
    return " ".join(
        answers.on(day, phrasing.listed(some, "and", None)) for day, some in days.items()
    )

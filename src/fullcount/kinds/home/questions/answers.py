"""The answer to a question, by what its things are."""

from collections.abc import Sequence

from fullcount.core.home import Thing
from fullcount.kinds.home.frame import Question
from fullcount.kinds.home.questions import events, forecast, lists
from fullcount.kinds.home.questions.telling import Teller

_BY_DOMAIN = {"todo": lists.answer, "calendar": events.answer, "weather": forecast.answer}


def of(teller: Teller, question: Question, things: Sequence[Thing]) -> str:
    """Lists, calendars and the weather are told by what they hold, and not by their states."""
    domains = {thing.kind or "" for thing in things}
    if len(domains) == 1 and (answer := _BY_DOMAIN.get(min(domains))):
        return " ".join(filter(None, answer(teller, question, things)))
    return teller.answer(question, things)


def the_date(teller: Teller, question: Question) -> str:
    """Of so many days from now, the last is meant."""
    today, period = teller.today(), question.period
    day = (period.last if "days" in question.cues else period.first) if period else today
    key = "the_date" if day == today else "that_date"
    return teller.phrasing.say(key, date=teller.phrasing.dated(day), year=day.year)

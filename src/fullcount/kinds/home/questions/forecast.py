"""Answer from the weather as it is now, and from the days of its forecast."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import chain

from fullcount.commands import cues
from fullcount.core.home import Row, State, Thing
from fullcount.kinds.home.frame import WHOLE_DAY, Period, Question
from fullcount.kinds.home.questions import facts
from fullcount.kinds.home.questions.answers import Answers, said, text_of
from fullcount.kinds.home.questions.facts import Amount

# Nobody listens to more.
_MOST_DAYS = 7
# For each sky that can be asked about, the conditions that have it, and those that may.
_WET = {"rainy", "pouring", "lightning-rainy", "snowy-rainy"}
_SKIES = {
    "sky:rain": (_WET, {"hail", "lightning", "snowy"}),
    "sky:snow": ({"snowy", "snowy-rainy"}, {"hail"}),
    "sky:sun": ({"sunny"}, {"partlycloudy", "clear-night", "windy"}),
    "sky:cloud": (
        {"cloudy", "partlycloudy", "windy-variant", "snowy", *_WET},
        {"fog", "lightning"},
    ),
    "sky:storm": ({"lightning", "lightning-rainy", "hail"}, {"pouring", "windy", "windy-variant"}),
    "sky:fog": ({"fog"}, set()),
}
_CONDITIONS = {one for pair in _SKIES.values() for some in pair for one in some}
# From this chance or this much of it on, a day is not called dry whatever its condition.
_DAMP = {"precipitation_probability": 30, "precipitation": 0.5}


def answer(answers: Answers, question: Question, things: Sequence[Thing]) -> Iterator[str]:
    state, today, say = answers.snapshot.state(things[0]), answers.today(), answers.phrasing.say
    asked = _period(question, today)
    period, days = asked or Period(today, today), _days(answers, things[0], asked)
    is_present = period == Period(today, today) and "future" not in question.cues
    is_now = is_present or (period.first == today and today not in days)
    is_known = state.value not in facts.NOT_KNOWN
    now = [{**state.attributes, "condition": state.value}] if is_now and is_known else []
    is_whole = not asked or (period.is_exact and len(days) > (period.last - period.first).days)
    if verdict := _verdict(question, [*now, *chain(*days.values())], is_whole):
        yield say(verdict)
    if now:
        yield say("day", day=say("now"), what=_conditions(answers, question, now, state))
    for day in sorted(days)[:_MOST_DAYS]:
        yield answers.on(day, _conditions(answers, question, days[day], state))
    if not (days or (now and is_present)):
        yield say("no_forecast", day=answers.period(period._replace(hours=WHOLE_DAY)))


def _days(answers: Answers, weather: Thing, period: Period | None) -> dict[date, list[Row]]:
    days = dict[date, list[Row]]()
    for row in answers.rows(weather, "forecast") or ():
        moment = answers.moment(row.get("datetime"))
        if period and moment and period.first <= moment.date() <= period.last:
            days.setdefault(moment.date(), []).append(row)
    return days


def _period(question: Question, today: date) -> Period | None:
    """With no day named, what is to come is today's rain, or the next two days' weather."""
    if question.period or "future" not in question.cues:
        return question.period
    ahead = _MOST_DAYS - 1 if "when" in question.cues else not cues.value_of(question.cues, "sky")
    return Period(today, today + timedelta(ahead))


def _verdict(question: Question, rows: Sequence[Row], is_whole: bool) -> str | None:
    """A yes or a no, if one sky was asked about and the rows leave no doubt."""
    skies, period = [*question.cues & _SKIES.keys()], question.period
    is_polar = question.is_clear and question.manner in ("whether", "any")
    if len(skies) != 1 or not (rows and is_polar):
        return None
    (having, maybe), conditions = _SKIES[skies[0]], {text_of(row, "condition") for row in rows}
    if conditions & having:
        is_exact = not period or (period.is_exact and period.hours == WHOLE_DAY)
        return "yes" if is_exact or "week:0" in question.cues else None
    is_damp = any((_most(rows, key) or 0) >= least for key, least in _DAMP.items())
    is_damp &= skies == ["sky:rain"]
    return "no" if is_whole and not is_damp and conditions <= _CONDITIONS - maybe else None


def _conditions(answers: Answers, question: Question, rows: Sequence[Row], state: State) -> str:
    """Of one day, which may have a row for each hour or for each half."""
    phrasing, is_of_rain = answers.phrasing, "sky:rain" in question.cues
    named = dict.fromkeys(text_of(row, "condition") for row in rows)
    parts = [phrasing.state(condition) for condition in named if condition]
    if degrees := [*_numbers(rows, "templow"), *_numbers(rows, "temperature")]:
        low, high = (said(Amount(end(degrees), "°")) for end in (min, max))
        parts.append(low if low == high else phrasing.say("span", first=low, last=high))
    chance = _most(rows, "precipitation_probability")
    if chance is not None and (is_of_rain or chance >= _DAMP["precipitation_probability"]):
        parts.append(phrasing.say("precipitation", chance=f"{chance:.0f}"))
    fall, unit = sum(_numbers(rows, "precipitation")), state.attributes.get("precipitation_unit")
    if fall and unit and is_of_rain:
        parts.append(said(Amount(fall, f" {unit}")))
    attribute = facts.MEASURES[question.measure or "time"].attributes.get("weather", "")
    if attribute != "temperature" and (most := _most(rows, attribute)) is not None:
        amount = Amount(most, facts.unit_of(attribute, state))
        parts.append(f"{phrasing.state(attribute)} {said(amount)}")
    return ", ".join(parts)


def _numbers(rows: Sequence[Row], key: str) -> list[float]:
    return [number for row in rows if (number := facts.number_of(row.get(key))) is not None]


def _most(rows: Sequence[Row], key: str) -> float | None:
    return max(_numbers(rows, key), default=None)

"""Put what is so of things into words."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from fullcount.core import limits
from fullcount.core.home import Row, Snapshot, Thing
from fullcount.kinds.home.frame import WHOLE_DAY, Period, Question
from fullcount.kinds.home.phrasing import Phrasing
from fullcount.kinds.home.questions import facts, summary
from fullcount.kinds.home.questions.facts import MEASURES, OF_THE_AIR, SENSORS, Amount

# Without a stated precision, this many decimals hide a float's noise and lose no reading.
_DECIMALS = 2
# An answer names more things than a reply to an order does, as they are what was asked for.
_MOST_NAMED = 15
# What is told beside the state of a thing that is on, where no more is asked than how it is.
_DETAILS = {"light": "brightness", "fan": "speed", "cover": "position", "media_player": "title"}
_SET = {"climate": "temperature", "water_heater": "temperature", "humidifier": "humidity"}
_RANGE = ("target_temp_low", "target_temp_high")
_AT_REST = ("off", "closed")
_NO_ZONE = ("home", "not_home", "unavailable")
# Shorter stems are parts of others, or nearly the same as others, by chance.
_SHORTEST_PART = 4

# The key of a sentence about a thing, with its state and its setting.
_Told = tuple[str, str | None, str | None]


@dataclass(frozen=True)
class Answers:
    snapshot: Snapshot
    phrasing: Phrasing

    def answer(self, question: Question, things: Sequence[Thing]) -> str:
        found = summary.of(question, things, self.snapshot)
        opening = found.opening and self.phrasing.say(found.opening, count=found.number)
        closing = found.closing and self._closing(found.closing, question, things[0])
        return " ".join(filter(None, [opening, self.each(found.told, question), closing]))

    def each(self, things: Sequence[Thing], question: Question | None = None) -> str:
        """Things in one state are spoken of together. No door or window is left out of a list."""
        asked = question or Question()
        is_placed = asked.measure in OF_THE_AIR and not asked.kinds
        labels = self.phrasing.labels(things, bool(question), is_placed or "where" in asked.cues)
        alike: dict[_Told, dict[Thing, str]] = {}
        for thing, label in zip(things, labels, strict=True):
            alike.setdefault(self._told(thing, question), {})[thing] = label
        sentences = []
        for (key, state, setting), some in alike.items():
            is_whole = not question or any(map(summary.is_way_in, some))
            what = self.phrasing.listed([*some.values()], "and", None if is_whole else _MOST_NAMED)
            own = "are" if key == "is" and len(some) > 1 else key
            sentences.append(self.phrasing.say(own, what=what, state=state, setting=setting))
        return " ".join(sentences)

    def the_date(self, question: Question) -> str:
        day = question.period.first if question.period else self.today()
        key = "the_date" if day == self.today() else "that_date"
        return self.phrasing.say(key, date=self.phrasing.dated(day), year=day.year)

    def worded(self, thing: Thing, asked: Collection[str] = ()) -> str | None:
        """The thing's state as it is said, with its unit."""
        state, value = self.snapshot.state(thing), facts.value_of(thing, self.snapshot, asked)
        if value is None or value == "unknown":
            return None
        if thing.device_class in ("timestamp", "date") and (moment := self.moment(value)):
            day = self.phrasing.day(moment.date(), self.today())
            return f"{day}, {clock(moment)}" if thing.device_class == "timestamp" else day
        if not (amount := facts.amount_of(thing, self.snapshot, None)):
            return self.phrasing.state(value)
        precision, number = state.number("display_precision"), amount.number
        if precision is not None and 0 <= precision <= len(value):
            value = f"{number:.{int(precision)}f}"
        elif len(value.partition(".")[2]) > _DECIMALS:
            value = f"{round(number, _DECIMALS):.15g}" if abs(number) >= 1 else f"{number:.3g}"
        return value + amount.unit

    def today(self) -> date:
        return self.snapshot.now().date()

    def moment(self, written: object) -> datetime | None:
        """On the home's clock. A date alone is its midnight, and a time with no zone is local."""
        try:
            found = datetime.fromisoformat(str(written))
            local = found.astimezone(self.snapshot.time_zone) if found.tzinfo else found
        except (ValueError, OverflowError):
            return None
        return local.replace(tzinfo=None) if date.min.year < local.year < date.max.year else None

    def period(self, period: Period) -> str:
        """As a sentence opens with it."""
        say = self.phrasing.say
        first, last = (self.phrasing.day(day, self.today()) for day in period[:2])
        named = first if first == last else say("span", first=first, last=last)
        if period.hours != WHOLE_DAY:
            named += ", " + say("span", first=f"{period.hours[0]}:00", last=f"{period.hours[1]}:00")
        return named[:1].upper() + named[1:]

    def on(self, day: date, what: str) -> str:
        return self.phrasing.say("day", day=self.period(Period(day, day)), what=what)

    def rows(self, thing: Thing, attribute: str) -> list[Row] | None:
        state = self.snapshot.state(thing)
        return None if state.value == "unavailable" else state.rows(attribute)

    def shared(self, question: Question, text: str) -> set[str]:
        """The stems of the speaker's own words that the text has too, perhaps in a compound."""
        lexicon = self.phrasing.lexicon

        def is_same(one: str, other: str) -> bool:
            short, long = sorted((one, other), key=len)
            is_part = lexicon.wording.compounds and len(short) >= _SHORTEST_PART and short in long
            return is_part or short.startswith(long[: max(len(long) - 2, _SHORTEST_PART)])

        own, sought = lexicon.stems(text), lexicon.stems(" ".join(question.words))
        return {one for one in sought if any(is_same(one, other) for other in own)}

    def _closing(self, key: str, question: Question, first: Thing) -> str:
        if not question.states:
            return self.phrasing.say("none") if key == "none_is" else ""
        # Of a word with two meanings, the one that these things can have.
        state = min(
            question.asked, key=lambda s: (facts.is_in([s], first, self.snapshot) is None, s)
        )
        if key == "none_is" and (first.kind == "person" or state in ("detected", "playing")):
            key = "nobody_is" if first.kind == "person" else "nothing_is"
        return self.phrasing.say(key, state=self.phrasing.state(state))

    def _told(self, thing: Thing, question: Question | None) -> _Told:
        word = self.worded(thing, question.asked if question else ())
        value = self.snapshot.state(thing).value
        if question and value != "unavailable":
            is_set = thing.kind in _SET and question.measure in (None, _SET[thing.kind])
            if is_set and not question.states:
                return self._as_set(thing, question, word)
            word = self._in_detail(thing, question, word) or word
        is_zone = thing.kind in ("person", "device_tracker") and value not in _NO_ZONE
        return "no_state" if word is None else "is_at" if is_zone else "is", word, None

    def _in_detail(self, thing: Thing, question: Question, word: str | None) -> str | None:
        """The measure that is asked for, or the state with the measure that goes with it."""
        measure = question.measure or _DETAILS.get(thing.kind or "")
        is_open_question = bool(question.measure) or not question.states
        if measure == "title":
            return self._playing(thing, word) if is_open_question else None
        amount = facts.measured(Question(measure=measure), thing, self.snapshot)
        if not amount or thing.kind in SENSORS or self.snapshot.state(thing).value in _AT_REST:
            return None
        if question.measure or not word:
            return said(amount)
        is_ajar = measure == "position" and amount.number < 100
        return f"{word}, {said(amount)}" if is_ajar or is_open_question else None

    def _playing(self, thing: Thing, word: str | None) -> str | None:
        state = self.snapshot.state(thing)
        title, artist, app, source = (
            text_of(state.attributes, key)
            for key in ("media_title", "media_artist", "app_name", "source")
        )
        what = self.phrasing.say("by", title=title, artist=artist) if title and artist else title
        what = what or app or source
        return f"{word}: {what}" if what and state.value in ("playing", "paused", "on") else None

    def _as_set(self, thing: Thing, question: Question, word: str | None) -> _Told:
        """What a thermostat measures or is set to, or both where neither was asked for alone."""
        domain, measure = thing.kind or "", MEASURES[_SET[thing.kind or ""]]
        now, goal, low, high = (
            (amount := facts.amount_of(thing, self.snapshot, attribute)) and said(amount)
            for attribute in (measure.attributes[domain], measure.settings[domain], *_RANGE)
        )
        goal = goal or (low and high and self.phrasing.say("span", first=low, last=high))
        is_off = self.snapshot.state(thing).value == "off"
        if "setting" in question.cues and goal:
            return "is_set_to" if is_off else "set_to", word, goal
        is_named = not {"thermostat", "heating", "cooling", "humidifier"}.isdisjoint(question.kinds)
        if question.measure and not is_named:
            return "is" if now else "no_state", now, None
        both = ", ".join(filter(None, [word, now]))
        return "no_state" if not both else "is" if is_off or not goal else "is_set_to", both, goal


def said(amount: Amount) -> str:
    return f"{round(amount.number, 1):g}{amount.unit}"


def clock(moment: datetime) -> str:
    return f"{moment.hour}:{moment:%M}"


def text_of(row: Row, key: str) -> str:
    return " ".join(str(row.get(key) or "").split())[: limits.NAME.most]

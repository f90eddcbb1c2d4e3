"""The readings of a text that orders nothing: a question, what a home cannot do, or neither."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from fullcount.commands import clauses, cues
from fullcount.commands.tagging import Span, Tagged, cues_of
from fullcount.core.text import fold
from fullcount.kinds.home.frame import DeclinedError, ForeignError, Form, Frame
from fullcount.kinds.home.learned import Command
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.network import COMMANDS
from fullcount.kinds.home.plan import Plan
from fullcount.kinds.home.questions import reading, topics
from fullcount.kinds.home.questions.words import Words
from fullcount.kinds.home.ranking import Reading
from fullcount.kinds.home.situation import Situation

# These probabilities were chosen on MASSIVE's `dev` and the project's cases. A topic is believed
# from the first on. Down to its own it is still tried, if the pack's words bear it out.
_LIKELY = 0.5
_POSSIBLE = {"state": 0.01, "weather": 0.05, "calendar": 0.05, "list": 0.1, "time": _LIKELY}
# Where only the network knows both what is asked and of what, the regression must be this sure.
_SURE = 0.9
# Words with no mark of a question are one about a state only if the network half expects that.
_MAY_ASK = 0.2
# With one of these and no such mark, words tell or order something.
_TOLD = frozenset({"is", "remark", "verb", "polite", "not"})
# What the regression or the network may take for an order is not passed on. By its form: that of
# an order, of a question, of a request, or none.
_MAY_BE_ORDER = (0.015, 0.5, 0.08, 0.3)
# Words for these are as often about the world as about a thing of the house.
_LOOSE_KINDS = ("music", "video", "player", "person", "list", "scene", "robot", "valve")


@dataclass(frozen=True)
class Asking:
    situation: Situation
    command: Command

    def frames(self) -> list[Frame]:
        """Of words that the network takes for a question. Raises DeclinedError."""
        found = self._question or Reading.refusal("nothing is asked for")
        if error := found.declined:
            # Whether it may be passed on is for `over` to say, which sees the whole text.
            raise DeclinedError(error.declined, error.why, error.candidates, error.reply)
        return [plan.frame for plan in found.plans]

    def over(self, best: Reading) -> Reading:
        """What holds in place of `best`, the likeliest of the other readings."""
        if _is_final(best):
            return self._second_opinion(best)
        is_put_off = best.declined and best.declined.reply in ("no_schedule", "no_duration")
        found = None if is_put_off and self._is_ordered else self._question
        if found and (found.plans or (found.is_resolved and not best.plans)):
            return found
        if any(map(self._has_strange_zone, best.plans)):
            best = Reading.refusal("nothing is asked for")
        return best if best.is_resolved else self._refusal(best, found)

    def _second_opinion(self, best: Reading) -> Reading:
        """Words that lack an order's verb, or are put as a question, change something only if the
        regression takes them for an order too."""
        said, frames = self.command.said, [plan.frame for plan in best.plans]
        has_verb = "verb" in said.cues
        if has_verb and not (said.is_asked or said.cues & {"ask", "maybe"} or self._is_ahead):
            return best
        asked = sum(self._chances[topic] for topic in topics.ANSWERED)
        is_guess = Form.LEARNED in frames[0].forms and frames[0].target.is_empty
        if self._chances["order"] + self._chances["lists"] >= (_SURE if is_guess else asked):
            return best
        if (found := self._question) and found.plans and not any(f.question for f in frames):
            return found
        is_action = any(plan.selection.things and not plan.question for plan in best.plans)
        is_backed = has_verb or not is_action or "borrowed" in frames[0].action.cues
        return best if is_backed else Reading.refusal("it may be a remark or a question")

    def _refusal(self, best: Reading, question: Reading | None) -> Reading:
        """The most helpful: what a home cannot do, what a question lacks, or that it is foreign."""
        topic = max(topics.UNABLE, key=self._chances.__getitem__)
        is_told = topic == "lists" and best.declined and best.declined.declined != "not_a_command"
        if self._chances[topic] >= _LIKELY and not is_told:
            why = f"Home Assistant has no intent for that ({topic})"
            return Reading(declined=DeclinedError("unsupported", why, reply=f"no_{topic}"))
        error = question and question.declined
        if question and not isinstance(error, ForeignError):
            return question
        if (error or self._chances["state"] < _LIKELY) and self._is_foreign():
            return Reading(declined=ForeignError("it is not about the house"))
        return Reading.refusal(error.why) if error else best

    @property
    def _is_ahead(self) -> bool:
        """The words of orders have none for asking what is needed, or what is to come."""
        first = cues_of([] if "verb" in self.command.spans[0].cues else self._said.spans[:1])
        return "ask" in first and bool(first & {"need", "future"})

    @cached_property
    def _names(self) -> HouseNames:
        return self.situation.names.asking

    @cached_property
    def _said(self) -> Tagged:
        said, spans = self.command.said, self.command.spans
        is_last = spans[-1] is said.spans[-1]
        return Tagged(said.text[spans[0].start : None if is_last else spans[-1].end], self._names)

    @cached_property
    def _chances(self) -> dict[str, float]:
        return topics.guess(self._said, self._names)

    @cached_property
    def _is_ordered(self) -> bool:
        """Whether it has a verb in the form that switches or changes something."""
        return any("verb" in span.cues and span.cues & cues.ACTING for span in self.command.spans)

    @cached_property
    def _is_marked(self) -> bool:
        """Whether its words or its question mark make it a question."""
        said = self._said
        own = [span for span in said.spans if not span.cues & {"filler", "polite"}]
        firsts = (cues_of(part[:1]) for part in clauses.split_at_pauses(own))
        is_inverted = any(first & {"is", "remark"} == {"is"} for first in firsts)
        return "ask" in said.cues or said.is_asked or is_inverted

    @cached_property
    def _question(self) -> Reading | None:
        """The first reading that finds its things, or else why the likely one finds none."""
        situation, today = self.situation, self.situation.selector.snapshot.now().date()
        last, state = situation.thread, Words(self._said, self._names, "state")
        if last and (frames := reading.following(state, last.frames[-1], today)):
            return situation.tried(lambda: frames)
        refusals = list[Reading]()
        for words in self._tried(state):
            found = situation.tried(partial(reading.frames, words, today), may_follow=True)
            if found.is_resolved:
                return found
            if words.topic == "state" and not (self._names_any or reading.is_of_a_house(words)):
                found = Reading(declined=ForeignError("nothing of a house is asked about"))
            if self._chances[words.topic] > _LIKELY or (words.topic == "state" and self._names_any):
                refusals.append(found)
        return next(iter(refusals), None)

    def _tried(self, state: Words) -> Iterator[Words]:
        """The words under each topic that they may have, the likeliest first. The weather is the
        last resort where no word is for it. Unknown words are also tried as misheard names."""
        likeliest = sorted(topics.ANSWERED, key=self._chances.__getitem__, reverse=True)
        every = [replace(state, topic=topic) for topic in likeliest]
        every.sort(key=lambda one: one.topic == "weather" and reading.is_only_days(one))
        for words in filter(self._may_be, every):
            yield words
            if words.topic == "state" and words.unknown:
                familiar = {w for s in words.said.spans if s not in words.unknown for w in s.words}
                yield replace(words, said=Tagged(words.said.text, self._names, True, familiar))

    def _may_be(self, words: Words) -> bool:
        topic, chance = words.topic, self._chances[words.topic]
        if topic == "calendar" and self._names_an_event(words):
            return True
        if self._is_marked:
            least = _LIKELY if self._is_ordered else _POSSIBLE[topic]
        elif self._may_be_label(words):
            least = _LIKELY if topic == "state" else _LIKELY / 2
        else:
            return False
        return chance > _LIKELY or (chance > least and reading.is_borne_out(words))

    def _may_be_label(self, words: Words) -> bool:
        """Whether words with no mark of a question may still name what is wanted."""
        found = words.said.cues
        if words.topic == "state":
            is_about = cues.value_of(found, "measure") or found & {"state:home", "state:away"}
            may_ask = self.command.guess.verbs["ask"] > _MAY_ASK and "remark" not in found
            return may_ask or bool(is_about and not (words.unknown or found & _TOLD))
        is_told = found & _TOLD - {"verb"} and "polite" not in found
        is_strange = words.unknown and words.topic not in ("list", "calendar")
        return not (is_told or is_strange or "if" in self.command.said.cues)

    def _names_an_event(self, words: Words) -> bool:
        """Whether it asks when or where something is that a calendar has."""
        snapshot, names = self.situation.selector.snapshot, self._names
        if not (words.said.cues & {"when", "where", "about:date"} and words.strangers):
            return False
        said = {names.lexicon.stem(word) for span in words.strangers for word in span.words}
        calendars = map(snapshot.state, names.sorted(names.in_domain["calendar"]))
        titles = (str(row.get("summary")) for one in calendars for row in one.rows("events") or ())
        return any(said <= names.lexicon.stems(title) for title in titles)

    def _has_strange_zone(self, plan: Plan) -> bool:
        """A template takes any words for a zone, and so any question for one about people."""
        snapshot, zone = self.situation.selector.snapshot, plan.frame.action.slots.get("state")
        people = self._names.sorted(self._names.in_domain["person"])
        zones = {"home", "not_home", *(fold(snapshot.state(one).value or "") for one in people)}
        is_of_people = any(thing.kind == "person" for thing in plan.selection.things)
        return is_of_people and zone is not None and fold(str(zone)) not in zones

    def _is_foreign(self) -> bool:
        """After a turn about the house, or with a word for a setting, only a question can be."""
        spans = self.command.spans
        is_change = any(s.cues & cues.DIRECTIONS and s.cues & cues.ATTRIBUTES.keys() for s in spans)
        may_go_on = self.situation.last or cues_of(spans) & {"volume", "brightness"}
        if self._names_any or is_change or (may_go_on and not self._is_marked):
            return False
        forms = (self._is_ordered, self._is_marked, "request" in self._said.cues, True)
        order = sum(self.command.guess.verbs[verb] for verb in COMMANDS if verb != "ask")
        return max(self._chances["order"], order / 3) < _MAY_BE_ORDER[forms.index(True)]

    @cached_property
    def _names_any(self) -> bool:
        return any(map(self._names_a_thing, self.command.spans))

    def _names_a_thing(self, span: Span) -> bool:
        names, stems = self.situation.names, span.stems
        if span.spelt:
            # The weather is often just called that, and an alias may be spelt like an article.
            return not (span.spelt <= names.in_domain["weather"] or "article" in span.cues)
        kinds = [term for term in span.terms if term.kind and term.kind not in _LOOSE_KINDS]
        return (
            names.is_place(stems)
            or any(names.of_kind(term, names.every) for term in kinds)
            or any(term.is_appliance and names.things.with_group(term.group) for term in span.terms)
            or (not span.cues and not names.heads.isdisjoint(stems))
        )


def _is_final(best: Reading) -> bool:
    """Whether it does more than ask, or asks what cannot be read from the whole text at once."""
    asked = {plan.question and plan.question.topic for plan in best.plans}
    is_timer = any(plan.frame.action.intent == "HassTimerStatus" for plan in best.plans)
    return (None in asked and not is_timer) or len(asked) > 1

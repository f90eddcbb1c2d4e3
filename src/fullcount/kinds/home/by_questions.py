"""The readings of a text that orders nothing: a question, what a home cannot do, or neither."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from fullcount.commands import clauses, cues
from fullcount.commands.tagging import Span, Tagged, cues_of
from fullcount.core.home import State
from fullcount.core.text import fold
from fullcount.kinds.home.features import COMMANDS
from fullcount.kinds.home.frame import DeclinedError, ForeignError, Frame
from fullcount.kinds.home.learned import Command
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.plan import Plan
from fullcount.kinds.home.questions import reading, topics
from fullcount.kinds.home.questions.words import Words, states_of
from fullcount.kinds.home.ranking import Reading
from fullcount.kinds.home.situation import Situation

# These probabilities were chosen on MASSIVE's `dev` and the project's cases. A topic is believed
# from the first on. Down to its own it is still tried, if the pack's words bear it out.
_LIKELY = 0.5
_POSSIBLE = {"state": 0.01, "weather": 0.05, "calendar": 0.05, "list": 0.1, "time": _LIKELY}
# From this on, a question is taken for one even if it can be read as an order.
_SURE = 0.9
# Words with no mark of a question are one about a state only if the network half expects that.
_MAY_ASK = 0.2
# With one of these and no such mark, words tell or order something.
_TOLD = frozenset({"is", "remark", "verb", "polite", "not"})
# What the regression or the network may take for an order is not passed on, by its form.
_MAY_BE_ORDER = {"order": 0.015, "request": 0.08, "other": 0.3, "question": 0.5}
# Words for these are as often about the world as about a thing of the house.
_LOOSE_KINDS = ("music", "video", "player", "person", "list", "scene", "robot", "valve")


@dataclass(frozen=True)
class Asking:
    situation: Situation
    command: Command

    def frames(self) -> list[Frame]:
        """Of words that the network takes for a question. Raises DeclinedError."""
        found, command = self._question(), self.command
        own = command.having("other", "target", "value", "when")
        if not (found and found.is_resolved) and own and own[0] is not command.spans[0]:
            # Without the remark that comes first.
            rest = self.situation.command(
                command.said, command.spans[command.spans.index(own[0]) :]
            )
            found = replace(self, command=rest)._question() or found
        found = found or _declined("nothing is asked for")
        if error := found.declined:
            # Whether it may be passed on is for `over` to say, which sees the whole text.
            raise DeclinedError(error.declined, error.why, error.candidates, error.reply)
        return [plan.frame for plan in found.plans]

    def over(self, best: Reading) -> Reading:
        """What holds in place of `best`, the likeliest of the other readings."""
        if _is_final(best):
            found = self._question() if self._may_be_misread(best) else None
            return found if found and found.plans else best
        is_put_off = best.declined and best.declined.reply in ("no_schedule", "no_duration")
        is_order = is_put_off and self._order > _LIKELY and self._is_ordered
        found = None if is_order else self._question()
        if found and (found.plans or (found.is_resolved and not best.plans)):
            return found
        if any(map(self._has_strange_zone, best.plans)):
            best = _declined("nothing is asked for")
        if best.is_resolved:
            return best
        if unable := self._unable(best):
            return unable
        if found and not isinstance(found.declined, ForeignError):
            return found
        if (found or self._chances["state"] < _LIKELY) and self._is_foreign():
            return Reading(declined=ForeignError("it is not about the house"))
        return _declined(found.declined.why) if found and found.declined else best

    def _may_be_misread(self, best: Reading) -> bool:
        """Whether what would change something is worded as a question, and is surely one."""
        said, first = self.command.said, cues_of(self._said.spans[:1])
        # The words of orders have none for asking what is needed, or what is to come.
        is_plain = "ask" in first and first & {"need", "future"}
        is_asked = is_plain or said.is_asked or said.cues & {"ask", "maybe"}
        if ("verb" in said.cues and not is_asked) or any(plan.question for plan in best.plans):
            return False
        chance = sum(self._chances[one] for one in topics.ANSWERED)
        return self._is_marked and chance > (_LIKELY if is_plain else _SURE)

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
    def _order(self) -> float:
        """How likely the network takes it to be one."""
        return sum(self.command.guess.verbs[verb] for verb in COMMANDS if verb != "ask")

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
        is_either = "or" in said.cues and len({*filter(None, map(states_of, own))}) > 1
        return "ask" in said.cues or said.is_asked or is_inverted or is_either

    def _question(self) -> Reading | None:
        """The first reading that finds its things, or else why the likely one finds none."""
        situation, today = self.situation, self.situation.selector.snapshot.now().date()
        read = {topic: Words(self._said, self._names, topic) for topic in topics.ANSWERED}
        last = situation.thread
        if last and (frames := reading.following(read["state"], last.frames[-1], today)):
            return situation.tried(lambda: frames)
        refusal = None
        for topic in sorted(read, key=self._chances.__getitem__, reverse=True):
            for words in self._hearings(read[topic]) if self._may_be(read[topic]) else ():
                found = situation.tried(partial(reading.frames, words, today), may_follow=True)
                if found.declined is None or found.is_resolved:
                    return found
                if self._chances[topic] > _LIKELY or (topic == "state" and self._names_any):
                    is_own = topic != "state" or reading.is_of_a_house(words)
                    foreign = Reading(declined=ForeignError("nothing of a house is asked about"))
                    refusal = refusal or (found if is_own or self._names_any else foreign)
        return refusal

    def _may_be(self, words: Words) -> bool:
        topic, found = words.topic, self._said.cues
        chance, is_when = self._chances[topic], found & {"when", "where", "about:date"}
        if topic == "calendar" and is_when and self._names_an_event(words.strangers):
            return True
        if self._is_marked:
            is_possible = chance > _POSSIBLE[topic] and not self._is_ordered
            return chance > _LIKELY or (is_possible and reading.is_borne_out(words))
        if topic == "state":
            is_about = cues.value_of(found, "measure") or found & {"state:home", "state:away"}
            is_label = is_about and not (words.unknown or found & _TOLD)
            may_ask = self.command.guess.verbs["ask"] > _MAY_ASK and "remark" not in found
            return chance > _LIKELY and bool(is_label or may_ask)
        is_told = found & _TOLD - {"verb"} and "polite" not in found
        is_strange = words.unknown and topic not in ("list", "calendar")
        if is_told or is_strange or "if" in self.command.said.cues:
            return False
        return chance > _LIKELY or (chance > _LIKELY / 2 and reading.is_borne_out(words))

    def _hearings(self, words: Words) -> Iterator[Words]:
        """As they stand, and then with unknown words taken for the names that they sound like."""
        yield words
        if words.topic == "state" and words.unknown:
            familiar = {w for s in self._said.spans if s not in words.unknown for w in s.words}
            heard = Tagged(self._said.text, self._names, mishears=True, familiar=familiar)
            yield from [replace(words, said=heard)] if heard.spans != self._said.spans else ()

    def _names_an_event(self, spans: Sequence[Span]) -> bool:
        snapshot, lexicon = self.situation.selector.snapshot, self._names.lexicon
        said = {lexicon.stem(word) for span in spans for word in span.words}
        states = (snapshot.states.get(one, State()) for one in self._names.in_domain["calendar"])
        titles = (str(row.get("summary")) for state in states for row in state.rows("events") or ())
        return bool(said) and any(said <= lexicon.stems(title) for title in titles)

    def _has_strange_zone(self, plan: Plan) -> bool:
        """A template takes any words for a zone, and so any question for one about people."""
        snapshot, zone = self.situation.selector.snapshot, plan.frame.action.slots.get("state")
        people = self._names.sorted(self._names.in_domain["person"])
        zones = {"home", "not_home", *(fold(snapshot.state(one).value or "") for one in people)}
        is_of_people = any(thing.kind == "person" for thing in plan.selection.things)
        return is_of_people and zone is not None and fold(str(zone)) not in zones

    def _unable(self, best: Reading) -> Reading | None:
        topic = max(topics.UNABLE, key=self._chances.__getitem__)
        is_told = topic == "lists" and best.declined and best.declined.declined != "not_a_command"
        if self._chances[topic] < _LIKELY or is_told:
            return None
        why = f"Home Assistant has no intent for that ({topic})"
        return Reading(declined=DeclinedError("unsupported", why, reply=f"no_{topic}"))

    def _is_foreign(self) -> bool:
        """After a turn about the house, or with a word for a setting, only a question can be."""
        spans = self.command.spans
        is_change = any(s.cues & cues.DIRECTIONS and s.cues & cues.ATTRIBUTES.keys() for s in spans)
        may_go_on = self.situation.last or cues_of(spans) & {"volume", "brightness"}
        if self._names_any or is_change or (may_go_on and not self._is_marked):
            return False
        form = (
            "question"
            if self._is_marked
            else "request"
            if "request" in self._said.cues
            else "other"
        )
        form = "order" if self._is_ordered else form
        return max(self._chances["order"], self._order / 3) < _MAY_BE_ORDER[form]

    @cached_property
    def _names_any(self) -> bool:
        return any(map(self._names_a_thing, self.command.spans))

    def _names_a_thing(self, span: Span) -> bool:
        names, stems = self.situation.names, tuple(s for term in span.terms for s in term.stems)
        if span.spelt:
            # The weather is often just called that, and an alias may be spelt like an article.
            return not (span.spelt <= names.in_domain["weather"] or "article" in span.cues)
        kinds = [term for term in span.terms if term.kind and term.kind not in _LOOSE_KINDS]
        return (
            names.is_place(stems)
            or any(names.of_kind(term, {*names.home.thing}) for term in kinds)
            or any(term.is_appliance and names.things.with_group(term.group) for term in span.terms)
            or (not span.cues and not names.heads.isdisjoint(stems))
        )


def _is_final(best: Reading) -> bool:
    """Whether it does more than ask, or asks what cannot be read from the whole text at once."""
    questions = [plan.question for plan in best.plans]
    actions = [plan.frame.action for plan in best.plans]
    is_timer = any(action.intent == "HassTimerStatus" for action in actions)
    is_borrowed = any("borrowed" in action.cues for action in actions)
    is_mixed = len({question.topic for question in questions if question}) > 1
    return (None in questions and not is_timer) or is_borrowed or is_mixed


def _declined(why: str) -> Reading:
    return Reading(declined=DeclinedError("not_a_command", why))

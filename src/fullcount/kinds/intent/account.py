"""Account for the words of a clause: which are the intent's own, a target or a value.

An action goes out only if all the others are harmless. `faults` finds those that never are, and
`judging` weighs the rest.
"""

from collections.abc import Container, Iterator, Mapping
from itertools import groupby
from typing import Any

from fullcount.kinds.intent import frame, params, usage
from fullcount.kinds.intent.frame import Aside
from fullcount.kinds.intent.inference import is_seen
from fullcount.kinds.intent.mentions import Mention
from fullcount.kinds.intent.params import Tagged
from fullcount.kinds.intent.usage import Wording
from fullcount.kinds.intent.utterance import Reader, Utterance

# A word is usual for an action whose examples have it this often, against those that have it most.
_USUAL = 0.2


class Account:
    """One clause, read as a request for one action. Its sets hold positions of words."""

    def __init__(
        self, reader: Reader, wording: Wording, said: Utterance, intent: str, tagged: Tagged
    ) -> None:
        catalog, grammar = reader.catalog, reader.grammar
        self.said, self.intent, self._wording = said, intent, wording
        self.usage, self.verbs = wording.actions[intent], wording.verbs
        self.slots, typed = catalog.slots(intent), catalog.params_of(intent)
        self.percentages = {name for name, param in typed.items() if param.unit == "percent"}
        self.is_sensitive = catalog.intents[intent].sensitive
        types = {kind for param in typed.values() for kind in param.types}
        self.is_timed, self._takes_number = "time" in types, "number" in types

        self.listed = _listed(said, types)
        self._scope = _scope(said, has_target=bool(self.slots))
        self.has_contrary = any(self.usage.knows(word, False) for word in grammar.words.contraries)
        self.own = {at for at in said.span if not said.is_glue(at) and self._is_own(at)}
        # Values help to find the order, and then only those inside it count.
        self.stated = params.stated(reader, said, typed, tagged, said.span)
        found = frame.find(said, self._anchors(), self.verbs)
        self.order, self.asides = found.order, found.asides
        if self.order != said.span:
            self.stated = params.stated(reader, said, typed, tagged, self.order)
        # The names of the target; those that only an aside gives; whether the order has its own.
        self.things, self.borrowed, self.has_head = self._things(types)

    @property
    def has_cue(self) -> bool:
        """Whether any word says what to do. A bare name does not."""
        return bool(self.stated.values or self.stated.change) or any(map(self._is_cue, self.order))

    @property
    def is_plain(self) -> bool:
        """Whether the intent's own wording explains all of it."""
        return all(map(self.is_usual, self.asides)) and not any(self.left_over())

    @property
    def is_firm(self) -> bool:
        """Whether the order has a verb or a target, or a pause to set it off."""
        said = self.said
        has_verb = any(frame.is_verb(said, at, self.verbs) for at in self.order)
        return has_verb or bool(said.things_in(self.order) or said.pauses)

    @property
    def change(self) -> Mapping[str, Any]:
        """A change that the order asks for in place of a setting, with or without a size."""
        numbers = self.said.grammar.numbers
        words = {self.said.words[at] for at in self.order}
        is_up, is_down = bool(words & numbers.raising), bool(words & numbers.lowering)
        if self._takes_number and not self.stated.values and is_up != is_down:
            return self.stated.change or {"direction": "up" if is_up else "down"}
        return self.stated.change

    def left_over(self) -> Iterator[range]:
        """Each run of words in the order that nothing explains."""
        said = self.said
        explained = self.own | self._scope | self.stated.taken | said.named
        known = said.grammar.words

        def is_left(at: int) -> bool:
            if at in explained or said.is_glue(at):
                return False
            use = usage.use_of(said, at, self.verbs)
            # A particle adds little to a verb that has a meaning of its own, unless it turns it.
            is_idle = use in known.particles and not (use in known.contraries and self.has_contrary)
            return use not in known.light_verbs and not is_idle

        for left, run in groupby(self.order, is_left):
            if left and (positions := list(run)):
                yield range(positions[0], positions[-1] + 1)

    def is_usual(self, aside: Aside) -> bool:
        """Whether one of the intent's own examples has this very aside."""
        return (
            f"{aside.place} {usage.masked(self.said, aside.span)}" in self.usage.asides
            and not self.said.things_in(aside.span)
        )

    def is_inflected(self, span: range) -> bool:
        """Whether the words have a form of one of the actions' verbs that gives no order."""
        said, names = self.said, self.said.grammar.names
        endings = [*names.gerunds, *names.participles, *names.third_person]
        words = (said.words[at] for at in span if at not in said.named)
        return any(
            word not in self.verbs and usage.base_form(word, endings, self.verbs) != word
            for word in words
        )

    def _anchors(self) -> set[int]:
        """The words that show where the order is. A particle stays with the verb before it."""
        said, known = self.said, self.said.grammar.words
        numbers = set(filter(said.is_number, said.span)) if self.stated.taken else set()
        following = (at + 1 for at in self.own if at + 1 in said.span)
        particles = {
            at for at in following if usage.use_of(said, at, self.verbs) in known.particles
        }
        return self.own | self._scope | self.listed | self.stated.taken | numbers | particles

    def _is_cue(self, at: int) -> bool:
        said, known = self.said, self.said.grammar.words
        if at in said.named and said.word(at - 1) in known.amounts:
            # An amount of a thing asks for what its name does as a verb.
            return usage.VERB + said.words[at] in self.usage.uses
        if at not in self.own or at in self._scope or said.words[at] in known.light_verbs:
            return False
        if said.words[at] not in known.particles:
            return at not in said.named or frame.is_verb(said, at, self.verbs)
        # A particle asks for the action that has it most, or whose examples have it with this verb.
        use = usage.use_of(said, at, self.verbs)
        most = max(other.uses.get(use, 0) for other in self._wording.actions.values())
        is_usual = self.usage.uses.get(use, 0) >= _USUAL * most
        leans_on_verb = bool(self.slots) and use in known.particles - known.contraries
        has_verb = usage.with_verb(said, at, self.verbs) in self.usage.uses
        return has_verb or (is_usual and not leans_on_verb)

    def _is_own(self, at: int) -> bool:
        said, use = self.said, usage.use_of(self.said, at, self.verbs)
        if self.is_timed and said.words[at] in said.grammar.words.times:
            is_day_part = any(
                pattern.search(said.words[at]) for pattern in said.grammar.clock.day_parts
            )
            stem = said.grammar.names.stem(said.words[at])
            return is_day_part or any(own.endswith(f" {stem}") for own in self.usage.uses)
        if said.grammar.clock.unit(said.words[at]) and at and said.is_number(at - 1):
            return self._is_own(at - 1)
        if not self.slots and self.usage.knows_noun(said.grammar.names.stem(said.words[at])):
            return not said.is_moment(at)
        return self.usage.knows(use, is_lenient=not self.slots)

    def _things(self, types: set[str]) -> tuple[list[Mention], list[Mention], bool]:
        said, known = self.said, self.said.grammar.words
        values = [
            m for m in said.mentions if m.type in types and not m.is_thing and not is_seen(m.type)
        ]
        taken = {at for m in values for at in m.span} & self.stated.taken
        things = [t for t in said.things_in(self.order) if not taken.issuperset(t.span)]
        heads = [thing for thing in things if thing.type in ("kind", "device")]
        # A kind's name may be the intent's own wording: its verb, or a part of the thing.
        wording = [t for t in heads if t.type == "kind" and self.own.issuperset(t.span)]
        verbs = [thing for thing in wording if frame.is_verb(said, thing.start, self.verbs)]
        has_head, borrowed = len(heads) > len(verbs), []
        has_pronoun = any(said.words[at] in known.pronouns for at in self.order)
        for thing in (thing for aside in self.asides for thing in said.things_in(aside.span)):
            if thing.type != "kind" or (has_pronoun and not has_head):
                borrowed.append(thing)
        if any(thing not in wording and thing.type != "room" for thing in (*heads, *borrowed)):
            things = [thing for thing in things if thing not in wording]
        return [*things, *borrowed], borrowed, has_head


def _listed(said: Utterance, types: Container[str]) -> set[int]:
    """The names of values of these types. With an object after it, such a name is a verb."""
    values = (one for one in said.mentions if one.type in types and not one.is_thing)
    determiners = said.grammar.words.determiners
    return {at for one in values if said.runs_on(one.end) not in determiners for at in one.span}


def _scope(said: Utterance, has_target: bool) -> frozenset[int]:
    """The words for the speaker's room; and with a target, for the whole home or a whole kind."""
    phrases = said.grammar.phrases
    here = said.line.covered(phrases.here)
    every = said.line.covered(phrases.everywhere).union(filter(said.is_quantifier, said.span))
    return here | every if has_target else here

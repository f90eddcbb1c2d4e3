"""The one rule for an action: every word of its clause is accounted for.

A word is the intent's own wording, a target, a value, or harmless. A number, a name or a time
that no param took is never harmless. What else is left over goes to the learned `AsideModel`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from fullcount.kinds.intent import frame, params, usage
from fullcount.kinds.intent.asides import AsideModel, Vector
from fullcount.kinds.intent.frame import Aside
from fullcount.kinds.intent.inference import is_seen
from fullcount.kinds.intent.mentions import Mention
from fullcount.kinds.intent.params import Tagged
from fullcount.kinds.intent.refusal import REASONS, Refusal
from fullcount.kinds.intent.usage import Wording
from fullcount.kinds.intent.utterance import Reader, Utterance
from fullcount.language.asides import HARMLESS, Place

# The harmlessness that left-over words need: as a rule, and where there is cause to be wary. Down
# to the last, a language model may be asked. All were chosen on the development texts.
_HARMLESS, _CLEARLY_HARMLESS, _DOUBTFUL = 0.1, 0.25, -0.1
# A word is usual for an action whose examples have it this often, against those that have it most.
_USUAL = 0.2
# The bar for a clause of its own beside a clear order.
_SET_APART = 0.0
# The bar for a verb that has little to add, and one that nothing clears.
_NOT_CLEARLY_HARMFUL, _NEVER = -0.2, 2.0
# An unknown word is another word for one of the intent's own from this cosine up.
_ALIKE = 0.4
# Each costs a look by the encoder, and no order has more.
_MOST_LEFT_OVER = 6


@dataclass(frozen=True)
class Judge:
    """What left-over words are judged with."""

    model: AsideModel
    vector: Vector


class Account:
    """One clause, read as a request for one action."""

    def __init__(
        self, reader: Reader, wording: Wording, said: Utterance, intent: str, tagged: Tagged
    ) -> None:
        catalog, grammar = reader.catalog, reader.grammar
        self.said, self.intent, self._wording = said, intent, wording
        self._usage, self._verbs = wording.actions[intent], wording.verbs
        self._slots, typed = catalog.slots(intent), catalog.params_of(intent)
        self._is_sensitive = catalog.intents[intent].sensitive
        types = {kind for param in typed.values() for kind in param.types}
        self._is_timed, self._takes_number = "time" in types, "number" in types

        listed = (m for m in said.mentions if m.type in types and not m.is_thing)
        # With an object after it, the name of a value is a verb: "slow the fan".
        values = (m for m in listed if said.word(m.end) not in grammar.words.determiners)
        self._listed = {at for mention in values for at in mention.span}
        self._scope = said.line.covered(grammar.phrases.here)
        if self._slots:
            self._scope |= said.line.covered(grammar.phrases.everywhere)
            self._scope |= set(filter(said.is_quantifier, said.span))
        self._has_contrary = any(
            self._usage.knows(word, False) for word in grammar.words.contraries
        )
        self._own = {at for at in said.span if not said.is_glue(at) and self._is_own(at)}
        self.stated = params.stated(reader, said, typed, tagged, said.span)
        numbers = set(filter(said.is_number, said.span)) if self.stated.taken else set()
        idle = {
            at for at in said.span if usage.use_of(said, at, self._verbs) in grammar.words.particles
        }
        numbers |= {at for at in idle if at - 1 in self._own}
        anchors = self._own | self._scope | self._listed | self.stated.taken | numbers
        found = frame.find(said, anchors, self._verbs)
        self.order, self.asides = found.order, found.asides
        if self.order != said.span:
            self.stated = params.stated(reader, said, typed, tagged, self.order)
        self.things, self._borrowed = self._things(types)

    @property
    def has_cue(self) -> bool:
        """Whether any word says what to do, as none does in "the kettle"."""
        return bool(self.stated.values or self.stated.change) or any(map(self._is_cue, self.order))

    @property
    def is_plain(self) -> bool:
        """Whether the intent's own wording explains all of it."""
        return all(map(self._is_usual, self.asides)) and not any(self._left_over())

    @property
    def is_firm(self) -> bool:
        """Whether the order has a verb or a target, or a pause to set it off."""
        said = self.said
        has_verb = any(frame.is_verb(said, at, self._verbs) for at in self.order)
        return has_verb or bool(said.things_in(self.order) or said.pauses)

    @property
    def change(self) -> Mapping[str, Any]:
        """A change that the order asks for in place of a setting, with or without a size."""
        numbers, words = (
            self.said.grammar.numbers,
            self.said.words[self.order.start : self.order.stop],
        )
        is_up, is_down = (
            not numbers.raising.isdisjoint(words),
            not numbers.lowering.isdisjoint(words),
        )
        if self._takes_number and not self.stated.values and is_up != is_down:
            return self.stated.change or {"direction": "up" if is_up else "down"}
        return self.stated.change

    def plain_fault(self) -> Refusal | None:
        """What is wrong for certain, with no need of a judge."""
        said, known = self.said, self.said.grammar.words
        for name, pattern in said.grammar.phrases.no_order.items():
            for span, _ in said.line.find(pattern):
                if span[0] in self.order and span[-1] in self.order and not self._is_wording(span):
                    return Refusal(name, said.quote(span))
        for span in self._left_over():
            if reason := self._never_inside(span):
                return Refusal(reason, said.quote(span))
        for aside in self.asides:
            if not self._is_usual(aside) and (reason := self._never_beside(aside)):
                return Refusal(reason, said.quote(aside.span))
        units = {said.grammar.numbers.unit(said.words[at]): at for at in self.stated.taken}
        usual = [unit for unit in said.grammar.numbers.units if unit in self._usage.uses]
        for unit, at in units.items():
            if unit and usual and unit not in usual:
                return Refusal("unsuitable", said.quote(range(at - 1, at + 1)))
        last = self.order[-1] if self.order else -1
        if last in self.stated.taken and said.words[last] in known.times and not self._is_timed:
            # Open text runs on: "play some polka tomorrow".
            is_text = not said.grammar.clock.unit(said.words[last]) and last not in self._listed
            return Refusal("schedule", said.quote(self.order[-1:])) if is_text else None
        return None

    def judged_fault(self, judge: Judge, is_wary: bool, is_clear: bool) -> Refusal | None:
        """The worst of what is left over, unless all of it is harmless.

        `is_clear` says that the order is very like the intent's examples, odd words and all.
        """
        said, has_cue = self.said, self.has_cue
        left_over, faults = list(self._left_over()), list[Refusal | None]()
        if len(left_over) + len(self.asides) > _MOST_LEFT_OVER:
            return Refusal("unclear", said.text)
        for span in left_over:
            place = self._place(span)
            bar = self._bar(span, place, is_clear and not self._is_sensitive)
            fault = self._judged(judge, span, place, bar)
            if fault and is_clear and place != "modifier" and self._is_reworded(judge, span):
                fault, has_cue = None, True
            faults.append(fault)
        for aside in self.asides:
            is_subject = not is_wary and is_clear and self._is_subject(aside)
            fault = (
                None
                if is_subject or self._is_usual(aside)
                else self._aside_fault(judge, aside, is_wary, is_clear)
            )
            may_be_wording = is_clear and aside.is_attached and not self._slots
            if fault and not (may_be_wording and self._is_reworded(judge, aside.span)):
                faults.append(fault)
        worst = min(filter(None, faults), key=lambda fault: fault.is_doubtful, default=None)
        return (
            worst if has_cue or (worst and not worst.is_doubtful) else Refusal("unclear", said.text)
        )

    def _bar(self, span: range, place: Place, is_clear: bool) -> float:
        """How harmless the words in an order have to be."""
        if place == "verb" and self._is_inflected(span):
            return _NEVER
        if place == "verb" and self._says_what_to_do():
            return _NOT_CLEARLY_HARMFUL if is_clear else _CLEARLY_HARMLESS
        if place == "verb":
            return _HARMLESS if is_clear else _NEVER
        may_name_thing = place == "modifier" or any(usage.is_noun(self.said, at) for at in span)
        if span.stop in self._listed and not self._slots:
            # It only describes the value: "some old school jazz".
            may_name_thing = False
        # "Bar" in "every lamp bar the desk lamp" may narrow the target.
        rest = (at for at in range(span.stop, self.order.stop) if not self.said.is_glue(at))
        may_narrow = next(rest, None) in self.said.named
        if (
            place == "before"
            or may_name_thing
            or may_narrow
            or not is_clear
            or self._is_inflected(span)
        ):
            return _CLEARLY_HARMLESS
        return _NOT_CLEARLY_HARMFUL if self.stated.values or not self._slots else _DOUBTFUL

    def _is_cue(self, at: int) -> bool:
        said, known = self.said, self.said.grammar.words
        if at in said.named and usage.VERB + said.words[at] in self._usage.uses:
            # "Some light" asks for what the verb "light" does.
            return True
        if at not in self._own or said.words[at] in known.light_verbs:
            return False
        if said.words[at] in known.particles:
            # "Put the bolt on" does not make "turn on the door" a request to lock it.
            use = usage.use_of(said, at, self._verbs)
            most = max(other.uses.get(use, 0) for other in self._wording.actions.values())
            is_usual = self._usage.uses.get(use, 0) >= _USUAL * most
            return is_usual or usage.with_verb(said, at, self._verbs) in self._usage.uses
        return at not in said.named or frame.is_verb(said, at, self._verbs)

    def _place(self, span: range) -> Place:
        said = self.said
        if span.stop in said.named and any(usage.is_noun(said, at) for at in span):
            return "modifier"
        opens = all(at in said.courtesy for at in range(self.order.start, span.start))
        rest = (at for at in range(span.stop, self.order.stop) if not said.is_glue(at))
        if opens and frame.is_verb(said, next(rest, -1), self._verbs):
            return "before"
        return "verb" if opens and span.stop not in said.named else "inside"

    def _says_what_to_do(self) -> bool:
        """Whether a value, a particle or the like leaves the verb little to add: "nudge it up"."""
        said, light = self.said, self.said.grammar.words.light_verbs
        own = (at for at in self._own if at in self.order and said.words[at] not in light)
        acts = any(at not in said.named and not usage.is_noun(said, at) for at in own)
        return acts or bool(self.stated.values or self.stated.change)

    def _is_own(self, at: int) -> bool:
        said, use = self.said, usage.use_of(self.said, at, self._verbs)
        if self._is_timed and said.words[at] in said.grammar.words.times:
            is_day_part = any(
                pattern.search(said.words[at]) for pattern in said.grammar.clock.day_parts
            )
            stem = said.grammar.names.stem(said.words[at])
            return is_day_part or any(own.endswith(f" {stem}") for own in self._usage.uses)
        if said.grammar.clock.unit(said.words[at]) and at and said.is_number(at - 1):
            return self._is_own(at - 1)
        if not self._slots and self._usage.knows_noun(said.grammar.names.stem(said.words[at])):
            return not said.is_moment(at) or self._usage.knows(use, False)
        return self._usage.knows(use, is_lenient=not self._slots)

    def _is_wording(self, span: range) -> bool:
        """Whether the words are a listed value, and only look like something else."""
        return self._listed.issuperset(span)

    def _things(self, types: set[str]) -> tuple[list[Mention], list[Mention]]:
        """The names of the target, and those of them that only an aside gives."""
        said, known = self.said, self.said.grammar.words
        values = [
            m for m in said.mentions if m.type in types and not m.is_thing and not is_seen(m.type)
        ]
        taken = {at for m in values for at in m.span} & self.stated.taken
        things = [t for t in said.things_in(self.order) if not taken.issuperset(t.span)]
        heads = [thing for thing in things if thing.type in ("kind", "device")]
        # A kind may be wording: "lock" in "lock the door", "fan" in "the ac's fan".
        wording = [t for t in heads if t.type == "kind" and self._own.issuperset(t.span)]
        verbs = [thing for thing in wording if frame.is_verb(said, thing.start, self._verbs)]
        has_head, borrowed = len(heads) > len(verbs), []
        has_pronoun = any(said.words[at] in known.pronouns for at in self.order)
        for thing in (thing for aside in self.asides for thing in said.things_in(aside.span)):
            if thing.type != "kind" or (has_pronoun and not has_head):
                borrowed.append(thing)
        if others := [t for t in (*heads, *borrowed) if t not in wording and t.type != "room"]:
            things = [t for t in things if t not in wording or (t.values == others[0].values)]
        elif has_head:
            things = [thing for thing in things if thing not in verbs]
        self._has_head = has_head
        return [*things, *borrowed], borrowed

    def _left_over(self) -> Iterator[range]:
        """Each run of words in the order that nothing explains."""
        said = self.said
        explained = self._own | self._scope | self.stated.taken | said.named
        known = said.grammar.words

        def is_left(at: int) -> bool:
            if at in explained or said.is_glue(at):
                return False
            use = usage.use_of(said, at, self._verbs)
            # A particle adds little to a verb that has a meaning of its own: "open up".
            is_idle = use in known.particles and not (
                use in known.contraries and self._has_contrary
            )
            return use not in known.light_verbs and not is_idle

        for left, run in groupby(self.order, is_left):
            if left and (positions := list(run)):
                yield range(positions[0], positions[-1] + 1)

    def _never_inside(self, span: range) -> str | None:
        said, known = self.said, self.said.grammar.words
        words = said.words[span.start : span.stop]
        if reason := self._never(span):
            return reason
        if not known.negations.isdisjoint(words):
            return "negated"
        counts = usage.is_noun(said, span[-1]) and said.word(span.stop) in known.partitives
        if counts and self._slots:
            return "exception"
        if not self._listed.isdisjoint(span):
            return "unused"
        if self._slots and not known.auxiliaries.isdisjoint(words):
            return "statement"
        turns = known.contraries if self._slots or self._has_contrary else frozenset()
        if not self.stated.values:
            turns |= said.grammar.numbers.raising | said.grammar.numbers.lowering
        return "unclear" if (known.particles & turns).issuperset(words) else None

    def _never_beside(self, aside: Aside) -> str | None:
        said, known, span = self.said, self.said.grammar.words, aside.span
        if reason := self._never(span):
            return reason
        for thing in said.things_in(span):
            is_named = any(thing.values == own.values for own in said.things_in(self.order))
            if thing in self._borrowed and not is_named:
                adds_room = thing.type == "room" and not self._is_sensitive
                if not (adds_room or (thing.type != "room" and not self._has_head)):
                    return "unused"
        # In "the oven is hot, turn it off", "it" is something that the home does not have.
        has_pronoun = any(said.words[at] in known.pronouns for at in self.order)
        nouns = (at for at in span if not said.is_glue(at) and usage.is_noun(said, at))
        if self._slots and has_pronoun and not (self.things or self.stated.values) and any(nouns):
            return "unknown"
        # "Turn off the lights in the" was cut short.
        is_cut = aside.place == "after" and all(map(said.is_glue, span))
        return (
            "unclear"
            if is_cut and said.words[span[-1]] not in known.pronouns | known.speakers
            else None
        )

    def _aside_fault(
        self, judge: Judge, aside: Aside, is_wary: bool, is_clear: bool
    ) -> Refusal | None:
        said, known, span = self.said, self.said.grammar.words, aside.span
        if judge.model.sampled(self._text(span), aside.place) == HARMLESS:
            return None
        leads_in = aside.place == "before" and span.stop not in said.pauses
        governs = leads_in and (
            said.words[span[-1]] in known.governing or self._is_inflected(span[-1:])
        )
        # In "dinner is served", the order is only a subject.
        governs |= (
            said.words[span.start] in known.auxiliaries
            and aside.place == "after"
            and span.start not in said.pauses
        )
        # "I locked the door and put the lamp on" reports both.
        governs |= (
            leads_in and said.word(span.stop) in known.conjunctions and self._is_inflected(span)
        )
        is_order = frame.is_verb(said, span.start, self._verbs) and len(span) > 1
        is_order = is_order and said.word(span.start + 1) not in known.speakers
        is_suspect = not said.line.covered(said.grammar.phrases.suspect).isdisjoint(span)
        lends = any(thing in self._borrowed for thing in said.things_in(span))
        is_apart = not aside.is_attached and frame.is_clause(said, span)
        may_place = self._slots or said.is_glue(span.start)
        if governs or is_order:
            bar = _NEVER
        elif is_suspect or lends or (aside.is_attached and may_place) or (is_wary and not is_apart):
            bar = _CLEARLY_HARMLESS
        elif is_apart and is_clear and not self._is_sensitive and not self._is_inflected(span):
            bar = _SET_APART
        else:
            bar = _HARMLESS
        return self._judged(judge, span, aside.place, bar)

    def _judged(self, judge: Judge, span: range, place: Place, bar: float) -> Refusal | None:
        harmlessness, label = judge.model.verdict(self._text(span), place, judge.vector)
        if harmlessness >= bar:
            return None
        is_doubtful = harmlessness >= _DOUBTFUL and bar < _NEVER and not self._is_sensitive
        is_known = label in REASONS and harmlessness < 0
        return Refusal(label if is_known else "unclear", self.said.quote(span), is_doubtful)

    def _is_reworded(self, judge: Judge, span: range) -> bool:
        """Whether the words only say otherwise what the intent's examples say: "tunes".

        Never for a sensitive intent, nor for a word that may name another thing to act on.
        """
        said = self.said
        unknown = [at for at in span if not said.is_glue(at) and at not in self._own]
        names_thing = bool(self._slots) and any(usage.is_noun(said, at) for at in unknown)
        says_more = len(unknown) > 2 or frame.is_clause(said, span) or self._is_inflected(span)
        if self._is_sensitive or names_thing or says_more:
            return False
        for at in unknown:
            likeness = judge.model.likeness(said.words[at], judge.vector)
            if max((likeness[word] for word in self._usage.words), default=0) < _ALIKE:
                return False
        return bool(unknown)

    def _is_subject(self, aside: Aside) -> bool:
        """Whether it only opens a remark that is the whole request: "that's" before "too loud"."""
        said, span = self.said, aside.span
        opens = aside.place == "before" and span.stop not in said.pauses and len(span) == 1
        has_verb = any(frame.is_verb(said, at, self._verbs) for at in self.order[:2])
        is_contracted = said.grammar.words.contraction.search(said.tokens[span.start].text)
        return opens and bool(is_contracted) and not has_verb and not self._slots

    def _is_inflected(self, span: range) -> bool:
        """Whether the words have a form of one of the actions' verbs that gives no order."""
        said, names = self.said, self.said.grammar.names
        endings = [*names.gerunds, *names.participles, *names.third_person]
        words = (said.words[at] for at in span if at not in said.named)
        return any(
            word not in self._verbs and usage.base_form(word, endings, self._verbs) != word
            for word in words
        )

    def _is_usual(self, aside: Aside) -> bool:
        """Whether one of the intent's own examples has this very aside."""
        return (
            f"{aside.place} {usage.masked(self.said, aside.span)}" in self._usage.asides
            and not self.said.things_in(aside.span)
        )

    def _text(self, span: range) -> str:
        """What is judged. The name of a target is masked; any other stays as it was said."""
        lends = any(thing in self._borrowed for thing in self.said.things_in(span))
        return usage.masked(self.said, span) if lends else self.said.quote(span).lower()

    def _never(self, span: range) -> str | None:
        said = self.said
        left = [at for at in span if at not in said.courtesy and at not in said.named]
        known = said.grammar.words
        if any(said.words[at] in known.times and at not in self._own for at in left):
            return "schedule"
        if any(said.is_moment(at) and at not in self._own and at in self.order for at in left):
            return "schedule"
        if numbers := [at for at in left if said.is_number(at)]:
            is_time = not said.line.covered(said.grammar.numbers.clock_like).isdisjoint(numbers)
            return "schedule" if is_time or ":" in said.words[numbers[0]] else "unused"
        return None

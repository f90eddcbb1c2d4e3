"""Turn one clause into commands, or into the reason why it is none. No model is asked here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fullcount.commands import clauses, resolver
from fullcount.commands.refusal import Refusal
from fullcount.commands.tagging import cues_of
from fullcount.commands.target import Target
from fullcount.kinds.intent import checks, params
from fullcount.kinds.intent.asides import Asides, unknown_place, worst
from fullcount.kinds.intent.commands import Command
from fullcount.kinds.intent.coverage import Coverage
from fullcount.kinds.intent.cutting import Excepted
from fullcount.kinds.intent.guess import Guess, Guesser
from fullcount.kinds.intent.params import OpenText
from fullcount.kinds.intent.targets import Targeting
from fullcount.kinds.intent.utterance import Reader, Utterance
from fullcount.kinds.intent.wording import Usages
from fullcount.language.asides import REQUEST
from fullcount.language.mood import REFUSING


@dataclass(frozen=True)
class Proposal:
    """An intent for a clause, and what speaks for it."""

    intent: str
    # The fast stage's view, of the order alone where that was classified apart from its asides.
    guess: Guess | None
    # The params that a model gave, and whether it was so certain that doubts are set aside.
    offered: Mapping[str, Any] = field(default_factory=dict)
    is_certain: bool = False


@dataclass(frozen=True)
class Understanding:
    """Serves one call."""

    reader: Reader
    # These two are made when first needed, which for a feature with no home may be never.
    wording: Callable[[], Usages]
    asides: Callable[[], Asides]
    # None where the fast stage is switched off.
    guesser: Guesser | None
    # False where no pack reads the text's language, so that its words cannot be accounted for.
    has_pack: bool = True
    # False where not even that language's negations are known.
    sees_negations: bool = True
    speaker_area: str | None = None
    excepted: Excepted = field(default_factory=Excepted)

    def fast(self, said: Utterance, earlier: Command | None) -> tuple[list[Command], Guess]:
        """The fast stage's answer, and the guess that it rests on."""
        assert self.guesser is not None
        otherwise, guess = self.reader.catalog.otherwise, self.guesser.guess(said)
        if otherwise and self.has_pack:
            guess = self._of_order(said, guess) or guess
        if guess.barred and guess.intent == otherwise:
            return [Command(guess.barred, refusal=Refusal.of_mood(said.mood, said.text))], guess
        if guess.plausible or not otherwise:
            return self.commands(said, Proposal(guess.intent, guess), earlier), guess
        unsure = Command(guess.intent, refusal=Refusal("unsure", said.text))
        return [unsure if guess.is_near_tie else Command(otherwise)], guess

    def commands(
        self, said: Utterance, proposal: Proposal, earlier: Command | None = None
    ) -> list[Command]:
        """The clause as a request for the intent: a command for each target, or one refusal."""
        if not (self.reader.catalog.is_guarded(proposal.intent) and self.has_pack):
            found = self._unguarded(said, proposal)
        else:
            found = self._guarded(self._coverage(said, proposal), proposal, earlier)
        return [one for one in found if one.refusal][:1] or found

    def stated(self, said: Utterance, proposal: Proposal) -> dict[str, Any]:
        """The values that the text states or that texts like it have, with nothing checked."""
        typed = self.reader.catalog.params_of(proposal.intent)
        stated = params.stated(said, typed, self._open_text(said, proposal))
        return self._usual(proposal) | stated.values

    def is_other_request(self, said: Utterance) -> bool:
        """Whether it asks for something that has no bearing on the home."""
        has_amount = any(span.number is not None or span.seconds for span in said.spans)
        is_order = "verb" in cues_of(said.spans[:1])
        if said.things or has_amount or is_order or cues_of(said.spans) & {"it", "later"}:
            return False
        rating = self.asides().rating(said.text.lower(), "after")
        return rating.label == REQUEST and rating.harmlessness < 0

    def _of_order(self, said: Utterance, whole: Guess) -> Guess | None:
        """Where a clause has asides, its intent is that of the order alone, if that acts."""
        assert self.guesser is not None
        catalog = self.reader.catalog
        guarded = [name for name in catalog.intents if catalog.is_guarded(name)]
        if not (likeliest := self.guesser.likeliest(whole, guarded)):
            return None
        coverage = self._coverage(said, Proposal(likeliest, whole))
        order = coverage.core
        if not (0 < len(order) < len(said.spans) and self._may_overrule(coverage, whole)):
            return None
        guess = self.guesser.guess(said.only(order))
        is_sure = guess.sure or (whole.sure and whole.intent == guess.intent)
        return replace(guess, sure=is_sure) if guess.plausible and guess.intent in guarded else None

    def _may_overrule(self, coverage: Coverage, whole: Guess) -> bool:
        """Against a firm view of the whole text, an order has to stand out from the rest of it."""
        catalog = self.reader.catalog
        if whole.barred or any(span.is_after_pause for span in coverage.said.spans):
            return True
        is_apart = coverage.asides or "not" in cues_of(coverage.order)
        is_firm = is_apart and (coverage.named or coverage.stated.values)
        is_question = not (catalog.is_guarded(whole.intent) or whole.intent == catalog.otherwise)
        return bool(is_firm or not whole.sure) and not (is_question and whole.plausible)

    def _coverage(self, said: Utterance, proposal: Proposal) -> Coverage:
        return Coverage(said, self.wording(), proposal.intent, self._open_text(said, proposal))

    def _open_text(self, said: Utterance, proposal: Proposal) -> OpenText:
        """With no tagger to find open text, a model's value counts where the text has it."""
        if self.guesser:
            return self.guesser.tagger(said, proposal.intent)
        offered = {name: str(value).lower() for name, value in proposal.offered.items()}
        starts = {name: said.text.lower().find(value) for name, value in offered.items()}
        return lambda: {n: (at, at + len(offered[n])) for n, at in starts.items() if at >= 0}

    def _guarded(
        self, coverage: Coverage, proposal: Proposal, earlier: Command | None
    ) -> list[Command]:
        said, intent = coverage.said, coverage.intent
        # A negation that the intent's examples have too is part of its wording.
        usual = [span for span in coverage.own if "not" in span.cues]
        order = said.only([s for s in coverage.order if s not in usual]).within(said.outer_mood)
        if self.reader.catalog.bars(intent, order.mood):
            return [Command(intent, refusal=Refusal.of_mood(order.mood, order.text))]
        # What is offered for a listed value is one of the list. Nothing else is taken on trust.
        listed = {n: v for n, v in proposal.offered.items() if self._is_listed(intent, n)}
        values = {**self._usual(proposal), **listed, **coverage.stated.values}
        targeting = Targeting(
            said, self.wording, intent, coverage.named or coverage.borrowed, self.speaker_area
        )
        found = [targeting.command(target, values) for target in _targets(coverage, earlier)]
        refusal = checks.first(coverage) or self._fault(targeting, found)
        refusal = refusal or self._doubt(coverage, proposal)
        change, replaces = coverage.change, coverage.stated.replaces
        return [replace(one, change=change, replaces=replaces, refusal=refusal) for one in found]

    def _fault(self, targeting: Targeting, found: Sequence[Command]) -> Refusal | None:
        is_spared = all(
            targeting.spares(one, part) for one in found for part in self.excepted.parts
        )
        own = next((one.refusal for one in found if one.refusal), None)
        return own or (None if is_spared else Refusal("exception", self.excepted.words))

    def _doubt(self, coverage: Coverage, proposal: Proposal) -> Refusal | None:
        said, guess = coverage.said, proposal.guess
        refusal = worst(coverage, self.asides)
        if proposal.is_certain:
            return None if refusal and refusal.is_doubtful else refusal
        is_vague = coverage.left_over or (coverage.slots and not coverage.named)
        is_unsure = is_vague and guess and not guess.sure
        return refusal or (Refusal("unsure", said.text) if is_unsure else None)

    def _unguarded(self, said: Utterance, proposal: Proposal) -> list[Command]:
        catalog, intent = self.reader.catalog, proposal.intent
        typed, slots = catalog.params_of(intent), catalog.slots(intent)
        stated = params.stated(
            said, typed, self._open_text(said, proposal) if self.guesser else dict
        )
        # What the text plainly states counts for more than a small model's guess at it.
        plain = {name: value for name, value in stated.values.items() if typed[name].declared}
        values = {**self._usual(proposal), **stated.values, **proposal.offered, **plain}
        named = [s for s in said.naming if stated.taken.isdisjoint(s.tokens)] if slots else []
        targeting = Targeting(said, self.wording, intent, named, self.speaker_area)
        scopes = [span for span in said.spans if span.scopes] if slots else []
        # Tagging is most of a call's own work, and an intent with no target can do without it.
        listed = clauses.listed(said.spans, named) if named else [[]]
        parts = [[*part, *scopes] for part in listed]
        found = [
            targeting.command(one, values) for one in resolver.completed(self.reader.names, parts)
        ]
        refusal = self._unguarded_fault(said, intent)
        return [replace(one, refusal=refusal or one.refusal) for one in found]

    def _unguarded_fault(self, said: Utterance, intent: str) -> Refusal | None:
        catalog = self.reader.catalog
        is_unreadable = catalog.is_guarded(intent) and not self.sees_negations
        if catalog.intents[intent].sensitive or is_unreadable:
            return Refusal("language", said.text)
        # With no catch-all, bare labels only describe a text, but a command is never to be done
        # against the speaker's word.
        may_refuse = catalog.otherwise or (said.mood in REFUSING and catalog.joins_commands)
        verbs = catalog.intents[intent].negated_verbs
        is_turned_down = said.mood in REFUSING and verbs and said.verb not in verbs
        if may_refuse and (is_turned_down or catalog.bars(intent, said.mood)):
            return Refusal.of_mood(said.mood, said.text)
        # A question about a place that the home lacks is not one about the whole home.
        names_a_place = self.has_pack and catalog.is_home and catalog.slots(intent)
        return unknown_place(said, self.asides) if names_a_place else None

    def _usual(self, proposal: Proposal) -> dict[str, Any]:
        guess = proposal.guess
        return self.guesser.usual(proposal.intent, guess) if self.guesser and guess else {}

    def _is_listed(self, intent: str, name: str) -> bool:
        param, lists = self.reader.catalog.params_of(intent).get(name), self.reader.catalog.lists
        return param is not None and all(kind in lists for kind in param.types)


def _targets(coverage: Coverage, earlier: Command | None) -> list[Target]:
    """An order that names nothing takes its target from an aside, or from the command before."""
    said, nouns = coverage.said, [span for span in coverage.named if "verb" not in span.cues]
    is_named = nouns or coverage.borrowed or "article" in cues_of(coverage.order)
    if earlier and not earlier.said_target.is_empty and not is_named:
        return [earlier.said_target]
    scopes = [span for span in coverage.order if span.scopes]
    parts = [[*part, *scopes, *coverage.borrowed] for part in coverage.targets]
    return resolver.completed(said.reader.names, parts)

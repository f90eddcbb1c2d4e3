"""Turn one clause into a command, or into the reason why it is none. No model is asked here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fullcount.commands.refusal import Refusal
from fullcount.kinds.intent import faults, frame, judging, params
from fullcount.kinds.intent.account import Account
from fullcount.kinds.intent.commands import Command
from fullcount.kinds.intent.guess import Guess, Guesser
from fullcount.kinds.intent.judging import Judge
from fullcount.kinds.intent.mentions import Mention
from fullcount.kinds.intent.params import Tagged
from fullcount.kinds.intent.rejections import Rejected
from fullcount.kinds.intent.targets import Aim
from fullcount.kinds.intent.usage import Wording
from fullcount.kinds.intent.utterance import Reader, Utterance
from fullcount.language.asides import REQUEST

# From this score up, a text is so like an intent's examples that an odd word may be a rewording.
_CLEAR = 0.45


@dataclass(frozen=True)
class Understanding:
    """Serves one call."""

    reader: Reader
    # These two are made when first needed, which for a feature with no home may be never.
    wording: Callable[[], Wording]
    judge: Callable[[], Judge]
    # None where the fast stage is switched off.
    guesser: Guesser | None
    # False where no pack reads the text's language, so that its words cannot be accounted for.
    has_pack: bool = True
    speaker_area: str | None = None
    rejected: Sequence[Rejected] = ()

    def fast(self, said: Utterance, earlier: Command | None) -> tuple[Command, Guess]:
        """The fast stage's answer, and the guess that it rests on."""
        assert self.guesser is not None
        catalog, whole = self.reader.catalog, self.guesser.guess(said)
        if catalog.otherwise and (found := self._by_order(said, whole, earlier)):
            return found
        if whole.barred and whole.intent == catalog.otherwise:
            return Command(whole.barred, refusal=Refusal.of_mood(said.mood, said.text)), whole
        if whole.plausible or not catalog.otherwise:
            return self.command(said, whole.intent, whole, earlier), whole
        if whole.is_near_tie:
            return Command(whole.intent, refusal=Refusal("unsure", said.text)), whole
        return Command(catalog.otherwise), whole

    def command(
        self,
        said: Utterance,
        intent: str,
        guess: Guess | None,
        earlier: Command | None = None,
        offered: Mapping[str, Any] | None = None,
        trusts_doubt: bool = False,
    ) -> Command:
        """The clause as a request for `intent`. `offered` are the params that a model gave."""
        catalog = self.reader.catalog
        if not (catalog.is_guarded(intent) and self.has_pack):
            return self._unguarded(said, intent, guess, offered or {})
        account = self._account(said, intent, offered or {})
        is_wary = guess is None or guess.intent != intent
        return self._guarded(account, guess, earlier, offered or {}, is_wary, trusts_doubt)

    def stated(self, said: Utterance, intent: str, guess: Guess | None) -> dict[str, Any]:
        """The values that the text states or that texts like it have, with nothing checked."""
        typed, tagged = self.reader.catalog.params_of(intent), self._tagged(said, intent, {})
        return self._usual(intent, guess) | params.stated(self.reader, said, typed, tagged).values

    def is_other_request(self, said: Utterance) -> bool:
        """Whether it asks for something that has no bearing on the home."""
        known = said.grammar.words
        bears_on_home = said.things or not (known.pronouns | known.times).isdisjoint(said.words)
        is_order = frame.is_verb(said, 0, known.light_verbs)
        if bears_on_home or is_order or any(map(said.is_number, said.span)):
            return False
        judge = self.judge()
        verdict = judge.model.verdict(said.text.lower(), "after", judge.vector)
        return verdict.label == REQUEST and verdict.harmlessness < 0

    def _by_order(
        self, said: Utterance, whole: Guess, earlier: Command | None
    ) -> tuple[Command, Guess] | None:
        """Where a clause has asides, its intent is that of the order alone. None if it has none."""
        assert self.guesser is not None
        catalog = self.reader.catalog
        guarded = [name for name in catalog.intents if catalog.is_guarded(name)]
        if not (self.has_pack and (intent := self.guesser.likeliest(whole, guarded))):
            return None
        account = self._account(said, intent, {})
        is_doubted = whole.intent != intent or not whole.plausible
        order = account.order
        while len(order) > 1 and order.start in said.courtesy:
            order = order[1:]
        if not account.asides and (whole.sure or order == said.span):
            return None
        if is_doubted and not (account.has_cue and account.is_firm):
            return None
        is_remark = whole.sure and whole.intent == catalog.otherwise and not whole.barred
        if is_remark and not (said.pauses or said.things_in(order) or account.stated.values):
            # An idiom, or a sentence that only starts like an order.
            return None
        if (
            whole.plausible
            and whole.intent not in (*guarded, catalog.otherwise)
            and not said.pauses
        ):
            # One of the feature's own questions, though a part of it reads as an order.
            return None
        guess = self.guesser.guess(self.reader.read(said.quote(order)))
        if not (guess.plausible and guess.intent in guarded):
            return None
        is_overruled = guess.intent != intent and not is_doubted
        is_set_apart = said.pauses or all(frame.is_clause(said, a.span) for a in account.asides)
        if is_overruled and not is_set_apart:
            # Words that run on from the order decided its intent, and so are part of it.
            return None
        if guess.intent != intent:
            account = self._account(said, guess.intent, {})
        agrees = whole.intent == guess.intent and whole.plausible
        command = self._guarded(account, guess, earlier, {}, is_wary=not agrees)
        if command.refusal and is_overruled:
            return None
        return command, replace(guess, sure=guess.sure or whole.sure)

    def _account(self, said: Utterance, intent: str, offered: Mapping[str, Any]) -> Account:
        return Account(
            self.reader, self.wording(), said, intent, self._tagged(said, intent, offered)
        )

    def _tagged(self, said: Utterance, intent: str, offered: Mapping[str, Any]) -> Tagged:
        """With no tagger to find open text, a model's value counts where the text has it."""
        if self.guesser:
            return self.guesser.tagger(said, intent)
        starts = {n: said.text.lower().find(str(v).lower()) for n, v in offered.items()}
        return lambda: {n: (at, at + len(str(offered[n]))) for n, at in starts.items() if at >= 0}

    def _guarded(
        self,
        account: Account,
        guess: Guess | None,
        earlier: Command | None,
        offered: Mapping[str, Any],
        is_wary: bool,
        trusts_doubt: bool = False,
    ) -> Command:
        said, intent, catalog = account.said, account.intent, self.reader.catalog
        order = self.reader.read(said.quote(account.order)) if account.asides else said
        # What is offered for a listed value is one of the list. Nothing else is taken on trust.
        listed = {n: v for n, v in offered.items() if self._is_listed(intent, n)}
        values = {**self._usual(intent, guess), **listed, **account.stated.values}
        aim = self._aim(said, intent, account.things, account.stated.taken)
        command = aim.command(values, account.order, earlier)
        command = replace(command, change=account.change, replaces=account.stated.replaces)
        if catalog.bars(intent, order.mood):
            return replace(command, refusal=Refusal.of_mood(order.mood, order.text))
        refusal = faults.first(account) or command.refusal or aim.against(command, self.rejected)
        if not refusal:
            is_wary = is_wary or catalog.bars(intent, said.mood)
            is_clear = (
                not is_wary
                and guess is not None
                and guess.intent == intent
                and guess.sure
                and guess.score >= _CLEAR
            )
            refusal = judging.worst(account, self.judge(), is_wary, is_clear)
        is_vague = not account.is_plain or (bool(catalog.slots(intent)) and not account.things)
        if not refusal and is_vague and guess and not guess.sure and not trusts_doubt:
            refusal = Refusal("unsure", said.text)
        if refusal and refusal.is_doubtful and trusts_doubt:
            refusal = None
        return replace(command, refusal=refusal)

    def _unguarded(
        self, said: Utterance, intent: str, guess: Guess | None, offered: Mapping[str, Any]
    ) -> Command:
        catalog = self.reader.catalog
        typed, slots = catalog.params_of(intent), catalog.slots(intent)
        tagged = self.guesser.tagger(said, intent) if self.guesser else dict
        stated = params.stated(self.reader, said, typed, tagged)
        # What the text plainly states counts for more than a small model's guess at it.
        plain = {name: value for name, value in stated.values.items() if typed[name].declared}
        values = {**self._usual(intent, guess), **stated.values, **offered, **plain}
        things = [thing for thing in said.things if slots and stated.taken.isdisjoint(thing.span)]
        command = self._aim(said, intent, things, stated.taken).command(values, said.span)
        if catalog.intents[intent].sensitive:
            return replace(command, refusal=Refusal("language", said.text))
        if catalog.otherwise and catalog.bars(intent, said.mood):
            return replace(command, refusal=Refusal.of_mood(said.mood, said.text))
        return replace(command, refusal=command.refusal or self._unknown_place(said, intent))

    def _aim(self, said: Utterance, intent: str, things: Sequence[Mention], taken: set[int]) -> Aim:
        catalog = self.reader.catalog
        return Aim(catalog, self.wording, said, intent, things, taken, self.speaker_area)

    def _unknown_place(self, said: Utterance, intent: str) -> Refusal | None:
        """A question about a place that the home lacks is not one about the whole home."""
        catalog = self.reader.catalog
        if not (self.has_pack and catalog.is_home and catalog.slots(intent)):
            return None
        return judging.unknown_place(said, self.judge)

    def _usual(self, intent: str, guess: Guess | None) -> dict[str, Any]:
        return self.guesser.usual(intent, guess) if self.guesser and guess else {}

    def _is_listed(self, intent: str, name: str) -> bool:
        param, lists = self.reader.catalog.params_of(intent).get(name), self.reader.catalog.lists
        return param is not None and all(kind in lists for kind in param.types)

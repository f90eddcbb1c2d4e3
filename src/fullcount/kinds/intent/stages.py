"""Answer one text: cut it into clauses, and give each to the fast stage and then to a model."""

from collections.abc import Callable, Container, Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from fullcount.commands.refusal import Refusal
from fullcount.core.model import Request
from fullcount.core.outcome import Outcome
from fullcount.engine.loop import Mode, Policy, Steps, ask
from fullcount.engine.tools import ToolUse
from fullcount.kinds.intent import commands, cutting, params, short_form
from fullcount.kinds.intent.commands import Command
from fullcount.kinds.intent.cutting import Clause
from fullcount.kinds.intent.guess import Guess
from fullcount.kinds.intent.json_form import JsonForm
from fullcount.kinds.intent.short_form import ShortForm
from fullcount.kinds.intent.understanding import Proposal, Understanding
from fullcount.kinds.intent.utterance import MOST_CHARACTERS, Utterance

Result = TypeVar("Result")
Asking = Generator[Request | ToolUse, Any, Result]

# An action needs the embedded model to be this certain, or to agree with the fast stage.
# A sensitive one needs both. A server gives no probability, and is taken as certain.
_CERTAIN = 0.9


@dataclass(frozen=True)
class Forms:
    """The two ways to ask a model, each made when first needed."""

    json: Callable[[], JsonForm]
    short: Callable[[], ShortForm]
    policy: Policy


@dataclass
class Answering:
    """One call."""

    understanding: Understanding
    forms: Forms
    mode: Mode
    # The words that the examples of actions start with.
    openers: Container[str]
    # Every step that was taken, whether or not its reading of the text was kept.
    _steps: list[Outcome] = field(default_factory=list)

    def answer(self, text: str) -> Steps:
        reader = self.understanding.reader
        catalog, whole = reader.catalog, reader.read(text)
        said, is_whole = whole, text == whole.text
        if self.understanding.has_pack and any(map(catalog.is_guarded, catalog.intents)):
            said, excepted = cutting.without_exceptions(whole)
            self.understanding = replace(self.understanding, excepted=excepted)
        fault = None
        if parts := self._clauses(said) if is_whole else ():
            each = yield from self._each(parts)
            if each is None or not (fault := self._fault(each)):
                return self._outcome([one for _, one in each or ()], 0)
        # Where its parts do not stand, it may yet be one command, with a remark or a joint inside.
        began = len(self._steps)
        found = yield from self._one(said, whole, text, None)
        if found and fault and fault.refusal and not self._is_action(found[0]):
            found = [fault]
        if found and not is_whole and catalog.is_guarded(found[0].intent):
            found = [replace(found[0], refusal=Refusal("unclear", text[MOST_CHARACTERS:][:80]))]
        return self._outcome(found and [replace(one, text=said.text) for one in found], began)

    def _is_action(self, command: Command) -> bool:
        intents = self.understanding.reader.catalog.intents
        return bool(intents[command.intent].action) and not command.refusal

    def _clauses(self, said: Utterance) -> list[Clause]:
        """With no home to go by, a text that is surely one request needs parts as sure."""
        guesser, catalog = self.understanding.guesser, self.understanding.reader.catalog
        if not (guesser and catalog.joins_commands):
            return []
        parts = cutting.cut(said, self.openers)
        if not parts or catalog.is_home or not guesser.guess(said).sure:
            return parts
        guesses = (guesser.guess(part.said) for part in parts)
        return parts if all(one.sure and one.intent != catalog.otherwise for one in guesses) else []

    def _each(self, parts: Sequence[Clause]) -> Asking[list[tuple[Clause, Command]] | None]:
        """Each part's commands, up to the first refused. None if a model gave no answer."""
        each: list[tuple[Clause, Command]] = []
        for part in parts:
            said = part.said
            found = yield from self._one(said, said, said.text, each[-1][1] if each else None)
            if found is None:
                return None
            each += [(part, replace(command, text=said.text)) for command in found]
            if found[0].refusal:
                break
        return each

    def _fault(self, each: Sequence[tuple[Clause, Command]]) -> Command | None:
        """The part that spoils this reading of the text, if one does."""
        catalog = self.understanding.reader.catalog
        guarded = [one.intent for _, one in each if catalog.is_guarded(one.intent)]
        for at, (part, command) in enumerate(each):
            if refusal := self._conflict(each, at) or command.refusal:
                return replace(command, refusal=refusal)
            # With only a pause between them, what is no action is a remark on the command.
            if not self._is_action(command) and not all(one.is_joined for one, _ in each):
                return command
            if command.intent == catalog.otherwise and guarded:
                is_sensitive = any(catalog.intents[name].sensitive for name in guarded)
                if is_sensitive or not self.understanding.is_other_request(part.said):
                    return Command(guarded[0], refusal=Refusal("unclear", command.text))
        return None

    def _conflict(self, each: Sequence[tuple[Clause, Command]], at: int) -> Refusal | None:
        """Whether a command takes back an earlier one, or has to wait for a length of time."""
        catalog, (part, command) = self.understanding.reader.catalog, each[at]
        is_listed = any(one.is_joined for one, _ in each[at:])
        if any(command.overrules(one, is_joined=is_listed) for _, one in each[:at]):
            return Refusal("correction", command.text)
        waits = at and part.is_next and any(span.seconds for span in each[at - 1][0].said.spans)
        is_put_off = waits and catalog.is_guarded(command.intent)
        return Refusal("schedule", each[0][1].text) if is_put_off else None

    def _one(
        self, said: Utterance, shown: Utterance, text: str, earlier: Command | None
    ) -> Asking[list[Command] | None]:
        """The fast stage's commands if it is sure, or else the model's.

        A model gets `text`, which `shown` is read from. `said` lacks what it turns down.
        """
        understanding = self.understanding
        if not self.mode.fast:
            picked = yield from self._picked(shown, text, None)
            if not picked.intent:
                return None
            return understanding.commands(said, Proposal(picked.intent, None, picked.params))
        found, guess = understanding.fast(said, earlier)
        is_doubted = bool(found[0].refusal and found[0].refusal.is_doubtful)
        is_sure = guess.sure and len(text) <= MOST_CHARACTERS
        fast = Outcome("answered", None, "fast", guess.confidence, is_sure and not is_doubted)
        if fast.sure or not self.mode.model:
            self._steps.append(fast)
            return found
        picked = yield from self._picked(shown, text, guess, guess.intent if is_sure else None)
        if not picked.intent:
            return None
        is_certain = picked.confidence is None or picked.confidence >= _CERTAIN
        proposal = Proposal(
            picked.intent, guess, picked.params, is_certain and picked.intent == guess.intent
        )
        if is_sure and not proposal.is_certain:
            return found
        if not self._is_trusted(proposal, is_certain):
            return [Command(picked.intent, refusal=Refusal("unsure", said.text))]
        return understanding.commands(said, proposal, earlier)

    def _is_trusted(self, proposal: Proposal, is_certain: bool) -> bool:
        catalog = self.understanding.reader.catalog
        intent = catalog.intents[proposal.intent]
        agrees = bool(proposal.guess and proposal.guess.intent == proposal.intent)
        is_backed = proposal.is_certain if intent.sensitive else is_certain or agrees
        return is_backed or not (intent.action and catalog.otherwise)

    def _picked(
        self, said: Utterance, text: str, guess: Guess | None, only: str | None = None
    ) -> Steps:
        """The model's intent and params. With `only`, it chooses between that and the catch-all."""
        if self.mode.compact:
            outcome = yield from self._chosen(said, text, guess, only)
        else:
            form = self.forms.json()
            outcome = yield from self._ask(form.request(text), form.accept)
        self._steps.append(replace(outcome, sure=not self.mode.fast))
        return outcome

    def _chosen(self, said: Utterance, text: str, guess: Guess | None, only: str | None) -> Steps:
        """Have the embedded model pick the intent, and then each param that is still missing."""
        understanding, form = self.understanding, self.forms.short()
        guesser, catalog = understanding.guesser, understanding.reader.catalog
        scores = guesser.ranking(guess) if guesser and guess else None
        if only and catalog.otherwise:
            scores = {only: 0.0, catalog.otherwise: 0.0}
        request = form.label_request(said, text, scores)
        steps = [(yield from self._ask(request, form.intents.__getitem__))]
        if not steps[0].ok:
            return steps[0]
        intent, found = steps[0].output, {}
        stated = understanding.stated(said, Proposal(intent, guess))
        for name, param in catalog.params_of(intent).items():
            if name not in stated and short_form.is_askable(param):
                request = form.param_request(said, text, intent, name)
                steps.append((yield from self._ask(request, str.strip)))
                if not steps[-1].ok:
                    return _joined(steps, None)
                if steps[-1].output != short_form.NO_VALUE:
                    found[name] = params.typed_value(steps[-1].output, param)
        outcome = _joined(steps, {"intent": intent, "params": found})
        return replace(outcome, confidence=steps[0].confidence)

    def _ask(self, request: Request, accept: Callable[[Any], Any]) -> Steps:
        return ask(request, accept, lambda: None, self.forms.policy)

    def _outcome(self, found: Sequence[Command] | None, began: int) -> Outcome:
        """The steps from `began` on made the output, but every exchange was part of the call."""
        output = (
            commands.output(found, self.understanding.reader.catalog.otherwise) if found else None
        )
        kept, whole = _joined(self._steps[began:], output), _joined(self._steps, output)
        if found and found[0].refusal:
            whole = replace(whole, reason=found[0].refusal.explained(found[0].intent))
        return replace(
            whole, confidence=kept.confidence, sure=kept.sure and whole.stage == kept.stage
        )


def _joined(outcomes: Sequence[Outcome], output: Any) -> Outcome:
    """Several steps as one call, which ends as the last of them did."""
    confidences = [one.confidence for one in outcomes if one.confidence is not None]
    return replace(
        outcomes[-1],
        output=output,
        stage="model" if any(one.stage == "model" for one in outcomes) else "fast",
        confidence=min(confidences, default=None),
        sure=all(one.sure for one in outcomes),
        attempts=max(one.attempts for one in outcomes),
        exchanges=tuple(exchange for one in outcomes for exchange in one.exchanges),
    )

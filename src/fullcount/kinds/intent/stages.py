"""Answer one text: cut it into clauses, and give each to the fast stage and then to a model."""

from collections.abc import Callable, Container, Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from fullcount.commands.refusal import Refusal
from fullcount.core.model import Request
from fullcount.core.outcome import Outcome
from fullcount.engine.loop import Mode, Policy, Steps, ask
from fullcount.engine.tools import ToolUse
from fullcount.kinds.intent import clauses, commands, params, rejections, short_form
from fullcount.kinds.intent.clauses import Clause
from fullcount.kinds.intent.commands import Command
from fullcount.kinds.intent.guess import Guess
from fullcount.kinds.intent.json_form import JsonForm
from fullcount.kinds.intent.short_form import ShortForm
from fullcount.kinds.intent.understanding import Understanding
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
        said, verbs = whole, frozenset[str]()
        if self.understanding.has_pack and any(map(catalog.is_guarded, catalog.intents)):
            verbs = self.understanding.wording().verbs
            said, rejected = rejections.without(reader, whole, verbs)
            self.understanding = replace(self.understanding, rejected=rejected)
        first: Command | None = None
        is_cut = self.mode.fast and catalog.joins_commands and text == whole.text
        for parts in clauses.readings(reader, said, verbs, self.openers) if is_cut else ():
            if not self._are_several(said, parts):
                continue
            began = len(self._steps)
            found = yield from self._each(parts)
            if found is None:
                return self._outcome(None, began)
            fault = self._fault(parts, found)
            if not fault:
                texts = [part.text for part in parts]
                return self._outcome(commands.output(found, texts, catalog.otherwise), began)
            first = first or (fault if fault.refusal else None)
        began = len(self._steps)
        command = yield from self._one(said, whole, text, None)
        if command and first and (command.refusal or not catalog.intents[command.intent].action):
            command = first
        if command and catalog.is_guarded(command.intent) and text != whole.text:
            command = replace(command, refusal=Refusal("unclear", text[MOST_CHARACTERS:][:80]))
        outcome = self._outcome(command and command.output(catalog.otherwise), began)
        if command and command.refusal:
            return replace(outcome, reason=command.refusal.explained(command.intent))
        return outcome

    def _are_several(self, whole: Utterance, parts: Sequence[Clause]) -> bool:
        """With no home to go by, a text that is surely one request needs parts as sure."""
        guesser, catalog = self.understanding.guesser, self.understanding.reader.catalog
        assert guesser is not None
        if catalog.is_home or not guesser.guess(whole).sure:
            return True
        guesses = [guesser.guess(part.utterance) for part in parts]
        return all(guess.sure and guess.intent != catalog.otherwise for guess in guesses)

    def _each(self, parts: Sequence[Clause]) -> Asking[list[Command] | None]:
        """A command for each part, up to the first refused. None if a model gave no answer."""
        found: list[Command] = []
        for part in parts:
            said = part.utterance
            command = yield from self._one(said, said, said.text, found[-1] if found else None)
            if command is None:
                return None
            found.append(command)
            if command.refusal:
                break
        return found

    def _fault(self, parts: Sequence[Clause], found: Sequence[Command]) -> Command | None:
        """The part that spoils this reading of the text, if one does."""
        catalog = self.understanding.reader.catalog
        guarded = [one.intent for one in found if catalog.is_guarded(one.intent)]
        is_sensitive = any(catalog.intents[name].sensitive for name in guarded)
        waits = False
        for at, (part, command) in enumerate(zip(parts, found, strict=False)):
            is_listed = any(one.is_joined for one in parts[at:])
            if any(command.overrules(one, is_joined=is_listed) for one in found[:at]):
                return replace(command, refusal=Refusal("correction", part.text))
            if waits and part.is_next and catalog.is_guarded(command.intent):
                # What follows a length of time is for later.
                return replace(command, refusal=Refusal("schedule", parts[0].text))
            typed = catalog.params_of(command.intent)
            waits = any("duration" in typed[name].types for name in command.params if name in typed)
            if command.refusal:
                return command
            # With only a pause between them, what is no action is a remark on the command.
            if not catalog.intents[command.intent].action and not all(p.is_joined for p in parts):
                return command
            is_left_over = command.intent == catalog.otherwise and guarded
            if is_left_over and (
                is_sensitive or not self.understanding.is_other_request(part.utterance)
            ):
                return Command(guarded[0], refusal=Refusal("unclear", part.text))
        return None

    def _one(
        self,
        said: Utterance,
        shown: Utterance,
        text: str,
        earlier: Command | None,
    ) -> Asking[Command | None]:
        """The fast stage's command if it is sure, or else the model's.

        A model gets `text`, which `shown` is read from. `said` lacks what it turns down.
        """
        understanding, catalog = self.understanding, self.understanding.reader.catalog
        if not self.mode.fast:
            picked = yield from self._picked(shown, text, None)
            if not picked.intent:
                return None
            command = understanding.command(said, picked.intent, None, offered=picked.params)
            return command
        command, guess = understanding.fast(said, earlier)
        is_doubted = bool(command.refusal and command.refusal.is_doubtful)
        is_sure = guess.sure and len(text) <= MOST_CHARACTERS
        fast = Outcome("answered", None, "fast", guess.confidence, is_sure and not is_doubted)
        if fast.sure or not self.mode.model:
            self._steps.append(fast)
            return command
        picked = yield from self._picked(shown, text, guess, guess.intent if is_sure else None)
        if not picked.intent:
            return None
        intent = catalog.intents[picked.intent]
        is_certain = picked.confidence is None or picked.confidence >= _CERTAIN
        agrees = picked.intent == guess.intent
        if is_sure and not (agrees and is_certain):
            return command
        chosen = understanding.command(
            said, picked.intent, guess, earlier, picked.params, agrees and is_certain
        )
        is_trusted = (is_certain and agrees) if intent.sensitive else (is_certain or agrees)
        if intent.action and catalog.otherwise and not is_trusted:
            return replace(chosen, refusal=Refusal("unsure", said.text))
        return chosen

    def _picked(
        self,
        said: Utterance,
        text: str,
        guess: Guess | None,
        only: str | None = None,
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
        stated = understanding.stated(said, intent, guess)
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

    def _outcome(self, output: Any, began: int) -> Outcome:
        """The steps from `began` on made the output, but every exchange was part of the call."""
        kept = _joined(self._steps[began:], output)
        whole = _joined(self._steps, output)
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

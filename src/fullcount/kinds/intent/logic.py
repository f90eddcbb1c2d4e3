"""The intent feature's decisions: which stage answers, and what is refused."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fullcount.core.context import Context
from fullcount.core.device import Device
from fullcount.core.fingerprint import fingerprint
from fullcount.core.forks import PerProcess
from fullcount.core.model import Prefix
from fullcount.core.outcome import Outcome
from fullcount.engine.fast.store import FitStore
from fullcount.engine.loop import Logic, Mode, Policy, Steps, ask
from fullcount.kinds.intent import clauses, commands, fit, inference, json_form, params, short_form
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.fit import FastStage
from fullcount.kinds.intent.guess import Guess, Guesser
from fullcount.kinds.intent.spec import IntentSpec
from fullcount.kinds.intent.utterance import MOST_CHARACTERS, Reader, Utterance
from fullcount.language import pack
from fullcount.language.grammar import Grammar

# An action needs the embedded model to be this certain, or to agree with the fast stage.
# A sensitive one needs both. A server gives no probability, and is taken as certain.
_CERTAIN = 0.9


@dataclass(frozen=True)
class Options:
    precision: float = 0.95
    attempts: int = 2
    with_schema: bool = True


class _Home:
    """All that depends on the devices and the language. A call keeps the one it started with."""

    def __init__(self, catalog: Catalog, grammar: Grammar, logic: "IntentLogic") -> None:
        self.catalog, self._logic = catalog, logic
        self.reader = Reader(catalog, grammar, frozenset(logic.knowledge.words))

    @cached_property
    def json(self) -> json_form.JsonForm:
        logic = self._logic
        return json_form.JsonForm(self.reader, logic.prefix(False), logic.options.with_schema)

    @cached_property
    def short(self) -> short_form.ShortForm:
        return short_form.ShortForm(self.catalog, self._logic.prefix(True))


class IntentLogic(Logic):
    def __init__(
        self, declared: Catalog, base: IntentSpec, options: Options, fits: FitStore
    ) -> None:
        """`base` holds what the files say; the rest of the spec is filled in here."""
        self.options, self._fits, self._examples = options, fits, base.examples
        self._key = fingerprint([declared.as_declared(), base.parts["examples"]])
        self._grammar = pack.default().grammar
        self.knowledge = fits.remember(
            ["knowledge", self._key],
            lambda: inference.infer(declared, base.examples, self._grammar),
        )
        catalog = self.knowledge.catalog
        self._openers = frozenset(self.knowledge.openers)
        self._policy = Policy(options.attempts)
        self._prefixes = {
            False: json_form.prefix(catalog, base.examples),
            True: short_form.prefix(Reader(catalog, self._grammar), base.examples, self._key),
        }
        self._first_home = self._home = _Home(catalog, self._grammar, self)
        self._stage: FastStage | None = None
        self._fitting = PerProcess(threading.Lock)
        names = dict.fromkeys(
            name for intent in catalog.intents for name in catalog.params_of(intent)
        )
        prompts = [[m.content for m in prefix.messages] for prefix in self._prefixes.values()]
        self.spec = replace(
            base,
            shape=replace(base.shape, labels=tuple(catalog.intents), params=tuple(names)),
            parts={**base.parts, "prompt": fingerprint(prompts)},
            otherwise=catalog.otherwise,
            harmless=frozenset(name for name, i in catalog.intents.items() if not i.action),
            sensitive=frozenset(name for name, i in catalog.intents.items() if i.sensitive),
            has_fast_stage=True,
        )

    @property
    def devices(self) -> tuple[Device, ...]:
        return self._home.catalog.home.devices

    def set_devices(self, devices: Iterable[Device]) -> None:
        self._home = _Home(self.knowledge.catalog.with_devices(devices), self._grammar, self)

    def prefix(self, compact: bool) -> Prefix:
        return self._prefixes[compact]

    def fit(self) -> None:
        self._fitted()

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        home, language = self._home, pack.for_commands(context.language)
        if language and language.grammar is not self._grammar:
            home = _Home(home.catalog, language.grammar, self)
        if not mode.fast and not mode.compact:
            return (
                yield from ask(home.json.request(text), home.json.accept, _nothing, self._policy)
            )
        whole = home.reader.read(text)
        if not mode.fast:
            return (yield from self._choose(home, whole, text, None, None))
        guesser = Guesser(self._fitted(), home.reader, self._fits.encoder())
        parts = clauses.split(home.reader, whole, self._openers) if text == whole.text else []
        if parts and not commands.are_several(whole, parts, guesser, home.catalog):
            parts = []
        outcomes = []
        for part in parts:
            if not part.is_bare:
                outcome = yield from self._one(
                    home, part.utterance, part.utterance.text, guesser, mode
                )
                outcomes.append(outcome)
                if not outcome.ok:
                    return _joined(outcomes, None)
        if parts and (output := commands.output(home.reader, parts, [o.output for o in outcomes])):
            return _joined(outcomes, output)
        outcome = yield from self._one(home, whole, text, guesser, mode)
        return _joined([*outcomes, outcome], outcome.output) if outcomes else outcome

    def _fitted(self) -> FastStage:
        with self._fitting.value:
            if self._stage is None:
                encoder, precision = self._fits.encoder(), self.options.precision
                self._stage = self._fits.remember(
                    ["fit", self._key, encoder.fingerprint, precision],
                    lambda: fit.fit(self._first_home.reader, self._examples, encoder, precision),
                )
            return self._stage

    def _one(self, home: _Home, said: Utterance, text: str, guesser: Guesser, mode: Mode) -> Steps:
        """One command: the fast stage's answer if it is sure, or else the model's."""
        catalog, guess = home.catalog, guesser.guess(said)
        sure = guess.sure and len(text) <= MOST_CHARACTERS
        if sure or not mode.model:
            intent = guess.intent if guess.plausible else catalog.otherwise or guess.intent
            output = _output(home, intent, guesser.params(said, intent, guess))
            return Outcome("answered", output, "fast", min(max(guess.score, 0.0), 1.0), sure)
        if mode.compact:
            outcome = yield from self._choose(home, said, text, guesser, guess)
        else:
            outcome = yield from ask(
                home.json.request(text), home.json.accept, _nothing, self._policy
            )
            if outcome.intent:
                # What the text plainly names counts for more than a small model's guess at it.
                stated = guesser.params(said, outcome.intent, guess)
                typed = catalog.params_of(outcome.intent)
                named = {name: value for name, value in stated.items() if typed[name].declared}
                output = {"intent": outcome.intent, "params": {**outcome.params, **named}}
                outcome = replace(outcome, output=output)
        outcome = replace(outcome, sure=False)
        if outcome.intent and catalog.otherwise:
            chosen = catalog.intents[outcome.intent]
            certain = outcome.confidence is None or outcome.confidence >= _CERTAIN
            agreed = outcome.intent == guess.intent
            is_trusted = (certain and agreed) if chosen.sensitive else (certain or agreed)
            if obstacle := said.obstacle(chosen, home.reader.grammar):
                reason = f"refused {outcome.intent}: the text is no request for it ({obstacle})"
            elif chosen.action and not is_trusted:
                reason = f"refused {outcome.intent}: not certain enough"
            else:
                return outcome
            return replace(outcome, output=_output(home, catalog.otherwise, {}), reason=reason)
        return outcome

    def _choose(
        self, home: _Home, said: Utterance, text: str, guesser: Guesser | None, guess: Guess | None
    ) -> Steps:
        """Have the embedded model pick the intent, and then each param that is still missing."""
        form, shown = home.short, said.general + text[MOST_CHARACTERS:]
        request = form.label_request(shown, guesser.ranking(guess) if guesser and guess else None)
        picked = yield from ask(request, form.intents.__getitem__, _nothing, self._policy)
        if not picked.ok:
            return picked
        intent, outcomes = picked.output, [picked]
        typed = home.catalog.params_of(intent)
        found = guesser.params(said, intent, guess) if guesser and guess else None
        found = params.said(home.reader, said, typed) if found is None else found
        for name, param in typed.items():
            if name not in found and short_form.is_askable(param):
                request = form.param_request(shown, intent, name)
                outcomes.append((yield from ask(request, str.strip, _nothing, self._policy)))
                if not outcomes[-1].ok:
                    return _joined(outcomes, None)
                if outcomes[-1].output != short_form.NO_VALUE:
                    found[name] = params.typed_value(outcomes[-1].output, param)
        return replace(
            _joined(outcomes, _output(home, intent, found)), confidence=picked.confidence
        )


def _nothing() -> None:
    return None


def _output(home: _Home, intent: str, stated: dict[str, Any]) -> dict[str, Any]:
    typed = home.catalog.params_of(intent)
    return {"intent": intent, "params": params.completed(home.reader, typed, stated)}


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

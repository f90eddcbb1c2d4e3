"""The fast stage's reading of one command."""

import functools
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fullcount.core.encoder import Encoder, Floats
from fullcount.core.text import words
from fullcount.engine.fast.calibration import Confidence, lead
from fullcount.kinds.intent.fit import FastStage
from fullcount.kinds.intent.params import OpenText
from fullcount.kinds.intent.tagger import Sentence
from fullcount.kinds.intent.utterance import Reader, Utterance


@dataclass(frozen=True)
class Guess:
    intent: str
    score: float
    sure: bool
    # Whether it is like any example at all, and clear enough to act on with no model to ask.
    plausible: bool
    scores: Floats
    confidence: float
    # Whether it is like some examples, but too like another intent's to act on.
    is_near_tie: bool = False
    # The action that it is most like, where its mood bars that one.
    barred: str | None = None


class Guesser:
    """Serves one call, and encodes each of its texts once at most."""

    def __init__(
        self, stage: FastStage, reader: Reader, encoder: Encoder, quicker: Encoder | None
    ) -> None:
        self._stage, self._reader = stage, reader
        self._encode = functools.cache(encoder.encode)
        self._encode_quickly = quicker and functools.cache(quicker.encode)

    def guess(self, utterance: Utterance) -> Guess:
        stage, classifier = self._stage, self._stage.classifier
        wording = classifier.wording(utterance.pattern)
        # Wording alone settles a text made of familiar words, at a tenth of the encoder's cost.
        is_familiar = all(word in classifier.index.columns for word in utterance.pattern)
        if is_familiar and stage.words_margin is not None:
            scores = classifier.word_scores(wording)
            quick = self._read(utterance, scores, stage.words_margin, stage.words_confidence)
            if quick.sure:
                return quick
        if settled := self._quickly(utterance, wording):
            return settled
        scores = classifier.scores(wording, self._encode(utterance.general).sentence)
        return self._read(utterance, scores, stage.margin, stage.confidence)

    def _quickly(self, utterance: Utterance, wording: Floats) -> Guess | None:
        """The quicker encoder's guess, if it is sure of it. It settles no sensitive intent."""
        quick, intents = self._stage.quick, self._reader.catalog.intents
        if not (quick and self._encode_quickly):
            return None
        scores = quick.classifier.scores(wording, self._encode_quickly(utterance.general).sentence)
        guess = self._read(utterance, scores, quick.margin, quick.confidence)
        is_clear = lead(scores[: len(self._stage.intents)])[2] >= quick.margin
        return guess if guess.sure and is_clear and not intents[guess.intent].sensitive else None

    def ranking(self, guess: Guess) -> Mapping[str, float]:
        """Each intent's score. A catch-all without examples scores what a text has to beat."""
        scores = dict(zip(self._stage.intents, guess.scores.tolist(), strict=False))
        if otherwise := self._reader.catalog.otherwise:
            scores.setdefault(otherwise, self._stage.floor)
        return scores

    def likeliest(self, guess: Guess, among: Container[str]) -> str | None:
        scores = self.ranking(guess)
        return max((name for name in scores if name in among), key=scores.__getitem__, default=None)

    def tagger(self, utterance: Utterance, intent: str) -> OpenText:
        """Finds the characters of each of the intent's open params, when it is called."""
        typed, tagger = self._reader.catalog.params_of(intent), self._stage.tagger

        @functools.cache
        def tagged() -> dict[str, tuple[int, int]]:
            if tagger is None:
                return {}
            said = words(utterance.text)
            sentence = Sentence.of(said, self._encode(utterance.text), intent)
            spans = tagger.tag(sentence, [n for n, p in typed.items() if "text" in p.types])
            return {name: (said[a].start, said[b - 1].end) for name, (a, b) in spans.items()}

        return tagged

    def usual(self, intent: str, guess: Guess) -> dict[str, Any]:
        """The values that texts like this one have, for params that are not spelt out."""
        stage, typed, found = self._stage, self._reader.catalog.params_of(intent), dict[str, Any]()
        ranked = np.argsort(-guess.scores[len(stage.intents) :])
        for name, value in (stage.values[column] for column in ranked):
            if name in typed and not typed[name].declared and len(typed[name].types) == 1:
                found.setdefault(name, value)
        return {name: value for name, value in found.items() if value is not None}

    def _read(
        self, utterance: Utterance, scores: Floats, bar: float, confidence: Confidence
    ) -> Guess:
        stage, catalog = self._stage, self._reader.catalog
        own = scores[: len(stage.intents)]
        best, score, margin = lead(own)
        intent = catalog.intents[stage.intents[best]]
        if catalog.otherwise and catalog.bars(stage.intents[best], utterance.mood):
            return self._barred(utterance, scores, confidence)
        if utterance.mood != "plain" and catalog.otherwise:
            allowed = [not catalog.bars(name, utterance.mood) for name in stage.intents]
            margin = lead(own * allowed)[2]
        least = stage.sensitive_margin if intent.sensitive else 0.0
        if intent.action and catalog.is_home:
            # A near tie is no ground for an action.
            least = max(least, stage.margin / 2)
        plausible = score >= stage.floor and margin >= least
        is_near_tie = score >= stage.floor and not plausible
        is_sure, chance = plausible and margin >= bar, confidence(score, margin)
        if catalog.otherwise and not plausible and stage.intents[best] != catalog.otherwise:
            # The answer will be the catch-all, which can be right only if this intent is not.
            chance = 1 - chance
        return Guess(stage.intents[best], score, is_sure, plausible, scores, chance, is_near_tie)

    def _barred(self, utterance: Utterance, scores: Floats, confidence: Confidence) -> Guess:
        """It talks about an action without asking for it: a question of ours, or else nothing."""
        stage, catalog = self._stage, self._reader.catalog
        assert catalog.otherwise
        own = scores[: len(stage.intents)]
        best, score, margin = lead(own)
        barred = stage.intents[best] if score >= stage.floor else None
        chance = confidence(score, margin)
        asks = [not catalog.intents[name].action for name in stage.intents]
        best, score, margin = lead(own * asks)
        if utterance.mood == "question" and asks[best] and score >= stage.floor:
            chance = confidence(score, margin)
            return Guess(stage.intents[best], score, True, True, scores, chance, barred=barred)
        return Guess(catalog.otherwise, score, True, True, scores, chance, barred=barred)

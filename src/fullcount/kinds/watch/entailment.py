"""Verify a rule without a language model: does the text entail its trigger, and no exception?"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from fullcount.core.text import words
from fullcount.kinds.watch import claims, exact, quotes, wording
from fullcount.kinds.watch.events import Ruling
from fullcount.kinds.watch.routing import Match
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.verifier import Candidate, Verifying
from fullcount.kinds.watch.wording import Exemption, Trigger

# Takes a text and a claim. Gives the log-odds that the text entails it, and that it contradicts it.
Entails = Callable[[str, str], tuple[float, float]]


class Evidence(NamedTuple):
    """What is known of one rule in one window, or the weight that each part of it gets."""

    bias: float = 0.0
    # The English model on the whole context, and on its best sentence.
    context: float = 0.0
    sentence: float = 0.0
    multilingual: float = 0.0
    contradiction: float = 0.0
    lead: float = 0.0
    exception: float = 0.0


class Weights(BaseModel, frozen=True):
    """Two logistic regressions, which benchmarks/watch_fit.py fits and writes to WEIGHTS_FILE."""

    fitted_on: str
    # The [judge] settings that they were fitted with. Another model scores on another scale.
    models: dict[str, str]
    english: Evidence
    # For where the text or the rule has Chinese.
    bilingual: Evidence


WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# Set rather than fitted: an example that is all but the same moves the log-odds by about six.
_LEANING = 15.0
# Below these log-odds no strategy alerts, so nothing more is checked.
_HOPELESS = -2.5
# About the most that the remaining checks can add to the log-odds.
_HOPED = 2.5
# An exception starts to count against a rule while it is still somewhat unlikely.
_EXCEPTION_FROM = -2.0
# In place of a model's log-odds: for words that were said, which an exception can still
# outweigh, and for what is known beyond doubt.
_SURE, _CERTAIN = 4.0, 30.0
_CONTEXT_WORDS = 70
# A sentence is the quote if it alone entails the trigger nearly as well as its context does.
_NEARLY = 3.0


def fitted_weights() -> Weights:
    return Weights.model_validate_json(WEIGHTS_FILE.read_bytes())


class EntailmentVerifier:
    """The English model is asked about Chinese too, as the two models make different mistakes."""

    reads_match = True

    def __init__(self, english: Entails, multilingual: Entails, weights: Weights) -> None:
        self._english, self._multilingual, self._weights = english, multilingual, weights

    def verify(self, candidate: Candidate) -> Verifying:
        yield from ()  # It has nothing to ask of a language model.
        rule, _, sentences, match = candidate
        if not wording.read(rule.text).triggers:
            return Ruling(rule=rule.id, decision="no_alert")
        context = around(sentences, match.sentence)
        evidence, weights, trigger = self.evidence(rule, context, match)
        odds = _odds(evidence, weights, match)
        model = self._english if weights is self._weights.english else self._multilingual
        quote = _quote(model, trigger, context) if odds > _HOPELESS else ""
        return Ruling(rule=rule.id, decision="alert", score=1 / (1 + math.exp(-odds)), quote=quote)

    def evidence(
        self, rule: Rule, context: Sequence[str], match: Match
    ) -> tuple[Evidence, Evidence, Trigger]:
        """For the trigger that does best: its evidence, and the weights that apply to that.

        Checks stop once no alert is possible.
        """
        read, text = wording.read(rule.text), quotes.simplified(quotes.joined(context))
        found, weights, trigger = max(
            ((*self._for_trigger(one, text, context, match), one) for one in read.triggers),
            key=lambda one: _odds(one[0], one[1], match),
        )
        for exception in read.exceptions:
            if _odds(found, weights, match) > _HOPELESS:
                against = self._excuses(exception, text) - _EXCEPTION_FROM
                found = found._replace(exception=max(found.exception, against))
        return found, weights, trigger

    def _for_trigger(
        self, trigger: Trigger, text: str, context: Sequence[str], match: Match
    ) -> tuple[Evidence, Evidence]:
        claim = claims.trigger(trigger, text)
        if trigger.words or claim is None:
            odds = _SURE if exact.sentence_with(trigger.words, context) else -_CERTAIN
            return Evidence(bias=1.0, context=odds, sentence=odds), self._weights.english
        is_english = not quotes.has_chinese(text + claim)
        weights = self._weights.english if is_english else self._weights.bilingual
        whole = self._english(text, claim)[0]
        found = Evidence(bias=1.0, context=whole, sentence=whole, lead=match.lead)
        if _odds(found, weights, match) + _HOPED <= _HOPELESS:
            return found, weights
        if is_english:
            best = max(self._english(one, claim)[0] for one in context)
            return found._replace(sentence=best), weights
        entails, contradicts = self._multilingual(text, claim)
        return found._replace(multilingual=entails, contradiction=contradicts), weights

    def _excuses(self, exception: Exemption, text: str) -> float:
        """The log-odds that the exception holds."""
        if exception.limit and (said := exception.limit.said(text)):
            return _CERTAIN if all(map(exception.limit.takes, said)) else -_CERTAIN
        return self._english(text, claims.exception(exception.text))[0]


def around(sentences: Sequence[str], centre: int) -> Sequence[str]:
    """The sentence and as many neighbours as fit. Later ones come first: they add exceptions."""
    first, last = centre, centre + 1
    for step in range(2 * len(sentences)):
        wider = (first, last + 1) if step % 2 == 0 else (max(first - 1, 0), last)
        if sum(len(words(one)) for one in sentences[wider[0] : wider[1]]) <= _CONTEXT_WORDS:
            first, last = wider
    return sentences[first:last]


def _odds(evidence: Evidence, weights: Evidence, match: Match) -> float:
    return sum(a * b for a, b in zip(evidence, weights, strict=True)) + _LEANING * match.leaning


def _quote(model: Entails, trigger: Trigger, context: Sequence[str]) -> str:
    whole = quotes.joined(context)
    if trigger.words or not (claim := claims.trigger(trigger, quotes.simplified(whole))):
        return exact.sentence_with(trigger.words, context) or ""
    odds = {text: model(quotes.simplified(text), claim)[0] for text in (*context, whole)}
    best = max(context, key=odds.__getitem__)
    return best if odds[best] >= min(odds[whole] - _NEARLY, 0) else whole

"""Verify a rule without a language model: does the text entail its trigger, and no exception?"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fullcount.core.text import words
from fullcount.kinds.watch import claims, quotes, wording
from fullcount.kinds.watch.routing import Match
from fullcount.kinds.watch.rules import Rule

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


# Logistic regressions on the development scenarios, which benchmarks/watch_fit.py repeats.
ENGLISH = Evidence(bias=-1.18, context=0.44, sentence=0.26, exception=-0.67)
BILINGUAL = Evidence(
    bias=-1.22, context=0.27, multilingual=0.25, contradiction=-0.21, lead=9.72, exception=-0.69
)
# Set rather than fitted: an example said word for word moves the log-odds by six.
_LEANING = 15.0
# Below these log-odds no strategy alerts, so nothing more is checked.
_HOPELESS = -2.5
# What a check that is still to be made can add, at about its best.
_HOPED = 2.5
# An exception starts to count against a rule while it is still somewhat unlikely.
_EXCEPTION_FROM = -2.0
_MOST_EXCEPTIONS = 6
_CONTEXT_WORDS = 70
# A sentence is the quote if it alone entails the trigger nearly as well as its context does.
_NEARLY = 3.0


class Verifier:
    """The English model also reads some Chinese, and the two err on different texts."""

    def __init__(self, english: Entails, multilingual: Entails) -> None:
        self._english, self._multilingual = english, multilingual

    def verify(self, rule: Rule, sentences: Sequence[str], match: Match) -> tuple[float, str]:
        """A score from 0 to 1, and the words that it rests on."""
        context = around(sentences, match.sentence)
        evidence, weights = self.evidence(rule, context, match)
        odds = _odds(evidence, weights, match)
        model = self._english if weights is ENGLISH else self._multilingual
        quote = _quote(model, rule, context) if odds > _HOPELESS else ""
        return 1 / (1 + math.exp(-odds)), quote

    def evidence(
        self, rule: Rule, context: Sequence[str], match: Match
    ) -> tuple[Evidence, Evidence]:
        """With the weights that apply. Each check is made only while an alert is possible."""
        read, text = wording.read(rule.text), quotes.simplified(quotes.joined(context))
        claim = claims.trigger(read)
        weights = BILINGUAL if quotes.has_chinese(text + claim) else ENGLISH
        whole = self._english(text, claim)[0]
        found = Evidence(bias=1.0, context=whole, sentence=whole, lead=match.lead)
        if _odds(found, weights, match) + _HOPED <= _HOPELESS:
            return found, weights
        if weights is ENGLISH:
            found = found._replace(sentence=max(self._english(one, claim)[0] for one in context))
        else:
            entails, contradicts = self._multilingual(text, claim)
            found = found._replace(multilingual=entails, contradiction=contradicts)
        for exception in read.exceptions[:_MOST_EXCEPTIONS]:
            if _odds(found, weights, match) > _HOPELESS:
                against = self._english(text, claims.exception(exception))[0] - _EXCEPTION_FROM
                found = found._replace(exception=max(found.exception, against))
        return found, weights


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


def _quote(model: Entails, rule: Rule, context: Sequence[str]) -> str:
    whole, claim = quotes.joined(context), claims.trigger(wording.read(rule.text))
    odds = {text: model(quotes.simplified(text), claim)[0] for text in (*context, whole)}
    best = max(context, key=odds.__getitem__)
    return best if odds[best] >= min(odds[whole] - _NEARLY, 0) else whole

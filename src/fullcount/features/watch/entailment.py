"""Verify a rule without a language model: does the text entail its trigger, and no exception?"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fullcount.core.text import words
from fullcount.features.watch import claims, quotes, wording
from fullcount.features.watch.routing import Match
from fullcount.features.watch.rules import Rule

# Takes a text and a claim, and gives the log-odds that the text entails the claim.
Entails = Callable[[str, str], float]


class Evidence(NamedTuple):
    """What is known of one rule in one window, or the weight that each part of it gets."""

    bias: float
    english: float
    multilingual: float
    similarity: float
    exception: float


# Logistic regressions on the development scenarios, which benchmarks/watch_fit.py repeats.
ENGLISH = Evidence(bias=-0.9, english=0.6, multilingual=0.0, similarity=0.0, exception=-0.35)
BILINGUAL = Evidence(bias=-2.6, english=0.39, multilingual=0.4, similarity=6.0, exception=-1.0)
# Set rather than fitted: an example said word for word moves the log-odds by six.
_LEANING = 15.0
# Below these log-odds, nothing that is still to be checked could lead to an alert.
_HOPELESS = -3.0
# The most that the multilingual model's log-odds come to.
_SUREST = 7.0
# An exception starts to count against a rule while it is still somewhat unlikely.
_EXCEPTION_FROM = -2.0
_MOST_EXCEPTIONS = 6
_CONTEXT_WORDS = 70
# A sentence is the quote if it alone entails the trigger nearly as well as its context does.
_NEARLY = 2.5


class Verifier:
    """The English model also reads some Chinese, and the two err on different texts."""

    def __init__(self, english: Entails, multilingual: Entails) -> None:
        self._english, self._multilingual = english, multilingual

    def verify(self, rule: Rule, sentences: Sequence[str], match: Match) -> tuple[float, str]:
        """A score from 0 to 1, and the words that it rests on."""
        context = _context(sentences, match.sentence)
        evidence, weights = self.evidence(rule, context, match)
        odds = _odds(evidence, weights, match)
        quote = self._quote(rule, context, sentences[match.sentence]) if odds > _HOPELESS else ""
        return 1 / (1 + math.exp(-odds)), quote

    def evidence(
        self, rule: Rule, context: Sequence[str], match: Match
    ) -> tuple[Evidence, Evidence]:
        """Each check is made only while an alert is still possible."""
        read, text = wording.read(rule.text), quotes.simplified(quotes.joined(context))
        claim = claims.trigger(read)
        weights = BILINGUAL if quotes.has_chinese(text + claim) else ENGLISH
        found = Evidence(1.0, self._english(text, claim), _SUREST, match.similarity, 0.0)
        is_open = weights.multilingual and _odds(found, weights, match) > _HOPELESS
        found = found._replace(multilingual=self._multilingual(text, claim) if is_open else 0.0)
        for exception in read.exceptions[:_MOST_EXCEPTIONS]:
            if _odds(found, weights, match) > _HOPELESS:
                against = self._english(text, claims.exception(exception)) - _EXCEPTION_FROM
                found = found._replace(exception=max(found.exception, against))
        return found, weights

    def _quote(self, rule: Rule, context: Sequence[str], nearest: str) -> str:
        whole, claim = quotes.joined(context), claims.trigger(wording.read(rule.text))
        if len(context) > 1:
            enough = self._english(quotes.simplified(whole), claim) - _NEARLY
            for sentence in sorted(context, key=lambda one: one != nearest):
                if self._english(quotes.simplified(sentence), claim) >= enough:
                    return sentence
        return whole


def _odds(evidence: Evidence, weights: Evidence, match: Match) -> float:
    return sum(a * b for a, b in zip(evidence, weights, strict=True)) + _LEANING * match.leaning


def _context(sentences: Sequence[str], centre: int) -> Sequence[str]:
    """The sentence and as many neighbours as fit. Later ones come first: they add exceptions."""
    first, last = centre, centre + 1
    for step in range(2 * len(sentences)):
        wider = (first, last + 1) if step % 2 == 0 else (max(first - 1, 0), last)
        if sum(len(words(one)) for one in sentences[wider[0] : wider[1]]) <= _CONTEXT_WORDS:
            first, last = wider
    return sentences[first:last]

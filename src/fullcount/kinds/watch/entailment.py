"""Propose alerts without a language model: does the text entail a trigger, and no exception?"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from fullcount.kinds.watch import amounts, claims, exact, quotes, wording
from fullcount.kinds.watch.verifier import Candidate
from fullcount.kinds.watch.weights import Evidence, Weights
from fullcount.kinds.watch.wording import Exemption, Trigger
from fullcount.language import pack

# Takes a text and a claim. Gives the log-odds that the text entails it.
Entails = Callable[[str, str], float]

# Set rather than fitted: an example that is all but the same moves the log-odds by about six.
_LEANING = 15.0
# Below these log-odds a second opinion hardly ever makes an alert, so no time is spent on one.
HOPELESS = -2.5
# About the most that the multilingual model can add to the log-odds.
_HOPED = 1.5
# An exception starts to count against a rule while it is still somewhat unlikely.
_EXCEPTION_FROM = -2.0
# In place of a model's log-odds: for words that were said, which an exception can still
# outweigh, and for what is known beyond doubt.
_SURE, _CERTAIN = 6.0, 30.0
# Two sentences meet a rule only if they entail it by this much more than either does alone.
_TOGETHER = 1.5
# A sentence with these log-odds says it alone, and its neighbour is no part of the quote.
_SAID_ALONE = 1.0
# A claim is tried on this much small talk. Most get about the second figure there.
_PROBES, _USUAL_ODDS = 2, -7.0
_KEPT_CLAIMS = 1024


class Proposal(NamedTuple):
    candidate: Candidate
    evidence: Evidence
    # Whether the text or the rule has Chinese.
    is_bilingual: bool


class Proposer:
    """The English model is asked about Chinese too, as the two models make different mistakes.

    `glosses` is given where a language model takes part, and holds the English of Chinese rules.
    """

    def __init__(
        self,
        english: Entails,
        multilingual: Entails,
        weights: Weights,
        glosses: Mapping[str, str] | None = None,
    ) -> None:
        self._english, self._multilingual, self._weights = english, multilingual, weights
        self.has_model, self._glosses = glosses is not None, {} if glosses is None else glosses
        self._readiness = functools.lru_cache(_KEPT_CLAIMS)(self._on_small_talk)

    def odds(self, proposal: Proposal, opinion: float = 0.0) -> float:
        """The log-odds that the rule is met. `opinion` is the language model's."""
        known = proposal.evidence._replace(opinion=opinion)
        chosen = self._weights.of(is_bilingual=proposal.is_bilingual, has_opinion=self.has_model)
        fitted = sum(part * weight for part, weight in zip(known, chosen, strict=True))
        return fitted + _LEANING * proposal.candidate.match.leaning

    def propose(self, candidate: Candidate) -> Proposal:
        """For the trigger that does best. Checks stop once no alert is possible."""
        read = wording.read(candidate.rule.text).of_speaker(candidate.is_mine)
        tried = (self._for_trigger(one, candidate) for one in read.triggers)
        found = max(tried, key=self.odds, default=_unmet(candidate))
        for exception in read.exceptions:
            if self.odds(found) > HOPELESS:
                against = self._excuses(exception, candidate) - _EXCEPTION_FROM
                against = max(found.evidence.exception, against)
                found = found._replace(evidence=found.evidence._replace(exception=against))
        return found

    def _for_trigger(self, trigger: Trigger, candidate: Candidate) -> Proposal:
        text = quotes.simplified(candidate.text)
        if trigger.words and exact.sentence_with(trigger.words, candidate.sentences):
            return Proposal(candidate, Evidence(bias=1.0, english=_SURE), is_bilingual=False)
        if trigger.words or (own_claim := claims.trigger(trigger, text)) is None:
            return _unmet(candidate)
        if gloss := self._glosses.get(trigger.text):
            trigger = replace(trigger, text=gloss, limit=amounts.limit_in(gloss))
        claim = claims.trigger(trigger, text) or own_claim
        is_bilingual = quotes.has_chinese(text + claim)
        evidence = Evidence(1.0, self._english(text, claim), lead=candidate.match.lead)
        found = Proposal(candidate, evidence, is_bilingual)
        if self.odds(found) + _HOPED * is_bilingual <= HOPELESS:
            return found
        if is_bilingual:
            evidence = evidence._replace(multilingual=self._multilingual(text, own_claim))
        else:
            evidence = evidence._replace(readiness=self._readiness(claim))
        if candidate.sentences[1:] and not self._adds(candidate.sentences, claim):
            return _unmet(candidate)
        if not candidate.question and self.odds(found._replace(evidence=evidence)) > HOPELESS:
            evidence = evidence._replace(exception=self._done_by_another(trigger, text))
        return found._replace(evidence=evidence)

    def _done_by_another(self, trigger: Trigger, text: str) -> float:
        """The exception that goes without saying in a rule about what "I" do.

        The model takes whoever a sentence is about for "the speaker", but seldom for "I".
        """
        if not (doers := claims.doers(trigger, text)):
            return 0.0
        others = self._english(text, doers.others)
        is_anothers = others > _EXCEPTION_FROM and others > self._english(text, doers.own)
        return others - _EXCEPTION_FROM if is_anothers else 0.0

    def _adds(self, sentences: Sequence[str], claim: str) -> bool:
        """Whether the sentences say together what neither says alone."""
        apart = max(self._english(_text([one]), claim) for one in sentences)
        return apart < _SAID_ALONE and self._english(_text(sentences), claim) >= apart + _TOGETHER

    def _on_small_talk(self, claim: str) -> float:
        """How much more readily than most a claim is found in anything, as one about form is."""
        probes = pack.of_rule(claim).rules.small_talk[:_PROBES]
        odds = [self._english(probe, claim) for probe in probes] or [_USUAL_ODDS]
        return max(sum(odds) / len(odds) - _USUAL_ODDS, 0.0)

    def _excuses(self, exception: Exemption, candidate: Candidate) -> float:
        """The log-odds that the exception holds. Its amount may come in the next sentence."""
        text = quotes.simplified(candidate.text)
        for said in (text, _text([candidate.following])):
            if exception.limit and (found := exception.limit.said(said)):
                return _CERTAIN if all(map(exception.limit.takes, found)) else -_CERTAIN
        return self._english(
            text, claims.exception(self._glosses.get(exception.text) or exception.text)
        )


def _text(sentences: Sequence[str]) -> str:
    return quotes.simplified(quotes.joined(sentences))


def _unmet(candidate: Candidate) -> Proposal:
    return Proposal(candidate, Evidence(bias=1.0, english=-_CERTAIN), is_bilingual=False)

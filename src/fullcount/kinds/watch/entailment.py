"""Propose alerts without a language model: does the text entail a trigger, and no exception?"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.kinds.watch import amounts, claims, exact, quotes, strategies, wording
from fullcount.kinds.watch.background import Background, Entails, tail
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.verifier import Candidate
from fullcount.kinds.watch.weights import (
    Check,
    ExceptionOdds,
    FirstLook,
    Likeness,
    Sort,
    Weights,
    weighed,
)
from fullcount.kinds.watch.wording import Exemption, Trigger

# No time is spent on what stands under half the lowest bar of any strategy.
HOPELESS = min(one.least_score for one in strategies.STRATEGIES.values()) / 2
# Each of a rule's newest examples of either sort costs one look by the model.
_MOST_EXAMPLES = 8
# Log-odds for what is known beyond doubt.
_CERTAIN = 30.0


class Proposal(NamedTuple):
    candidate: Candidate
    # The log-odds after the first look.
    first: float
    # The rest is missing where words or amounts decide, or where no alert is possible.
    trigger: Trigger | None = None
    look: FirstLook | None = None
    states: Floats | None = None
    check: Check | None = None
    exceptions: Sequence[ExceptionOdds] = ()

    @property
    def is_bilingual(self) -> bool:
        return quotes.has_chinese(self.candidate.text + self.candidate.rule.text)


@dataclass(frozen=True)
class Proposer:
    """The English model is asked about Chinese too, as the two models make different mistakes."""

    english: Entails
    multilingual: Entails
    background: Background
    weights: Weights
    head: Floats | None
    # Given where a language model takes part: the English of the Chinese rules' parts.
    glosses: Mapping[str, str] | None = None

    @property
    def has_model(self) -> bool:
        return self.glosses is not None

    def claims(self, rules: Iterable[Rule]) -> list[str]:
        """Those that the background has to be measured for."""
        triggers = (t for rule in rules if not rule.off for t in wording.read(rule.text).triggers)
        return [claims.plain(self._in_english(one)) for one in triggers if not one.words]

    def is_broad(self, rule: Rule) -> bool:
        known = map(self.background.of, self.claims([rule]))
        return any(usual and tail(usual.odds) > self.weights.broad_tail for usual in known)

    def usual(self, claim: str) -> float:
        if not (talk := self.background.of(claim)):
            return self.weights.cautious_tail
        read = zip(talk.odds.tolist(), talk.states, strict=True)
        firsts = [self._first_odds("usual", FirstLook(1.0, odds), states) for odds, states in read]
        return tail(np.array(firsts))

    def commonness(self, check: Check) -> float:
        return max(check.usual - self.weights.cautious_tail, 0.0)

    def score(self, proposal: Proposal, opinion: float = 0.0) -> float:
        """How likely the trigger is met, times how likely each exception is not.

        So an exception that holds wins, however plainly the trigger was said.
        """
        odds = proposal.first
        if proposal.check:
            own = self.weights.check(is_bilingual=proposal.is_bilingual, has_opinion=self.has_model)
            odds = weighed(proposal.check._replace(opinion=opinion), own)
            if not proposal.is_bilingual:
                odds -= self.weights.common * self.commonness(proposal.check)
        against = (weighed(one, self.weights.exception) for one in proposal.exceptions)
        return _likelihood(odds) * math.prod(_likelihood(-one) for one in against)

    def propose(self, candidate: Candidate) -> Proposal:
        found = self.first_look(candidate)
        return self.checked(found) if self.score(found) > HOPELESS else found

    def first_look(self, candidate: Candidate) -> Proposal:
        """For the trigger that does best at a first look."""
        read = wording.read(candidate.rule.text).of_speaker(candidate.is_mine)
        tried = (self._look_for(one, candidate) for one in read.triggers)
        return max(tried, key=lambda one: one.first, default=Proposal(candidate, -_CERTAIN))

    def checked(self, proposal: Proposal) -> Proposal:
        candidate, trigger = proposal.candidate, proposal.trigger
        exceptions = wording.read(candidate.rule.text).exceptions
        odds = [self._exception_odds(one, candidate) for one in exceptions]
        proposal = proposal._replace(exceptions=odds)
        if not trigger or candidate.question:
            return proposal
        english = self._in_english(trigger)
        if quotes.has_chinese(english.text):
            return proposal
        text, is_broad = quotes.simplified(candidate.text), self.is_broad(candidate.rule)
        usual = self.usual(claims.plain(english))
        check = Check(1.0, proposal.first, usual, lead=0.0 if is_broad else candidate.match.lead)
        if proposal.is_bilingual and (claim := claims.trigger(trigger, text)):
            check = check._replace(multilingual=self.multilingual(text, claim).odds)
        # The model takes whoever a sentence is about for "the speaker", but seldom for "I".
        if both := claims.of_both_sides(english, text):
            own, others = (self.english(text, claim).odds for claim in both)
            check = check._replace(another=max(others - own, 0.0))
        return proposal._replace(check=check)

    def likenesses(self, proposal: Proposal) -> tuple[Likeness, Likeness]:
        """To the rule's `fires` and to its `quiet`, in what sets each apart from ordinary talk."""
        rule, match, states = proposal.candidate.rule, proposal.candidate.match, proposal.states
        if not (proposal.trigger and (rule.fires or rule.quiet)) or states is None:
            return Likeness(), Likeness()
        claim = claims.plain(self._in_english(proposal.trigger))

        def beside(examples: Sequence[str], near: float) -> Likeness:
            if not examples or not (talk := self.background.of(claim)):
                return Likeness()
            usual = talk.states[:, 0].mean(axis=0, dtype=np.float32)
            read = [self.english(_text([one]), claim) for one in examples[-_MOST_EXAMPLES:]]
            theirs = np.sum([_unit(one.states[0] - usual) for one in read], axis=0)
            inner = float(_unit(states[0] - usual) @ _unit(theirs))
            return Likeness(1.0, inner, near, sum(one.odds for one in read) / len(read))

        return beside(rule.fires, match.fires), beside(rule.quiet, match.quiet)

    def _look_for(self, trigger: Trigger, candidate: Candidate) -> Proposal:
        text = quotes.simplified(candidate.text)
        if trigger.words:
            is_said = exact.sentence_with(trigger.words, candidate.sentences)
            return Proposal(candidate, _CERTAIN if is_said else -_CERTAIN)
        if (own_claim := claims.trigger(trigger, text)) is None:
            return Proposal(candidate, -_CERTAIN)
        english = self._in_english(trigger)
        claim = claims.trigger(english, text) or own_claim
        odds, states = self.english(text, claim)
        look = FirstLook(1.0, odds, answer=float(bool(candidate.question)))
        sort: Sort = "answer" if candidate.question else "usual"
        if candidate.sentences[1:]:
            apart = max(self.english(_text([one]), claim).odds for one in candidate.sentences)
            if apart >= odds:
                # One of them says it alone, and its neighbour is no part of the quote.
                return Proposal(candidate, -_CERTAIN)
            look = look._replace(pair=1.0, apart=apart)
        if quotes.has_chinese(claim):
            sort, other = "chinese", self.multilingual(text, claim).odds
            look = look._replace(multilingual=other, lead=candidate.match.lead)
        found = Proposal(candidate, self._first_odds(sort, look, states), trigger, look, states)
        fires, quiet = self.likenesses(found)
        leaning = max(weighed(fires, self.weights.fires), 0.0)
        leaning += min(weighed(quiet, self.weights.quiet), 0.0)
        return found._replace(first=found.first + leaning)

    def _first_odds(self, sort: Sort, look: FirstLook, states: Floats) -> float:
        if sort != "usual":
            return weighed(look, self.weights.first_looks[sort])
        if self.head is None:
            return weighed(look, self.weights.first_looks["without_head"])
        return weighed(look, self.weights.first_looks["usual"]) + float((self.head * states).sum())

    def _exception_odds(self, exception: Exemption, candidate: Candidate) -> ExceptionOdds:
        """An amount decides by itself, and may come in the next sentence."""
        text = quotes.simplified(candidate.text)
        for said in (text, _text([candidate.following])):
            if exception.limit and (found := exception.limit.said(said)):
                sure = _CERTAIN if all(map(exception.limit.takes, found)) else -_CERTAIN
                return ExceptionOdds(1.0, sure, sure)
        topic, act = claims.exception((self.glosses or {}).get(exception.text) or exception.text)
        around = _text([candidate.preceding, text, candidate.following])
        return ExceptionOdds(1.0, self.english(text, topic).odds, self.english(around, act).odds)

    def _in_english(self, trigger: Trigger) -> Trigger:
        gloss = (self.glosses or {}).get(trigger.text)
        return replace(trigger, text=gloss, limit=amounts.limit_in(gloss)) if gloss else trigger


def _text(sentences: Sequence[str]) -> str:
    return quotes.simplified(quotes.joined(sentences))


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-6)


def _likelihood(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2

"""The usual verifier: entailment proposes, and any language model gives a second opinion."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace

from fullcount.core.text import words
from fullcount.kinds.watch import opinion, prompt, quotes
from fullcount.kinds.watch.entailment import HOPELESS, Proposal, Proposer
from fullcount.kinds.watch.events import Ruling
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.verifier import Candidate, Verifying

# Two sentences are checked together only if they are no longer than this.
_MOST_WORDS = 50
# Chinese, or a pair of sentences, takes the English model twice as long. It gets this many rules.
_NEAREST = 3
# Each opinion delays the window's alerts. So only the best proposal gets one when it is unlikely,
# and none does from this score up, where a "no" would hardly ever stop the alert.
_UNLIKELY, _BEYOND_DOUBT = 0.25, 0.95


@dataclass(frozen=True)
class Cascade:
    proposer: Proposer
    # Whether the model can say how likely each answer is.
    compact: bool = False
    reads_match = True

    def stretches(self, sentences: Sequence[str], judged: Container[str]) -> Iterable[range]:
        """Each new sentence, alone and after the one before, as a pause may cut a thought."""
        for at, sentence in enumerate(sentences):
            if sentence not in judged:
                yield range(at, at + 1)
                if at and len(words(f"{sentences[at - 1]} {sentence}")) <= _MOST_WORDS:
                    yield range(at - 1, at + 1)

    def is_broad(self, rule: Rule) -> bool:
        return self.proposer.is_broad(rule)

    def shortlist(self, candidates: Iterable[Candidate], is_routed: bool) -> list[Candidate]:
        """Each rule's best stretch."""
        best, score = dict[str, Proposal](), self.proposer.score
        worth = (c for c in candidates if is_worth_checking(c, is_routed) or self._is_cut(c))
        proposals = map(self.proposer.propose, worth)
        for one in sorted(proposals, key=score, reverse=True):
            best.setdefault(one.candidate.rule.id, one)
        is_hurried = self.proposer.has_model
        return [
            one.candidate
            for place, one in enumerate(best.values())
            if not (is_hurried and place and HOPELESS < score(one) < _UNLIKELY)
        ]

    def _is_cut(self, pair: Candidate) -> bool:
        """A recogniser ends a sentence at any breath, so a trigger may come in two halves."""
        is_recognised = any(piece.closes for piece in pair.pieces)
        if not (is_recognised and pair.sentences[1:] and pair.match.rank < _NEAREST):
            return False
        return any(self._has_hope(pair, one) for one in pair.sentences)

    def _has_hope(self, pair: Candidate, sentence: str) -> bool:
        half = self.proposer.first_look(pair._replace(sentences=[sentence]))
        return self.proposer.score(half) > HOPELESS

    def _quote(self, candidate: Candidate) -> str:
        """A first sentence that only sets the scene for the second is no part of it."""
        first, *rest = candidate.sentences
        is_scene = (
            rest and self._has_hope(candidate, *rest) and not self._has_hope(candidate, first)
        )
        return quotes.joined(rest if is_scene else candidate.sentences)

    def verify(self, candidate: Candidate) -> Verifying:
        rule, proposal = candidate.rule, self.proposer.propose(candidate)
        score = self.proposer.score(proposal)
        said = self._quote(candidate) if score > HOPELESS else ""
        ruling = Ruling(rule=rule.id, decision="alert", quote=said)
        if self.proposer.has_model and proposal.check and HOPELESS < score < _BEYOND_DOUBT:
            outcome = yield from opinion.asked(rule, candidate.text, compact=self.compact)
            if not outcome.ok:
                return prompt.failure(rule, outcome)
            score = self.proposer.score(proposal, opinion.odds(outcome))
            ruling = replace(ruling, replies=outcome.replies, probability=outcome.confidence)
        return replace(ruling, score=score)


def is_worth_checking(candidate: Candidate, is_routed: bool) -> bool:
    match, (first, *others) = candidate.match, candidate.sentences
    if others:
        return match.rank == 0 and match.gain > 0
    return not is_routed or match.rank < _NEAREST or not quotes.has_chinese(first)

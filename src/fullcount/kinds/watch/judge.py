"""Judge one window: route, then verify each candidate by itself."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from fullcount.core.model import Request
from fullcount.core.text import words
from fullcount.engine.tools import ToolUse
from fullcount.kinds.watch import exact, quotes
from fullcount.kinds.watch.cascade import Cascade
from fullcount.kinds.watch.entailment import Proposer
from fullcount.kinds.watch.events import Job, Ruling
from fullcount.kinds.watch.routing import Match, Router
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.strategies import Level, Profiles, Strategy
from fullcount.kinds.watch.verifier import Candidate, Verifier
from fullcount.language import pack

Judging = Generator[Request | ToolUse, Any, list[Ruling]]
# A longer answer says for itself what it does.
_MOST_ANSWER_WORDS = 8


@dataclass(frozen=True)
class Judge:
    router: Router
    verifier: Verifier
    profiles: Profiles = field(default_factory=Profiles)
    # Routing is the fast stage, so without that every rule is verified.
    may_route: bool = True

    @property
    def proposer(self) -> Proposer | None:
        """None where a language model judges alone."""
        return self.verifier.proposer if isinstance(self.verifier, Cascade) else None

    @property
    def gives_opinions(self) -> bool:
        """Whether a language model is asked, and only for a second opinion."""
        return self.proposer is not None and self.proposer.has_model

    def strategy(self, rules: int, level: Level) -> Strategy:
        path = self.profiles.path(rules) if self.may_route else "unrouted"
        return replace(self.profiles, is_wide=self.verifier.reads_match).strategy(path, level)

    def measure(self, rules: Sequence[Rule]) -> None:
        """Set the bars of the rules that have none yet."""
        if self.proposer:
            self.proposer.background.measure(self.proposer.claims(rules))

    def measuring_after(self, rules: Sequence[Rule]) -> AbstractContextManager[None]:
        """Within this, such a rule has a cautious bar. Its own is set in the time between."""
        if self.proposer:
            return self.proposer.background.measuring_after(self.proposer.claims(rules))
        return nullcontext()

    def judge(self, job: Job, level: Level) -> Judging:
        job = replace(job, rules=[rule for rule in job.rules if not rule.off])
        strategy, verifier = self.strategy(len(job.rules), level), self.verifier
        rulings = self.settled(job)
        found = self.candidates(job, strategy, settled=set(rulings))
        for candidate in verifier.shortlist(found, strategy.path == "routed"):
            if (earlier := rulings.get(candidate.rule.id)) and earlier.decision != "no_alert":
                continue
            ruling = yield from verifier.verify(candidate)
            if ruling.decision == "alert" and ruling.score < strategy.least_score:
                waits = quotes.is_unfinished(job.window.text)
                ruling = replace(ruling, decision="defer" if waits else "no_alert", message=None)
            replies = (*(earlier.replies if earlier else ()), *ruling.replies)
            rulings[ruling.rule] = replace(ruling, rank=candidate.match.rank, replies=replies)
        return list(rulings.values())

    def settled(self, job: Job) -> dict[str, Ruling]:
        """By rule, the rulings that need no model."""
        found = (exact.ruling(rule, job.pieces(rule.id), job.is_mine) for rule in job.rules)
        return {ruling.rule: ruling for ruling in found if ruling}

    def candidates(self, job: Job, strategy: Strategy, settled: set[str]) -> Iterator[Candidate]:
        passages = {
            rule.id: [] if rule.id in settled else exact.passages(rule, job.pieces(rule.id))
            for rule in job.rules
        }
        judged = set(quotes.sentences(job.carried.text) if job.carried else ())
        judged -= set(quotes.sentences(job.window.text))
        for pieces in dict.fromkeys(chain.from_iterable(passages.values())):
            sentences = quotes.sentences(quotes.joined([piece.text for piece in pieces]))
            for stretch in self.verifier.stretches(sentences, judged) if sentences else ():
                said = sentences[stretch.start : stretch.stop]
                before = "".join(sentences[: stretch.start][-1:])
                after = "".join(sentences[stretch.stop :][:1])
                matches = self._matches(said, job.rules, strategy)
                for rule, match in zip(job.rules, matches, strict=True):
                    if pieces in passages[rule.id] and strategy.verifies(match.rank):
                        yield Candidate(rule, pieces, said, match, before, after, job.is_mine)
        if job.after and self.verifier.reads_match:
            yield from self._answers(job, strategy, passages)

    def _matches(
        self, said: Sequence[str], rules: Sequence[Rule], strategy: Strategy
    ) -> list[Match]:
        verifier = self.verifier
        if not strategy.candidates and not verifier.reads_match:
            return [Match(0, 0.0)] * len(rules)
        matches = self.router.match(said, rules, is_plain=not verifier.reads_match)
        return [
            match._replace(rank=0) if not said[1:] and verifier.is_broad(rule) else match
            for rule, match in zip(rules, matches, strict=True)
        ]

    def _answers(
        self, job: Job, strategy: Strategy, passages: Mapping[str, Sequence[exact.Pieces]]
    ) -> Iterator[Candidate]:
        """A short answer to another's question may do what its own words do not say."""
        first, pieces = quotes.sentences(job.window.text)[:1], tuple(job.window.pieces)
        rules = [rule for rule in job.rules if pieces in passages[rule.id]]
        is_asked = job.after.endswith("?") and pack.of_rule(job.after).rules.claims.answer
        if is_asked and first and len(words(first[0])) <= _MOST_ANSWER_WORDS:
            matches = self._matches([f"{job.after} {first[0]}"], rules, strategy)
            for rule, match in zip(rules, matches, strict=True):
                if strategy.verifies(match.rank):
                    yield Candidate(rule, pieces, first, match, question=job.after)

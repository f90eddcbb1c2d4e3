"""Judge one window: route, then verify each candidate by itself."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fullcount.core.encoder import Encoder
from fullcount.core.model import Request
from fullcount.engine.loop import Mode
from fullcount.engine.tools import ToolUse
from fullcount.kinds.watch import prompt, quotes
from fullcount.kinds.watch.entailment import Verifier
from fullcount.kinds.watch.events import Job, Ruling
from fullcount.kinds.watch.routing import Match, Router
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.strategies import Level, Profiles, Strategy

Judging = Generator[Request | ToolUse, Any, list[Ruling]]


@dataclass(frozen=True)
class Wishes:
    """The language of an alert's message, and whether a language model is asked for one."""

    language: str = "en"
    messages: bool = False


class Judge:
    def __init__(
        self, encoder: Callable[[], Encoder], verifier: Verifier, profiles: Profiles, wishes: Wishes
    ) -> None:
        self.router, self.verifier = Router(encoder), verifier
        self._profiles, self._wishes = profiles, wishes

    def strategy(self, rules: int, level: Level, mode: Mode) -> Strategy:
        """Routing is the fast stage, so without that every rule is verified."""
        path = self._profiles.path(rules) if mode.fast else "unrouted"
        return self._profiles.strategy(path, level)

    def judge(self, job: Job, level: Level, mode: Mode) -> Judging:
        strategy, verdicts = self.strategy(len(job.rules), level, mode), []
        for rule, sentences, match in self.candidates(job, strategy, mode):
            if mode.model:
                verdict = yield from prompt.verify(
                    rule, job.pieces(rule.id), self._wishes.language,
                    messages=self._wishes.messages, compact=mode.compact,
                )  # fmt: skip
            else:
                score, quote = self.verifier.verify(rule, sentences, match)
                verdict = Ruling(rule=rule.id, decision="alert", score=score, quote=quote)
            if verdict.decision == "alert" and verdict.score < strategy.least_score:
                waits = quotes.is_unfinished(job.window.text)
                verdict = replace(verdict, decision="defer" if waits else "no_alert", message=None)
            verdicts.append(replace(verdict, rank=match.rank))
        return verdicts

    def candidates(
        self, job: Job, strategy: Strategy, mode: Mode
    ) -> Iterable[tuple[Rule, Sequence[str], Match]]:
        """The likeliest first, as a language model may run out of time."""
        found = []
        for pieces in dict.fromkeys(job.pieces(rule.id) for rule in job.rules):
            sentences = quotes.sentences(quotes.joined([piece.text for piece in pieces]))
            if not sentences:
                continue
            if mode.model and not strategy.candidates:
                matches = [Match(0, 0, 0.0, 0.0)] * len(job.rules)
            else:
                matches = self.router.match(sentences, job.rules)
            found += [
                (rule, sentences, match)
                for rule, match in zip(job.rules, matches, strict=True)
                if job.pieces(rule.id) == pieces and strategy.verifies(match.rank)
            ]
        return sorted(found, key=lambda one: (one[2].rank, -one[2].lead))

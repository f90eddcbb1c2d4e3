"""What the judge asks of whatever decides whether one rule is met."""

from collections.abc import Container, Generator, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from fullcount.core.model import Request
from fullcount.core.speech import Final
from fullcount.engine.tools import ToolUse
from fullcount.kinds.watch import quotes
from fullcount.kinds.watch.events import Ruling
from fullcount.kinds.watch.routing import Match
from fullcount.kinds.watch.rules import Rule
from fullcount.language import pack

# A verifier does no I/O: it yields each request for a language model, and is sent the reply.
Verifying = Generator[Request | ToolUse, Any, Ruling]


class Candidate(NamedTuple):
    """A rule, the speech as it was heard, and those of its sentences that are checked."""

    rule: Rule
    pieces: Sequence[Final]
    sentences: Sequence[str]
    match: Match
    # The sentences before and after those, if they have been heard.
    preceding: str = ""
    following: str = ""
    is_mine: bool = True
    # The question that they answer, if they are to be read as its answer.
    question: str = ""

    @property
    def text(self) -> str:
        """What a model is shown."""
        said = quotes.joined(self.sentences)
        if not self.question:
            return said
        return pack.of_rule(self.question).rules.claims.answer.format(self.question, said)


class Verifier(Protocol):
    @property
    def reads_match(self) -> bool:
        """Whether it uses `Candidate.match`. If not, an unrouted window needs no encoder."""

    def stretches(self, sentences: Sequence[str], judged: Container[str]) -> Iterable[range]:
        """Which runs of sentences it checks. Those in `judged` were part of the last window."""

    def is_broad(self, rule: Rule) -> bool:
        """Whether the rule has no topic to be routed by, so that every sentence is checked."""

    def shortlist(self, candidates: Iterable[Candidate], is_routed: bool) -> list[Candidate]:
        """Those worth verifying, the likeliest first, as a language model may run out of time."""

    def verify(self, candidate: Candidate) -> Verifying:
        """An alert comes with a score. The judge decides whether that is high enough."""

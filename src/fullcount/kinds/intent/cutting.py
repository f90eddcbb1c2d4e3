"""Take a text's exceptions out of it, and cut the rest into clauses, as a home does."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import takewhile

from fullcount.commands import clauses, cues, exceptions
from fullcount.commands.tagging import Span, cues_of
from fullcount.kinds.intent.utterance import LISTED, Utterance
from fullcount.language.mood import Mood

# Nobody gives more in one breath, and each costs a look by the encoder.
_MOST_CLAUSES = 9
_OPENING = frozenset({"verb", "polite", "ask", "weather"})


@dataclass(frozen=True)
class Excepted:
    """What a text leaves out or turns down: the words, and each thing or value."""

    words: str = ""
    parts: Sequence[Sequence[Span]] = ()


@dataclass(frozen=True)
class Clause:
    said: Utterance
    # Whether a joint joins it to the one before, and not just a pause.
    is_joined: bool
    # Whether it is to follow the one before in time.
    is_next: bool


def without_exceptions(said: Utterance) -> tuple[Utterance, Excepted]:
    """If the rest asks for nothing, nothing is taken out."""
    kept, parts = exceptions.parted(said.spans)
    asks = any(span.cues & {"verb", *cues.ACTING} or span.terms or span.is_unknown for span in kept)
    if not (parts and asks):
        return said, Excepted()
    return said.only(kept), Excepted(said.quote([s for s in said.spans if s not in kept]), parts)


def cut(said: Utterance, openers: Container[str]) -> list[Clause]:
    """Empty for a single command. `openers` are the words that the feature's actions start with."""
    spans = said.spans
    roles = [_role(said, at, openers) for at in range(len(spans))]
    # With no joint, what follows a remark is the command that it is a remark on.
    orders = list(takewhile(lambda span: not span.cues & {"remark", "is", "contracted"}, spans))
    starts = [at for at, span in enumerate(orders) if span.is_after_pause or _opens(spans, at)]
    parts = clauses.commands(spans, roles, starts)
    found: list[Clause] = []
    for part in parts if 1 < len(parts) <= _MOST_CLAUSES else ():
        at, own = spans.index(part[0]), said.only(part)
        joint, mood = spans[at - 1], _carried(found[-1].said) if found else "plain"
        is_next = not said.grammar.words.then.isdisjoint(joint.words)
        found.append(Clause(own.within(mood), not found or joint.is_joint, is_next))
    return found


def _role(said: Utterance, at: int, openers: Container[str]) -> str:
    """A joint within a value parts nothing. With no thing named, it parts only two requests."""
    span = said.spans[at]
    if span.is_joint:
        is_request = all(_is_request(some, openers) for some in (said.spans, said.spans[at + 1 :]))
        is_fraction = said.grammar.numbers.added(said.words, span.tokens.start)[0]
        is_inner = LISTED in span.cues or is_fraction or not (said.things or is_request)
        return "aside" if is_inner else "other"
    return "target" if span in said.naming and "verb" not in span.cues else "other"


def _is_request(spans: Sequence[Span], openers: Container[str]) -> bool:
    """Whether they open as one does."""
    first = next((span for span in spans if not span.is_empty or "polite" in span.cues), None)
    if first is None or "remark" in first.cues:
        return False
    return bool(first.cues & _OPENING) or first.words[0] in openers


def _opens(spans: Sequence[Span], at: int) -> bool:
    is_governed = cues_of(spans[max(at - 1, 0) : at]) & {"to", "not", "remark", "polite", "article"}
    return "verb" in spans[at].cues and not is_governed


def _carried(said: Utterance) -> Mood:
    """A negation or a report covers the clauses after it. A question that is whole does not."""
    opening, rest = cues_of(said.spans[:1]), cues_of(said.spans[1:])
    is_whole = opening & {"is", "ask", "weather"} and not rest & {"verb", "if", "to", "remark"}
    return "plain" if is_whole else said.mood

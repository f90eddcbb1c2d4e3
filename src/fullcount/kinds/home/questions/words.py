"""The words of a question: which are names, which are states, and which are not known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fullcount.commands import resolver
from fullcount.commands.tagging import Span, Tagged, target_of
from fullcount.commands.target import Target
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.questions import topics

NO_SPAN = Span(0, 0, (), range(0))
# The states that the words of orders stand for.
_STATES = {
    "on": "on", "off": "off", "open": "open", "close": "closed", "shut": "closed", "lock": "locked",
    "unlock": "unlocked", "start": "running", "stop": "stopped", "play": "playing",
    "pause": "paused", "dock": "docked", "clean": "cleaning", "mow": "cleaning", "mute": "muted",
}  # fmt: skip


@dataclass(frozen=True)
class Words:
    # Tagged with the names for questions.
    said: Tagged
    names: HouseNames
    # What is mere wording depends on the topic that the text is taken to have.
    topic: str

    @property
    def plain(self) -> list[Span]:
        """Those with no cue."""
        return [span for span in self.said.spans if not span.cues and span.number is None]

    @cached_property
    def strangers(self) -> list[Span]:
        """The plain ones that no question on this topic had when it was fitted."""
        assert self.names.lexicon.pack
        code = self.names.lexicon.pack.code
        return [span for span in self.plain if not topics.is_wording(span.words, self.topic, code)]

    @cached_property
    def unknown(self) -> list[Span]:
        """The strangers that are no word of a name either."""
        return [span for span in self.strangers if span.is_unknown]

    @cached_property
    def named(self) -> list[Span]:
        """Those that tell which things are meant, or what is measured."""
        found, following = list[Span](), None
        for span in reversed(self.said.spans):
            if span.terms and self._is_name(span, following if following in found else None):
                found.insert(0, span)
            following = following if span.is_empty else span
        return found

    def is_common(self, span: Span) -> bool:
        """Whether several questions on some other topic had it too."""
        others = (replace(self, topic=one) for one in topics.ANSWERED if one != self.topic)
        return any(span not in other.strangers for other in others)

    def beside(self, span: Span) -> tuple[Span, Span]:
        spans = [NO_SPAN, *self.said.spans, NO_SPAN]
        at = spans.index(span)
        return spans[at - 1], spans[at + 1]

    def target(self, spans: Sequence[Span]) -> Target:
        """A thing that is called no more than what it measures is not singled out by that word."""
        named = [span for span in spans if span in self.named]
        spelt = target_of([span for span in named if not span.cues]).spelt
        return Target(target_of(named).terms, spelt, cues=target_of(spans).cues)

    def naming(self, domain: str) -> list[Span]:
        """Those that are words of the names of the domain's things."""
        own = self.names.of_domains([domain])
        return [
            span
            for span in self.said.spans
            if (not span.cues or span.spelt or any(term.group for term in span.terms))
            and (terms := [term for term in span.terms if not term.kind])
            and resolver.with_words(self.names, terms, own)
        ]

    def _is_name(self, span: Span, following: Span | None) -> bool:
        """A word that is also wording, or has a meaning of its own, has to lead to a name."""
        (before, after), names = self.beside(span), self.names
        if any(term.is_measure for term in span.terms) or "vague" in span.cues:
            return True
        if span.cues and any(term.kind for term in span.terms):
            return not ("verb" in span.cues and following)
        is_known = span.spelt or names.is_place(span.stems) or any(t.group for t in span.terms)
        if not span.cues and (is_known or span in self.strangers or "article" in before.cues):
            return True
        both = [*span.terms, *after.terms]
        return after is following and bool(resolver.with_words(names, both, names.every))


def values(spans: Sequence[Span], name: str) -> list[str]:
    """Of the cues that have this name, in the order of the text."""
    found = (cue.partition(":") for span in spans for cue in sorted(span.cues))
    return list(dict.fromkeys(value for own, _, value in found if own == name and value))


def states_of(span: Span) -> frozenset[str]:
    return frozenset(
        values([span], "state") or {_STATES[cue] for cue in span.cues if cue in _STATES}
    )


def is_bare(target: Target) -> bool:
    """Whether it has no more than a word for what is measured."""
    return all(term.is_measure for term in target.terms)

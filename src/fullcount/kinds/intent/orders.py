"""Tell the spans of a clause that give the order from the asides around them.

A home leaves this to its network, which knows only a home's own commands. Here it goes by which
words the feature's examples have.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import NamedTuple

from fullcount.commands import clauses, cues
from fullcount.commands.tagging import Span, cues_of
from fullcount.language.asides import Place

# What opens a remark, and what shows that words are one.
_OPENING = frozenset({"remark", "if", "so"})
_REMARKING = frozenset({"is", "contracted", "ask", "unwanted", *_OPENING, *cues.BARS})
# Small words that any phrase of an order may have.
_LINKING = frozenset({"and", "to", "by", "prep", "bit", "ensure"})
# After one of these, a verb opens no order.
_GOVERNING = frozenset({"to", "not", "remark", "article", "is"})
# A phrase that opens with a verb is likelier to be the order than one with two more known words.
_VERB_WEIGHT = 2.5
# The most spans from an article to the verb that shows it to open a remark.
_LONGEST_SUBJECT = 3


class Phrase(NamedTuple):
    """Some spans, and where they stand."""

    spans: Sequence[Span]
    place: Place
    # Whether it is an aside, and no part of the order.
    is_apart: bool = False


@dataclass(frozen=True)
class Finder:
    # The spans that are an intent's wording, a name or a value; and those that are never an aside.
    known: Container[Span]
    kept: Container[Span]

    def find(self, spans: Sequence[Span]) -> tuple[list[Span], list[Phrase]]:
        """The order is the phrase with the most known spans, and those beside it that are no
        remark."""
        parts = _phrases(spans)
        best = max(reversed(range(len(parts))), key=lambda at: self._weight(parts[at]))
        start = best - len(list(takewhile(self._belongs, reversed(parts[:best]))))
        end = best + 1 + len(list(takewhile(self._belongs, parts[best + 1 :])))
        if end == len(parts) > best + 1 and self._is_bare_verb(parts[-1]):
            # It may take the order back.
            end -= 1
        before, order, after = parts[:start], parts[start:end], parts[end:]
        asides = [*_asides([*chain(*before)], "before"), *_asides([*chain(*after)], "after")]
        return [*chain(*order)], asides

    def _is_bare_verb(self, part: Sequence[Span]) -> bool:
        own = _content(part)
        return len(own) == 1 and "verb" in own[0].cues and own[0] not in self.kept

    def _weight(self, part: Sequence[Span]) -> float:
        own = [span for span in part if not span.is_empty]
        count = sum(span in self.known and span.cues != {"verb"} for span in own)
        return count + _VERB_WEIGHT * bool(count and "verb" in own[0].cues)

    def _belongs(self, part: Sequence[Span]) -> bool:
        if any(span in self.kept for span in part):
            return True
        own = _content(part)
        is_named = any(span.terms and span in self.known for span in own)
        is_plain = all(span in self.known or span.scopes or span.cues == {"verb"} for span in own)
        is_remark = any(span.cues & _REMARKING and not span.is_value for span in own)
        return (is_plain or is_named) and not is_remark


def _phrases(spans: Sequence[Span]) -> list[list[Span]]:
    """Cut wherever an order or a remark may start."""
    parts = [list(spans[:1])]
    for at, span in enumerate(spans[1:], 1):
        last = parts[-1]
        has_verb = cues_of(last) & {"verb", "polite"}
        is_governed = has_verb or clauses.last_cues(last) & _GOVERNING
        opens_order = span.cues & {"verb", "polite"} and not is_governed
        if opens_order or _opens_aside(spans, at):
            parts.append([])
        elif has_verb and span.cues & {"is", "contracted"} and (subject := _subject(last)):
            parts[-1:] = last[:subject], last[subject:]
        parts[-1].append(span)
    return parts


def _content(spans: Sequence[Span]) -> list[Span]:
    return [span for span in spans if not (span.is_empty or span.cues & _LINKING)]


def _asides(spans: Sequence[Span], place: Place) -> list[Phrase]:
    """One remark must not hide another, or a condition."""
    parts = clauses.split_at(spans, (at for at in range(1, len(spans)) if _opens_aside(spans, at)))
    said = (clauses.without_joints(part) for part in parts if clauses.without_courtesies(part))
    return [Phrase(part, place, is_apart=True) for part in said if part]


def _opens_aside(spans: Sequence[Span], at: int) -> bool:
    span, goes_on = spans[at], any(not one.is_after_pause for one in spans[at + 1 : at + 2])
    is_led = span.is_value or spans[at - 1].cues & {"ask", "to", *_OPENING}
    return span.is_after_pause or (bool(span.cues & _OPENING) and goes_on and not is_led)


def _subject(spans: Sequence[Span]) -> int | None:
    """Where the subject of a verb that follows starts, if an order with its object is before it."""
    nouns = [at for at, span in enumerate(spans) if span.cues & {"article", "it"}]
    is_near = len(nouns) > 1 and len(spans) - nouns[-1] <= _LONGEST_SUBJECT
    return nouns[-1] if is_near and "ensure" not in cues_of(spans) else None

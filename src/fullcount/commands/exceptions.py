"""Set apart what a text names only to leave it out, or to turn it down.

This goes by the pack's words alone, as nothing that is learned may lose an exception.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from fullcount.commands import clauses, cues
from fullcount.commands.tagging import Span, cues_of

# A thing that is to be left as it is may be given with its state.
_STATES = frozenset({"on", "off", "open", "close", "lock", "start", "play", "untouched"})
_ENDS_NAMES = frozenset(
    {"verb", "rest", "ask", "except", "to", *cues.EVERY_ONE, *cues.ACTING, *cues.BARS}
)


class Parted(NamedTuple):
    kept: list[Span]
    # The spans of each thing or value that is left out.
    excepted: list[list[Span]]


def parted(spans: Sequence[Span]) -> Parted:
    kept, excepted, at = list[Span](), list[list[Span]](), 0
    while at < len(spans):
        end = _end_of_exception(spans, at)
        if end is None:
            kept.append(spans[at])
        else:
            named = list(filter(_is_excepted, spans[at + 1 : end]))
            excepted += filter(None, clauses.split_at_items(named))
            # A "no" at the start turns down the same thing.
            kept = [] if all("no" in span.cues for span in kept) else kept
        at = end or at + 1
    if excepted:
        kept = clauses.without_joints([span for span in kept if span.cues != {"rest"}])
    return Parted(kept, excepted)


def _end_of_exception(spans: Sequence[Span], at: int) -> int | None:
    opener = spans[at].cues
    if opener & {"not", "no"} == {"not"}:
        return _end_of_denial(spans, at)
    if "instead" in opener and (end := _end_of_denial(spans, at)):
        return end
    if "leave" in opener:
        end = _end_of_names(spans, at + 1, with_states=True)
        # To keep a thing at some value is to set it.
        is_setting = any("to" in span.cues or span.is_value for span in spans[end : end + 1])
        return end if _content(spans[at + 1 : end]) and not is_setting else None
    is_minus = "minus" in opener and cues_of(spans[:at]) & {"all", "everything"}
    end = _end_of_names(spans, at + 1, with_states=False) if is_minus or "except" in opener else at
    inside = _content(spans[at + 1 : end])
    # A word for subtracting leaves something out only before names and nothing else.
    return end if inside and (not is_minus or all(span.terms for span in inside)) else None


def _end_of_denial(spans: Sequence[Span], at: int) -> int | None:
    """A negation turns down names or a value that stand apart, or an order that another follows."""
    has_verb = any("verb" in one.cues and not one.is_after_pause for one in spans[at + 1 : at + 2])
    end = _end_of_denied(spans, at + 1 + has_verb, has_verb)
    if end is None or (has_verb and (at > 0 or "verb" not in cues_of(spans[end:]))):
        return None
    if "except" in cues_of(spans[end : end + 1]):
        # What follows that word is the thing that is meant.
        return end + 1
    return end if _stands_apart(spans, at, end) else None


def _end_of_denied(spans: Sequence[Span], start: int, has_verb: bool) -> int | None:
    end = _end_of_names(spans, start, with_states=has_verb)
    if "except" not in cues_of(spans[end : end + 1]):
        # Names that run on into the command that follows a pause are that command's own.
        pauses = (at for at in range(end, start, -1) if _is_break(spans, at))
        end = next(pauses, end)
    if inside := _content(list(filter(_is_excepted, spans[start:end]))):
        return end if all(span.terms or span.joins_items for span in inside) else None
    amount = list(takewhile(_is_amount, spans[end:]))
    return end + len(amount) if amount and not has_verb else None


def _end_of_names(spans: Sequence[Span], start: int, with_states: bool) -> int:
    def goes_on(span: Span) -> bool:
        is_state = with_states and span.cues & _STATES and "verb" not in span.cues
        is_over = span.cues & _ENDS_NAMES or span.is_value or span.seconds
        return bool(span.is_noun or span.joins_items or is_state or not is_over)

    end = start + len(list(takewhile(goes_on, spans[start:])))
    while end > start and spans[end - 1].joins_items:
        end -= 1
    return end


def _stands_apart(spans: Sequence[Span], start: int, end: int) -> bool:
    """Whether these spans are set off from a command, and are no part of a statement."""
    before = [span for span in _content(spans[:start]) if "no" not in span.cues]
    follows_order = any(map(_is_amount, before)) or clauses.is_command(before)
    is_opened = not before or spans[start].is_after_pause or follows_order
    return is_opened and _is_break(spans, end) and not cues_of(before) & {"is", "remark"}


def _content(spans: Sequence[Span]) -> list[Span]:
    return [span for span in spans if not span.is_empty]


def _is_break(spans: Sequence[Span], at: int) -> bool:
    return at == len(spans) or spans[at].is_after_pause


def _is_amount(span: Span) -> bool:
    return bool(span.is_value or span.seconds or span.cues & cues.UNITS)


def _is_excepted(span: Span) -> bool:
    return not span.cues & {"verb", "except"} and bool(span.terms or not span.cues & _STATES)

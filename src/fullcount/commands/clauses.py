"""Cut a text's spans into what it leaves out, its commands, and each command's targets."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from fullcount.commands import cues
from fullcount.commands.tagging import Span, cues_of

_ACTING = cues.VERBS | cues.DIRECTIONS | {"shut"}
# A thing that is to be left as it is may be given with its state.
_STATES = frozenset({"on", "off", "open", "close", "lock", "start", "play"})
_ENDS_EXCEPTION = _ACTING | {"verb", "all", "everything", "everywhere", "rest", "ask", *cues.BARS}


class Parted(NamedTuple):
    kept: list[Span]
    # The spans of each thing that is left out.
    excepted: list[list[Span]]


def without_exceptions(spans: Sequence[Span]) -> Parted:
    """This goes by the pack's words alone, as nothing that is learned may lose an exception."""
    kept, excepted, at = list[Span](), list[list[Span]](), 0
    while at < len(spans):
        end = _end_of_exception(spans, at)
        if end is None:
            kept.append(spans[at])
        else:
            named = [span for span in spans[at + 1 : end] if span.terms or not span.cues & _STATES]
            excepted += filter(None, split_at_joints(named))
        at = end or at + 1
    return Parted([span for span in kept if not excepted or span.cues != {"rest"}], excepted)


def _end_of_exception(spans: Sequence[Span], at: int) -> int | None:
    opener = spans[at].cues
    is_minus = "minus" in opener and cues_of(spans[:at]) & {"all", "everything"}
    is_denial = opener & {"not", "no"} == {"not"}
    if not (opener & {"except", "leave"} or is_minus or is_denial):
        return None
    end = _end_of_names(spans, at + 1, with_states="leave" in opener)
    inside = [span for span in spans[at + 1 : end] if not span.is_empty]
    if is_minus or is_denial:
        # These words leave something out only before names and nothing else.
        is_sure = all(span.terms for span in inside) and (is_minus or _stands_apart(spans, at, end))
        return end if inside and is_sure else None
    return end if inside else None


def _end_of_names(spans: Sequence[Span], start: int, with_states: bool) -> int:
    def goes_on(span: Span) -> bool:
        is_state = with_states and span.cues & _STATES and "verb" not in span.cues
        is_over = span.cues & {*_ENDS_EXCEPTION, "to"} or span.is_value or span.seconds
        return bool(span.terms or is_state or not is_over)

    end = start + len(list(takewhile(goes_on, spans[start:])))
    while end > start and "and" in spans[end - 1].cues:
        end -= 1
    return end


def _stands_apart(spans: Sequence[Span], start: int, end: int) -> bool:
    """Whether these spans are set off from a command, and are no part of a statement."""
    is_opened = start == 0 or spans[start].is_after_pause or _is_command(spans[:start])
    is_closed = end == len(spans) or spans[end].is_after_pause
    return is_opened and is_closed and not cues_of(spans[:start]) & {"is", "remark"}


def split_at_joints(spans: Sequence[Span]) -> list[list[Span]]:
    parts: list[list[Span]] = [[]]
    for span in spans:
        is_next_noun = "article" in span.cues and parts[-1] and parts[-1][-1].terms
        if "and" in span.cues or span.is_after_pause or is_next_noun:
            parts.append([])
        parts[-1] += [] if "and" in span.cues else [span]
    return parts


def split_at_pauses(spans: Sequence[Span]) -> list[Sequence[Span]]:
    starts = [at for at, span in enumerate(spans) if span.is_after_pause and at]
    return [spans[start:end] for start, end in pairwise([0, *starts, len(spans)])]


def commands(
    spans: Sequence[Span], roles: Sequence[str], starts: Iterable[int]
) -> list[list[Span]]:
    """A joint parts two commands, unless it is within a remark or joins two targets of one.

    `roles` tells which spans are an "aside" and which a "target". At `starts`, a command may begin
    with no joint before it.
    """
    own = [at for at, span in enumerate(spans) if roles[at] != "aside" and not span.is_empty]
    joints = [at for at in own[1:-1] if spans[at].cues & {"and", "except"}]
    likely = set(starts)
    starts = {
        at
        for at in range(min(own, default=len(spans)) + 1, len(spans))
        if (at in likely or _is_next_pair(spans, at))
        and all(map(_is_command, (spans[:at], spans[at:])))
    }
    edges = [-1, *joints, len(spans)]
    for before, joint, after in zip(edges, joints, edges[2:], strict=False):
        left, right = ([n for n in own if a < n < b] for a, b in pairwise((before, joint, after)))
        names_both = all("target" in (roles[n] for n in side) for side in (left, right))
        is_list = names_both and _share_an_action(
            [spans[n] for n in left], [spans[n] for n in right]
        )
        if left and right and not is_list:
            starts = {at for at in starts if not joint <= at <= right[0]} | {joint}
    cut = [spans[start:end] for start, end in pairwise([0, *sorted(starts), len(spans)])]
    return list(filter(None, map(_trimmed, cut))) if starts else [list(spans)]


def _is_next_pair(spans: Sequence[Span], at: int) -> bool:
    """Whether names and a word for what to do with them are followed by others of each."""
    sides = spans[:at], spans[at:]
    is_paired = all(side[-1].cues & _ACTING and all(s.terms for s in side[:-1]) for side in sides)
    return is_paired and spans[at - 1].cues.isdisjoint(spans[-1].cues)


def _is_command(spans: Sequence[Span]) -> bool:
    """Whether they could be one by themselves: they ask for something, and say of what."""
    found = cues_of(spans)
    asks = found & _ACTING or any(span.is_value for span in spans)
    names = found & cues.ATTRIBUTES.keys() or any(span.terms or span.scopes for span in spans)
    return bool((asks and names) or found & cues.TOPICS)


def firm(spans: Sequence[Span]) -> list[Span]:
    """Without those that may be prepositions. Straight after a verb, such a word belongs to it."""
    is_after_verb = [False, *("verb" in span.cues and not span.cues & _ACTING for span in spans)]
    return [
        s for s, is_so in zip(spans, is_after_verb, strict=False) if is_so or "prep" not in s.cues
    ]


def _trimmed(spans: Sequence[Span]) -> list[Span]:
    """Without the joints at either end."""
    inner = [at for at, span in enumerate(spans) if not span.cues & {"and", "except"}]
    return list(spans[inner[0] : inner[-1] + 1] if inner else ())


def _share_an_action(*both: Sequence[Span]) -> bool:
    """Whether the two sides have no more than one action and one value between them."""
    sides = [[span for span in side if "verb" in span.cues or not span.terms] for side in both]
    acts = [cues_of(firm(side)) & _ACTING for side in sides]
    values = [any(span.is_value for span in side) for side in sides]
    is_switched = (acts[0] - cues.DIRECTIONS) and values[1]
    has_own_verb = "verb" in cues_of(sides[0]) and "verb" in cues_of(sides[1])
    return not (all(acts) or all(values) or is_switched or has_own_verb or (values[0] and acts[1]))

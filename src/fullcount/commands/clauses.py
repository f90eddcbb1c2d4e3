"""Cut a text's spans into its commands, and a command's into its targets."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from fullcount.commands import cues
from fullcount.commands.tagging import Span, cues_of


def commands(
    spans: Sequence[Span], roles: Sequence[str], likely: Iterable[int]
) -> list[list[Span]]:
    """A joint parts two commands, unless it is within a remark or joins two targets of one.

    `roles` tells which spans are an "aside" and which a "target". At the `likely` places, a command
    may begin with no joint before it.
    """
    own = [at for at, span in enumerate(spans) if roles[at] != "aside" and not span.is_empty]
    starts = _unjoined_starts(spans, set(likely), min(own, default=len(spans)))
    joints = [at for at in own[1:-1] if spans[at].is_joint]
    edges = [-1, *joints, len(spans)]
    for before, joint, after in zip(edges, joints, edges[2:], strict=False):
        left, right = ([n for n in own if a < n < b] for a, b in pairwise((before, joint, after)))
        if left and right and not _is_list(spans, roles, left, right):
            starts = starts - set(range(joint, right[0] + 1)) | {joint}
    if not starts:
        return [list(spans)]
    return list(filter(None, map(without_joints, split_at(spans, sorted(starts)))))


def is_command(spans: Sequence[Span]) -> bool:
    """Whether they could be one by themselves: they ask for something, and say of what."""
    found = cues_of(spans)
    asks = found & cues.ACTING or any(span.is_value for span in spans)
    names = found & cues.ATTRIBUTES.keys() or any(span.terms or span.scopes for span in spans)
    return bool((asks and names) or found & cues.TOPICS)


def is_infinitive(spans: Sequence[Span]) -> bool:
    """Whether a first verb follows "to" with no request before that, and so orders nothing."""
    for part in split_at_pauses(spans):
        first = next((at for at, one in enumerate(part) if one.cues & {"verb", "polite"}), 0)
        if first > 1 and part[first - 1].cues == {"to"} and "verb" in part[first].cues:
            return True
    return False


def listed(spans: Sequence[Span], named: Sequence[Span]) -> list[list[Span]]:
    """The spans that are `named` as a command's target, in a part for each thing of a list."""
    parts = split_at_items(spans) if "and" in cues_of(spans) else []
    own = ([span for span in part if span in named] for part in parts)
    return [part for part in own if any(span.terms for span in part)] or [list(named)]


def split_at(spans: Sequence[Span], starts: Iterable[int]) -> list[Sequence[Span]]:
    return [spans[start:end] for start, end in pairwise([0, *starts, len(spans)])]


def split_at_pauses(spans: Sequence[Span]) -> list[Sequence[Span]]:
    return split_at(spans, (at for at, span in enumerate(spans) if span.is_after_pause and at))


def split_at_items(spans: Sequence[Span]) -> list[list[Span]]:
    """At each word that joins the items of a list, each pause, and each article after a noun."""
    parts: list[list[Span]] = [[]]
    for span in spans:
        is_next_noun = "article" in span.cues and any(one.is_noun for one in parts[-1][-1:])
        if span.joins_items or span.is_after_pause or is_next_noun:
            parts.append([])
        parts[-1] += [] if span.joins_items else [span]
    return parts


def firm(spans: Sequence[Span]) -> list[Span]:
    """Without those that may be prepositions. Straight after a verb, such a word belongs to it."""
    is_after_verb = [False, *("verb" in s.cues and not s.cues & cues.ACTING for s in spans)]
    return [
        s for s, is_so in zip(spans, is_after_verb, strict=False) if is_so or "prep" not in s.cues
    ]


def last_cues(spans: Sequence[Span]) -> frozenset[str]:
    """Of the last word that is more than a filler, and so may govern what follows."""
    return cues_of([span for span in spans if "filler" not in span.cues][-1:])


def without_joints(spans: Sequence[Span]) -> list[Span]:
    """At either end."""
    return _stripped(spans, {"and", "except"})


def without_courtesies(spans: Sequence[Span]) -> list[Span]:
    """At either end, along with any word that leads to the next clause."""
    return _stripped(spans, {"polite", "opener", "and", "so"})


def _stripped(spans: Sequence[Span], idle: set[str]) -> list[Span]:
    inner = [at for at, span in enumerate(spans) if not span.cues & idle]
    return list(spans[inner[0] : inner[-1] + 1] if inner else ())


def _unjoined_starts(spans: Sequence[Span], likely: set[int], first: int) -> set[int]:
    tried = (at for at in range(first + 1, len(spans)) if at in likely or _is_next_pair(spans, at))
    return {at for at in tried if is_command(spans[:at]) and is_command(spans[at:])}


def _is_next_pair(spans: Sequence[Span], at: int) -> bool:
    """Whether names and a word for what to do with them are followed by others of each."""
    is_paired = all(
        side[-1].cues & cues.ACTING and all(span.terms for span in side[:-1])
        for side in (spans[:at], spans[at:])
    )
    return is_paired and spans[at - 1].cues.isdisjoint(spans[-1].cues)


def _is_list(spans: Sequence[Span], roles: Sequence[str], *both: Sequence[int]) -> bool:
    """Whether each side of a joint names a target, with one action and one value between them."""
    if not all("target" in (roles[at] for at in side) for side in both):
        return False
    sides = [[spans[at] for at in side if not spans[at].is_noun] for side in both]
    acts = [cues_of(firm(side)) & cues.ACTING for side in sides]
    values = [any(span.is_value for span in side) for side in sides]
    is_switched = (acts[0] - cues.DIRECTIONS) and values[1]
    has_own_verb = "verb" in cues_of(sides[0]) & cues_of(sides[1])
    return not any((all(acts), all(values), is_switched, has_own_verb, values[0] and acts[1]))

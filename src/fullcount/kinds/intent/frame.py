"""Find the words of a clause that give the order, and the asides around them."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fullcount.kinds.intent.utterance import Utterance
from fullcount.language.asides import Place

# A stretch that opens with a verb is likelier to be the order than one with two more known words.
_VERB_WEIGHT = 2.5
# The most words from a determiner to the verb that shows it to open a clause: "the little one is".
_LONGEST_SUBJECT = 3


@dataclass(frozen=True)
class Aside:
    span: range
    place: Place
    # Whether it runs on from the order with no pause and no subject, as "upstairs" does.
    is_attached: bool = False


@dataclass(frozen=True)
class Frame:
    order: range
    asides: Sequence[Aside]


def is_verb(said: Utterance, at: int, verbs: Container[str]) -> bool:
    known = said.grammar.words
    if said.word(at) not in verbs or said.word(at - 1) in known.determiners - known.pronouns:
        return False
    if at not in said.named:
        return True
    # "Lock" and "light" are verbs where an object follows.
    following = at + 1 + (said.word(at + 1) in known.particles)
    takes_object = said.word(following) in known.determiners | known.pronouns | known.quantifiers
    is_alone = any(thing.span == range(at, at + 1) for thing in said.things)
    opens = (
        at == 0
        or at in said.pauses
        or at - 1 in said.courtesy
        or said.word(at - 1) in known.conjunctions
    )
    names_more = opens and at + 1 in said.named
    return is_alone and ((takes_object and (opens or following == at + 1)) or names_more)


def is_clause(said: Utterance, span: range) -> bool:
    """Whether the words have a subject or a finite verb, and so say something of their own."""
    return any(_shows_clause(said, at) for at in span if at not in said.courtesy)


def find(said: Utterance, own: Container[int], verbs: Container[str], trim: bool = True) -> Frame:
    """`own` holds the positions of the intent's own words, and of its values."""
    known = said.grammar.words
    anchors = {at for at in said.span if at in own or at in said.named}

    def weight(span: range) -> tuple[float, int]:
        count = sum(at in anchors and said.words[at] not in known.light_verbs for at in span)
        opening = next((at for at in span if not said.is_glue(at)), span.start)
        is_order = is_verb(said, opening, verbs) and count > 0
        is_governed = said.word(opening - 1) in known.governing and opening - 1 not in said.courtesy
        return count + _VERB_WEIGHT * is_order / (1 + is_governed), span.start

    def is_known(at: int) -> bool:
        return (
            at in anchors or said.is_glue(at) or is_verb(said, at, said.grammar.words.light_verbs)
        )

    def extent(beyond: Sequence[range], edge: range) -> range:
        """The farthest stretch that is still part of the order."""
        for span in beyond:
            is_plain = all(map(is_known, span))
            # "It" points to the name in a remark: "done with the fan, stop it".
            is_remark = is_clause(said, span) or (
                span.start < edge.start
                and not known.pronouns.isdisjoint(said.words[edge.start : edge.stop])
            )
            if is_remark and not is_plain:
                break
            if (is_plain and not all(map(said.is_glue, span))) or said.things_in(span):
                edge = span
        return edge

    stretches = list(_stretches(said, verbs))
    if not stretches:
        return Frame(said.span, ())
    best = max(stretches, key=weight)
    index = stretches.index(best)
    order = range(
        extent(stretches[:index][::-1], best).start, extent(stretches[index + 1 :], best).stop
    )
    if trim and not anchors.isdisjoint(order):
        order = _trimmed(said, order, anchors)
    before, after = range(order.start), range(order.stop, len(said.tokens))
    return Frame(order, [*_asides(said, before, order), *_asides(said, after, order)])


def _shows_clause(said: Utterance, at: int) -> bool:
    return (said.words[at] in said.grammar.words.openers and not said.is_moment(at)) or _is_finite(
        said, at
    )


def _is_finite(said: Utterance, at: int) -> bool:
    """ "The baby's asleep" has a finite verb, and "the baby's lamp" has none."""
    known = said.grammar.words
    is_contracted = known.contraction.search(said.tokens[at].text) and at + 1 not in said.named
    return said.words[at] in known.auxiliaries or bool(is_contracted)


def _stretches(said: Utterance, verbs: Container[str]) -> Iterator[range]:
    """Cut wherever an order or an aside may start."""
    start = 0
    for at in said.span[1:]:
        cut = at if _starts_anew(said, start, at, verbs) else None
        if cut is None and at not in said.courtesy and _is_finite(said, at):
            cut = _subject(said, start, at)
        if cut is not None and cut > start:
            yield range(start, cut)
            start = cut
    if said.span:
        yield range(start, len(said.tokens))


def _starts_anew(said: Utterance, start: int, at: int, verbs: Container[str]) -> bool:
    """After a pause, at a new subject, and at a verb unless the stretch opened with one."""
    known = said.grammar.words
    if at in said.pauses:
        return True
    if any(at in thing.span[1:] for thing in said.things):
        return False
    if at in said.courtesy:
        return at - 1 not in said.courtesy and _shows_clause(said, at)
    has_subject = said.words[at - 1] in known.openers and not said.is_moment(at - 1)
    if said.words[at] in known.openers and not said.is_moment(at):
        return not has_subject
    if not is_verb(said, at, verbs) or (has_subject and said.words[at - 1] not in known.so):
        return False
    first = next((one for one in range(start, at) if not said.is_glue(one)), None)
    return first is not None and not is_verb(said, first, verbs)


def _subject(said: Utterance, start: int, verb: int) -> int | None:
    """Where the subject of `verb` starts, if an order with its object comes before that."""
    known = said.grammar.words
    nouns = known.determiners | known.pronouns
    near = range(verb - 1, max(verb - 1 - _LONGEST_SUBJECT, start), -1)
    for at in (*(at for at in near if said.words[at] in nouns), verb - 1):
        is_pronoun = said.words[at] in known.pronouns and at - start > 1
        if is_pronoun or any(
            one in said.named or said.words[one] in nouns for one in range(start, at)
        ):
            return None if at in said.named and at - 1 in said.named else at
    return None


def _trimmed(said: Utterance, order: range, anchors: set[int]) -> range:
    """Without what runs on at either end. An unknown verb or a word before a name stays."""
    known = said.grammar.words
    inside = [at for at in order if at in anchors]
    start, end = order.start, inside[-1] + 1
    if is_clause(said, range(start, inside[0])):
        near = range(max(inside[0] - 2, start), inside[0])
        start = next((at for at in near if said.words[at] in known.determiners), inside[0])
    while end < order.stop and (end in said.courtesy or _is_object(said, end, order)):
        end += 1
    rest = range(end, order.stop)
    last = next((at for at in reversed(rest) if at not in said.courtesy), None)
    if last and all(map(said.is_glue, rest)) and _is_object(said, last, order):
        end = order.stop
    return range(start, end)


def _is_object(said: Utterance, at: int, order: range) -> bool:
    """ "That" is one in "pause that", but not in "pause that film"."""
    known = said.grammar.words
    is_last = (
        at + 1 not in order or at + 1 in said.courtesy or said.word(at + 1) in known.prepositions
    )
    is_pronoun = said.words[at] in known.pronouns | known.speakers
    return is_pronoun and (is_last or said.words[at] not in known.determiners)


def _asides(said: Utterance, span: range, order: range) -> Iterator[Aside]:
    """One for each part between pauses, less the courtesies and conjunctions at its ends."""
    known, is_before = said.grammar.words, span.start < order.start
    conjunctions = known.conjunctions | known.so if is_before else known.conjunctions
    cuts = [span.start]
    for at in span[1:]:
        # One remark must not hide another: "when he comes I'm ready".
        opens = said.words[at] in known.openers and said.words[at - 1] not in known.openers
        has_subject = opens and known.contraction.search(said.tokens[at].text)
        if at in said.pauses or (has_subject and at - cuts[-1] >= _LONGEST_SUBJECT):
            cuts.append(at)
    cuts.append(span.stop)
    for start, end in pairwise(cuts):
        kept = [
            at
            for at in range(start, end)
            if at not in said.courtesy and said.words[at] not in conjunctions
        ]
        if not kept:
            continue
        part = range(kept[0], kept[-1] + 1)
        touches = end == order.start if is_before else start == order.stop
        has_pause = (end if is_before else start) in said.pauses
        is_attached = (
            touches
            and not has_pause
            and (
                said.words[kept[0]] in known.prepositions or not is_clause(said, range(start, end))
            )
        )
        yield Aside(part, "before" if is_before else "after", is_attached)

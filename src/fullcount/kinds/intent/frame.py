"""Find the words of a clause that give the order, and the asides around them."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fullcount.kinds.intent.utterance import Utterance
from fullcount.language.asides import Place

# A stretch that opens with a verb is likelier to be the order than one with two more known words.
_VERB_WEIGHT = 2.5
# The most words from a determiner to the verb that shows it to open a clause.
_LONGEST_SUBJECT = 3


@dataclass(frozen=True)
class Aside:
    span: range
    place: Place
    # Whether it runs on from the order with no pause and no subject.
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
    # A word that is also a name is a verb where an object follows.
    following = object_of(said, at)
    is_led = said.word(following) in known.determiners | known.pronouns | known.quantifiers
    is_alone = any(thing.span == range(at, at + 1) for thing in said.things)
    opens = (
        at == 0
        or at in said.pauses
        or at - 1 in said.courtesy
        or said.word(at - 1) in known.conjunctions
    )
    if opens:
        return is_alone and (is_led or at + 1 in said.named)
    return is_alone and is_led and following == at + 1


def object_of(said: Utterance, verb: int) -> int:
    """Where a verb's object would start, past any particle."""
    return verb + 1 + (said.word(verb + 1) in said.grammar.words.particles)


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

    def extent(beyond: Sequence[range], edge: range) -> range:
        """The farthest stretch that is still part of the order."""
        for span in beyond:
            is_plain = all(at in anchors or said.is_glue(at) for at in span)
            if _is_afterthought(said, span, verbs) or (is_clause(said, span) and not is_plain):
                break
            if is_plain or said.things_in(span):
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


def _is_afterthought(said: Utterance, span: range, verbs: Container[str]) -> bool:
    """A bare verb that ends the text after a pause may take the order back."""
    at = span.start
    is_value = any(at in mention.span for mention in said.mentions)
    is_last = at in said.pauses and at == said.span[-1]
    is_particle = said.words[at] in said.grammar.words.particles
    return is_last and is_verb(said, at, verbs) and not (is_value or is_particle)


def _shows_clause(said: Utterance, at: int) -> bool:
    return _opens_clause(said, at) or _is_finite(said, at)


def _opens_clause(said: Utterance, at: int) -> bool:
    return said.words[at] in said.grammar.words.openers and not said.is_moment(at)


def _is_finite(said: Utterance, at: int) -> bool:
    """A contraction is a verb, unless a name follows and makes it a possessive."""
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
    if at in said.pauses:
        return True
    if any(at in thing.span[1:] for thing in said.things):
        return False
    if at in said.courtesy:
        return at - 1 not in said.courtesy and _shows_clause(said, at)
    has_subject = _opens_clause(said, at - 1)
    if _opens_clause(said, at):
        return not has_subject
    is_consequence = said.words[at - 1] in said.grammar.words.so
    if not is_verb(said, at, verbs) or (has_subject and not is_consequence):
        return False
    first = next((one for one in range(start, at) if not said.is_glue(one)), None)
    return first is not None and not is_verb(said, first, verbs)


def _subject(said: Utterance, start: int, verb: int) -> int | None:
    """Where the subject of `verb` starts, if an order with its object comes before that."""
    known = said.grammar.words
    nouns = known.determiners | known.pronouns
    near = range(verb - 1, max(verb - 1 - _LONGEST_SUBJECT, start), -1)
    for at in (*(at for at in near if said.words[at] in nouns), verb - 1):
        if any(one in said.named or said.words[one] in nouns for one in range(start, at)):
            splits_name = {at - 1, at} <= said.named
            return None if splits_name else at
    return None


def _trimmed(said: Utterance, order: range, anchors: set[int]) -> range:
    """Without what runs on at either end. An unknown verb or a word before a name stays."""
    known = said.grammar.words
    inside = [at for at in order if at in anchors]
    start, end = order.start, inside[-1] + 1
    if is_clause(said, range(start, inside[0])):
        near = range(max(inside[0] - 2, start), inside[0])
        start = next((at for at in near if said.words[at] in known.determiners), inside[0])
    while end < order.stop and end in said.courtesy:
        end += 1
    rest = [at for at in range(end, order.stop) if at not in said.courtesy]
    has_object = bool(rest) and said.words[rest[-1]] in known.pronouns | known.speakers
    return range(start, order.stop if has_object and all(map(said.is_glue, rest)) else end)


def _asides(said: Utterance, span: range, order: range) -> Iterator[Aside]:
    """One for each part between pauses, less the courtesies and conjunctions at its ends."""
    known, is_before = said.grammar.words, span.start < order.start
    conjunctions = known.conjunctions | known.so if is_before else known.conjunctions
    cuts, doubtful = [span.start], said.line.covered(said.grammar.phrases.suspect)
    for at in span[1:]:
        # One remark must not hide another, or a condition.
        opens = _opens_clause(said, at) and not _opens_clause(said, at - 1)
        has_subject = opens and known.contraction.search(said.tokens[at].text)
        is_condition = opens and at in doubtful
        is_new = (has_subject or is_condition) and at - cuts[-1] >= _LONGEST_SUBJECT
        if at in said.pauses or is_new:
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
        edge = end if is_before else start
        runs_on = edge in (order.start, order.stop) and edge not in said.pauses
        is_phrase = said.words[kept[0]] in known.prepositions or not is_clause(said, part)
        yield Aside(part, "before" if is_before else "after", runs_on and is_phrase)

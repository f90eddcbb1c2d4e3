"""Cut a text that holds several commands into them."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from fullcount.kinds.intent import frame
from fullcount.kinds.intent.utterance import Reader, Utterance

# Nobody gives more in one breath, and each costs a look by the encoder.
_MOST_CLAUSES = 9


@dataclass(frozen=True)
class Clause:
    # With the words that it shares with its neighbours filled in.
    utterance: Utterance
    # As it was said.
    text: str
    # Whether "and" or the like joins it to the one before, and not just a pause.
    is_joined: bool
    # Whether it is to follow the one before: "and then".
    is_next: bool


@dataclass(frozen=True)
class _Parts:
    """ "Turn", "the lamp", "in the hall" and "off"."""

    head: str
    name: str
    place: str
    tail: str


def readings(
    reader: Reader, whole: Utterance, verbs: Container[str], openers: Container[str]
) -> Iterator[list[Clause]]:
    """Each way to take the text as several commands, the likeliest first.

    `openers` are the words that the feature's actions start with, and `verbs` those of them that
    take an object.
    """
    spans = _spans(whole, verbs, openers)
    if not 1 < len(spans) <= _MOST_CLAUSES:
        return
    texts = [whole.quote(span) for span in spans]
    joints = [whole.words[last.stop : span.start] for last, span in pairwise(spans)]
    joined = [True, *map(bool, joints)]
    follows = [False, *(not whole.grammar.words.then.isdisjoint(joint) for joint in joints)]
    parts = [reader.read(text) for text in texts]
    for at in reversed(range(len(parts) - 1)):
        parts[at] = _with_shared_noun(reader, parts[at], parts[at + 1])
    shared, apart = (_filled(parts, verbs, shares_tail) for shares_tail in (True, False))
    for filled in [shared] if shared == apart else [shared, apart]:
        said = [
            part if part.text == text else reader.read(text)
            for part, text in zip(parts, filled, strict=True)
        ]
        yield list(map(Clause, _with_moods(said), texts, joined, follows))


def _spans(said: Utterance, verbs: Container[str], openers: Container[str]) -> list[range]:
    """The parts that each look like a command. Anything else stays with its neighbour."""
    known = said.grammar.words
    joints = list(_joints(said, verbs))
    at_home = bool(said.things)

    def orders(span: range) -> bool:
        """Whether it opens as a command does, or is one with no verb: "fan off"."""
        content = [at for at in span if not said.is_glue(at) and said.words[at] not in known.so]
        if not content:
            return False
        first, rest = content[0], [at for at in content if at not in said.named]
        is_own = frame.is_clause(said, range(span.start, first + 1))
        if first in said.named and not frame.is_verb(said, first, verbs):
            return bool(rest) and not frame.is_clause(said, span)
        # One word after a command about the home is likelier to take it back: "cancel".
        is_whole = len(span) > 1 or not at_home
        opens = said.words[first] in openers or frame.is_verb(said, first, verbs)
        return opens and is_whole and not is_own

    def holds_order(span: range) -> bool:
        inner = (at for at in span if at in said.pauses or frame.is_verb(said, at, verbs))
        return any(orders(range(at, span.stop)) for at in (span.start, *inner))

    def is_complete(span: range) -> bool:
        """Not so for "turn off", before a recogniser's stray comma."""
        content = [at for at in span if not said.is_glue(at)]
        objects = [
            at
            for at in content
            if said.words[at] not in known.particles and not frame.is_verb(said, at, verbs)
        ]
        has_pronoun = any(said.words[at] in known.pronouns for at in span)
        return has_pronoun or (len(content) > 1 and bool(objects))

    spans, start = list[range](), 0
    for index, joint in enumerate(joints):
        end = joints[index + 1].start if index + 1 < len(joints) else len(said.tokens)
        left, right = range(start, joint.start), range(joint.stop, end)
        is_listed = bool(said.things_in(left) and said.things_in(right))
        if joint:
            asks = said.word(left.start) in known.closed_questions
            # After a command about the home, even an unknown verb starts another.
            goes_on = at_home and len(right) > 1 and not frame.is_clause(said, right[:1])
            opens = holds_order(right) or said.word(right.start) in known.closed_questions
            if said.words[joint.start] in said.grammar.phrases.resuming:
                # "Everywhere but the hall" is no list.
                goes_on = is_listed = False
            is_named = bool(said.things_in(left)) and not frame.is_clause(said, left)
            cuts = (holds_order(left) or asks or is_named) and (opens or goes_on or is_listed)
        else:
            is_item = is_listed and not holds_order(right) and not frame.is_clause(said, right)
            is_item = is_item and said.word(right.start) not in known.places and any(joints[index:])
            cuts = is_item or (orders(right) and holds_order(left) and is_complete(left))
        if cuts and left and right:
            spans.append(left)
            start = joint.stop
    return [*spans, range(start, len(said.tokens))]


def _joints(said: Utterance, verbs: Container[str]) -> Iterator[range]:
    """Each run of conjunctions; and as an empty range, each pause and each verb."""
    grammar = said.grammar
    spans = [mention.span for mention in said.mentions]
    spans += [one.span for one in grammar.clock.durations(said.words)]
    whole = {at for span in spans for at in span[1:]}
    longer, after = said.line.covered(grammar.phrases.joint), 0
    for at in said.span[1:]:
        is_fraction = grammar.numbers.added(said.words, at)[1] > at
        if at < after or at in whole or is_fraction or {at - 1, at} <= said.courtesy:
            continue
        after = at
        while said.word(after) in grammar.words.conjunctions or after in longer:
            after += 1
        if after > at:
            yield range(at, after)
            after += 1
        elif at in said.pauses or (said.things and _runs_on(said, at, verbs)):
            yield range(at, at)


def _runs_on(said: Utterance, at: int, verbs: Container[str]) -> bool:
    """Whether a second command may start here with no pause: "fan off lock the door"."""
    following = at + 1 + (said.word(at + 1) in said.grammar.words.particles)
    takes_object = said.word(following) in said.grammar.words.determiners or following in said.named
    is_governed = said.word(at - 1) in said.grammar.words.governing
    return frame.is_verb(said, at, verbs) and takes_object and not is_governed


def _with_shared_noun(reader: Reader, part: Utterance, following: Utterance) -> Utterance:
    """In "the kitchen and hall lights", the first part borrows the noun of the second."""
    things = following.things
    has_object = part.word(1) in part.grammar.words.determiners
    own = [thing for thing in part.things if thing.start or not has_object]
    if not things or any(thing.type != "room" for thing in own):
        return part
    if not all(map(following.is_glue, range(things[0].start))):
        return part
    longer = reader.read(f"{part.text} {following.quote(things[-1].span[-1:])}")
    ends = [thing for thing in longer.things if thing.end >= len(part.tokens)]
    joins = bool(ends) and ends[0].start < len(part.tokens) and ends[-1].type != "room"
    is_modifier = joins and (ends[0].type == "room" or ends[0].end > len(part.tokens))
    return longer if is_modifier and ends[-1].end > len(part.tokens) else part


def _filled(parts: Sequence[Utterance], verbs: Container[str], shares_tail: bool) -> list[str]:
    """ "Dim the lamp" and "the fan to 20" become two whole commands.

    Without `shares_tail`, a part takes nothing from those after it.
    """
    cut = [_parts(part, verbs) for part in parts]
    for at in reversed(range(len(cut) - 1)) if shares_tail else ():
        own, following = cut[at], cut[at + 1]
        if own and following and not following.head and not own.tail:
            is_placed = own.place or any(thing.type != "kind" for thing in parts[at].things)
            cut[at] = replace(
                own, place=own.place if is_placed else following.place, tail=following.tail
            )
    for at in range(1, len(cut)):
        last, own = cut[at - 1], cut[at]
        if not (last and own) or own.head:
            continue
        first = parts[at].things[0]
        if last.place and all(thing.type == "room" for thing in parts[at].things):
            # "The lights in the hall and the kitchen".
            room = parts[at].quote(first.span)
            own = replace(own, name=last.name, place=f"{last.place.split()[0]} {room}")
        elif first.start == 0 and first.type == "kind" and not own.place:
            # "The bedroom lamp and fan".
            rooms = [parts[at - 1].quote(t.span) for t in parts[at - 1].things if t.type == "room"]
            own = replace(own, name=" ".join([*rooms[:1], own.name])) if not last.place else own
        has_own_end = own.tail and own.tail != last.tail and not last.tail
        cut[at] = replace(own, head="" if has_own_end else last.head, tail=own.tail or last.tail)
    return [
        " ".join(filter(None, (now.head, now.name, now.place, now.tail)))
        if now and now != _parts(part, verbs)
        else part.text
        for part, now in zip(parts, cut, strict=True)
    ]


def _parts(said: Utterance, verbs: Container[str]) -> _Parts | None:
    """Around the last name that the words have, with its place. None if they have no name."""
    things = [thing for thing in said.things if not frame.is_verb(said, thing.start, verbs)]
    known = said.grammar.words
    articles = known.determiners | known.quantifiers
    if not things:
        return None
    last = things.pop()
    start, middle, end = last.start, last.end, last.end
    for thing in reversed(things):
        between = said.words[thing.end : start]
        if between and (last.type != "room" or middle < end or between[0] not in known.places):
            break
        if not all(word in articles for word in between[1:]):
            break
        start, middle = thing.start, thing.end if between else middle
    while said.word(start - 1) in articles:
        start -= 1
    # Words that only hold a command together are no part of their own.
    head, tail = (
        "" if all(map(said.is_glue, span)) else said.quote(span)
        for span in (range(start), range(end, len(said.tokens)))
    )
    return _Parts(head, said.quote(range(start, middle)), said.quote(range(middle, end)), tail)


def _with_moods(parts: Sequence[Utterance]) -> list[Utterance]:
    """In "don't lock the door and dim the lamp", the second part is not asked for either."""
    carried, known = [parts[0]], parts[0].grammar.words
    for part in parts[1:]:
        last = carried[-1]
        is_closed = last.opener.replace("'", "") in known.closed_questions
        goes_on = not is_closed or any(w in known.governing | known.openers for w in last.words[2:])
        carried.append(replace(part, mood=last.mood) if part.mood == "plain" and goes_on else part)
    return carried

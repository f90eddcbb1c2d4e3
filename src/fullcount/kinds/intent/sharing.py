"""Fill in the words that joined commands share, so that each is whole by itself."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from fullcount.kinds.intent import frame
from fullcount.kinds.intent.utterance import Reader, Utterance


@dataclass(frozen=True)
class _Parts:
    """A clause, cut around the name of its target and that target's place."""

    head: str
    name: str
    place: str
    tail: str

    def __str__(self) -> str:
        return " ".join(filter(None, (self.head, self.name, self.place, self.tail)))


def with_noun(reader: Reader, part: Utterance, following: Utterance) -> Utterance:
    """A part that names no thing takes the next one's noun, if the two then make a name."""
    has_object = part.word(1) in part.grammar.words.determiners
    own = [thing for thing in part.things if thing.start or not has_object]
    if not following.things or any(thing.type != "room" for thing in own):
        return part
    if not all(map(following.is_glue, range(following.things[0].start))):
        return part
    longer = reader.read(f"{part.text} {following.quote(following.things[-1].span[-1:])}")
    ends = [thing for thing in longer.things if thing.end >= len(part.tokens)]
    is_name = bool(ends) and ends[0].start < len(part.tokens) < ends[-1].end
    return longer if is_name and ends[-1].type != "room" else part


def filled(clauses: Sequence[Utterance], verbs: Container[str], shares_tail: bool) -> list[str]:
    """A clause with no verb takes that of the one before.

    With `shares_tail`, it also lends its own ending, such as a value, back to that one.
    """
    said = [_parts(clause, verbs) for clause in clauses]
    cut = list(said)
    for at in reversed(range(len(cut) - 1)) if shares_tail else ():
        own, following = cut[at], cut[at + 1]
        if own and following and not following.head and not own.tail:
            is_placed = any(thing.type != "kind" for thing in clauses[at].things)
            place = own.place if is_placed else following.place
            cut[at] = replace(own, place=place, tail=following.tail)
    for at in range(1, len(cut)):
        last, own = cut[at - 1], cut[at]
        if last and own and not own.head:
            cut[at] = _continued(clauses[at - 1], last, clauses[at], own)
    return [
        clause.text if now == before else str(now)
        for clause, before, now in zip(clauses, said, cut, strict=True)
    ]


def with_moods(clauses: Sequence[Utterance]) -> list[Utterance]:
    """A negation or a report covers the clauses after it. A question that is whole does not."""
    carried, known = [clauses[0]], clauses[0].grammar.words
    for clause in clauses[1:]:
        last = carried[-1]
        is_question = last.opener.replace("'", "") in known.closed_questions
        is_whole = is_question and (known.governing | known.openers).isdisjoint(last.words[2:])
        keeps_own = is_whole or clause.mood != "plain"
        carried.append(clause if keeps_own else replace(clause, mood=last.mood))
    return carried


def _continued(earlier: Utterance, last: _Parts, said: Utterance, own: _Parts) -> _Parts:
    """A bare room takes the thing before it, and a bare kind takes the room before it."""
    first = said.things[0]
    if last.place and all(thing.type == "room" for thing in said.things):
        preposition = last.place.split()[0]
        own = replace(own, name=last.name, place=f"{preposition} {said.quote(first.span)}")
    elif first.start == 0 and first.type == "kind" and not (own.place or last.place):
        rooms = [earlier.quote(thing.span) for thing in earlier.things if thing.type == "room"]
        own = replace(own, name=" ".join([*rooms[:1], own.name]))
    has_own_end = own.tail and not last.tail
    return replace(own, head="" if has_own_end else last.head, tail=own.tail or last.tail)


def _parts(said: Utterance, verbs: Container[str]) -> _Parts | None:
    """Around the last name that the words have, with its place. None if they have no name."""
    things = [thing for thing in said.things if not frame.is_verb(said, thing.start, verbs)]
    articles = said.grammar.words.determiners | said.grammar.words.quantifiers
    if not things:
        return None
    start, end = things[-1].start, things[-1].end
    middle = end
    for thing in reversed(things[:-1]):
        between = said.words[thing.end : start]
        if not articles.issuperset(between[1:]):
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

"""Cut a text that holds several commands into them."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from fullcount.kinds.intent.catalog import HOME_TYPES
from fullcount.kinds.intent.utterance import Reader, Utterance, named_things
from fullcount.language import mood as moods
from fullcount.language.grammar import FunctionWords

# Nobody gives more in one breath, and each costs a look by the encoder.
_MOST_CLAUSES = 8


@dataclass(frozen=True)
class Clause:
    utterance: Utterance
    # Whether it only names things, as "the fan" in "stop the heater and the fan".
    is_bare: bool
    # Whether "and" or the like joins it to the one before, and not just a comma.
    is_joined: bool


def split(reader: Reader, whole: Utterance, openers: Container[str]) -> list[Clause]:
    """The parts that each look like a command. Anything else stays with its neighbour."""
    text, tokens = whole.text, whole.tokens
    names = [(tokens[m.start].start, tokens[m.end - 1].end) for m in whole.mentions]
    lead_in = reader.grammar.moods.lead_in_length(text.lower())
    joints = [
        joint
        for joint in reader.grammar.joint.finditer(text)
        if joint.end() > lead_in
        and not any(start < joint.end() and joint.start() < end for start, end in names)
        and not any(token.start < joint.start() < token.end for token in tokens)
    ]
    if not joints or (reader.catalog.is_home and set(whole.hedges) & set(moods.WHOLE_TEXT)):
        return []

    def commands(start: int, end: int) -> bool:
        part = reader.read(text[start:end])
        if any(mention.type in HOME_TYPES for mention in part.mentions):
            return True
        # After a command about the home, even an unknown verb starts another.
        at_home = bool(named_things(whole.mentions))
        follows = at_home and len(part.tokens) > 2 and (start > 0 or part.mood == "question")
        return (
            follows or part.opener in openers
        ) and part.opener not in reader.grammar.words.not_verbs

    cuts, start = list[re.Match[str]](), 0
    for joint, following in zip(joints, [*joints[1:], None], strict=True):
        end = following.start() if following else len(text)
        if (
            len(cuts) < _MOST_CLAUSES
            and commands(joint.end(), end)
            and commands(start, joint.start())
        ):
            cuts.append(joint)
            start = joint.end()
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    joined = [True, *(any(map(str.isalpha, cut.group())) or "&" in cut.group() for cut in cuts)]
    parts = [reader.read(text[a:b]) for a, b in zip(starts, ends, strict=True)]
    for at in reversed(range(len(parts) - 1)):
        parts[at] = _with_shared_noun(reader, parts[at], parts[at + 1])
    parts = _carry_moods(parts, reader.grammar.words)
    clauses = [
        Clause(part, _is_bare(part, reader.grammar.words), j)
        for part, j in zip(parts, joined, strict=True)
    ]
    return clauses if len(clauses) > 1 and not all(c.is_bare for c in clauses) else []


def _with_shared_noun(reader: Reader, part: Utterance, following: Utterance) -> Utterance:
    """In "the kitchen and hall lights", the first part borrows the noun of the second."""
    things = named_things(following.mentions)
    if not things or any(
        thing.type != "room" for thing in named_things(part.mentions) if thing.start
    ):
        return part
    noun = following.tokens[things[-1].end - 1]
    longer = reader.read(f"{part.text} {following.text[noun.start : noun.end]}")
    ends = [thing for thing in named_things(longer.mentions) if thing.end >= len(part.tokens)]
    joins = bool(ends) and ends[0].start < len(part.tokens) and ends[-1].type != "room"
    is_modifier = joins and (ends[0].type == "room" or ends[0].end > len(part.tokens))
    return longer if is_modifier and ends[-1].end > len(part.tokens) else part


def _carry_moods(parts: Sequence[Utterance], known: FunctionWords) -> list[Utterance]:
    """In "don't lock the door and dim the lamp", the second part is not asked for either."""
    carried = [parts[0]]
    for part in parts[1:]:
        last = carried[-1]
        goes_on = last.opener not in known.closed_questions or any(
            t.text in known.subordinators for t in last.tokens
        )
        mood = last.mood if part.mood == "plain" and goes_on else part.mood
        later = [moods.LATER] if moods.LATER in last.hedges and last.opener in known.times else []
        carried.append(replace(part, mood=mood, hedges=(*part.hedges, *later)))
    return carried


def _is_bare(part: Utterance, known: FunctionWords) -> bool:
    things, words = named_things(part.mentions), [token.text for token in part.tokens]
    named = {at for thing in things for at in range(thing.start, thing.end)}
    if (
        not things
        or words[-1] in known.particles
        or any(w not in known.padding for at, w in enumerate(words) if at not in named)
    ):
        return False
    # A kind that opens the part and takes an object is a verb: "lock the front door".
    first = things[0]
    is_verb = first.type == "kind" and first.start == 0 and len(things) > 1
    return not is_verb or words[first.end] in known.places

"""Cut a text that holds several commands into them."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from fullcount.features.intent.catalog import HOME_TYPES
from fullcount.features.intent.mood import LEAD_IN
from fullcount.features.intent.utterance import Reader, Utterance, named_things

_JOINT = re.compile(
    r"(?:\s*[,;.]\s+|\s+)(?:(?:and|but|then|plus|&)\s+)+(?:(?:also|after that)\s+)?|\s*[,;.]\s+",
    re.IGNORECASE,
)
# Words that open no command of their own, though an example may start with them.
_NOT_VERBS = frozenset(
    [
        "a",
        "an",
        "the",
        "my",
        "our",
        "your",
        "his",
        "her",
        "it",
        "its",
        "i",
        "me",
        "we",
        "you",
        "that",
        "this",
        "some",
    ]
)
# Words that may stand around a thing's name without adding a command.
_PADDING = _NOT_VERBS | {"in", "on", "of", "too", "as", "well", "also", "please", "both", "all"}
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
    lead_in = LEAD_IN.match(text.lower()).end()  # type: ignore[union-attr]
    joints = [
        joint
        for joint in _JOINT.finditer(text)
        if joint.end() > lead_in
        and not any(start < joint.end() and joint.start() < end for start, end in names)
        and not any(token.start < joint.start() < token.end for token in tokens)
    ]
    if not joints:
        return []

    def commands(start: int, end: int) -> bool:
        part = reader.read(text[start:end])
        if any(mention.type in HOME_TYPES for mention in part.mentions):
            return True
        # After a command about the home, even an unknown verb starts another.
        follows = start > 0 and len(part.tokens) > 2 and bool(named_things(whole.mentions))
        return (follows or part.opener in openers) and part.opener not in _NOT_VERBS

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
    parts = _carry_moods([reader.read(text[a:b]) for a, b in zip(starts, ends, strict=True)])
    clauses = [Clause(part, _is_bare(part), j) for part, j in zip(parts, joined, strict=True)]
    return clauses if len(clauses) > 1 and not all(c.is_bare for c in clauses) else []


def _carry_moods(parts: Sequence[Utterance]) -> list[Utterance]:
    """In "don't lock the door and dim the lamp", the second part is not asked for either."""
    carried = [parts[0]]
    for part in parts[1:]:
        carried.append(replace(part, mood=carried[-1].mood) if part.mood == "plain" else part)
    return carried


def _is_bare(part: Utterance) -> bool:
    named = {at for m in named_things(part.mentions) for at in range(m.start, m.end)}
    rest = [token.text for at, token in enumerate(part.tokens) if at not in named]
    return bool(named) and all(word in _PADDING for word in rest) and part.tokens[-1].text != "on"

"""Find the voice that a text leaves out.

Writing one language, Whisper passes over a word of another, or a sentence's end that opens a
phrase. Its attention still has to cross that audio, so one token seems to last far too long.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fullcount.core.encoder import Floats
from fullcount.core.speech import RATE
from fullcount.models.speech import pauses

# About the longest that it takes to say a Latin letter, and any other letter or a digit.
_LETTER_S, _SYLLABLE_S = 0.13, 0.25
# Less voice than this is a drawl, and too little to be heard by itself.
_LEAST_S = 0.3
# The first characters of a clause may be timed before the gap that they really follow.
_EARLY_CHARACTERS = 2


class Said(NamedTuple):
    """A token or a few, and the sample at which it starts."""

    text: str
    start: int


class Gap(NamedTuple):
    # How many characters of the text come before it.
    place: int
    samples: range


def find(said: Sequence[Said], sound: Floats) -> Iterator[Gap]:
    """In order. The last of `said` is empty, and starts where the text ends."""
    is_voiced, since = pauses.voiced(sound), 0
    ends = [*(one.start for one in said[1:]), len(sound)]
    for at, (one, end) in enumerate(zip(said, ends, strict=True)):
        own = round(RATE * _seconds(one.text))
        if is_voiced[one.start : end].sum() - own >= _LEAST_S * RATE:
            first = _clause_start(said, at, since) if own else at
            place = sum(len(before.text) for before in said[:first])
            yield Gap(place, range(said[first].start, end - own // 2))
            since = at + 1


def _seconds(text: str) -> float:
    spoken = filter(str.isalnum, text)
    return sum(_LETTER_S if one.isascii() and one.isalpha() else _SYLLABLE_S for one in spoken)


def _clause_start(said: Sequence[Said], at: int, since: int) -> int:
    """Where the clause of the token `at` starts, if that is just before it; otherwise `at`."""
    for first in range(at, since, -1):
        if sum(len(one.text) for one in said[first:at]) > _EARLY_CHARACTERS:
            break
        if not _seconds(said[first - 1].text):
            return first
    return at

"""Read a text of any length, such as a ticket: its subject, and its passages one by one."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fullcount.core.encoder import Floats, Passage
from fullcount.core.text import subject

if TYPE_CHECKING:
    from fullcount.models.encoder.session import Session

# Raise it when a text's vectors change, as they are kept on disk.
VERSION = 2
# Shorter passages lose accuracy, and longer ones time. The last may be longer, to leave no scrap.
_TOKENS, _LAST_TOKENS = 160, 200
# Of a text with more, this many are read, spread evenly from its first to its last.
MOST_PASSAGES = 24
_LAST_SPACE = re.compile(r"\s\S{0,30}$")


def every(text: str, member: "Session") -> list[Passage]:
    return [_read(piece, member) for piece in _spread(list(_cut(text, member.token_ends)))]


def first(text: str, member: "Session") -> list[Passage]:
    return [_read(next(_cut(text, member.token_ends)), member)]


def joined(by_member: Sequence[Sequence[Passage]]) -> Floats:
    means = [
        np.average([one.vector for one in read], axis=0, weights=[one.tokens for one in read])
        for read in by_member
    ]
    return np.concatenate([*means, *(read[0].subject for read in by_member)], dtype=np.float32)


def _read(piece: str, member: "Session") -> Passage:
    """The subject's vector is that of its tokens, in their context, so it costs nothing more."""
    encoded, length = member.encode(piece), len(subject(piece))
    opening = encoded.tokens[[0 < end <= length for _, end in encoded.spans]].sum(axis=0)
    unit = opening / max(float(np.linalg.norm(opening)), 1e-6)
    return Passage(piece, len(encoded.spans), encoded.sentence, unit)


def _cut(text: str, token_ends: Callable[[str], Sequence[int]]) -> Iterator[str]:
    """Between words, where the script has spaces."""
    while len(ends := token_ends(text)) > _LAST_TOKENS:
        space = _LAST_SPACE.search(text, 1, ends[_TOKENS])
        end = space.start() if space else max(ends[_TOKENS], 1)
        yield text[:end]
        text = text[end:]
    yield text


def _spread(pieces: Sequence[str]) -> list[str]:
    places = np.linspace(0, len(pieces) - 1, min(len(pieces), MOST_PASSAGES))
    return [pieces[round(place)] for place in places]

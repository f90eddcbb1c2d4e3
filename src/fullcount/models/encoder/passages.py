"""Read a text of any length, such as a ticket: its subject, and its passages one by one."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fullcount.core.encoder import Document, Floats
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


def read(text: str, members: Sequence["Session"], smallest: "Session") -> Document:
    """The smallest member reads every passage. The others read the first, which costs as much."""
    rows, passages, vectors = [], list[str](), list[Floats]()
    for member in members:
        pieces = _cut(text, member.token_ends)
        chosen = _spread(list(pieces)) if member is smallest else [next(pieces)]
        encoded = [member.encode(piece) for piece in chosen]
        if member is smallest:
            passages, vectors = chosen, [one.sentence for one in encoded]
        lengths = np.array([len(one.spans) for one in encoded], np.float32)
        whole = np.average([one.sentence for one in encoded], axis=0, weights=lengths)
        # The subject's tokens have been read already, in their context.
        length = len(subject(text))
        inside = [0 < end <= length for _, end in encoded[0].spans]
        opening = encoded[0].tokens[inside].sum(axis=0)
        rows.append([whole, opening / max(float(np.linalg.norm(opening)), 1e-6)])
    joined = np.concatenate([vector for row in zip(*rows, strict=True) for vector in row])
    return Document(joined, passages, np.array(vectors))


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

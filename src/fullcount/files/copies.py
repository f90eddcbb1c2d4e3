"""When one text is as good as another. Leaks, repeats and the split of a file all rest on this.

A text is a near copy of another if, without letter case and punctuation, it is that text
- in another order, or with one word more or fewer;
- with a few words at its ends, or with a greeting or a signature that is set off from it; or
- for a long text, with most of the same words in the same order.

A search takes time in step with the text's length, however many texts are held.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate, combinations
from typing import Generic, TypeVar

from rapidfuzz.distance import LCSseq

from fullcount.core.text import identity, plain

Value = TypeVar("Value")

# From this many words, a changed word no longer makes another request.
_LONG = 12
# The words that may stand before and after a text with nothing to set them off: "could you ...
# please", or "sent from my phone".
_BARE_ENDS = [*((before, after) for before in range(4) for after in range(4 - before)), (0, 4)]
# A greeting and a signature with a legal notice have about this many words.
_MOST_SET_OFF = 60
# Punctuation, a line's end, or a capital that starts a word.
_BREAK = re.compile(r"[\n\r。，！？；]|[.,!?;:]\s|\s[-–—|>~]+\s|\s(?=[A-ZÀ-ÞА-Я])")
# Two long texts share this much of the longer; or this much of the shorter, if text was added.
_OF_LONGER, _OF_SHORTER = 0.8, 0.9
# A long text is filed under this many of its runs of three words, and this many are compared.
_KEYS, _COMPARED = 16, 8
# Fewer of a text's keys than this are shared by chance.
_FEWEST_KEYS = 3
# A run of words that more texts than this have is a template's, and tells none of them apart.
_MOST_SHARING = 8
_NO_TRIPLES = frozenset[int]()


class HashedText:
    """A text as it is compared. Its hashes are the same in every process."""

    __slots__ = ("_breaks", "_fewest", "_sums", "less_a_word", "triples", "whole", "words")

    def __init__(self, text: str, known: str | None = None) -> None:
        """`known` is the text's `identity`, where the caller has it."""
        self.words = words = [*map(_hashed, (known or identity(text)).split())]
        # A run's hash is the sum of its words', so that their order does not count.
        self._sums = [0, *accumulate(words)]
        self.whole = whole = self._sums[-1]
        self.less_a_word = [*map(whole.__sub__, words)] if 1 < len(words) <= _LONG else []
        self.triples = _triples(words) if len(words) >= _LONG else _NO_TRIPLES
        # One word is a text of its own only among lines.
        self._fewest = 1 if "\n" in text else 2
        self._breaks = [] if text == known else self._found_breaks(text)

    def less_a_signature(self) -> list[int]:
        if not self._breaks:
            return []
        last = len(self.words)
        return [self._sums[end] for end in self._breaks if 1 < end < last <= end + _MOST_SET_OFF]

    def less_its_ends(self) -> list[int]:
        sums, last = self._sums, len(self.words)
        found = [sums[end] - sums[start] for start, end in _within_bare_ends(last)]
        for start, end in combinations(self._breaks, 2) if self._breaks else ():
            if end - start >= max(self._fewest, last - _MOST_SET_OFF):
                found.append(sums[end] - sums[start])
        return found

    def _found_breaks(self, text: str) -> list[int]:
        """By the number of words before each. A long text is found by its likeness instead."""
        last = len(self.words)
        if last > _LONG + _MOST_SET_OFF or len(pieces := _BREAK.split(text)) == 1:
            return []
        ends = accumulate(len(plain(piece).split()) for piece in pieces)
        return sorted({0, *(min(end, last) for end in ends)})


class Copies(Generic[Value]):
    """Texts, each with a value, that can be searched for those that another nearly copies."""

    def __init__(self) -> None:
        self._values: list[Value] = []
        # Each is from a hash to the first place in `_values` that has it. The next such place is
        # under the hash plus one, and so on, which takes far less room than a list for each.
        self._whole: dict[int, int] = {}
        self._shortened: dict[int, int] = {}
        self._by_triple: dict[int, int] = {}
        self._sharing = Counter[int]()
        self._long: dict[int, array[int]] = {}

    def add(self, text: HashedText, value: Value) -> None:
        at = len(self._values)
        self._values.append(value)
        _file(self._whole, (text.whole,), at)
        _file(self._shortened, text.less_a_word + text.less_a_signature(), at)
        if triples := text.triples:
            self._long[at], taken = array("Q", text.words), self._by_triple.keys() & triples
            self._sharing.update(taken)
            self._by_triple |= dict.fromkeys(sorted(triples - taken)[:_KEYS], at)

    def near(self, text: HashedText) -> Iterator[Value]:
        """The values of the texts that this is a copy of, or nearly. One may come twice."""
        if not self._values:
            return
        keys = [text.whole, *text.less_a_word, *text.less_its_ends()]
        if text.whole in self._shortened or not self._whole.keys().isdisjoint(keys):
            for table, looked_for in ((self._whole, keys), (self._shortened, keys[:1])):
                for key in looked_for:
                    while key in table:
                        yield self._values[table[key]]
                        key += 1
        if self._long and (shared := self._by_triple.keys() & text.triples):
            telling = (key for key in sorted(shared) if self._sharing[key] < _MOST_SHARING)
            words = array("Q", text.words)
            votes = Counter(self._by_triple[key] for key in telling)
            for at, count in votes.most_common(_COMPARED):
                if count >= _FEWEST_KEYS and _are_alike(words, self._long[at]):
                    yield self._values[at]


def _triples(words: list[int]) -> frozenset[int]:
    return frozenset(map(hash, zip(words, words[1:], words[2:], strict=False)))


def _file(table: dict[int, int], keys: Iterable[int], at: int) -> None:
    for key in keys:
        if table.setdefault(key, at) != at and key + _COMPARED - 1 not in table:
            while table.setdefault(key, at) != at:
                key += 1


@lru_cache(maxsize=1024)
def _within_bare_ends(words: int) -> list[tuple[int, int]]:
    """Where what is left of a text of so many words starts and ends."""
    # For a short text, `less_a_word` has those that lack a single word.
    fewest = 2 if words <= _LONG else 1
    return [(a, words - b) for a, b in _BARE_ENDS if fewest <= a + b < words]


def families(texts: Sequence[str]) -> list[int]:
    """For each text, the place of the one that it is a near copy of, or else its own."""
    heads, found = Copies[int](), list(range(len(texts)))
    # The shortest first, as a copy has more often gained words than lost them.
    for at in sorted(found, key=lambda at: len(texts[at])):
        wording = HashedText(texts[at])
        found[at] = next(heads.near(wording), at)
        if found[at] == at:
            heads.add(wording, at)
    return found


def _are_alike(one: "array[int]", other: "array[int]") -> bool:
    shorter, longer = sorted((len(one), len(other)))
    shared = LCSseq.similarity(one, other)
    # Within a far longer text, any few words are found in order by chance.
    is_extended = shared >= _OF_SHORTER * shorter and longer <= 3 * shorter + _MOST_SET_OFF
    return is_extended or shared >= _OF_LONGER * longer


@lru_cache(maxsize=1 << 16)
def _hashed(word: str) -> int:
    data = word.encode(errors="surrogatepass")
    return int.from_bytes(blake2b(data, digest_size=7).digest())

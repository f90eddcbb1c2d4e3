"""Texts as weighted bags of words, word pairs and runs of letters."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fullcount.core import limits
from fullcount.core.encoder import Floats

_RUN = 4

Bag = tuple[NDArray[np.int32], Floats]


@dataclass(frozen=True)
class Weighting:
    """What a term counts for."""

    # The power of its inverse document frequency.
    rarity: float
    # The shares of a pair of words, and of a run of letters, beside a word.
    pair: float
    run: float
    # What a term gains by being repeated, times the logarithm of its count.
    repeats: float
    most_words: int


# In a command, common words such as "on" and "off" decide much, and so does their order.
COMMANDS = Weighting(rarity=0.5, pair=1.0, run=0.5, repeats=0.0, most_words=256)
PROSE = Weighting(rarity=1.0, pair=0.3, run=0.7, repeats=1.0, most_words=limits.TEXT.most)


def terms(words: Sequence[str]) -> list[str]:
    """Runs of letters let a misspelt or inflected word count for something."""
    pairs = [f"{a} {b}" for a, b in pairwise(["^", *words, "$"])]
    marked = [f"<{word}>" for word in words if word.isalpha() and len(word) > 2]
    runs = ["~" + word[at : at + _RUN] for word in marked for at in range(len(word) - _RUN + 1)]
    return [*words, *pairs, *runs]


@dataclass(frozen=True)
class TermIndex:
    """Each known term's column and weight. The last weight is for terms never seen."""

    columns: dict[str, int]
    weights: Floats
    weighting: Weighting

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]], how: Weighting) -> "TermIndex":
        counts, total = Counter[str](), 0
        for words in texts:
            counts.update(dict.fromkeys(terms(words[: how.most_words]), 1))
            total += 1
        rarity = np.log((1 + total) / (1 + np.array([*counts.values(), 0]))) + 1
        share = [how.run if t[0] == "~" else how.pair if " " in t else 1.0 for t in counts]
        weights = (rarity**how.rarity * [*share, 0.7]).astype(np.float32)
        return cls({term: at for at, term in enumerate(counts)}, weights, how)

    def bag(self, words: Sequence[str]) -> Bag:
        """A unit vector. Unknown terms count towards its length, so odd texts match less."""
        counts = Counter(terms(words[: self.weighting.most_words]))
        columns = np.array([self.columns.get(term, -1) for term in counts], np.int32)
        repeated = np.log(np.fromiter(counts.values(), np.float32)) * self.weighting.repeats
        values = (self.weights[columns] * (1 + repeated)).astype(np.float32)
        known = columns >= 0
        return columns[known], values[known] / np.sqrt(values @ values)


@dataclass(frozen=True)
class Postings:
    """For each term, the texts that have it: a sparse matrix, by columns."""

    starts: NDArray[np.int64]
    rows: NDArray[np.int32]
    values: Floats
    size: int

    @classmethod
    def of(cls, bags: Sequence[Bag], terms: int) -> "Postings":
        columns, values = (np.concatenate(part) for part in zip(*bags, strict=True))
        rows = np.repeat(np.arange(len(bags), dtype=np.int32), [len(bag[0]) for bag in bags])
        order = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[order], np.arange(terms + 1)).astype(np.int64)
        return cls(starts, rows[order], values[order], len(bags))

    def cosines(self, bag: Bag) -> Floats:
        columns, weights = bag
        first = self.starts[columns]
        lengths = self.starts[columns + 1] - first
        places = np.repeat(first - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
        products = self.values[places] * np.repeat(weights, lengths)
        return np.bincount(self.rows[places], products, self.size).astype(np.float32)

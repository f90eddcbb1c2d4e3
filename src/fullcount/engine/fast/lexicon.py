"""Texts as weighted bags of words, word pairs and runs of letters."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Floats

_RUN = 4
# A long text's later words add little, and cost time.
_MOST_WORDS = 256

Bag = tuple[NDArray[np.int32], Floats]


def terms(words: Sequence[str]) -> list[str]:
    """Runs of letters let a misspelt or inflected word count for something."""
    words = words[:_MOST_WORDS]
    pairs = [f"{a} {b}" for a, b in pairwise(["^", *words, "$"])]
    marked = [f"<{word}>" for word in words if word.isalpha() and len(word) > 2]
    runs = ["~" + word[at : at + _RUN] for word in marked for at in range(len(word) - _RUN + 1)]
    return [*words, *pairs, *runs]


@dataclass(frozen=True)
class Lexicon:
    """Each known term's column and weight. The last weight is for terms never seen."""

    columns: dict[str, int]
    weights: Floats

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> "Lexicon":
        counts, total = Counter[str](), 0
        for words in texts:
            counts.update(dict.fromkeys(terms(words), 1))
            total += 1
        rarity = np.log((1 + total) / (1 + np.array([*counts.values(), 0]))) + 1
        # Rarity counts for less than is usual: common words such as "on" and "off" decide much.
        share = [0.5 if term.startswith("~") else 1.0 for term in counts]
        weights = np.sqrt(rarity) * [*share, 0.7]
        return cls({term: at for at, term in enumerate(counts)}, weights.astype(np.float32))

    def bag(self, words: Sequence[str]) -> Bag:
        """A unit vector. Unknown terms count towards its length, so odd texts match less."""
        columns = np.array([self.columns.get(t, -1) for t in dict.fromkeys(terms(words))], np.int32)
        values = self.weights[columns]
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

"""Match a pattern against a text's words, and say which words it matched."""

import functools
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from fullcount.language.data import Pattern


class Line:
    """Words one space apart."""

    def __init__(self, words: Sequence[str]) -> None:
        self.text = " ".join(words)
        self._starts = list(accumulate((len(word) + 1 for word in words), initial=0))

    def find(self, pattern: Pattern) -> Iterator[tuple[range, re.Match[str]]]:
        """Each match of whole words, with their positions."""
        for match in _whole_words(pattern).finditer(self.text):
            start, end = (bisect_left(self._starts, at) for at in match.span())
            yield range(start, end), match

    def covered(self, pattern: Pattern) -> frozenset[int]:
        return frozenset(at for span, _ in self.find(pattern) for at in span)


@functools.cache
def _whole_words(pattern: Pattern) -> Pattern:
    return re.compile(rf"(?<!\S)(?:{pattern.pattern})(?!\S)")

"""Find the cases that the feature was as good as shown among its examples."""

from collections.abc import Iterator, Sequence

from fullcount.core.case import Case
from fullcount.core.text import identity

# "Could you ... please" around an example does not make it a new text.
_MOST_WORDS_ADDED = 3
# Taking each word out in turn costs a text's length squared.
_LONGEST_SEARCHED_INSIDE = 60


class Examples:
    """Words are compared without letter case, punctuation or order."""

    def __init__(self, examples: Sequence[Case]) -> None:
        self._texts = {identity(example.text) for example in examples}
        self._whole: dict[int, list[Case]] = {}
        self._less_a_word: dict[int, list[Case]] = {}
        for example in examples:
            words = identity(example.text).split()
            self._whole.setdefault(_key(words), []).append(example)
            for fewer in _less_a_word(words):
                self._less_a_word.setdefault(_key(fewer), []).append(example)

    def has(self, text: str) -> bool:
        """`text` is as `identity` gives it, here and in `near`."""
        return text in self._texts

    def near(self, text: str) -> Iterator[Case]:
        """The examples that `text` is, with one word more or fewer, or a few more at its ends."""
        if not self._texts:
            return
        words = text.split()
        yield from self._less_a_word.get(_key(words), ())
        for fewer in (*_trimmed(words), *_less_a_word(words)):
            yield from self._whole.get(_key(fewer), ())


def _trimmed(words: list[str]) -> Iterator[list[str]]:
    for before in range(_MOST_WORDS_ADDED + 1):
        for after in range(_MOST_WORDS_ADDED + 1 - before):
            if before + after < len(words):
                yield words[before : len(words) - after]


def _less_a_word(words: list[str]) -> Iterator[list[str]]:
    is_short = len(words) <= _LONGEST_SEARCHED_INSIDE
    for at in range(len(words)) if is_short else (0, len(words) - 1):
        yield words[:at] + words[at + 1 :]


def _key(words: list[str]) -> int:
    return hash(tuple(sorted(words)))

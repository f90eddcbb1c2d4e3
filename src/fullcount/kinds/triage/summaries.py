"""Whether a model's summary is of its own ticket.

No case scores a summary, and a small model often copies one of the tickets that it was shown,
which would tell one customer's story under another's name.
"""

import re
from collections.abc import Iterable

from fullcount.core.text import plain

_DIGITS = re.compile(r"\d+")


class Summaries:
    def __init__(self, shown: Iterable[str]) -> None:
        """`shown` holds the examples in the prompt, and their answers."""
        self._shown = set().union(*map(_phrases, shown))

    def is_faithful(self, summary: str, source: str) -> bool:
        """It may use words of its own, but no number that `source` lacks, and under half of its
        phrases may come from the examples alone."""
        if set(_DIGITS.findall(summary)) - set(_DIGITS.findall(source)):
            return False
        said = _phrases(summary)
        copied = (said & self._shown) - _phrases(source)
        return not copied or len(copied) < len(said) / 2


def _phrases(text: str) -> set[tuple[str, str, str]]:
    """Each run of three words."""
    words = plain(text).split()
    return set(zip(words, words[1:], words[2:], strict=False))

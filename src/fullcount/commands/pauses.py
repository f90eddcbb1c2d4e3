"""Where punctuation parts the words of a text."""

import re

from fullcount.language.numbers import Token

_PAUSE = re.compile(r"[,;:.!?…()\u2013\u2014，。；！？\n]| - ")


def between(text: str, earlier: Token, later: Token) -> bool:
    """Whether a pause falls anywhere between these two tokens of the text."""
    return bool(_PAUSE.search(text, earlier.end, later.start))

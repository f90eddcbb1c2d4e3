"""Cut a transcript into sentences, and find a quote in it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from fullcount.core.speech import Final
from fullcount.core.text import Word, words
from fullcount.language import pack

_HAN = re.compile("[\u3400-\u9fff]")
_WIDE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_SENTENCE_END = re.compile(
    r"(?<!\.\.)(?<=[.?!])\s+|(?<=[。？！])(?![”’」）。？！])\s*|(?<=[\u3400-\u9fff][?!])"
)
_CLAUSE_END = re.compile(r"(?<=[,;:])\s+|(?<=[，；：、])|(?<=[\u3400-\u9fff][, ])")
# Simplified writes the second for most uses of the first, but not all, so the converter keeps both.
_VARIANTS = str.maketrans("著妳", "着你")
# The verifier reads 256 tokens, which must hold two such sentences and a rule.
_MOST_WORDS = 60
_MOST_CHARACTERS = 400
# Marks after which a sentence has to go on.
_OPEN_END = re.compile(r"(?:[,;:，、：\-\u2013\u2014…]|\.\.\.)$")
# No abbreviation is longer than this.
_LOOK_BACK = 16


class Quote(NamedTuple):
    """The transcript's own words, and when they were said."""

    text: str
    start: float
    end: float


def has_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def simplified(text: str) -> str:
    """Each language in one script, a character for a character. A recogniser writes any."""
    for language in pack.for_rules():
        text = language.one_script(text)
    return text


def joined(texts: Sequence[str]) -> str:
    whole = ""
    for text in filter(None, (" ".join(text.split()) for text in texts)):
        is_tight = not whole or (_WIDE.match(whole[-1]) and not _HAN.match(whole[-1]))
        whole += text if is_tight and (not whole or _WIDE.match(text)) else " " + text
    return whole


def sentences(text: str) -> list[str]:
    ends = [end.end() for end in _SENTENCE_END.finditer(text) if not _is_abbreviation(end)]
    cut = (text[start:end].strip() for start, end in pairwise([0, *ends, len(text)]))
    found = [part for sentence in cut for part in _short(sentence)]
    return [sentence for sentence in found if words(sentence)]


def is_unfinished(text: str) -> bool:
    """Whether the speaker has clearly stopped in mid-sentence."""
    text = text.rstrip()
    # A recogniser often leaves Chinese without a full stop, so that shows nothing there.
    lacks_stop = text[-1:].isascii() and text[-1:].isalnum()
    endings = [_OPEN_END, *(language.rules.open_end for language in pack.for_rules())]
    return lacks_stop or any(ending.search(simplified(text)) for ending in endings)


def locate(quote: str, pieces: Sequence[Final]) -> Quote | None:
    """Where these words stand, whole and in order, whatever their case, punctuation or script."""
    wanted = [word.text for word in _compared(quote)]
    said = [(word, piece) for piece in pieces for word in _compared(piece.text)]
    spoken = [word.text for word, _ in said]
    places = range(len(spoken) - len(wanted), -1, -1) if wanted else ()
    first = next((at for at in places if spoken[at : at + len(wanted)] == wanted), None)
    if first is None:
        return None
    (head, opening), (foot, closing) = said[first], said[first + len(wanted) - 1]
    spanned = list(dict.fromkeys(piece for _, piece in said[first : first + len(wanted)]))
    texts = [piece.text for piece in spanned]
    texts[-1] = texts[-1][: foot.end]
    texts[0] = texts[0][head.start :]
    return Quote(joined(texts), _when(opening, head.start), _when(closing, foot.end))


def _compared(text: str) -> list[Word]:
    return words(simplified(text).translate(_VARIANTS))


def _when(piece: Final, offset: int) -> float:
    """As if the piece were spoken at an even pace."""
    return piece.start + (piece.end - piece.start) * min(offset / words(piece.text)[-1].end, 1)


def _short(sentence: str) -> list[str]:
    """A run-on sentence is halved, at a comma if one is near its middle."""
    found = words(sentence)
    if len(found) < 2 or (len(found) <= _MOST_WORDS and len(sentence) <= _MOST_CHARACTERS):
        return [sentence]
    middle = found[len(found) // 2].start
    breaks = [match.end() for match in _CLAUSE_END.finditer(sentence)]
    near = [at for at in breaks if abs(at - middle) < min(middle, len(sentence) - middle) / 2]
    cut = min(near, key=lambda at: abs(at - middle), default=middle)
    return _short(sentence[:cut].strip()) + _short(sentence[cut:].strip())


def _is_abbreviation(end: re.Match[str]) -> bool:
    before = end.string[max(end.start() - _LOOK_BACK, 0) : end.start()]
    return any(language.rules.abbreviation.search(before) for language in pack.for_rules())

"""When a recogniser may be told how a name is spelt, so that it cannot be led to invent one."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from fullcount.core.text import words

# The share of letters that a misheard name has in common with the right one.
_ALIKE = 0.6
# A second hearing is kept only if the rest of the text stays this much the same.
_UNCHANGED = 0.75
# Shorter terms are like too many ordinary words.
_LEAST_LETTERS = 4


def misheard(terms: Sequence[str], text: str) -> list[str]:
    """The terms that `text` lacks, though it has words much like them."""
    return [term for term in terms if _likeness(term, text) >= _ALIKE and not _has(term, text)]


def is_respelling(plain: str, hinted: str, terms: Sequence[str]) -> bool:
    """Whether the text that was heard with hints differs by little but one of those terms."""
    has_term = any(_has(term, hinted) for term in terms)
    return has_term and _ratio(_letters(plain), _letters(hinted)) >= _UNCHANGED


def _has(term: str, text: str) -> bool:
    """In as many words as the term has: "Glob X" is not "Globx"."""
    return _letters(term) in _stretches(text, len(words(term)))


def _likeness(term: str, text: str) -> float:
    wanted, size = _letters(term), len(words(term))
    if len(wanted.encode()) < _LEAST_LETTERS:
        return 0.0
    near = (one for count in (size, size + 1, size + 2) for one in _stretches(text, count))
    return max((_ratio(wanted, one) for one in near), default=0.0)


def _stretches(text: str, size: int) -> Iterator[str]:
    said = [word.text for word in words(text)]
    return ("".join(said[at : at + size]) for at in range(len(said) - size + 1))


def _letters(text: str) -> str:
    return "".join(word.text for word in words(text))


def _ratio(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()

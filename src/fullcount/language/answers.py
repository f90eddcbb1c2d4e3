"""Whether a text is a plain yes or no, in any language that a home can be spoken to in."""

import functools
from pathlib import Path
from typing import Literal

from fullcount.core.text import plain, unaccented
from fullcount.language import data, pack
from fullcount.language.data import Table

_FILE = Path(__file__).with_name("answers.toml")
# An answer of more words than this is a sentence, and may mean anything.
_MOST_WORDS = 8


class Answers(Table, frozen=True, kw_only=True):
    """Phrases with commas between them."""

    yes: str
    no: str
    # What may stand beside either, and is neither by itself.
    polite: str = ""


def of(text: str, language: str | None) -> Literal["yes", "no"] | None:
    """A yes has nothing in it but words for yes and courtesies, and is no question."""
    known = next(filter(None, map(_phrases, pack.fallbacks(language or pack.DEFAULT))), {})
    rest, found = _words(text), set[str]()
    while 0 < len(rest) <= _MOST_WORDS:
        size = next((n for n in range(len(rest), 0, -1) if rest[:n] in known), 0)
        if not size:
            return None
        found.add(known[rest[:size]])
        rest = rest[size:]
    if "no" in found:
        return "no"
    return "yes" if "yes" in found and not text.rstrip().endswith(("?", "？")) else None


def languages() -> list[str]:
    return list(_written())


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(unaccented, plain(text).split()))


@functools.cache
def _written() -> dict[str, Answers]:
    return data.read(_FILE, dict[str, Answers])


def _phrases(code: str) -> dict[tuple[str, ...], str]:
    written = _written().get(code)
    meanings = ("polite", "yes", "no") if written else ()
    return {_words(one): m for m in meanings for one in getattr(written, m).split(",")}

"""Find the catalog's devices, rooms, kinds and listed values in a text."""

import functools
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from fullcount.kinds.intent.catalog import HOME_TYPES, Catalog
from fullcount.language.grammar import Grammar
from fullcount.language.numbers import Token

_SHORTEST_SOUND = 3
_KEPT_STEMS = 4096


class Mention(NamedTuple):
    """A value of some type, said in tokens `start` up to `end`."""

    type: str
    value: Any
    start: int
    end: int

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


class Gazetteer:
    """Names match whatever their letter case, spacing, plural, or way of writing a number."""

    def __init__(
        self, catalog: Catalog, grammar: Grammar, common_words: Container[str] = ()
    ) -> None:
        """A word among `common_words` is taken as it is, never as a misheard name."""
        self._common, self._grammar = common_words, grammar
        self._stem = functools.lru_cache(_KEPT_STEMS)(grammar.names.stem)
        self._spelt: dict[str, dict[str, Any]] = defaultdict(dict)
        self._sounded: dict[str, dict[str, Any]] = defaultdict(dict)
        self._longest = 0
        for kind in (*HOME_TYPES, *catalog.lists):
            names = catalog.names(kind)
            # A value's own name wins over another's synonym.
            own = [(value, value) for value in names]
            others = [(name, value) for value, synonyms in names.items() for name in synonyms]
            for name, value in own + others:
                if parts := [
                    self._stem(token.text) for token in self._grammar.numbers.tokens(name)
                ]:
                    self._spelt["".join(parts)].setdefault(kind, value)
                    self._sounded[self._grammar.names.sound("".join(parts))].setdefault(kind, value)
                    # One more, because a recogniser may split a word in two.
                    self._longest = max(self._longest, len(parts) + 1)

    def find(self, said: Sequence[Token]) -> list[Mention]:
        """Every mention in text order, but for those inside a longer one of the same type."""
        stems = [self._stem(token.text) for token in said]
        found = []
        for start, end in self._spans(len(said)):
            values = self._spelt.get("".join(stems[start:end]))
            if values is None and end - start > 2:
                digits = self._grammar.names.heard_for_digits
                inner = (digits.get(stem, stem) for stem in stems[start + 1 : end - 1])
                values = self._spelt.get("".join([stems[start], *inner, stems[end - 1]]))
            found += [Mention(kind, value, start, end) for kind, value in (values or {}).items()]
        return _outermost(found)

    def misheard(self, said: Sequence[Token]) -> list[Mention]:
        """Mentions that only sound right, among words that the examples never use."""
        odd = [token.text not in self._common and token.value is None for token in said]
        found = []
        for start, end in self._spans(len(said)):
            if any(odd[start:end]):
                sound = self._grammar.names.sound(
                    "".join(self._stem(token.text) for token in said[start:end])
                )
                values = self._sounded.get(sound, {}) if len(sound) >= _SHORTEST_SOUND else {}
                found += [Mention(kind, value, start, end) for kind, value in values.items()]
        return _outermost(found)

    def value(self, name: str, kind: str) -> Any:
        """The value of this type that `name` is a name for, or None."""
        return self._spelt.get(
            "".join(self._stem(token.text) for token in self._grammar.numbers.tokens(name)), {}
        ).get(kind)

    def _spans(self, length: int) -> Iterator[tuple[int, int]]:
        for start in range(length):
            for end in range(min(length, start + self._longest), start, -1):
                yield start, end


def _outermost(found: list[Mention]) -> list[Mention]:
    """Relies on the order of `_spans`: by start, and the longest first."""
    reach: dict[str, int] = {}
    kept = []
    for mention in found:
        if mention.end > reach.get(mention.type, 0):
            reach[mention.type] = mention.end
            kept.append(mention)
    return kept

"""Find a catalog's listed values in a text."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fullcount.kinds.intent.catalog import Catalog
from fullcount.language.grammar import Grammar
from fullcount.language.numbers import Token

_KEPT_STEMS = 4096


class Mention(NamedTuple):
    """A name of some type, and the positions of the tokens that say it."""

    type: str
    # All that it is a name for: ids for things and places. Own names come before synonyms.
    values: Sequence[Any]
    span: range

    @property
    def value(self) -> Any:
        return self.values[0]


class Gazetteer:
    """Names match whatever their letter case, spacing, plural, or way of writing a number."""

    def __init__(self, catalog: Catalog, grammar: Grammar) -> None:
        self._grammar, self._lists, self._longest = grammar, catalog.lists, 0
        self._stem = functools.lru_cache(_KEPT_STEMS)(grammar.names.stem)
        # For each spelling, the values of each type that it is a name for.
        self._spelt: dict[str, dict[str, list[Any]]] = defaultdict(dict)
        for kind, value, name in _names(catalog):
            stems = self._stems(name)
            if stems and value not in (values := self._spelt["".join(stems)].setdefault(kind, [])):
                values.append(value)
            if kind in self._lists:
                # One more, because a recogniser may split a word in two.
                self._longest = max(self._longest, len(stems) + 1)

    def find(self, said: Sequence[Token]) -> list[Mention]:
        """Every listed value in text order, but for those inside a longer one of the same list."""
        stems, found = [self._stem(token.text) for token in said], list[Mention]()
        reach: dict[str, int] = {}
        for start in range(len(said)):
            for end in range(min(len(said), start + self._longest), start, -1):
                for kind, values in self._spelt.get("".join(stems[start:end]), {}).items():
                    if kind in self._lists and end > reach.get(kind, 0):
                        reach[kind] = end
                        found.append(Mention(kind, values, range(start, end)))
        return found

    def values(self, name: str, kind: str) -> Sequence[Any]:
        """The values of this type that `name` is a name for."""
        return self._spelt.get("".join(self._stems(name)), {}).get(kind, ())

    def _stems(self, name: str) -> list[str]:
        return [self._stem(token.text) for token in self._grammar.numbers.tokens(name)]


def _names(catalog: Catalog) -> Iterator[tuple[str, Any, str]]:
    """Each type, value and name for it."""
    tables = {
        kind: [(value, value, synonyms) for value, synonyms in catalog.names(kind).items()]
        for kind in ("kind", *catalog.lists)
    }
    tables["room"] = [(area.id, area.name, area.aliases) for area in catalog.home.areas]
    tables["device"] = [(thing.id, thing.name, thing.aliases) for thing in catalog.home.things]
    for kind, entries in tables.items():
        yield from ((kind, value, name) for value, name, _ in entries)
        yield from ((kind, value, name) for value, _, others in entries for name in others)

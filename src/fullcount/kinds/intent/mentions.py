"""Find the names of things, places, kinds and listed values in a text."""

import functools
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from fullcount.commands import pauses
from fullcount.core.home import Area, Floor, Thing
from fullcount.core.text import unaccented
from fullcount.kinds.intent.catalog import FLOOR, HOME_TYPES, Catalog
from fullcount.language.grammar import Grammar
from fullcount.language.numbers import Token

_SHORTEST_SOUND = 3
_KEPT_STEMS = 4096

# For each spelling, the values of each type that it is a name for.
_Index = dict[str, dict[str, list[Any]]]


class Mention(NamedTuple):
    """A name of some type, said in tokens `start` up to `end`."""

    type: str
    # All that it is a name for: ids for things and places. Own names come before synonyms.
    values: Sequence[Any]
    start: int
    end: int
    match: Literal["spelt", "reworded", "misheard"] = "spelt"

    @property
    def value(self) -> Any:
        return self.values[0]

    @property
    def span(self) -> range:
        return range(self.start, self.end)

    @property
    def is_thing(self) -> bool:
        """Whether it names something in the home: a device, a kind or a place."""
        return self.type in HOME_TYPES or self.type == FLOOR

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


class Gazetteer:
    """Names match whatever their letter case, spacing, plural, or way of writing a number.

    Those in the home also match without accents, in another order, and with another word for
    their kind.
    """

    def __init__(self, catalog: Catalog, grammar: Grammar) -> None:
        self._grammar = grammar
        self._stem = functools.lru_cache(_KEPT_STEMS)(grammar.names.stem)
        self._spelt: _Index = defaultdict(dict)
        self._reworded: _Index = defaultdict(dict)
        self._sounded: _Index = defaultdict(dict)
        self._longest = 0
        named = [(kind, value, self._stems(name)) for kind, value, name in _names(catalog)]
        for kind, value, stems in named:
            _add(self._spelt, "".join(stems), kind, value)
            _add(self._sounded, grammar.names.sound("".join(stems)), kind, value)
            # One more, because a recogniser may split a word in two.
            self._longest = max(self._longest, len(stems) + 1)
        for kind, value, stems in named:
            # A room and a kind mean all such things there, so such a name counts only as spelt.
            is_generic = "room" in self._spelt.get("".join(stems[:-1]), ())
            if kind in (*HOME_TYPES, FLOOR) and not (is_generic and self._kind(stems[-1])):
                _add(self._reworded, self._rewording(stems), kind, value)

    def find(self, said: Sequence[Token], text: str) -> list[Mention]:
        """Every mention in text order, but for those inside a longer one of the same type."""
        stems, found = [self._stem(token.text) for token in said], list[Mention]()
        for start, end in self._spans(len(said)):
            spelt = self._spelt.get("".join(stems[start:end]))
            if spelt is None and end - start > 2:
                digits = self._grammar.names.heard_for_digits
                inner = (digits.get(stem, stem) for stem in stems[start + 1 : end - 1])
                spelt = self._spelt.get("".join([stems[start], *inner, stems[end - 1]]))
            found += [Mention(kind, values, start, end) for kind, values in (spelt or {}).items()]
            reworded = self._reworded and self._reworded.get(self._rewording(stems[start:end]))
            if reworded and not spelt and self._is_one_name(said, start, end, text):
                found += [Mention(k, v, start, end, "reworded") for k, v in reworded.items()]
        return _outermost(found)

    def misheard(self, said: Sequence[Token], known: Container[str]) -> list[Mention]:
        """Names in the home that only sound right. A `known` word is taken as it is."""
        odd = [token.text not in known and token.value is None for token in said]
        found = []
        for start, end in self._spans(len(said)):
            if any(odd[start:end]):
                spelt = "".join(self._stem(token.text) for token in said[start:end])
                sound = self._grammar.names.sound(spelt)
                if len(sound) >= _SHORTEST_SOUND and spelt not in self._spelt:
                    sounded = self._sounded.get(sound, {}).items()
                    found += [Mention(k, v, start, end, "misheard") for k, v in sounded]
        return [mention for mention in _outermost(found) if mention.is_thing]

    def values(self, name: str, kind: str) -> Sequence[Any]:
        """The values of this type that `name` is a name for."""
        return self._spelt.get("".join(self._stems(name)), {}).get(kind, ())

    def _stems(self, name: str) -> list[str]:
        return [self._stem(token.text) for token in self._grammar.numbers.tokens(name)]

    def _kind(self, stem: str) -> str | None:
        kinds = self._spelt.get(stem, {}).get("kind")
        return f"@{kinds[0]}" if kinds else None

    def _rewording(self, stems: Sequence[str]) -> str:
        """What the different ways of saying one name have in common."""
        if len(stems) > 1:
            same = self._grammar.names.same_words
            stems = [self._kind(stem) or same.get(stem, stem) for stem in stems]
        return " ".join(sorted(unaccented(stem) for stem in stems if stem))

    def _is_one_name(self, said: Sequence[Token], start: int, end: int, text: str) -> bool:
        """Not so across a pause, or where the last word is a particle or has a unit after it."""
        following = said[end].text if end < len(said) else ""
        return not (
            said[end - 1].text in self._grammar.words.particles
            or self._grammar.numbers.unit(following)
            or pauses.between(text, said[start], said[end - 1])
        )

    def _spans(self, length: int) -> Iterator[tuple[int, int]]:
        for start in range(length):
            for end in range(min(length, start + self._longest), start, -1):
                yield start, end


def named_things(mentions: Sequence[Mention]) -> list[Mention]:
    """The things that are said, in order. The longest name wins, and then a device's."""
    kept: list[Mention] = []
    things = (mention for mention in mentions if mention.is_thing)
    for mention in sorted(
        things, key=lambda m: (m.start - m.end, m.match != "spelt", m.type != "device")
    ):
        if not any(mention.overlaps(other) for other in kept):
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)


def _names(catalog: Catalog) -> Iterator[tuple[str, Any, str]]:
    """Each type, value and name for it."""
    home = catalog.home
    places: dict[str, Sequence[Area | Thing | Floor]] = {
        "room": home.areas,
        "device": home.things,
        FLOOR: home.floors,
    }
    tables = {
        kind: [(value, value, synonyms) for value, synonyms in catalog.names(kind).items()]
        for kind in ("kind", *catalog.lists)
    } | {kind: [(one.id, one.name, one.aliases) for one in some] for kind, some in places.items()}
    for kind, entries in tables.items():
        yield from ((kind, value, name) for value, name, _ in entries)
        yield from ((kind, value, name) for value, _, others in entries for name in others)


def _add(index: _Index, key: str, kind: str, value: Any) -> None:
    if key and value not in (values := index[key].setdefault(kind, [])):
        values.append(value)


def _outermost(found: list[Mention]) -> list[Mention]:
    """Relies on the order of `_spans`: by start, and the longest first."""
    reach: dict[str, int] = {}
    kept = []
    for mention in found:
        if mention.end > reach.get(mention.type, 0):
            reach[mention.type] = mention.end
            kept.append(mention)
    return kept

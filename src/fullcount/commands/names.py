"""The words of a home's names, so that a part of a name finds its thing."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, permutations

from rapidfuzz import process
from rapidfuzz.distance import OSA

from fullcount.commands.lexicon import STOREYS, Lexicon
from fullcount.commands.target import Term
from fullcount.core.home import Area, Floor, Home, Thing

# A shorter word is one letter from too many others, and a longer one can spare two.
_SHORTEST_MISHEARD, _SPARES_TWO = 4, 8
_SHORTEST_SOUND = 3
# The word in a brand's name, such as "iKettle".
_HUMP = re.compile(r"(?<=[a-z])[A-Z][a-z]+")

Stems = tuple[str, ...]


class Index:
    """Of things, of areas or of floors. Each table gives ids."""

    def __init__(self) -> None:
        # By a stem or a group, such as "kind:tv", that one of its names has.
        self.having: dict[str, set[str]] = defaultdict(set)
        # By a whole name, and by that name's words without their order and articles.
        self.whole: dict[Stems, list[str]] = defaultdict(list)
        self.wordings: dict[str, list[frozenset[str]]] = defaultdict(list)

    def with_all(self, stems: Iterable[str]) -> set[str]:
        return set.intersection(*(self.having.get(stem, set()) for stem in stems))

    def with_group(self, group: str | None) -> set[str]:
        return self.having.get(group or "", set())


class Names:
    def __init__(self, home: Home, lexicon: Lexicon) -> None:
        self.home, self.lexicon, self.every = home, lexicon, set(home.thing)
        self.things, self.areas, self.floors = Index(), Index(), Index()
        # Each stem with a word that has it, and each pair of stems that stand side by side.
        self.words: dict[str, str] = {}
        self.pairs: set[tuple[str, str]] = set()
        self.plural_names: set[str] = set()
        self._read = functools.cache(self._reading)
        self.longest = 0
        for index, entries in self.tables():
            for entry in entries:
                self._add(index, entry)
        self._read.cache_clear()
        # Of two floors, the one that is not upstairs is downstairs, whatever it is called.
        for one, other in permutations(STOREYS) if len(home.floors) == 2 else ():
            if len(told := self.floors.with_group(one)) == 1:
                self.floors.having[other] |= home.floor.keys() - told
        self.in_domain: dict[str | None, set[str]] = defaultdict(set)
        self.in_class: dict[str | None, set[str]] = defaultdict(set)
        self.in_area: dict[str | None, set[str]] = defaultdict(set)
        for thing in home.things:
            self.in_domain[thing.kind].add(thing.id)
            self.in_class[thing.device_class or thing.kind].add(thing.id)
            self.in_area[thing.area].add(thing.id)
        self._joined = {one + other: (one, other) for one, other in self.pairs}

    def tables(self) -> list[tuple[Index, Sequence[Thing | Area | Floor]]]:
        home = self.home
        return [(self.things, home.things), (self.areas, home.areas), (self.floors, home.floors)]

    def is_name(self, stems: Stems) -> bool:
        return stems in self.things.whole or self.is_place(stems)

    def is_place(self, stems: Stems) -> bool:
        return stems in self.areas.whole or stems in self.floors.whole

    def halves(self, word: str) -> tuple[str, str] | None:
        """Two words of names that were written as one: "livingroom"."""
        found = self._joined.get(self.lexicon.stem(word))
        return (self.words[found[0]], self.words[found[1]]) if found else None

    def of_domains(self, domains: Iterable[str]) -> set[str]:
        return set().union(*(self.in_domain.get(domain, ()) for domain in domains))

    def of_kind(self, term: Term, among: set[str]) -> set[str]:
        """Those of the things that a word for a kind stands for."""
        return among & self.of_domains([term.kind or ""])

    def is_general(self, kind: str) -> bool:
        """Whether a word for this kind always means the whole of it, and never one thing's name."""
        return True

    def by_custom(self, terms: Sequence[Term]) -> set[str]:
        """The things that people call so, though no name of theirs has the words."""
        return set()

    def in_places(self, areas: Iterable[str], floors: Iterable[str] = ()) -> set[str]:
        floors = set(floors)
        above = [area.id for area in self.home.areas if area.floor in floors] if floors else []
        return set().union(*(self.in_area.get(area, ()) for area in (*areas, *above)))

    def misheard(self, word: str, is_ordinary: bool) -> str | None:
        """The one word of a name that this may be. An ordinary word has to sound just the same."""
        lexicon, stem = self.lexicon, self.lexicon.stem(word)
        alike = self._by_sound.get(lexicon.sound(stem), []) if len(word) >= _SHORTEST_SOUND else []
        if not alike and not is_ordinary and len(word) >= _SHORTEST_MISHEARD:
            most = 2 if len(word) >= _SPARES_TWO else 1
            found = process.extract(stem, self._stems, scorer=OSA.distance, score_cutoff=most)
            alike = [near for near, far, _ in found if far == found[0][1] and near[0] == stem[0]]
        return self._hearable[alike[0]] if len(alike) == 1 else None

    @functools.cached_property
    def _hearable(self) -> dict[str, str]:
        nouns = {self.lexicon.stem(noun): noun for noun in sorted(self.lexicon.nouns, reverse=True)}
        return {s: w for s, w in (nouns | self.words).items() if len(s) > 2 and s.isalpha()}

    @functools.cached_property
    def _stems(self) -> list[str]:
        return list(self._hearable)

    @functools.cached_property
    def _by_sound(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for stem in self._hearable:
            found[self.lexicon.sound(stem)].append(stem)
        return found

    def _add(self, index: Index, entry: Thing | Area | Floor) -> None:
        for name in (entry.name, *entry.aliases):
            stems, content, groups, is_plural = self._read(name)
            if stems:
                index.whole[stems].append(entry.id)
                index.wordings[entry.id].append(content)
                self.plural_names.update([entry.id] if is_plural else [])
                for key in (*stems, *groups):
                    index.having[key].add(entry.id)

    def _reading(self, name: str) -> tuple[Stems, frozenset[str], list[str], bool]:
        lexicon = self.lexicon
        words = [token.text for token in lexicon.tokens(name.replace("_", " "))]
        stems = tuple(map(lexicon.stem, words))
        self.words.update(zip(stems, words, strict=True))
        self.pairs.update(pairwise(stems))
        self.longest = max(self.longest, len(stems))
        humps = (lexicon.entry(hump.lower()) for hump in _HUMP.findall(name))
        groups = [entry.group for entry in humps if entry and entry.group]
        content, at, is_plural = set(stems), 0, False
        while at < len(words):
            entry, end = lexicon.longest(words, at)
            if entry and entry.group:
                groups += [entry.group, *entry.wider]
                is_plural |= lexicon.grammar.names.is_plural(words[end - 1])
            elif entry and entry.cues & {"article", "glue"} and at + 1 < len(words):
                content -= set(stems[at:end])
            at = end if entry and entry.group else at + 1
        return stems, frozenset(content or stems), groups, is_plural

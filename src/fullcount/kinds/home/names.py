"""The names of a Home Assistant house, with what its domains and device classes add to them."""

import functools
from collections.abc import Iterable, Sequence

from fullcount.commands import resolver
from fullcount.commands.lexicon import Lexicon
from fullcount.commands.names import Names
from fullcount.commands.target import Target, Term
from fullcount.core.home import Home, Thing
from fullcount.core.text import fold
from fullcount.kinds.home.frame import DeclinedError
from fullcount.kinds.home.intents import ENTRANCES, OPENED, SORTS, SWITCHED

# A plug is often named after what it feeds.
_STAND_INS = ("switch", "input_boolean", "fan", "water_heater")
# A stem as short as this is also that of some common word.
_SHORT = 3


class HouseNames(Names):
    def __init__(self, home: Home, lexicon: Lexicon) -> None:
        super().__init__(home, lexicon)
        self._domains: dict[str, list[str]] = {}

    @functools.cached_property
    def asking(self) -> "HouseNames":
        """The same names in the words of questions, for a language that has a pack."""
        return HouseNames(self.home, self.lexicon.asking)

    def sorted(self, ids: Iterable[str]) -> list[Thing]:
        return [self.home.thing[one] for one in sorted(ids)]

    def in_room(self, area: str | None) -> set[str]:
        return self.in_places([area] if area else [])

    def left_out(self, excepted: Target, among: set[str]) -> set[str]:
        """The things that an exception names: those among its command's own, if there are any."""
        own, anywhere = (resolver.match(self, excepted, some).ids for some in (among, self.every))
        if excepted.is_empty or not (own or anywhere):
            raise DeclinedError("unknown", "what is to be left out is not known")
        return anywhere if anywhere and (len(among) == 1 or not own) else own

    def domains_with(self, stem: str) -> list[str]:
        """Of the things that have the word in a name, if they are of few."""
        if stem not in self._domains:
            found = {one.partition(".")[0] for one in self.things.having.get(stem, ())}
            self._domains[stem] = sorted(found) if len(found) < 3 else []
        return self._domains[stem]

    def of_classes(self, classes: Iterable[str]) -> set[str]:
        """By device class, or by a word in the name."""
        tables = (
            self.in_class.get(c, set()) | self.things.with_group(f"kind:{c}") for c in classes
        )
        return set().union(*tables)

    @functools.cached_property
    def entrances(self) -> set[str]:
        """The covers that let someone in. One with no class counts if its name says so."""
        garages = (self.things.with_all([stem]) for stem in self.lexicon.garage)
        named = self.of_classes(ENTRANCES).union(*garages)
        covers = (self.home.thing[one] for one in named & self.in_domain["cover"])
        return {thing.id for thing in covers if thing.device_class in (None, *ENTRANCES)}

    @functools.cached_property
    def heads(self) -> set[str]:
        """The last words of the names of devices that have no word for their kind: "lantern"."""
        named = self.things.whole.items()
        devices = self.of_domains((*SWITCHED, *OPENED, "lock"))
        plain = (stems[-1] for stems, ids in named if not devices.isdisjoint(ids))
        return {
            one for one in plain if len(one) > _SHORT and not self.lexicon.entry(self.words[one])
        }

    @functools.cached_property
    def doors(self) -> set[str]:
        return self.entrances | self.in_domain["lock"]

    @functools.cached_property
    def spellings(self) -> list[tuple[str, str, str, str]]:
        """Every name as it is written: folded, its table, its owner's id, and itself."""
        return [
            (fold(name), table, entry.id, name)
            for table, (_, entries) in zip(("name", "area", "floor"), self.tables(), strict=True)
            for entry in entries
            for name in (entry.name, *entry.aliases)
        ]

    def is_general(self, kind: str) -> bool:
        return SORTS[kind].is_general

    def by_custom(self, terms: Sequence[Term]) -> set[str]:
        """A home's only lock is on its front door, unless its name or its room says otherwise."""
        locks, lexicon = self.of_domains(["lock"]), self.lexicon
        is_front = all(t.kind in ("door", "lock") or t.stems[-1] in lexicon.front for t in terms)
        if len(locks) != 1 or not is_front or not any(term.kind for term in terms):
            return set()
        garages = [area for stem in lexicon.garage for area in self.areas.with_all([stem])]
        return locks - self.of_classes(["door", "gate"]) - self.in_places(garages)

    def of_kind(self, term: Term, among: set[str]) -> set[str]:
        kind = term.kind or ""
        sort, things = SORTS[kind], self.things
        inside = among & self.of_domains(sort.domains)
        called = things.with_group(term.group)
        if kind == "light":
            called = called | things.with_group("kind:lamp")
        stand_ins = among & called & self.of_domains(_STAND_INS)
        if sort.is_general:
            return inside or stand_ins
        # A blind that is named after its window or door is neither.
        other = self.of_classes(("blind", "curtain", "shade", "shutter")) - self.of_classes([kind])
        is_shading = kind in ("window", "door")
        own = inside & (called | self.of_classes(sort.classes)) - (other if is_shading else set())
        if kind == "gate" and own & called:
            return own & called
        literal = (own | stand_ins) & things.with_all(term.stems)
        if literal and (kind == "heating" or (kind == "door" and len(term.stems) > 1)):
            # What has the very word in its name comes before the rest of its kind.
            return literal
        rest = set() if sort.unlike is None else inside - self.of_classes(sort.unlike)
        if kind in ("heating", "cooling"):
            # One unit often does both.
            rest = rest or inside
        return own or stand_ins or rest - self.entrances

"""Work out which things in a home some words stand for: a target, several, or none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fullcount.commands.resolver import candidates, speaker_areas
from fullcount.commands.target import Description
from fullcount.core.home import Home, Thing
from fullcount.core.text import plain

Scope = Literal["named", "all", "here", "unspecified"]


@dataclass(frozen=True)
class Target:
    scope: Scope
    kind: str | None = None
    area: str | None = None
    floor: str | None = None
    # The known things that fit. A home need not list them all, so a group may have none.
    things: tuple[Thing, ...] = ()

    @property
    def thing(self) -> Thing | None:
        """The one thing that it comes to, where it was named, or its kind and place were."""
        is_told = self.scope == "named" or (self.kind and self.area)
        return self.things[0] if is_told and len(self.things) == 1 else None


@dataclass(frozen=True)
class Unresolved:
    """With candidates the words are ambiguous, and with none they are unknown."""

    candidates: Sequence[str] = ()

    @property
    def reason(self) -> str:
        return "ambiguous" if self.candidates else "unknown"


def resolve(home: Home, said: Description, speaker: str | None = None) -> Target | Unresolved:
    """`speaker` is the area that the speaker is in, by id or name, if that is known."""
    if said.is_here and not said.areas and not said.things:
        here = speaker_areas(home, speaker)
        if speaker and not here:
            return Unresolved()
        said = replace(said, areas=here)
    if said.things:
        return _named(home, said)
    if said.floors and said.areas:
        said = replace(said, areas=[a for a in said.areas if home.area[a].floor in said.floors])
        if not said.areas:
            return Unresolved()
    parts = (said.kinds, said.areas, said.floors)
    if several := next((part for part in parts if len(part) > 1), None):
        return Unresolved(several)
    kind, area, floor = (part[0] if part else None for part in parts)
    fitting = tuple(candidates(home, said))
    if said.is_here:
        return Target("here", kind, area, floor, fitting if area else ())
    if said.is_all or (said.is_plural and (area or floor)):
        return Target("all", kind, area, floor, fitting)
    # The only one of its kind, unless the speaker is elsewhere and may mean another.
    is_only = kind and not (area or floor or said.is_plural) and len(fitting) == 1
    if is_only and (not speaker or fitting[0].area in speaker_areas(home, speaker)):
        area = fitting[0].area
    if kind and area and len(fitting) == 1:
        return Target("named", kind, area, floor, fitting)
    return Target("unspecified", kind, area, floor)


def are_apart(home: Home, one: Description, other: Description) -> bool:
    """Whether nothing, even something that the home does not list, can fit both."""

    def parts(said: Description) -> list[set[str | None]]:
        named = [home.thing[thing] for thing in said.things]
        return [
            set(said.things),
            set(said.kinds or (thing.kind for thing in named if thing.kind)),
            set(said.areas or (thing.area for thing in named if thing.area)),
            set(said.floors),
        ]

    return any(a and b and a.isdisjoint(b) for a, b in zip(parts(one), parts(other), strict=True))


def _named(home: Home, said: Description) -> Target | Unresolved:
    fitting = candidates(home, said)
    if len(fitting) == 1 and (said.is_plural or said.is_all):
        fitting = _namesakes(home, fitting[0])
    if len(fitting) != 1:
        return Unresolved([thing.id for thing in fitting])
    return Target("named", fitting[0].kind, fitting[0].area, None, (fitting[0],))


def _namesakes(home: Home, thing: Thing) -> list[Thing]:
    """What a plural may mean: each thing of its kind whose name has all its words."""
    own = set(plain(thing.name).split())
    alike = (other for other in home.things if other.kind == thing.kind)
    return [other for other in alike if own.issubset(plain(other.name).split())]

"""What a resolved target comes to in a catalog, which need not list every thing of the home."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from fullcount.commands import resolver
from fullcount.commands.names import Names
from fullcount.commands.target import Description, Target
from fullcount.core.home import Home, Thing

Scope = Literal["named", "all", "here", "unspecified"]


@dataclass(frozen=True)
class Scoped:
    scope: Scope
    kind: str | None = None
    area: str | None = None
    # The known things that fit. A group may have none.
    things: tuple[Thing, ...] = ()
    said: Description = field(default_factory=Description, compare=False)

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


def scoped(names: Names, target: Target, speaker: str | None = None) -> Scoped | Unresolved:
    """`speaker` is the area that the speaker is in, by id or name, if that is known."""
    home, said = names.home, resolver.described(names, target)
    if said is None:
        return Unresolved()
    if len(said.things) == 1:
        thing = home.thing[said.things[0]]
        return Scoped("named", thing.kind, thing.area, (thing,), said)
    here = resolver.speaker_areas(home, speaker)
    if said.is_here and not said.areas and speaker and not here:
        return Unresolved()
    placed = replace(said, areas=said.areas or here) if said.is_here else said
    parts = (said.things, said.kinds, placed.areas, said.floors)
    if several := next((part for part in parts if len(part) > 1), None):
        return Unresolved(several)
    return replace(_of_kind(home, placed, here if speaker else None), said=said)


def are_apart(names: Names, one: Target, other: Target) -> bool:
    """Whether nothing, even something that the catalog does not list, can fit both."""

    def parts(target: Target) -> list[set[str | None]]:
        said = resolver.described(names, target) or Description()
        named = [names.home.thing[thing] for thing in said.things]
        return [
            set(said.things),
            set(said.kinds or (thing.kind for thing in named if thing.kind)),
            set(said.areas or (thing.area for thing in named if thing.area)),
            set(said.floors),
        ]

    return any(a and b and a.isdisjoint(b) for a, b in zip(parts(one), parts(other), strict=True))


def _of_kind(home: Home, said: Description, here: Sequence[str] | None) -> Scoped:
    kind, area = (next(iter(part), None) for part in (said.kinds, said.areas))
    fitting, is_placed = tuple(resolver.candidates(home, said)), bool(area or said.floors)
    if said.is_here:
        return Scoped("here", kind, area, fitting if area else ())
    if said.is_all or (said.is_plural and is_placed):
        return Scoped("all", kind, area, fitting)
    if not kind or len(fitting) != 1:
        return Scoped("unspecified", kind, area)
    # The only one of its kind, unless the speaker is elsewhere and may mean another.
    if not (is_placed or said.is_plural) and (here is None or fitting[0].area in here):
        area = fitting[0].area
    return Scoped("named", kind, area, fitting) if area else Scoped("unspecified", kind)

"""Work out which things in a home some words stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

from fullcount.core.home import Home, Thing


@dataclass(frozen=True)
class Description:
    """What was said of a target. Each part lists the ids that its words fit, or is empty."""

    things: Sequence[str] = ()
    kinds: Sequence[str] = ()
    areas: Sequence[str] = ()
    floors: Sequence[str] = ()


def candidates(home: Home, said: Description) -> list[Thing]:
    """The things that fit every part of what was said. None means that it is unknown."""

    def fits(thing: Thing) -> bool:
        floor = home.area[thing.area].floor if thing.area else None
        parts = ((said.kinds, thing.kind), (said.areas, thing.area), (said.floors, floor))
        return all(own in wanted for wanted, own in parts if wanted)

    named = [home.thing[one] for one in said.things] or home.things
    return [thing for thing in named if fits(thing)]

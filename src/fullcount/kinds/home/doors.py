"""Which steps may let someone into the house."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from fullcount.commands import lexicon
from fullcount.commands.lexicon import Lexicon
from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home import groups
from fullcount.kinds.home.intents import ENTRANCES, HARMLESS, OFF, ON, SORTS

# What an opener's relay or routine may be. Only its name can tell that it works a door.
_OPENERS = ("switch", "input_boolean", "button", "input_button", "script", "scene")
_DOOR_WORDS = {"kind:door", "kind:gate", "kind:lock"}
_SHADING_WORDS = {f"kind:{k}" for k, s in SORTS.items() if "cover" in s.domains} - _DOOR_WORDS
# These say what an opener is made of, and not what it works.
_NEUTRAL = {"kind:switch", "kind:plug", "kind:button", "kind:scene", "kind:cover"}
_KEPT_THINGS = 50_000


@dataclass(frozen=True)
class Doors:
    snapshot: Snapshot
    # The languages that the home's names may be in, besides English.
    languages: Sequence[str | None] = ()

    def has(self, thing: Thing) -> bool:
        """Whether it is a lock, a garage, a gate or a door, or works one."""
        if thing.kind == "cover" and thing.device_class in ENTRANCES:
            return True
        if thing.kind in ("cover", *_OPENERS):
            return _is_named_so(thing, frozenset(map(lexicon.of, (None, *self.languages))))
        return thing.kind == "lock"

    def may_open(self, intent: str, thing: Thing, position: object = None) -> bool:
        """Whether it may unlock or open a door: the thing, or one in the group or scene it is."""
        if intent in HARMLESS:
            return False
        known = self.snapshot.home.thing
        reached = (known.get(one) or unlisted(one) for one in groups.reach(self.snapshot, thing.id))
        # Nothing tells which way a scene sets a door.
        return any(
            door.kind != thing.kind or _opens(intent, door, position)
            for door in filter(self.has, reached)
        )


def unlisted(id_: str) -> Thing:
    """A group's member that the home lacks, of which only the id is known."""
    return Thing(id_, "", kind=id_.partition(".")[0])


def _opens(intent: str, door: Thing, position: object) -> bool:
    if door.kind == "lock":
        return intent != ON
    # A relay may open a door by going off as well as by going on.
    return door.kind != "cover" or not (intent in (OFF, "HassStopMoving") or position == 0)


@functools.lru_cache(_KEPT_THINGS)
def _is_named_so(thing: Thing, lexicons: frozenset[Lexicon]) -> bool:
    """By any of its names, or its id. A cover with no class is a door unless named otherwise."""
    names = (thing.name, *thing.aliases, thing.id.partition(".")[2].replace("_", " "))
    meanings = [{*one.meanings(name)} - _NEUTRAL for one in lexicons for name in names]
    if thing.kind != "cover":
        return any(map(_is_door, meanings))
    is_unknown = not thing.device_class and not any(said & _SHADING_WORDS for said in meanings)
    is_garage = any({"garage", "kind:shutter"} <= said for said in meanings)
    return is_unknown or is_garage or any(map(_is_door, meanings))


def _is_door(said: set[str]) -> bool:
    """A door's light, its bell and its blind are no doors, but what is said to open one is."""
    others = {one for one in said - _DOOR_WORDS if one.startswith(("kind:", "appliance:"))}
    if "unlock" in said or (said & {"open", "opener"} and said & {"garage", *_DOOR_WORDS}):
        return True
    return not others and bool(said & _DOOR_WORDS or ("garage" in said and "?" not in said))

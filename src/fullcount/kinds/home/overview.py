"""A house as its owner would check it: what is where, and what a voice cannot reach."""

from collections import defaultdict
from typing import Any

from fullcount.core.home import Snapshot, Thing
from fullcount.core.text import spoken
from fullcount.kinds.home.names import HouseNames


def of(snapshot: Snapshot, names: HouseNames) -> dict[str, Any]:
    home = snapshot.home

    def shown(thing: Thing) -> dict[str, Any]:
        state = snapshot.state(thing)
        unit = state.attributes.get("unit_of_measurement") if state.value != "unavailable" else ""
        return {
            "id": thing.id,
            "name": thing.name,
            "aliases": thing.aliases,
            "kind": spoken(thing.device_class or thing.kind or ""),
            "room": thing.area and home.area[thing.area].name,
            "state": state.value and f"{state.value} {unit or ''}".strip(),
        }

    rooms: dict[str | None, list[dict[str, Any]]] = {a.id: [] for a in home.areas} | {None: []}
    for thing in home.things:
        rooms[thing.area].append(shown(thing))
    return {
        "alike": [list(map(shown, things)) for things in _alike(names)],
        "rooms": [{"name": id_ and home.area[id_].name, "things": t} for id_, t in rooms.items()],
    }


def _alike(names: HouseNames) -> list[list[Thing]]:
    """Groups in which some thing cannot be singled out by any of its names, its kind and its room.

    Names count as the reader hears them: without letter case, punctuation, plurals or word order.
    """
    home, sharing = names.home, defaultdict[object, list[Thing]](list)
    rooms = {id_: frozenset(said) for id_, said in names.areas.wordings.items()}

    def keys(thing: Thing) -> list[tuple[object, ...]]:
        """A thing that is in no room is confused with its namesakes in every room."""
        wordings = names.things.wordings.get(thing.id, ())
        return [(thing.kind, said, rooms.get(thing.area or "")) for said in wordings]

    for thing in home.things:
        own = keys(thing)
        for key in {*own, *((kind, said, None) for kind, said, _ in own)}:
            sharing[key].append(thing)
    groups = {
        tuple(one.id for one in sharing[own[0]]): sharing[own[0]]
        for own in map(keys, home.things)
        if own and all(len(sharing[key]) > 1 for key in own)
    }
    return list(groups.values())

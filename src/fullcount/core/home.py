"""A home at one moment: its floors, its areas and the things in them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any, NamedTuple

from fullcount.core.device import Device
from fullcount.core.errors import InputError

# One of a list's items, of a calendar's events, or of a forecast's days.
Row = Mapping[str, Any]


@dataclass(frozen=True)
class Floor:
    id: str
    name: str
    aliases: Sequence[str] = ()


@dataclass(frozen=True)
class Area:
    id: str
    name: str
    aliases: Sequence[str] = ()
    # A floor's id.
    floor: str | None = None


@dataclass(frozen=True)
class Thing:
    id: str
    name: str
    aliases: Sequence[str] = ()
    kind: str | None = None
    # An area's id.
    area: str | None = None
    # A narrower kind, such as "garage" for a cover.
    device_class: str | None = None


@dataclass(frozen=True)
class Home:
    """Names may repeat. Ids may not, among floors, among areas or among things."""

    floors: tuple[Floor, ...] = ()
    areas: tuple[Area, ...] = ()
    things: tuple[Thing, ...] = ()

    def __post_init__(self) -> None:
        tables: dict[str, tuple[Floor | Area | Thing, ...]]
        tables = {"floors": self.floors, "areas": self.areas, "things": self.things}
        for what, entries in tables.items():
            seen: set[str] = set()
            for entry in entries:
                if entry.id in seen:
                    raise InputError(f'two {what} have the id "{entry.id}"')
                seen.add(entry.id)
        for area in self.areas:
            if area.floor and area.floor not in self.floor:
                raise InputError(f'"{area.name}" is on the unknown floor "{area.floor}"')
        for thing in self.things:
            if thing.area and thing.area not in self.area:
                raise InputError(f'"{thing.name}" is in the unknown area "{thing.area}"')

    @classmethod
    def of(cls, devices: Iterable[Device], rooms: Mapping[str, Sequence[str]]) -> "Home":
        """A home where each name is its own id. `rooms` gives each room's other names."""
        things = tuple(Thing(d.name, d.name, d.synonyms, d.kind, d.room) for d in devices)
        named = {**{thing.area: () for thing in things if thing.area}, **rooms}
        return cls((), tuple(Area(name, name, aliases) for name, aliases in named.items()), things)

    @cached_property
    def floor(self) -> Mapping[str, Floor]:
        return {floor.id: floor for floor in self.floors}

    @cached_property
    def area(self) -> Mapping[str, Area]:
        return {area.id: area for area in self.areas}

    @cached_property
    def thing(self) -> Mapping[str, Thing]:
        return {thing.id: thing for thing in self.things}

    @cached_property
    def devices(self) -> tuple[Device, ...]:
        return tuple(
            Device(t.name, t.kind, t.area and self.area[t.area].name, t.aliases)
            for t in self.things
        )


class State(NamedTuple):
    """What a thing is doing. A `value` of None is not known."""

    value: str | None = None
    attributes: Mapping[str, Any] = {}

    def number(self, attribute: str) -> float | None:
        """Templates and spreadsheets often give one as text."""
        try:
            number = float(self.attributes.get(attribute, ""))
        except (TypeError, ValueError, OverflowError):
            return None
        return number if math.isfinite(number) else None

    def rows(self, attribute: str) -> list[Row] | None:
        """An attribute that holds a list's items, events or a forecast. None where it is absent."""
        found = self.attributes.get(attribute)
        if not isinstance(found, list | tuple):
            return None
        return [row if isinstance(row, Mapping) else {"summary": row} for row in found]

    def listed(self, attribute: str) -> list[str] | None:
        """An attribute that holds several names, or one. None where it is absent."""
        found = self.attributes.get(attribute)
        if isinstance(found, str):
            return [found]
        return list(map(str, found)) if isinstance(found, list | tuple | set) else None


@dataclass(frozen=True)
class Snapshot:
    """States change far more often than names do, so they are kept apart from the home."""

    home: Home = field(default_factory=Home)
    states: Mapping[str, State] = field(default_factory=dict)
    # Where the home is, if that is not where this machine's clock is set for.
    time_zone: tzinfo | None = None
    # The area, if it has one, of each satellite that can make an announcement. None is not known.
    announcers: Sequence[str | None] | None = None

    def state(self, thing: Thing) -> State:
        return self.states.get(thing.id) or State()

    def now(self) -> datetime:
        return datetime.now().astimezone(self.time_zone)

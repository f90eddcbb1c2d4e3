"""What a feature can be asked for: intents, their params, and the things in a home."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from fullcount.core import limits
from fullcount.core.device import Device
from fullcount.core.errors import InputError, suggest
from fullcount.core.home import Home

# A param's type is one of these, or the name of one of the catalog's lists.
HOME_TYPES = ("kind", "room", "device")
PARSED_TYPES = ("number", "duration", "time")
BUILT_IN_TYPES = (*HOME_TYPES, *PARSED_TYPES, "text")

# Values, each with its other names.
Names = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Param:
    """`types` are tried in order. The rest is learned from the examples."""

    types: tuple[str, ...]
    # False where the types were inferred, and so cannot be held against a model's reply.
    declared: bool = True
    # The value meant when none is said.
    implied: Any = None
    # Whether nearly every example has it, so that a model is asked when none is found.
    needed: bool = False
    # The one unit that the examples give its numbers in, if they keep to one.
    unit: str | None = None


@dataclass(frozen=True)
class Intent:
    description: str = ""
    # None until they are declared or inferred.
    params: Mapping[str, Param] | None = None
    params_declared: bool = False
    sensitive: bool = False
    # False for a question, which changes nothing. None until declared or inferred.
    action: bool | None = None
    # The kinds of thing that it can act on. None leaves that to its examples.
    kinds: tuple[str, ...] | None = None
    # Whether the feature itself calls it sensitive or an action, so that it is guarded anywhere.
    is_marked: bool = False
    # The moods that its examples are not in, and those of them that bar it even when unguarded.
    rare_moods: tuple[str, ...] = ()
    barred_moods: tuple[str, ...] = ()
    # Where a few of an action's examples are negated: their verbs, which alone may be negated.
    negated_verbs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Catalog:
    intents: Mapping[str, Intent] = field(default_factory=dict)
    otherwise: str | None = None
    # The types of params that an intent does not type itself.
    param_types: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The rooms and kinds that the feature declares. The home may have more.
    rooms: Names = field(default_factory=dict)
    kinds: Names = field(default_factory=dict)
    lists: Mapping[str, Names] = field(default_factory=dict)
    home: Home = field(default_factory=Home)

    def __post_init__(self) -> None:
        tables = (self.intents, self.rooms, self.kinds, self.home.things, *self.lists.values())
        if (size := sum(map(len, tables))) > limits.CATALOG.most:
            raise InputError(limits.CATALOG.breach(size))

    def names(self, kind: str) -> Names:
        """The values of a type with their synonyms; empty for types that have no list."""
        if kind == "device":
            return {thing.name: thing.aliases for thing in self.home.things}
        if kind == "room":
            return {area.name: area.aliases for area in self.home.areas}
        if kind == "kind":
            return {**{thing.kind: () for thing in self.home.things if thing.kind}, **self.kinds}
        return self.lists.get(kind, {})

    def name_of(self, kind: str, value: Any) -> Any:
        """What a param holds for a value of this type: a thing's or a room's name, not its id."""
        if kind == "device":
            return self.home.thing[value].name
        return self.home.area[value].name if kind == "room" else value

    @property
    def is_home(self) -> bool:
        """Whether its actions move real things, which makes a wrong one dearer than a refusal."""
        return bool(self.home.things or self.home.areas or self.kinds)

    def is_guarded(self, name: str) -> bool:
        """Whether the intent is given only when every word of the text is accounted for."""
        intent = self.intents[name]
        return bool(intent.action) and (intent.is_marked or self.is_home)

    @property
    def joins_commands(self) -> bool:
        """Whether a text may hold several. Bare labels describe a text whole, however long."""
        return any(
            intent.action and (intent.params or self.is_guarded(name))
            for name, intent in self.intents.items()
        )

    def bars(self, name: str, mood: str) -> bool:
        """Whether a text in this mood never asks for the intent."""
        intent = self.intents[name]
        return mood in (intent.rare_moods if self.is_guarded(name) else intent.barred_moods)

    def slots(self, intent: str) -> dict[str, str]:
        """The intent's param for a device, for a kind and for a room, where it has them."""
        typed = reversed(list(self.params_of(intent).items()))
        return {param.types[0]: name for name, param in typed if param.types[0] in HOME_TYPES}

    def params_of(self, intent: str) -> Mapping[str, Param]:
        return self.intents[intent].params or {}

    def with_devices(self, devices: Iterable[Device]) -> "Catalog":
        devices = tuple(devices)
        seen: set[str] = set()
        for device in devices:
            if not isinstance(device, Device) or not device.name.strip():
                raise InputError(f"{device!r} is not a fullcount.Device with a name")
            if isinstance(device.synonyms, str):
                raise InputError(f'the synonyms of "{device.name}" must be a list')
            if device.name.casefold() in seen:
                raise InputError(f'two devices are named "{device.name}"')
            seen.add(device.name.casefold())
        kinds, rooms = _by_any_name(self.kinds), _by_any_name(self.rooms)
        named = (
            replace(
                device,
                kind=kinds.get((device.kind or "").casefold(), device.kind),
                room=rooms.get((device.room or "").casefold(), device.room),
            )
            for device in devices
        )
        return replace(self, home=Home.of(named, self.rooms))

    def as_declared(self) -> dict[str, Any]:
        """What fits and recordings are keyed by. To change its shape is to orphan recordings."""
        intents = {
            name: {
                "description": intent.description,
                "params": {key: param.types for key, param in self.params_of(name).items()},
                "params_declared": intent.params is not None,
                "sensitive": intent.sensitive,
                "action": intent.action,
                "kinds": intent.kinds,
            }
            for name, intent in self.intents.items()
        }
        return {
            "intents": intents,
            "otherwise": self.otherwise,
            "param_types": self.param_types,
            "rooms": self.rooms,
            "kinds": self.kinds,
            "lists": self.lists,
            "devices": [asdict(device) for device in self.home.devices],
        }


def _by_any_name(names: Names) -> dict[str, str]:
    synonyms = {name.casefold(): value for value, others in names.items() for name in others}
    return synonyms | {value.casefold(): value for value in names}


def unknown_type(kind: str, lists: Iterable[str]) -> str | None:
    """What to say of a type that does not exist; None for one that does."""
    known = [*BUILT_IN_TYPES, *lists]
    return None if kind in known else f'unknown type "{kind}"{suggest(kind, known)}'

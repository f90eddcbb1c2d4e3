"""Read a house from Home Assistant over its websocket. Nothing here changes anything in it."""

import itertools
import json
import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from fullcount.core import limits
from fullcount.core.errors import InputError, OutageError
from fullcount.core.text import clip, visible
from fullcount.models import progress
from fullcount.models.house_contents import Fetcher

TOKEN, FETCHED = "HASS_TOKEN", "fetched"
_WAIT_S = 15
# A link that died without a word is noticed within two of these.
_PING_S = 5
# All the states of a house with some thousands of entities come as one message.
_MOST_BYTES = 200_000_000
_REGISTRIES = ("entity", "area", "floor", "device")
# The attributes that a command or a question can use: those that tell what a thing is doing, and
# those that tell what it can do. Others hold pictures' addresses, with tokens in them.
CHANGING = {
    "brightness", "color_temp_kelvin", "current_humidity", "current_position",
    "current_temperature", "fan_mode", "humidity", "hvac_action", "is_volume_muted",
    "media_title", "mode", "percentage", "target_temp_high", "target_temp_low", "temperature",
    "volume_level", "app_name", "battery_level", "media_artist", "pressure", "source", "uv_index",
    "wind_speed",
}  # fmt: skip
_ATTRIBUTES = CHANGING | {
    "available_modes", "code_format", "fan_modes", "hvac_modes", "max_color_temp_kelvin",
    "max_humidity", "max_temp", "min_color_temp_kelvin", "min_humidity", "min_temp",
    "percentage_step", "supported_color_modes", "supported_features", "target_temp_step",
    "temperature_unit", "unit_of_measurement", "precipitation_unit", "pressure_unit",
    "wind_speed_unit",
}  # fmt: skip
# Scenes and the group helper list members in the first; Zigbee, MQTT and Hue groups in the second.
_MEMBER_LISTS = ("entity_id", "group_entities")
# Home Assistant's own entities, which are in no registry and which nobody asks about.
_BUILT_IN = ("conversation.", "sun.", "zone.")
# AssistSatelliteEntityFeature.ANNOUNCE, and ConversationEntityFeature.CONTROL.
_ANNOUNCE, _CONTROL = 1, 1

Json = dict[str, Any]


@dataclass(frozen=True)
class Address:
    url: str
    host: str
    socket: str

    @classmethod
    def of(cls, url: str) -> "Address":
        try:
            parts = urlsplit(url.strip())
            host, _port = parts.hostname, parts.port
        except ValueError:
            host = None
        if not host or parts.scheme not in ("http", "https") or "@" in parts.netloc:
            raise InputError(
                "Home Assistant's address must look like http://homeassistant.local:8123"
            )
        # People copy the address of whichever page they have open, so any path is dropped.
        scheme = "wss" if parts.scheme == "https" else "ws"
        return cls(
            f"{parts.scheme}://{parts.netloc}", host, f"{scheme}://{parts.netloc}/api/websocket"
        )


def token() -> str:
    if found := os.environ.get(TOKEN, "").strip():
        return found
    raise InputError(
        f"set {TOKEN} to a long-lived access token, from your profile's Security page in Home "
        "Assistant. The user need not be an administrator."
    )


@dataclass
class House:
    """What is exposed to conversation agents, and where each satellite could be."""

    version: tuple[int, ...]
    floors: list[Json]
    areas: list[Json]
    # By id, shaped as in home.json.
    entities: dict[str, Json]
    # The area of every device and entity that has one, exposed or not, by its id.
    places: dict[str, str]
    time_zone: str | None = None
    # The ids of what has a state but may or may not be exposed: only an administrator can tell.
    unseen: list[str] = field(default_factory=list)
    # By an exposed entity's id, attributes that come from settings and not with its state.
    settings: dict[str, Json] = field(default_factory=dict)
    # The members of every group and scene, exposed or not.
    members: dict[str, list[str]] = field(default_factory=dict)
    # Whether each satellite, exposed or not, can announce just now.
    satellites: dict[str, bool] = field(default_factory=dict)
    # By an entity's id, the attribute with its items, events or forecast, where that was fetched.
    contents: dict[str, Json] = field(default_factory=dict)
    # Of each conversation agent, whether it may control the house. None is not known just now.
    agents: dict[str, bool | None] = field(default_factory=dict)
    # Those that Wyoming provides, which can send any intent whatever their features say.
    wyoming: set[str] = field(default_factory=set)

    def snapshot(self) -> Json:
        """As home.json has it."""
        return {
            "time_zone": self.time_zone,
            "announcers": [self.places.get(id_) for id_, can in self.satellites.items() if can],
            "floors": self.floors,
            "areas": self.areas,
            "entities": [self._whole(entity) for entity in self.entities.values()],
        }

    def take(self, change: Json) -> bool:
        """Apply the data of a state_changed event. Says whether the snapshot may have changed."""
        id_ = change["entity_id"]
        state = change["new_state"] or {"state": "unavailable", "attributes": {}}
        before = self._about(id_)
        # A group that is unavailable lists no members, but is a group all the same.
        if members := _members(id_, state):
            self.members[id_] = members
        elif state["state"] != "unavailable":
            self.members.pop(id_, None)
        if id_ in self.satellites:
            self.satellites[id_] = _can_announce(state)
        if id_.startswith("conversation."):
            features = state["attributes"].get("supported_features")
            is_known = isinstance(features, int) and state["state"] != "unavailable"
            self.agents[id_] = id_ in self.wyoming or (
                bool(features & _CONTROL) if is_known else None
            )
        if id_ in self.entities:
            self.entities[id_] = self.entities[id_] | _state(state, self.settings.get(id_, {}))
        return self._about(id_) != before

    def _about(self, id_: str) -> tuple[object, ...]:
        return self.entities.get(id_), self.members.get(id_), self.satellites.get(id_)

    def _whole(self, entity: Json) -> Json:
        if contents := self.contents.get(entity["id"]):
            return entity | {"attributes": entity["attributes"] | contents}
        return self._with_members(entity)

    def _with_members(self, entity: Json) -> Json:
        """A member that is not exposed has no entry to list its own, so they are listed here."""
        if entity["id"] not in self.members:
            return entity
        reached, waiting = dict[str, None](), deque(self.members[entity["id"]])
        while waiting:
            if (member := waiting.popleft()) not in reached and member != entity["id"]:
                reached[member] = None
                if member not in self.entities:
                    waiting.extend(self.members.get(member, ()))
        return entity | {"attributes": entity["attributes"] | {"entity_id": [*reached]}}


class Connection:
    def __init__(self, socket: Any, version: str) -> None:
        self._socket, self._ids, self._events = socket, itertools.count(1), deque[Json]()
        self._version = tuple(int(part) for part in version.split(".")[:2] if part.isdigit())
        self.fetcher = Fetcher(self._send)

    def house(self) -> House:
        """What home.json could not hold is left out, with a warning."""
        config = self._ask("get_config")
        registered = {one["entity_id"]: one for one in self._ask("config/entity_registry/list")}
        devices = {device["id"]: device for device in self._ask("config/device_registry/list")}
        floors = _floors(self._ask("config/floor_registry/list"))
        areas = _areas(self._ask("config/area_registry/list"), floors)
        places = _places(registered.values(), devices, {area["id"] for area in areas})
        listed = self._exposed()
        exposed = _marked_exposed(registered) if listed is None else listed
        entries = self._ask("config/entity_registry/get_entries", entity_ids=sorted(exposed))
        states = {state["entity_id"]: state for state in self._ask("get_states")}
        house = House(self._version, floors, areas, {}, places, _time_zone(config["time_zone"]))
        house.contents = self.fetcher.contents
        house.wyoming = {id_ for id_, entry in registered.items() if entry["platform"] == "wyoming"}
        for id_ in _within_limit(sorted(exposed & states.keys()), "entities"):
            entry = entries.get(id_) or {}
            house.entities[id_] = _entity(states[id_], entry, places.get(id_))
            house.settings[id_] = _settings(id_, entry.get("options", {}), config)
        for id_, entry in sorted(registered.items()):
            # An announcement to all passes over telephones, which would ring.
            if id_.startswith("assist_satellite.") and entry["platform"] != "voip":
                house.satellites[id_] = False
        for id_, state in states.items():
            house.take({"entity_id": id_, "new_state": state})
        if listed is None:
            unregistered = states.keys() - registered.keys()
            house.unseen = sorted(id_ for id_ in unregistered if not id_.startswith(_BUILT_IN))
        return house

    def subscribe(self) -> None:
        registries = (f"{kind}_registry_updated" for kind in _REGISTRIES)
        for name in ("state_changed", "core_config_updated", *registries):
            self._ask("subscribe_events", event_type=name)

    def next_event(self, wait_s: float) -> Json | None:
        """The fetcher's answers come as events of the type FETCHED."""
        try:
            return self._events.popleft() if self._events else self._as_event(self._receive(wait_s))
        except TimeoutError:
            return None

    def converse(self, wait_s: float, **said: str | None) -> Json:
        """What an agent answers to a text."""
        given = {key: value for key, value in said.items() if value}
        answer: Json = self._ask("conversation/process", wait_s, **given)
        return answer

    def _as_event(self, message: Json) -> Json | None:
        if message["type"] == "event":
            return dict(message["event"])
        return {"event_type": FETCHED} if self.fetcher.take(message) else None

    def _exposed(self) -> set[str] | None:
        """Only an administrator may list them."""
        try:
            listed = self._ask("homeassistant/expose_entity/list")["exposed_entities"]
        except PermissionError:
            return None
        return {id_ for id_, to in listed.items() if to.get("conversation")}

    def _send(self, command: str, **more: Any) -> int:
        self._socket.send(json.dumps({"id": (id_ := next(self._ids)), "type": command, **more}))
        return id_

    def _ask(self, command: str, wait_s: float = _WAIT_S, **more: Any) -> Any:
        id_ = self._send(command, **more)
        while (message := self._receive(wait_s)).get("id") != id_ or message["type"] == "event":
            self._events.extend(filter(None, [self._as_event(message)]))
        if message["success"]:
            return message["result"]
        if message["error"]["code"] == "unauthorized":
            raise PermissionError(f"this user may not use {command}")
        raise OutageError(f"Home Assistant refused {command}: {message['error']['message']}")

    def _receive(self, wait_s: float) -> Json:
        message: Json = json.loads(self._socket.recv(wait_s))
        return message


@contextmanager
def connected(address: Address, secret: str) -> Iterator[Connection]:
    """A wrong token is an InputError. Anything that trying again may mend is an OutageError."""
    from websockets.exceptions import InvalidHandshake, WebSocketException
    from websockets.sync.client import connect

    not_it = f"{address.url} answers, but not as Home Assistant does; check the address and port"
    try:
        with connect(
            address.socket, proxy=None, open_timeout=_WAIT_S, close_timeout=1, max_size=_MOST_BYTES,
            ping_interval=_PING_S, ping_timeout=_PING_S,
        ) as socket:  # fmt: skip
            hello = json.loads(socket.recv(_WAIT_S))
            if hello["type"] != "auth_required":
                raise OutageError(not_it)
            socket.send(json.dumps({"type": "auth", "access_token": secret}))
            if json.loads(socket.recv(_WAIT_S))["type"] != "auth_ok":
                raise InputError(f"Home Assistant at {address.url} refused the token in {TOKEN}")
            yield Connection(socket, hello["ha_version"])
    except (InvalidHandshake, LookupError, TypeError, json.JSONDecodeError) as error:
        raise OutageError(not_it) from error
    except (OSError, WebSocketException) as error:
        raise OutageError(f"cannot reach Home Assistant at {address.url}: {error}") from error


def read(url: str) -> House:
    with connected(Address.of(url), token()) as connection:
        house = connection.house()
        connection.fetcher.fetch(house.entities.values())
        while connection.fetcher.is_waiting():
            connection.next_event(_PING_S)
        return house


def _marked_exposed(registered: dict[str, Json]) -> set[str]:
    marks = {id_: one["options"].get("conversation", {}) for id_, one in registered.items()}
    return {id_ for id_, mark in marks.items() if mark.get("should_expose")}


def _floors(listed: list[Json]) -> list[Json]:
    return _within_limit([floor for _, floor in _named_places("floor", listed)], "floors")


def _areas(listed: list[Json], floors: list[Json]) -> list[Json]:
    known = {floor["id"] for floor in floors}
    areas = [
        area | {"floor": one["floor_id"] if one["floor_id"] in known else None}
        for one, area in _named_places("area", listed)
    ]
    return _within_limit(areas, "areas")


def _named_places(sort: str, listed: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Each of the registry's entries, with its id and names as home.json has them."""
    for one in listed:
        if id_ := one[f"{sort}_id"].strip():
            names = _names(f"the {sort} {id_}", one["name"], sorted(one["aliases"]), id_)
            yield one, {"id": id_, **names}
        else:
            _warn(f"one {sort} has no id or name, and is left out")


def _places(
    registered: Iterable[Json], devices: dict[str, Json], areas: set[str]
) -> dict[str, str]:
    """An entity's area is its own, or else its device's, or else that device's parent's."""
    found = {
        id_: device["area_id"]
        or devices.get(device.get("parent_device_id") or "", {}).get("area_id")
        for id_, device in devices.items()
    }
    found |= {one["entity_id"]: one["area_id"] or found.get(one["device_id"]) for one in registered}
    return {id_: area for id_, area in found.items() if area in areas}


def _entity(state: Json, entry: Json, area: str | None) -> Json:
    id_, attributes = state["entity_id"], state["attributes"]
    own = id_.partition(".")[2]
    # A null among them stands for the entity's own name.
    aliases = [alias for alias in entry.get("aliases", ()) if alias is not None]
    device_class = attributes.get("device_class")
    if not isinstance(device_class, str | None):
        _warn(f"{id_} has a device class that is not text, which is left out")
        device_class = None
    names = _names(id_, str(attributes.get("friendly_name") or own), aliases, own)
    return {"id": id_, **names, "area": area, "device_class": device_class}


def _names(what: str, name: str, aliases: list[str], id_: str) -> Json:
    """A thing without a usable name stays, so that "all the doors" still counts it."""
    given = [name, *aliases]
    usable = [one for one in given if one.strip() and len(one) <= limits.NAME.most]
    if len(usable) < len(given):
        _warn(
            f"{clip(what, limits.NAME.most)} has a name or alias that is blank or "
            f"{limits.NAME.breach()}, which is left out"
        )
    first, *others = usable or [id_.replace("_", " ")[: limits.NAME.most]]
    return {"name": first, "aliases": others}


def _settings(id_: str, options: Json, config: Json) -> Json:
    """Attributes to lay over an entity's own. None takes one away."""
    domain = id_.partition(".")[0]
    chosen = options.get(domain, {})
    if domain == "sensor":
        digits = chosen.get("display_precision")
        suggested = chosen.get("suggested_display_precision")
        return {"display_precision": suggested if digits is None else digits}
    if domain in ("climate", "water_heater"):
        return {"temperature_unit": config["unit_system"]["temperature"]}
    # Home Assistant enters a lock's default code itself, so the call needs none.
    return {"code_format": None} if domain == "lock" and chosen.get("default_code") else {}


def _state(state: Json, settings: Json) -> Json:
    used = {k: v for k, v in state["attributes"].items() if k in _ATTRIBUTES} | settings
    return {"state": state["state"], "attributes": {k: v for k, v in used.items() if _is_plain(v)}}


def _is_plain(value: object) -> bool:
    """A template can put anything in an attribute, nested to any depth."""
    parts = value if isinstance(value, list) else [value]
    return all(isinstance(part, str | int | float) for part in parts)


def _members(id_: str, state: Json) -> list[str]:
    """A sensor that sums or averages others has a value of its own, and does not stand for them."""
    lists = [] if id_.startswith("sensor.") else map(state["attributes"].get, _MEMBER_LISTS)
    found = (member for one in lists if isinstance(one, list) for member in one)
    return [*dict.fromkeys(one for one in found if isinstance(one, str) and "." in one)]


def _can_announce(state: Json) -> bool:
    features = state["attributes"].get("supported_features")
    is_able = isinstance(features, int) and bool(features & _ANNOUNCE)
    return is_able and state["state"] != "unavailable"


def _time_zone(name: str) -> str | None:
    try:
        return ZoneInfo(name).key
    except (LookupError, ValueError, OSError):
        _warn(f"the time zone {name} is not known on this machine, and is left out")
        return None


def _within_limit(entries: list[Any], what: str) -> list[Any]:
    if len(entries) > limits.CATALOG.most:
        _warn(f"the last {what} are left out: {limits.CATALOG.breach(len(entries))}")
    return entries[: limits.CATALOG.most]


def _warn(message: str) -> None:
    progress.warn_once(visible(f"in Home Assistant, {message}"))

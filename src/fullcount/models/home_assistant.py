"""Read a house from Home Assistant over its websocket. Nothing here changes anything in it."""

import itertools
import json
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from fullcount.core.errors import InputError, OutageError

TOKEN = "HASS_TOKEN"
_WAIT_S = 15
# A link that died without a word is noticed within two of these.
_PING_S = 5
# All the states of a house with some thousands of entities come as one message.
_MOST_BYTES = 200_000_000
_REGISTRIES = ("entity", "area", "floor", "device")
# Those that a command or a question can use. Others hold pictures' addresses, with tokens in them.
_ATTRIBUTES = {
    "available_modes", "brightness", "color_temp_kelvin", "current_humidity", "current_position",
    "current_temperature", "fan_mode", "fan_modes", "humidity", "hvac_modes", "is_volume_muted",
    "max_color_temp_kelvin", "max_temp", "media_title", "min_color_temp_kelvin", "min_temp", "mode",
    "percentage", "percentage_step", "supported_color_modes", "supported_features",
    "target_temp_step", "temperature", "temperature_unit", "unit_of_measurement", "volume_level",
}  # fmt: skip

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

    def snapshot(self) -> Json:
        """As home.json has it."""
        return {"floors": self.floors, "areas": self.areas, "entities": [*self.entities.values()]}

    def take(self, change: Json) -> bool:
        """Apply the data of a state_changed event. Says whether an exposed entity changed."""
        if (known := self.entities.get(change["entity_id"])) is None:
            return False
        state = change["new_state"] or {"state": "unavailable", "attributes": {}}
        self.entities[known["id"]] = known | _state(state)
        return self.entities[known["id"]] != known


class Connection:
    def __init__(self, socket: Any, version: str) -> None:
        self._socket, self._ids, self._events = socket, itertools.count(1), deque[Json]()
        self._version = tuple(int(part) for part in version.split(".")[:2] if part.isdigit())

    def house(self) -> House:
        registered = self._ask("config/entity_registry/list")
        devices = {device["id"]: device for device in self._ask("config/device_registry/list")}
        places = _places(registered, devices)
        exposed = self._exposed(registered)
        entries = self._ask("config/entity_registry/get_entries", entity_ids=sorted(exposed))
        entities = {
            id_: _entity(state, entries.get(id_) or {}, places.get(id_))
            for state in self._ask("get_states")
            if (id_ := state["entity_id"]) in exposed
        }
        floors = [
            {"id": one["floor_id"], "name": one["name"], "aliases": sorted(one["aliases"])}
            for one in self._ask("config/floor_registry/list")
        ]
        areas = [
            {
                "id": a["area_id"],
                "name": a["name"],
                "aliases": sorted(a["aliases"]),
                "floor": a["floor_id"],
            }
            for a in self._ask("config/area_registry/list")
        ]
        return House(self._version, floors, areas, dict(sorted(entities.items())), places)

    def subscribe(self) -> None:
        for name in ("state_changed", *(f"{kind}_registry_updated" for kind in _REGISTRIES)):
            self._ask("subscribe_events", event_type=name)

    def next_event(self, wait_s: float) -> Json | None:
        try:
            return self._events.popleft() if self._events else self._receive(wait_s).get("event")
        except TimeoutError:
            return None

    def _exposed(self, registered: list[Json]) -> set[str]:
        """Only an administrator may list them. Any other user sees those in the registry."""
        try:
            listed = self._ask("homeassistant/expose_entity/list")["exposed_entities"]
        except PermissionError:
            options = {
                one["entity_id"]: one["options"].get("conversation", {}) for one in registered
            }
            return {id_ for id_, chosen in options.items() if chosen.get("should_expose")}
        return {id_ for id_, to in listed.items() if to.get("conversation")}

    def _ask(self, command: str, **more: Any) -> Any:
        self._socket.send(json.dumps({"id": next(self._ids), "type": command, **more}))
        while (message := self._receive(_WAIT_S))["type"] == "event":
            self._events.append(message["event"])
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
        return connection.house()


def _places(registered: list[Json], devices: dict[str, Json]) -> dict[str, str]:
    """An entity's area is its own, or else its device's, or else that device's parent's."""
    found = {
        id_: device["area_id"]
        or devices.get(device.get("parent_device_id") or "", {}).get("area_id")
        for id_, device in devices.items()
    }
    found |= {one["entity_id"]: one["area_id"] or found.get(one["device_id"]) for one in registered}
    return {id_: area for id_, area in found.items() if area}


def _entity(state: Json, entry: Json, area: str | None) -> Json:
    attributes = state["attributes"]
    return {
        "id": state["entity_id"],
        "name": str(attributes.get("friendly_name") or state["entity_id"].partition(".")[2]),
        # A null among them stands for the entity's own name.
        "aliases": [alias for alias in entry.get("aliases", ()) if alias],
        "area": area,
        "device_class": attributes.get("device_class"),
        **_state(state),
    }


def _state(state: Json) -> Json:
    kept = {k: v for k, v in state["attributes"].items() if k in _ATTRIBUTES and v is not None}
    return {"state": state["state"], "attributes": kept}

"""Keep the served home as Home Assistant has it: names, exposure, areas and states."""

import ipaddress
import socket
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from fullcount.core.errors import FullcountError, InputError
from fullcount.core.text import visible
from fullcount.models import home_assistant, progress
from fullcount.models.home_assistant import Address, Connection, House

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 15.0
# Changes come in bursts, as when a scene is set, and are passed on together.
_GATHER_S = 0.02
_IDLE_S = 0.5


class HouseLink:
    def __init__(self, url: str, set_home: Callable[[Mapping[str, Any]], None]) -> None:
        self._address, self._token, self._set_home = (
            Address.of(url),
            home_assistant.token(),
            set_home,
        )
        # The last that was known, even while the link is down.
        self.house: House | None = None
        # Set once the first attempt has ended, either way.
        self.tried = threading.Event()
        # A wrong token at the first attempt, which is a mistake in the command and not an outage.
        self.refusal: InputError | None = None

    def addresses(self) -> set[ipaddress.IPv4Address | ipaddress.IPv6Address]:
        """Home Assistant's own, looked up anew, since a home network hands them out by the day."""
        try:
            found = socket.getaddrinfo(self._address.host, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            return set()
        return {ipaddress.ip_address(str(one[4][0]).partition("%")[0]) for one in found}

    def area_of(self, *ids: object) -> str | None:
        """Of the first of these entities or devices that has one."""
        places = self.house.places if self.house else {}
        return next((places[id_] for id_ in ids if isinstance(id_, str) and id_ in places), None)

    def follow(self, stopping: threading.Event, until_linked: Mapping[str, Any]) -> None:
        """Until `stopping`. `until_linked` is the home to serve before the house is first read."""
        pause, last_said = _FIRST_PAUSE_S, None
        while not stopping.is_set():
            try:
                with home_assistant.connected(self._address, self._token) as connection:
                    # First, so that nothing that changes during the reading is missed.
                    connection.subscribe()
                    self._read(connection)
                    pause, last_said = _FIRST_PAUSE_S, None
                    progress.say(f"Following Home Assistant at {self._address.url}")
                    self.tried.set()
                    self._keep_up(connection, stopping)
            except FullcountError as error:
                # A state that may be stale is worse than none: what depends on one is declined.
                self._set_home(
                    _without_states(self.house.snapshot() if self.house else until_linked)
                )
                if isinstance(error, InputError) and not self.tried.is_set():
                    self.refusal = error
                elif str(error) != last_said:
                    progress.say(visible(f"warning: {error}; trying again until it answers"))
                last_said = str(error)
                self.tried.set()
                stopping.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_S)

    def _read(self, connection: Connection) -> None:
        self.house = connection.house()
        self._set_home(self.house.snapshot())

    def _keep_up(self, connection: Connection, stopping: threading.Event) -> None:
        while not stopping.is_set():
            assert self.house
            event, is_renamed, is_changed = connection.next_event(_IDLE_S), False, False
            until = time.monotonic() + _GATHER_S
            while event:
                if event["event_type"] == "state_changed":
                    is_changed |= self.house.take(event["data"])
                    # An entity that starts after Home Assistant itself first shows as a new state.
                    is_renamed |= event["data"]["old_state"] is None
                else:
                    is_renamed = True
                left = until - time.monotonic()
                event = connection.next_event(left) if left > 0 else None
            if is_renamed:
                self._read(connection)
            elif is_changed:
                self._set_home(self.house.snapshot())


def _without_states(home: Mapping[str, Any]) -> dict[str, Any]:
    unknown: dict[str, Any] = {"state": None, "attributes": {}}
    return {**home, "entities": [{**entity, **unknown} for entity in home.get("entities", ())]}

"""Keep the served home as Home Assistant has it: names, exposure, areas and states."""

import ipaddress
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.text import visible
from fullcount.engine.imports import explained
from fullcount.models import home_assistant, house_contents, progress
from fullcount.models.home_assistant import Address, Connection, House

STATES = ("connecting", "up", "down", "refused", "unreadable")
# The first pause before trying again, and the longest that doubling it leads to. Home Assistant
# counts every refused token towards banning this machine, so those tries are few.
_PAUSES_S = {"down": (0.5, 15.0), "refused": (600.0, 21_600.0)}
# Changes come in bursts, as when a scene is set, and are passed on together.
_GATHER_S = 0.02
_IDLE_S = 0.5


class HouseLink:
    def __init__(self, url: str, set_home: Callable[[Mapping[str, Any]], None]) -> None:
        self._address, self._token = Address.of(url), home_assistant.token()
        self._set_home = set_home
        # The last that was known, even while the link is down.
        self.house: House | None = None
        # One of STATES, and what to tell a person unless it is "up".
        self.state = "connecting"
        self.problem: str | None = None
        # The last home that the feature took.
        self._served: Mapping[str, Any] = {}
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

    def converse(self, wait_s: float, **said: str | None) -> home_assistant.Json:
        """On a connection of its own, so that a slow agent holds up nothing else."""
        with home_assistant.connected(self._address, self._token) as connection:
            return connection.converse(wait_s, **said)

    def follow(self, stopping: threading.Event, until_linked: Mapping[str, Any]) -> None:
        """Until `stopping`. `until_linked` is the home to serve before the house is first read."""
        self._served, pause = until_linked, 0.0
        while not stopping.is_set():
            try:
                with home_assistant.connected(self._address, self._token) as connection:
                    # First, so that nothing that changes during the reading is missed.
                    connection.subscribe()
                    self._read(connection)
                    pause = 0.0
                    self.tried.set()
                    self._keep_up(connection, stopping)
            except Exception as error:
                state = "refused" if isinstance(error, InputError) else "down"
                first, longest = _PAUSES_S[state]
                pause = min(max(2 * pause, first), longest)
                self._serve_without_states(self._served)
                if isinstance(error, InputError) and not self.tried.is_set():
                    self.refusal = error
                elif state == "refused":
                    when = f"trying again in {pause / 60:.0f} minutes"
                    self._become(state, f"{error}; {when}. For a new token, restart the server")
                else:
                    self._become(state, f"{explained(error)}; trying again until it answers")
                self.tried.set()
                stopping.wait(pause)

    def _become(self, state: str, problem: str | None) -> None:
        if (state, problem) != (self.state, self.problem):
            self.state, self.problem = state, problem
            following = f"Following Home Assistant at {self._address.url}"
            progress.say(visible(f"warning: {problem}" if problem else following))

    def _read(self, connection: Connection) -> None:
        self.house = connection.house()
        connection.fetcher.fetch(self.house.entities.values())
        self._serve(self.house)

    def _serve(self, house: House) -> None:
        """If the feature cannot take the house, it keeps what it had that is still exposed."""
        try:
            self._set_home(home := house.snapshot())
        except Exception as error:
            kept = [one for one in self._served.get("entities", ()) if one["id"] in house.entities]
            self._serve_without_states({**self._served, "entities": kept})
            self._become(
                "unreadable", f"the house cannot be served as it is now: {explained(error)}"
            )
        else:
            self._served = home
            self._become("up", None)

    def _serve_without_states(self, home: Mapping[str, Any]) -> None:
        """A state that may be stale is worse than none: what depends on one is declined."""
        for option in (_without_states(home), _without_states({})):
            with suppress(Exception):
                self._set_home(option)
                self._served = option
                return

    def _keep_up(self, connection: Connection, stopping: threading.Event) -> None:
        while not stopping.is_set():
            assert self.house
            event, is_renamed, is_changed = connection.next_event(_IDLE_S), False, False
            until = time.monotonic() + _GATHER_S
            while event:
                if event["event_type"] == home_assistant.FETCHED:
                    is_changed = True
                elif event["event_type"] == "state_changed":
                    is_changed |= self.house.take(event["data"])
                    connection.fetcher.outdate(event["data"]["entity_id"])
                    # An entity that starts after Home Assistant itself first shows as a new state.
                    is_renamed |= event["data"]["old_state"] is None
                else:
                    is_renamed = True
                left = until - time.monotonic()
                event = connection.next_event(left) if left > 0 else None
            is_changed |= connection.fetcher.fetch(self.house.entities.values())
            if is_renamed:
                self._read(connection)
            elif is_changed:
                self._serve(self.house)


def _without_states(home: Mapping[str, Any]) -> dict[str, Any]:
    """What a thing is and can do stays, and above all which doors a group holds."""
    changing = home_assistant.CHANGING | house_contents.ATTRIBUTES

    def lasting(entity: Mapping[str, Any]) -> dict[str, Any]:
        stated = (entity.get("attributes") or {}).items()
        return {key: value for key, value in stated if key not in changing}

    entities = home.get("entities", ())
    return {**home, "entities": [{**e, "state": None, "attributes": lasting(e)} for e in entities]}

"""Fetch what Home Assistant keeps out of its states: lists' items, forecasts and events.

No request is waited for, as a calendar in the cloud may be slow and the states must stay fresh.
"""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from fullcount.core import limits
from fullcount.core.text import visible
from fullcount.models import progress

Json = dict[str, Any]


class _Source(NamedTuple):
    service: str
    attribute: str
    # Of each row. The rest, such as an event's description, is never said.
    keys: tuple[str, ...]
    # How often it is fetched, besides whenever its entity's state changes.
    every_s: float


_SOURCES = {
    "todo": _Source("get_items", "items", ("summary", "status"), 15),
    "calendar": _Source("get_events", "events", ("summary", "start", "end", "location"), 60),
    "weather": _Source(
        "get_forecasts",
        "forecast",
        (
            *("datetime", "condition", "temperature", "templow", "humidity", "wind_speed"),
            *("precipitation", "precipitation_probability", "pressure", "uv_index"),
        ),
        600,
    ),
}
ATTRIBUTES = frozenset(source.attribute for source in _SOURCES.values())
# WeatherEntityFeature's bits, from the forecast that reaches furthest.
_FORECASTS = {1: "daily", 4: "twice_daily", 2: "hourly"}
_WAIT_S = 15
_RETRY_S = 60


class Fetcher:
    def __init__(self, send: Callable[..., int]) -> None:
        """`send` gives the id that the answer will have."""
        self._send = send
        # By entity id. What could not be fetched is absent, so that nothing stale is told.
        self.contents: dict[str, Json] = {}
        self._due: dict[str, float] = {}
        # By a request's id: its entity, and when it was sent.
        self._waiting: dict[int, tuple[str, float]] = {}

    def fetch(self, entities: Iterable[Json]) -> bool:
        """Ask for whatever is due. Says whether that has dropped any contents."""
        before, now = len(self.contents), time.monotonic()
        self.is_waiting()
        asked = {id_ for id_, _ in self._waiting.values()}
        for entity in entities:
            id_, domain = entity["id"], entity["id"].partition(".")[0]
            if domain in _SOURCES and id_ not in asked and self._due.get(id_, now) <= now:
                self._due[id_] = now + _SOURCES[domain].every_s
                self._request(entity, domain)
        return len(self.contents) != before

    def outdate(self, id_: str) -> None:
        self._due.pop(id_, None)

    def is_waiting(self) -> bool:
        """Gives up on what has waited too long."""
        for request, (id_, since) in list(self._waiting.items()):
            if time.monotonic() - since > _WAIT_S:
                del self._waiting[request]
                self._fail(id_, f"no answer came within {_WAIT_S} s")
        return bool(self._waiting)

    def take(self, message: Json) -> bool:
        """Says whether the message has changed the contents."""
        if message.get("id") not in self._waiting:
            return False
        id_, _ = self._waiting.pop(message["id"])
        source, before = _SOURCES[id_.partition(".")[0]], self.contents.get(id_)
        answer = (message.get("result") or {}).get("response") or {}
        rows = (answer.get(id_) or {}).get(source.attribute)
        if isinstance(rows, list):
            kept = [{key: row[key] for key in source.keys if _is_plain(row, key)} for row in rows]
            self.contents[id_] = {source.attribute: kept}
        else:
            self._fail(id_, (message.get("error") or {}).get("message", "it gave none"))
        return self.contents.get(id_) != before

    def _request(self, entity: Json, domain: str) -> None:
        id_, features = entity["id"], entity["attributes"].get("supported_features")
        data: Json = {}
        if domain == "calendar":
            # A day more at either end covers every time zone.
            now, days = datetime.now(UTC), limits.CALENDAR_DAYS + 2
            start, end = (now + timedelta(ahead) for ahead in (-1, days))
            data = {"start_date_time": start.isoformat(), "end_date_time": end.isoformat()}
        elif domain == "weather":
            bits = features if isinstance(features, int) else 0
            data = {"type": next((one for bit, one in _FORECASTS.items() if bits & bit), None)}
        if entity["state"] == "unavailable" or None in data.values():
            self.contents.pop(id_, None)
            return
        request = self._send(
            "call_service",
            domain=domain,
            service=_SOURCES[domain].service,
            service_data=data,
            target={"entity_id": id_},
            return_response=True,
        )
        self._waiting[request] = id_, time.monotonic()

    def _fail(self, id_: str, why: str) -> None:
        self.contents.pop(id_, None)
        self._due[id_] = min(self._due.get(id_, 0), time.monotonic() + _RETRY_S)
        attribute = _SOURCES[id_.partition(".")[0]].attribute
        progress.warn_once(visible(f"cannot fetch the {attribute} of {id_}: {why}"))


def _is_plain(row: object, key: str) -> bool:
    return isinstance(row, dict) and isinstance(row.get(key), str | int | float)

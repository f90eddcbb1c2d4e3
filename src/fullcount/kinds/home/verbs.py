"""What each of the reader's verbs comes to for each domain, and the reverse."""

from collections.abc import Mapping
from typing import Any

from fullcount.kinds.home.intents import GET_STATE, OFF, ON, STARTED, SWITCHED, TIMERS, TOGGLE

_SWITCH = {"on": ON, "off": OFF, "stop": OFF, "toggle": TOGGLE}
_MOVE = {"open": ON, "close": OFF, "stop": "HassStopMoving", "pause": "HassStopMoving"}


def _roving(start: str, dock: str) -> dict[str, str]:
    return {"on": start, "resume": start, "dock": dock, "stop": dock, "off": dock}


# For the verbs that take no value. To turn a door off does not unlock it.
INTENTS: dict[str, dict[str, str]] = {
    **dict.fromkeys(SWITCHED, _SWITCH),
    **{domain: {"on": ON, "resume": ON} for domain in STARTED},
    "script": {"on": ON, "off": OFF, "stop": OFF},
    "cover": _MOVE,
    "valve": {**_MOVE, "on": ON, "off": OFF, "stop": OFF},
    "lock": {"lock": ON, "close": ON, "unlock": OFF, "open": OFF},
    "media_player": {
        **_SWITCH,
        "stop": "HassMediaPause",
        "pause": "HassMediaPause",
        "resume": "HassMediaUnpause",
        "next": "HassMediaNext",
        "previous": "HassMediaPrevious",
        "mute": "HassMediaPlayerMute",
        "unmute": "HassMediaPlayerUnmute",
    },
    "vacuum": _roving("HassVacuumStart", "HassVacuumReturnToBase"),
    "lawn_mower": _roving("HassLawnMowerStartMowing", "HassLawnMowerDock"),
}
_OTHERS = {
    **dict.fromkeys((GET_STATE, "HassClimateGetTemperature"), "ask"),
    **dict.fromkeys(TIMERS, "timer"),
    **dict.fromkeys(("HassGetCurrentTime", "HassGetCurrentDate", "HassGetWeather"), "topic"),
    "HassNevermind": "topic",
    "HassRespond": "talk",
    "HassMediaSearchAndPlay": "search",
    "HassBroadcast": "announce",
    "HassVacuumCleanArea": "on",
}


def verbs_of(intent: str, slots: Mapping[str, Any], domain: str | None) -> frozenset[str]:
    """The verbs that may have been said, if this is what they came to."""
    if intent in _OTHERS or "List" in intent:
        return frozenset({_OTHERS.get(intent, "list")})
    tables = [INTENTS[domain]] if domain in INTENTS and domain else INTENTS.values()
    found = {verb for table in tables for verb, own in table.items() if own == intent}
    if domain in ("cover", None) and intent in (ON, OFF):
        found.add("up" if intent == ON else "down")
    return frozenset(found or _of_change(intent, slots))


def _of_change(intent: str, slots: Mapping[str, Any]) -> set[str]:
    ways = {value for value in slots.values() if value in ("up", "down")}
    if isinstance(step := slots.get("volume_step"), int | float):
        ways = {"up", "down"} if step > 0 else {"down"}
    moving = {"open", "close"} if intent == "HassSetPosition" else set()
    is_warmth = intent == "HassLightSet" and "temperature" in slots
    return moving | (ways if ways and not is_warmth else {"set", "up", "down"})

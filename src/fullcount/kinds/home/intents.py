"""Home Assistant's built-in intents: the kinds of thing, and what each verb comes to for them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

ON, OFF, TOGGLE, GET_STATE = "HassTurnOn", "HassTurnOff", "HassToggle", "HassGetState"
DECLINED = ("ambiguous", "unknown", "unsupported", "not_a_command")
# What `declined` holds while calls wait for a yes.
CONFIRM = "confirm"

SWITCHED = (
    "light", "switch", "fan", "media_player", "input_boolean", "climate", "humidifier",
    "water_heater", "siren", "remote", "automation",
)  # fmt: skip
STARTED = ("scene", "script", "button", "input_button")
OPENED = ("cover", "valve")
_PLAYER = ("media_player",)
TIMERS = (
    "HassStartTimer", "HassCancelTimer", "HassCancelAllTimers", "HassPauseTimer",
    "HassUnpauseTimer", "HassIncreaseTimer", "HassDecreaseTimer", "HassTimerStatus",
)  # fmt: skip
TARGETLESS = (
    *TIMERS, "HassGetCurrentDate", "HassGetCurrentTime", "HassNevermind", "HassRespond",
    "HassBroadcast", "HassShoppingListAddItem", "HassShoppingListCompleteItem",
)  # fmt: skip
GET_TEMPERATURE, GET_WEATHER = "HassClimateGetTemperature", "HassGetWeather"
GET_TIME, GET_DATE = "HassGetCurrentTime", "HassGetCurrentDate"
# Those that are answered from the home, and all that change nothing.
QUESTIONS = frozenset({GET_STATE, GET_TEMPERATURE, GET_WEATHER, GET_TIME, GET_DATE})
HARMLESS = QUESTIONS | {"HassTimerStatus", "HassNevermind", "HassRespond"}
# The slots that say what is acted on. The others are values.
TARGET_SLOTS = frozenset({"name", "area", "floor", "domain", "device_class"})

# The domain of each thing of which a home may name its usual one.
USUAL = {"speaker": "media_player", "thermostat": "climate", "list": "todo"}
# What "everything" is. A switch may feed a freezer, and to turn a lock off is to unlock it.
EVERYTHING = ("light", "fan", "media_player")
ENTRANCES = frozenset({"garage", "gate", "door"})
# The classes of binary sensor that tell whether something is open.
OPENINGS = ("door", "window", "garage_door", "opening")
_DOORS = ("lock", "cover", "binary_sensor")
_SHADING = ("blind", "curtain", "shade", "shutter", "awning")
# All of Home Assistant's other classes of cover.
_NOT_SHADING = (*ENTRANCES, "window", "damper")


class Sort(NamedTuple):
    """What a word such as "telly" can mean. Things of its classes, or named with such a word, come
    first. Failing those, it means the rest of its domains, but for the `unlike` classes."""

    domains: tuple[str, ...]
    classes: tuple[str, ...] = ()
    # None where it means nothing but its own classes.
    unlike: tuple[str, ...] | None = ()
    # Whether it means the whole domain from the start, as "light" does and "lamp" does not.
    is_general: bool = False


SORTS = {
    "light": Sort(("light",), is_general=True),
    "lamp": Sort(("light",)),
    "fan": Sort(("fan",), is_general=True),
    "switch": Sort(("switch",), is_general=True),
    "plug": Sort(("switch",), ("outlet",)),
    "cover": Sort(("cover",), _SHADING, _NOT_SHADING),
    **{one: Sort(("cover",), (one,), (*_NOT_SHADING, "awning")) for one in _SHADING},
    "awning": Sort(("cover",), ("awning",), None),
    "window": Sort(("cover", "binary_sensor"), ("window",), None),
    "door": Sort(_DOORS, ("door", "garage", "garage_door", "lock"), None),
    "gate": Sort(_DOORS, ("gate", "garage"), None),
    "lock": Sort(("lock",), is_general=True),
    "valve": Sort(("valve",), is_general=True),
    "sprinkler": Sort(("valve", "switch"), (), None),
    "thermostat": Sort(("climate",), is_general=True),
    "heating": Sort(("climate",), (), ("cooling",)),
    "cooling": Sort(("climate",), (), ("heating",)),
    "humidifier": Sort(("humidifier",), ("humidifier",), ("dehumidifier",)),
    "player": Sort(_PLAYER, is_general=True),
    "music": Sort(_PLAYER, is_general=True),
    "video": Sort(_PLAYER, ("tv",)),
    "tv": Sort(_PLAYER, ("tv",), ("speaker", "receiver")),
    "speaker": Sort(_PLAYER, ("speaker", "receiver"), ("tv",)),
    "vacuum": Sort(("vacuum",), is_general=True),
    "mower": Sort(("lawn_mower",), is_general=True),
    "robot": Sort(("vacuum", "lawn_mower"), is_general=True),
    "scene": Sort(("scene", "script", "input_boolean", "automation"), is_general=True),
    "button": Sort(("button", "input_button"), is_general=True),
    "list": Sort(("todo",), is_general=True),
    "sensor": Sort(("sensor", "binary_sensor"), is_general=True),
    "person": Sort(("person",), is_general=True),
    "alarm": Sort(("alarm_control_panel",), is_general=True),
}  # fmt: skip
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


def sort_of(domain: str | None) -> str:
    """Domains of one sort take the same words: to a lamp and a plug, "off" is the same thing."""
    if domain in ("climate", "water_heater"):
        return "heated"
    return "switched" if domain in SWITCHED else "started" if domain in STARTED else domain or ""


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

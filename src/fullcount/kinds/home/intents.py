"""Home Assistant's built-in intents, and the kinds of thing that people name."""

from typing import NamedTuple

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
    "cover": Sort(("cover",), _SHADING, (*ENTRANCES, "window")),
    **{one: Sort(("cover",), (one,), (*ENTRANCES, "window", "awning")) for one in _SHADING},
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


def sort_of(domain: str | None) -> str:
    """Domains of one sort take the same words: to a lamp and a plug, "off" is the same thing."""
    if domain in ("climate", "water_heater"):
        return "heated"
    return "switched" if domain in SWITCHED else "started" if domain in STARTED else domain or ""

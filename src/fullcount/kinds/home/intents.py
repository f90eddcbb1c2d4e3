"""Home Assistant's built-in intents, and the kinds of thing that people name."""

from typing import NamedTuple

from fullcount.core.home import Thing

ON, OFF, GET_STATE = "HassTurnOn", "HassTurnOff", "HassGetState"
DECLINED = ("ambiguous", "unknown", "unsupported", "not_a_command")

SWITCHED = (
    "light", "switch", "fan", "media_player", "input_boolean", "climate", "humidifier",
    "water_heater", "siren", "remote", "automation",
)  # fmt: skip
STARTED = ("scene", "script", "button", "input_button")
OPENED = ("cover", "valve")
_PLAYER = ("media_player",)
_MEDIA = (
    "HassMediaPause", "HassMediaUnpause", "HassMediaNext", "HassMediaPrevious", "HassSetVolume",
    "HassSetVolumeRelative", "HassMediaPlayerMute", "HassMediaPlayerUnmute",
    "HassMediaSearchAndPlay",
)  # fmt: skip
# The intents that act on things, with the domains that they take.
DOMAINS: dict[str, tuple[str, ...]] = {
    ON: (*SWITCHED, *STARTED, *OPENED, "lock"),
    OFF: (*SWITCHED, *OPENED, "lock", "script"),
    "HassToggle": SWITCHED,
    "HassStopMoving": OPENED,
    "HassSetPosition": OPENED,
    "HassLightSet": ("light",),
    "HassFanSetSpeed": ("fan",),
    "HassClimateSetTemperature": ("climate",),
    "HassClimateGetTemperature": ("climate",),
    "HassClimateSetFanMode": ("climate",),
    "HassHumidifierSetpoint": ("humidifier",),
    "HassHumidifierMode": ("humidifier",),
    **dict.fromkeys(_MEDIA, _PLAYER),
    **dict.fromkeys(("HassListAddItem", "HassListCompleteItem", "HassListRemoveItem"), ("todo",)),
    **dict.fromkeys(("HassVacuumStart", "HassVacuumReturnToBase"), ("vacuum",)),
    "HassVacuumCleanArea": ("vacuum",),
    **dict.fromkeys(("HassLawnMowerStartMowing", "HassLawnMowerDock"), ("lawn_mower",)),
    "HassGetWeather": ("weather",),
}
TIMERS = (
    "HassStartTimer", "HassCancelTimer", "HassCancelAllTimers", "HassPauseTimer",
    "HassUnpauseTimer", "HassIncreaseTimer", "HassDecreaseTimer", "HassTimerStatus",
)  # fmt: skip
TARGETLESS = (
    *TIMERS, "HassGetCurrentDate", "HassGetCurrentTime", "HassNevermind", "HassRespond",
    "HassBroadcast", "HassShoppingListAddItem", "HassShoppingListCompleteItem",
)  # fmt: skip
BUILT_IN = (*DOMAINS, GET_STATE, *TARGETLESS)
# Those that change nothing.
HARMLESS = frozenset({
    GET_STATE, "HassClimateGetTemperature", "HassGetWeather", "HassTimerStatus",
    "HassGetCurrentDate", "HassGetCurrentTime", "HassNevermind", "HassRespond",
})  # fmt: skip
# Those that Home Assistant can narrow by domain, so that one call can serve a whole room.
GROUPED = frozenset({ON, OFF, GET_STATE, "HassLightSet", "HassSetPosition"})
# The slots that say what is acted on. The others are values.
TARGET_SLOTS = frozenset({"name", "area", "floor", "domain", "device_class"})

ENTRANCES = frozenset({"garage", "gate", "door"})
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
}  # fmt: skip


def is_sensitive(intent: str, thing: Thing, is_entrance: bool) -> bool:
    """Unlocking, and opening a garage, a gate or a door."""
    if thing.kind == "lock":
        return intent == OFF
    return is_entrance and intent in (ON, "HassSetPosition", "HassToggle")

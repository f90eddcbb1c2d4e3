"""What is so of one thing: its state, whether that is the one asked about, and what it measures."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from fullcount.core.home import Snapshot, State, Thing
from fullcount.kinds.home.frame import Question
from fullcount.kinds.home.intents import OPENINGS, SWITCHED

NOT_KNOWN = (None, "unknown", "unavailable")
SENSORS = ("sensor", "binary_sensor")
OF_THE_AIR = ("temperature", "humidity")
OF_PEOPLE = frozenset({"home", "away", "off"})
_PRESENCE = ("motion", "occupancy", "presence")
_ALARMS = ("motion", "occupancy", "smoke", "gas", "carbon_monoxide", "vibration", "sound", "tamper")
# What a binary sensor's "on" and "off" stand for, by its class.
_SENSED = {
    **dict.fromkeys(OPENINGS, ("open", "closed")),
    **dict.fromkeys((*_ALARMS, "presence", "problem"), ("detected", "clear")),
    **dict.fromkeys(("connectivity", "plug"), ("connected", "disconnected")),
    "lock": ("unlocked", "locked"),
    "moisture": ("wet", "dried"),
    "battery": ("low", "normal"),
    "battery_charging": ("charging", "idle"),
    "running": ("running", "off"),
}
# The class that a binary sensor with none is taken to have, by the state that is asked about.
_TAKEN_FOR = {"open": "opening", "closed": "opening", "detected": "motion", "clear": "motion"}
_MODES = {"heat", "cool", "auto", "heat_cool", "dry", "fan_only"}
_WORKING = {
    "running", "run", "active", "in_progress", "playing", "buffering", "heating", "cooling",
    "drying", "cleaning", "mowing", "returning", "washing", "wash", "rinsing", "rinse", "spinning",
    "spin", "printing",
}  # fmt: skip
_FINISHED = {"finished", "done", "complete", "completed", "end", "ended"}
_STILL = {"off", "standby", "idle", "docked", "stopped", "stop", "closed", *_FINISHED}
_ARMED = {f"armed_{how}" for how in ("home", "away", "night", "vacation", "custom_bypass")}
# For each state that can be asked about, the values for which it holds and those for which it does
# not. None is all the others. Of any further value, as of a lock that is jammed, neither is said.
# A state that is not listed holds for its own name alone.
_TRUTH: dict[str, tuple[set[str], set[str] | None]] = {
    "on": ({"on", "open", *_WORKING, *_MODES, *_ARMED}, {"disarmed", *_STILL}),
    "running": ({"on", "open", *_WORKING}, {"paused", *_STILL}),
    "done": ({"docked", *_FINISHED}, {"paused", *_WORKING}),
    "open": ({"open", "opening", "closing"}, {"closed", "locked"}),
    "locked": ({"locked"}, {"unlocked", "open"}),
    "secure": ({"locked", "closed"}, {"unlocked", "open", "opening", "closing"}),
    "playing": ({"playing"}, {"paused", *_STILL}),
    "muted": ({"muted"}, {"unmuted"}),
    "home": ({"home", "docked"}, None),
    "cleaning": ({"cleaning", "mowing"}, None),
    "charging": ({"charging"}, {"idle", "discharging", "not_charging", "disconnected"}),
    "connected": ({"connected", "online"}, {"disconnected", "offline"}),
    "detected": ({"detected", "wet"}, {"clear", "dried"}),
    "low": ({"low"}, {"normal"}),
    "heating": ({"heating"}, {"off", "idle", "cooling", "cool"}),
    "cooling": ({"cooling"}, {"off", "idle", "heating", "heat"}),
    "armed": (_ARMED, {"disarmed"}),
}
_OPPOSED = {
    "off": "on",
    "closed": "open",
    "unlocked": "locked",
    "away": "home",
    "stopped": "running",
    "clear": "detected",
    "disarmed": "armed",
    "available": "unavailable",
}
OPPOSITES = _OPPOSED | {state: other for other, state in _OPPOSED.items()}
# One who asks whether several things are in one of these means all of them.
RESTING = frozenset({"off", "closed", "locked", "secure", "done"})
# The percentage up to which Home Assistant's own battery icon is a warning.
_LOW_BATTERY = 20


class Measure(NamedTuple):
    # Sensors give it by their classes or units, and other domains by an attribute.
    classes: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    attributes: Mapping[str, str] = {}
    # The attributes that tell what it is set to, where that is something else.
    settings: Mapping[str, str] = {}
    # Whether its sensors are only set off or not.
    is_alarm: bool = False


_HEATED, _DAMP = ("climate", "water_heater"), ("climate", "humidifier")
MEASURES = {
    "temperature": Measure(
        ("temperature",),
        ("°C", "°F"),
        {**dict.fromkeys(_HEATED, "current_temperature"), "weather": "temperature"},
        dict.fromkeys(_HEATED, "temperature"),
    ),
    "humidity": Measure(
        ("humidity",),
        (),
        {**dict.fromkeys(_DAMP, "current_humidity"), "weather": "humidity"},
        dict.fromkeys(_DAMP, "humidity"),
    ),
    "battery": Measure(("battery",), (), dict.fromkeys(("vacuum", "lock"), "battery_level")),
    "power": Measure(("power",), ("W", "kW")),
    "energy": Measure(("energy",), ("Wh", "kWh")),
    "air": Measure(("aqi", "pm25", "pm10", "volatile_organic_compounds", "carbon_dioxide")),
    "dust": Measure(("pm25", "pm10", "pm1")),
    "co2": Measure(("carbon_dioxide",)),
    "pressure": Measure(("pressure", "atmospheric_pressure"), ("hPa",), {"weather": "pressure"}),
    "wind": Measure(("wind_speed",), (), {"weather": "wind_speed"}),
    "uv": Measure((), (), {"weather": "uv_index"}),
    "voltage": Measure(("voltage",), ("V",)),
    "signal": Measure(("signal_strength",)),
    "time": Measure(("duration", "timestamp", "date"), ("min", "h")),
    "brightness": Measure(("illuminance",), ("lx",), {"light": "brightness"}),
    "volume": Measure(("sound_pressure",), (), {"media_player": "volume_level"}),
    "position": Measure((), (), dict.fromkeys(("cover", "valve"), "current_position")),
    "speed": Measure(("speed", "data_rate"), (), {"fan": "percentage"}),
    "title": Measure((), (), {"media_player": "media_title"}),
    "color": Measure(),
    "motion": Measure(_PRESENCE, is_alarm=True),
    "moisture": Measure(("moisture",), is_alarm=True),
    "smoke": Measure(("smoke",), is_alarm=True),
    "gas": Measure(("gas", "carbon_monoxide"), is_alarm=True),
}
# What makes a percentage of each attribute that is one, and those that are in degrees.
_SHARES = {
    **dict.fromkeys(("humidity", "current_humidity", "battery_level"), 1.0),
    **dict.fromkeys(("current_position", "percentage"), 1.0),
    "brightness": 100 / 255,
    "volume_level": 100.0,
}
_DEGREES = ("temperature", "current_temperature", "target_temp_low", "target_temp_high")


class Amount(NamedTuple):
    number: float
    # With the space before it, if it takes one.
    unit: str


def value_of(thing: Thing, snapshot: Snapshot, asked: Collection[str] = ()) -> str | None:
    """A binary sensor's in the words of its class, and a thermostat's by what it is doing."""
    state = snapshot.state(thing)
    if thing.kind == "binary_sensor" and state.value in ("on", "off"):
        sort = thing.device_class or max((_TAKEN_FOR.get(one, "") for one in asked), default="")
        return _SENSED.get(sort, ("on", "off"))[state.value == "off"]
    if thing.kind == "climate" and state.value in _MODES:
        return str(state.attributes.get("hvac_action") or state.value)
    if "muted" in asked and isinstance(is_muted := state.attributes.get("is_volume_muted"), bool):
        return "muted" if is_muted else "unmuted"
    return state.value


def number_of(value: object) -> float | None:
    return State(None, {"value": value}).number("value")


def amount_of(thing: Thing, snapshot: Snapshot, attribute: str | None) -> Amount | None:
    """A sensor's value, or else the attribute's."""
    state = snapshot.state(thing)
    if state.value == "unavailable":
        return None
    if thing.kind in SENSORS or attribute is None:
        number, unit = number_of(state.value), state.attributes.get("unit_of_measurement")
        return None if number is None else Amount(number, f" {unit or ''}".rstrip())
    if (number := state.number(attribute)) is None:
        return None
    scale = _SHARES.get(attribute, 1)
    return Amount(number if scale == 1 else round(number * scale), unit_of(attribute, state))


def unit_of(attribute: str, state: State) -> str:
    own = f" {state.attributes.get(f'{attribute}_unit') or ''}".rstrip()
    return "%" if attribute in _SHARES else "°" if attribute in _DEGREES else own


def measured(question: Question, thing: Thing, snapshot: Snapshot) -> Amount | None:
    measure, domain = MEASURES.get(question.measure or "", Measure()), thing.kind or ""
    setting = measure.settings.get(domain) if "setting" in question.cues else None
    return amount_of(thing, snapshot, setting or measure.attributes.get(domain))


def holds(question: Question, thing: Thing, snapshot: Snapshot) -> bool | None:
    """Whether the thing is as was asked, or None if that cannot be said."""
    bounds = (-math.inf, _LOW_BATTERY + 0.5) if question.asked == {"low"} else question.bounds
    is_level = question.bounds or question.measure == "battery"
    if bounds and is_level and (amount := measured(question, thing, snapshot)):
        # The words for a bound do not say whether it is included.
        return None if amount.number in bounds else bounds[0] < amount.number < bounds[1]
    if len(question.states) != 1:
        return None
    value, contrary = snapshot.state(thing).value, {"heating": "cool", "cooling": "heat"}
    # A speaker is idle all day, and so is not what was left on.
    is_idle = (thing.kind, value) == ("media_player", "idle") and thing.device_class != "tv"
    is_idle &= question.manner != "whether"
    is_contrary = any(contrary.get(kind, "") == value for kind in question.kinds)
    if question.asked & {"on", "off", "running"} and (is_contrary or is_idle):
        return "off" in question.asked
    return is_in(sorted(question.asked), thing, snapshot)


def is_in(states: Iterable[str], thing: Thing, snapshot: Snapshot) -> bool | None:
    """By the first of the states that means something for the thing."""
    found = (_is_in(state, thing, snapshot) for state in states)
    return next((one for one in found if one is not None), None)


def _is_in(asked: str, thing: Thing, snapshot: Snapshot) -> bool | None:
    if asked in _OPPOSED:
        return None if (found := _is_in(_OPPOSED[asked], thing, snapshot)) is None else not found
    value = value_of(thing, snapshot, [asked])
    if asked == "unavailable":
        return value in ("unavailable", "disconnected") if value else None
    if value is None or value in NOT_KNOWN:
        return None
    if asked == "on" and thing.kind in (*SWITCHED, "binary_sensor"):
        return snapshot.state(thing).value not in ("off", "standby")
    key = value.lower().replace(" ", "_")
    so, not_so = _TRUTH.get(asked, ({asked.lower().replace(" ", "_")}, None))
    return True if key in so else False if not_so is None or key in not_so else None

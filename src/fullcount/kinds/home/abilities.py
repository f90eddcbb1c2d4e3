"""What Home Assistant can really do to each domain's things, and with which values.

The features' numbers are those of its `supported_features`. Whatever a home does not state about a
thing rules nothing out.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from fullcount.core.home import State, Thing
from fullcount.core.text import fold
from fullcount.kinds.home.frame import Step, Unable
from fullcount.kinds.home.intents import GET_STATE, OFF, ON, TARGETLESS, TIMERS, TOGGLE
from fullcount.language.numbers import tidy


class Needs(NamedTuple):
    # Every bit of this in `supported_features`, and a state among these if there are any.
    features: int = 0
    states: tuple[str, ...] = ()


def _switch(on: int = 0, off: int = 0) -> dict[str, Needs]:
    return {ON: Needs(on), OFF: Needs(off), TOGGLE: Needs(on | off)}


_NOTHING, _PLAYING = Needs(), ("playing",)
_AWAKE = ("on", "idle", "playing", "paused", "buffering")
_MOVED = {ON: Needs(1), OFF: Needs(2), "HassSetPosition": Needs(4), "HassStopMoving": Needs(8)}
ABILITIES: dict[str, dict[str, Needs]] = {
    "light": {**_switch(), "HassLightSet": _NOTHING},
    **dict.fromkeys(("switch", "input_boolean", "remote", "automation"), _switch()),
    "siren": _switch(1, 2),
    "fan": {**_switch(32, 16), "HassFanSetSpeed": Needs(1 | 32)},
    "climate": {
        **_switch(256, 128),
        "HassClimateSetTemperature": Needs(1),
        "HassClimateSetFanMode": Needs(8),
        "HassClimateGetTemperature": _NOTHING,
    },
    "water_heater": {ON: Needs(8), OFF: Needs(8)},
    "humidifier": {**_switch(), "HassHumidifierSetpoint": _NOTHING, "HassHumidifierMode": Needs(1)},
    "media_player": {
        **_switch(128, 256),
        "HassMediaPause": Needs(1, _PLAYING),
        "HassMediaUnpause": Needs(16384, _AWAKE),
        "HassMediaNext": Needs(32, _PLAYING),
        "HassMediaPrevious": Needs(16, _PLAYING),
        "HassSetVolume": Needs(4),
        "HassSetVolumeRelative": Needs(4),
        "HassMediaPlayerMute": Needs(8),
        "HassMediaPlayerUnmute": Needs(8),
        "HassMediaSearchAndPlay": Needs(512 | 4194304),
    },
    "cover": _MOVED,
    "valve": _MOVED,
    "lock": {ON: _NOTHING, OFF: _NOTHING},
    "script": {ON: _NOTHING, OFF: _NOTHING},
    **{domain: {ON: _NOTHING} for domain in ("scene", "button", "input_button")},
    "vacuum": {
        "HassVacuumStart": Needs(8192),
        "HassVacuumReturnToBase": Needs(16),
        "HassVacuumCleanArea": Needs(16384),
    },
    "lawn_mower": {"HassLawnMowerStartMowing": Needs(1), "HassLawnMowerDock": Needs(4)},
    "todo": {
        "HassListAddItem": Needs(1),
        "HassListRemoveItem": Needs(2),
        "HassListCompleteItem": Needs(4),
    },
    "weather": {"HassGetWeather": _NOTHING},
}
# For a volume that goes up or down by no stated size, this feature does as well.
_VOLUME_STEP = 1024
# The intents that act on things, with the domains that they take.
DOMAINS = {
    intent: tuple(domain for domain, able in ABILITIES.items() if intent in able)
    for some in ABILITIES.values()
    for intent in some
}
BUILT_IN = (*DOMAINS, GET_STATE, *TARGETLESS)


class Number(NamedTuple):
    low: float
    high: float
    # The attributes in which a thing may state a range of its own.
    own: tuple[str, str] = ("", "")
    words: tuple[str, ...] = ()


class Text(NamedTuple):
    # The attribute in which a thing may list what it takes.
    choices: str = ""


_SHARE, _ANY = Number(0, 100), Text()
_LENGTH = dict.fromkeys(("hours", "minutes", "seconds"), Number(0, 1_000_000))
_WHICH_TIMER: dict[str, Number | Text] = {
    **{f"start_{unit}": n for unit, n in _LENGTH.items()},
    "name": _ANY,
    "area": _ANY,
}
# The values that an intent takes. It needs at least one of the first table's.
SLOTS: dict[str, tuple[Mapping[str, Number | Text], Mapping[str, Number | Text]]] = {
    "HassLightSet": (
        {"brightness": _SHARE, "color": _ANY, "temperature": Number(1000, 10_000)}, {}
    ),
    "HassSetPosition": ({"position": _SHARE}, {}),
    "HassFanSetSpeed": ({"percentage": _SHARE}, {}),
    "HassClimateSetTemperature": ({"temperature": Number(0, 100, ("min_temp", "max_temp"))}, {}),
    "HassClimateSetFanMode": ({"fan_mode": Text("fan_modes")}, {}),
    "HassHumidifierSetpoint": ({"humidity": Number(0, 100, ("min_humidity", "max_humidity"))}, {}),
    "HassHumidifierMode": ({"mode": Text("available_modes")}, {}),
    "HassSetVolume": ({"volume_level": _SHARE}, {}),
    "HassSetVolumeRelative": ({"volume_step": Number(-100, 100, words=("up", "down"))}, {}),
    "HassMediaSearchAndPlay": ({"search_query": _ANY}, {"media_class": _ANY}),
    "HassVacuumCleanArea": ({"area": _ANY}, {}),
    **{intent: ({"item": _ANY}, {}) for intent in ABILITIES["todo"]},
    "HassShoppingListAddItem": ({"item": _ANY}, {}),
    "HassShoppingListCompleteItem": ({"item": _ANY}, {}),
    "HassBroadcast": ({"message": _ANY}, {}),
    "HassRespond": ({}, {"response": _ANY}),
    GET_STATE: ({}, {"state": _ANY}),
    **dict.fromkeys(TIMERS, ({}, {**_WHICH_TIMER, "domain": _ANY})),
    "HassStartTimer": (_LENGTH, {"name": _ANY}),
    "HassIncreaseTimer": (_LENGTH, {**_WHICH_TIMER, "domain": _ANY}),
    "HassDecreaseTimer": (_LENGTH, {**_WHICH_TIMER, "domain": _ANY}),
}  # fmt: skip
# With no stated range, a thermostat's setting that is this far from the present one is on the
# other scale of temperature.
_FARTHEST = 30
_COLOURLESS = {"onoff", "brightness", "color_temp", "white"}
# Asked to turn on, a thermostat takes the first of these that it has.
_FIRST_MODES = ("heat_cool", "heat", "cool")
_BOTH_WAYS = ("heat_cool", "auto")


def slot_problem(intent: str, slots: Mapping[str, Any]) -> str | None:
    """What is wrong with a built-in intent's values, whichever thing they are for."""
    needed, optional = SLOTS.get(intent, ({}, {}))
    if needed and slots.keys().isdisjoint(needed):
        return f"{intent} needs {' or '.join(needed)}"
    for name, value in slots.items():
        takes = needed.get(name) or optional.get(name)
        if takes is None:
            return f'{intent} takes no "{name}"'
        if isinstance(takes, Text):
            if not isinstance(value, str) or not value.strip():
                return f'"{name}" must be text'
        elif value not in takes.words and not _is_within(value, takes.low, takes.high):
            return f'"{name}" must be a number from {takes.low:g} to {takes.high:g}'
    return None


def typed(intent: str, slots: Mapping[str, Any]) -> dict[str, Any]:
    """With a title such as 1989 as text, and "70" as a number, as a form or a table loses that."""
    takes, result = {k: v for some in SLOTS.get(intent, ()) for k, v in some.items()}, dict(slots)
    for name, value in slots.items():
        if isinstance(takes.get(name), Text) and isinstance(value, int | float):
            result[name] = str(value)
        elif isinstance(takes.get(name), Number) and isinstance(value, str):
            with suppress(ValueError, OverflowError):
                result[name] = tidy(float(value))
    return result


def range_of(intent: str, slot: str, state: State) -> tuple[float, float]:
    takes = SLOTS[intent][0][slot]
    assert isinstance(takes, Number)
    low, high = takes.low, takes.high
    if intent == "HassClimateSetTemperature" and (now := state.number("temperature")) is not None:
        low, high = now - _FARTHEST, now + _FARTHEST
    least, most = map(state.number, takes.own)
    return low if least is None else least, high if most is None else most


def can_go(state: State, mode: str) -> bool:
    """Whether a thermostat can "heat", or "cool"."""
    modes = state.listed("hvac_modes")
    return modes is None or not {mode, *_BOTH_WAYS}.isdisjoint(modes)


def is_contrary(value: str | None, mode: str | None) -> bool:
    """Whether a thermostat in this state heats where cooling was spoken of, or the reverse."""
    return {value, mode} == {"heat", "cool"}


def check(step: Step, thing: Thing, state: State, mode: str | None) -> Unable | None:
    """Why the step would not be done to the thing. `mode` is "heat" or "cool" if one was named."""
    needs = ABILITIES.get(thing.kind or "", {}).get(step.intent)
    if state.value == "unavailable":
        return Unable(thing, "unavailable")
    if needs is None or not _has_features(step, state, needs):
        return Unable(thing, "unable")
    if needs.states and state.value not in (*needs.states, "unknown", None):
        return Unable(thing, "is")
    if thing.kind == "lock" and state.attributes.get("code_format"):
        # No intent passes on a code.
        return Unable(thing, "unable")
    if thing.kind == "light" and _lacks_colour_mode(step, state):
        return Unable(thing, "unable")
    unable = _check_climate(step, thing, state, mode) if thing.kind == "climate" else None
    return unable or _check_values(step, thing, state)


def _has_features(step: Step, state: State, needs: Needs) -> bool:
    if (stated := state.number("supported_features")) is None:
        return True
    is_stepped = isinstance(step.slots.get("volume_step"), str) and int(stated) & _VOLUME_STEP
    return int(stated) & needs.features == needs.features or bool(is_stepped)


def _check_values(step: Step, thing: Thing, state: State) -> Unable | None:
    for name, takes in SLOTS.get(step.intent, ({}, {}))[0].items():
        value = step.slots.get(name)
        if isinstance(takes, Number) and isinstance(value, int | float):
            low, high = range_of(step.intent, name, state)
            if not low <= value <= high:
                return Unable(thing, "range", {"low": f"{low:g}", "high": f"{high:g}"})
        choices = state.listed(takes.choices) if isinstance(takes, Text) else None
        if choices is not None and fold(str(value)) not in map(fold, choices):
            return Unable(thing, "unable")
    return None


def _lacks_colour_mode(step: Step, state: State) -> bool:
    modes = set(state.listed("supported_color_modes") or ())
    whites = {"color_temp"} if step.slots.get("color") == "white" else set()
    lacks = {
        "brightness": modes == {"onoff"} and step.slots.get("brightness") not in (0, 100),
        "color": modes <= _COLOURLESS - whites,
        "temperature": modes <= _COLOURLESS - {"color_temp"},
    }
    return bool(modes) and any(map(lacks.get, step.slots))


def _check_climate(step: Step, thing: Thing, state: State, mode: str | None) -> Unable | None:
    """No intent sets a thermostat's mode, and to turn one on may change it."""
    has_range_only = state.number("temperature") is None and "target_temp_low" in state.attributes
    if (mode and not can_go(state, mode)) or (has_range_only and "temperature" in step.slots):
        return Unable(thing, "unable")
    if step.intent == OFF and is_contrary(state.value, mode):
        return Unable(thing, "is")
    if step.intent == ON or (step.intent == TOGGLE and state.value == "off"):
        return _check_coming_on(thing, state, mode)
    return None


def _check_coming_on(thing: Thing, state: State, mode: str | None) -> Unable | None:
    modes = [one for one in state.listed("hvac_modes") or () if one != "off"]
    coming = next((one for one in _FIRST_MODES if one in modes), None)
    is_running = state.value in modes
    if is_contrary(coming, mode) or (is_running and coming not in (None, state.value)):
        return Unable(thing, "is" if is_running else "mode")
    return None


def _is_within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high

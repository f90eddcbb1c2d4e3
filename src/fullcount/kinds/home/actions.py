"""What an action means for one thing: "up" opens a blind, and brightens a lamp."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fullcount.core.home import State, Thing
from fullcount.kinds.home import abilities, cues
from fullcount.kinds.home.abilities import DOMAINS
from fullcount.kinds.home.frame import Action, DeclinedError, Step
from fullcount.kinds.home.intents import GET_STATE, OFF, ON, OPENED, STARTED, SWITCHED, sort_of
from fullcount.language.numbers import tidy

_SWITCH = {"on": ON, "start": ON, "off": OFF, "stop": OFF, "cancel": OFF, "toggle": "HassToggle"}
_OPEN = {"open": ON, "close": OFF, "stop": "HassStopMoving", "pause": "HassStopMoving"}
_DOCK = ("dock", "stop", "off", "cancel")
_VERBS: dict[str, dict[str, str]] = {
    **dict.fromkeys(SWITCHED, _SWITCH),
    **dict.fromkeys(STARTED, dict.fromkeys(("on", "start", "press", "play"), ON)),
    "script": {"on": ON, "start": ON, "play": ON, "off": OFF, "stop": OFF, "cancel": OFF},
    "cover": _OPEN,
    "valve": {**_OPEN, "on": ON, "start": ON, "off": OFF, "stop": OFF},
    "lock": {"lock": ON, "close": ON, "unlock": OFF, "open": OFF},
    "media_player": {
        **_SWITCH,
        **dict.fromkeys(("stop", "pause"), "HassMediaPause"),
        **dict.fromkeys(("play", "resume"), "HassMediaUnpause"),
        "next": "HassMediaNext",
        "previous": "HassMediaPrevious",
        "mute": "HassMediaPlayerMute",
        "unmute": "HassMediaPlayerUnmute",
    },
    "vacuum": {
        **dict.fromkeys(("on", "start", "clean", "resume"), "HassVacuumStart"),
        **dict.fromkeys(_DOCK, "HassVacuumReturnToBase"),
    },
    "lawn_mower": {
        **dict.fromkeys(("on", "start", "mow", "resume"), "HassLawnMowerStartMowing"),
        **dict.fromkeys(_DOCK, "HassLawnMowerDock"),
    },
}
# Beside another verb, these only say what it is about: "stop playing", "start cleaning".
_WEAK = ("on", "start", "play", "clean", "mow")
# The domains that a verb is about when no thing is named.
_IMPLIED = {
    **dict.fromkeys(("pause", "resume", "play", "next", "previous"), ("media_player",)),
    **dict.fromkeys(("mute", "unmute", "stop"), ("media_player",)),
    **dict.fromkeys(("lock", "unlock"), ("lock",)),
    "clean": ("vacuum",),
    "mow": ("lawn_mower",),
    "dock": ("vacuum", "lawn_mower"),
}
_ASKED = {"on": "on", "off": "off", "open": "open", "close": "closed", "lock": "locked"}
_ASKED |= {"unlock": "unlocked", "play": "playing", "pause": "paused"}


class Scale(NamedTuple):
    """A value that can be set, and changed from what it is now."""

    attribute: str
    intent: str
    slot: str
    present: Callable[[State], float | None]
    # The size of a change of no stated size.
    step: float


def _brightness(state: State) -> float | None:
    if (level := state.number("brightness")) is not None and state.value != "off":
        return round(level / 2.55)
    return {"on": 100, "off": 0}.get(state.value or "")


def _position(state: State) -> float | None:
    found = state.number("current_position")
    return {"open": 100, "closed": 0}.get(state.value or "") if found is None else found


def _volume(state: State) -> float | None:
    return None if (level := state.number("volume_level")) is None else round(level * 100)


def _speed(state: State) -> float | None:
    return 0 if state.value == "off" else state.number("percentage")


_POSITION = Scale("position", "HassSetPosition", "position", _position, 25)
SCALES = {
    "light": Scale("brightness", "HassLightSet", "brightness", _brightness, 20),
    "media_player": Scale("volume", "HassSetVolume", "volume_level", _volume, 10),
    "fan": Scale("speed", "HassFanSetSpeed", "percentage", _speed, 25),
    "cover": _POSITION,
    "valve": _POSITION,
    "climate": Scale(
        "temperature", "HassClimateSetTemperature", "temperature",
        lambda state: state.number("temperature"), 1,
    ),
    "humidifier": Scale(
        "humidity", "HassHumidifierSetpoint", "humidity", lambda state: state.number("humidity"), 5
    ),
}  # fmt: skip
# A number from here on is a colour temperature; and a step of one that the eye can tell.
_LOWEST_KELVIN, _KELVIN_STEP = 1000, 700
_LARGEST_CHANGE = 10
# A fan with more speeds has them for a smooth dial, and nobody calls them by number.
_MOST_SPEEDS = 12
# A thermostat that is set higher, and states no unit, counts in Fahrenheit.
_LOWEST_FAHRENHEIT = 40


def implied_domains(action: Action) -> list[tuple[str, ...]]:
    """What an action that names no thing may be about, the likeliest first."""
    found = action.cues
    if action.intent:
        return [DOMAINS[action.intent]] if len(DOMAINS.get(action.intent, ())) in (1, 2) else []
    if "kelvin" in found or cues.value_of(found, "color") or cues.value_of(found, "kelvin"):
        return [("light",)]
    for attribute, domain in cues.ATTRIBUTES.items():
        if attribute in found:
            sensed = [("sensor",)] if "ask" in found else []
            return [*sensed, (domain,)] if attribute == "humidity" else [(domain,), *sensed]
    if "degrees" in found:
        return [("climate",), ("sensor",)]
    for verb in sorted(found & _IMPLIED.keys(), key=lambda verb: (verb not in _WEAK, verb)):
        return [_IMPLIED[verb]]
    if action.has_value and not found & {"open", "close"}:
        is_share = "percent" in found or action.number is None
        return [("light",)] if is_share else [("climate",), ("light",)]
    return []


def domains(action: Action, kinds: list[str]) -> set[str]:
    """The domains that the action can be carried out on."""
    if action.intent:
        return {d for d in DOMAINS.get(action.intent, ()) if action.sort in (None, sort_of(d))}
    if action.has_value or action.cues & cues.DIRECTIONS:
        heaters = {"switch"} if _is_heating_up(action) else set()
        return heaters | {domain for domain in SCALES if _can_adjust(action, domain)}
    return {domain for domain in _VERBS if _switching(action, domain, kinds)}


def step(action: Action, thing: Thing, state: State, kinds: list[str]) -> Step:
    """`thing` is in one of the action's `domains`, and `kinds` are what it was called."""
    domain = thing.kind or ""
    if action.intent:
        slots = dict(action.slots)
        scale = SCALES.get(domain)
        value = slots.get(scale.slot) if scale and action.intent == scale.intent else None
        if scale and value in ("up", "down"):
            return Step(
                *_adjusted(Action(frozenset({value, scale.attribute})), domain, state), thing
            )
        if scale and isinstance(value, int | float):
            slots[scale.slot] = _setting(value, domain, state, action.cues)
        return Step(action.intent, slots, thing)
    if "ask" in action.cues:
        return _question(action, thing)
    if domain == "switch" and _is_heating_up(action):
        return Step(ON, {}, thing)
    is_nudged = "bit" in action.cues and action.cues & {"open", "close"} and domain in OPENED
    if action.has_value or action.cues & cues.DIRECTIONS or is_nudged:
        if "cooling" in kinds and not action.has_value and "temperature" not in action.cues:
            raise DeclinedError("ambiguous", "turning cooling up may mean colder or warmer")
        intent, slots = _adjusted(action, domain, state)
        return Step(intent, slots, thing)
    return Step(_switching(action, domain, kinds) or "", {}, thing)


def _is_heating_up(action: Action) -> bool:
    """To heat up what is on a plug, such as a towel rail, is to turn it on."""
    return {"up", "temperature", "heat"} <= action.cues and not action.has_value


def _question(action: Action, thing: Thing) -> Step:
    if thing.kind == "climate" and not action.cues & cues.VERBS:
        return Step("HassClimateGetTemperature", {}, thing)
    if thing.kind == "weather":
        return Step("HassGetWeather", {}, thing)
    asked = [state for verb, state in _ASKED.items() if verb in action.cues]
    if len(asked) == 2 and thing.kind in (*_VERBS, "binary_sensor"):
        asked = [_ASKED[verb] for verb in _verbs(action, thing.kind or "") if verb in _ASKED]
    state = asked[0] if len(asked) == 1 else cues.value_of(action.cues, "only")
    spelt = {
        "lock": {"open": "unlocked", "closed": "locked"},
        "binary_sensor": {"open": "on", "closed": "off", "unlocked": "on", "locked": "off"},
        "valve": {"on": "open", "off": "closed"},
    }.get(thing.kind or "", {})
    return Step(GET_STATE, {"state": spelt.get(state, state)} if state else {}, thing)


def _verbs(action: Action, domain: str) -> set[str]:
    """Where one word is both "turn on" and "open", as in Chinese, the thing tells which."""
    verbs = set(action.cues & cues.VERBS)
    if {"previous", "dock"} <= verbs:
        # "Go back to the dock", and "back to the last song".
        verbs.remove("dock" if domain == "media_player" else "previous")
    for switched, opened in (("on", "open"), ("off", "close")):
        if {switched, opened} <= verbs:
            verbs.remove(switched if opened in _VERBS.get(domain, ()) else opened)
    return verbs


def _switching(action: Action, domain: str, kinds: list[str]) -> str | None:
    verbs, table = _verbs(action, domain), _VERBS[domain]
    named = {cues.ATTRIBUTES[one] for one in action.cues & cues.ATTRIBUTES.keys()}
    if (named and domain not in named) or not verbs <= table.keys():
        return None
    for weak in _WEAK:
        verbs -= {weak} if len(verbs) > 1 and verbs != {"on", "off"} else set()
    if domain == "media_player" and verbs == {"resume"} and "volume" in action.cues:
        verbs = {"unmute"}
    if domain == "media_player" and verbs <= {"on", "off", "start"}:
        # "Turn off the sound" and "turn off the music" both leave the player on.
        if "volume" in action.cues:
            verbs = {"mute" if verb == "off" else "unmute" for verb in verbs}
        elif "music" in kinds:
            verbs = {"pause" if verb == "off" else "resume" for verb in verbs}
    intents = {table[verb] for verb in verbs}
    return intents.pop() if len(intents) == 1 else None


def _is_tint(action: Action) -> bool:
    """Whether it is about a light's colour temperature, if it is about a light."""
    is_named = "kelvin" in action.cues or cues.value_of(action.cues, "kelvin") is not None
    return is_named or "temperature" in action.cues or (action.number or 0) >= _LOWEST_KELVIN


def _can_adjust(action: Action, domain: str) -> bool:
    found = action.cues
    allowed = {"open", "close"} if SCALES[domain] is _POSITION else set()
    if not _verbs(action, domain) <= {
        "on",
        "start",
        *allowed,
        *["play"] * (domain == "media_player"),
    }:
        return False
    attributes = found & cues.ATTRIBUTES.keys()
    if cues.value_of(found, "color") or cues.value_of(found, "kelvin") or "kelvin" in found:
        # "Warm the den up" is no colour of light.
        is_moved = (
            cues.value_of(found, "kelvin") and found & cues.DIRECTIONS and "verb" not in found
        )
        return domain == "light" and not is_moved
    if domain == "light" and attributes & {"temperature", "color"}:
        return "degrees" not in found and "complaint" not in found and _is_tint(action)
    if domain == "climate" and cues.value_of(found, "mode"):
        return "speed" in found
    if cues.value_of(found, "mode") and not cues.value_of(found, "level"):
        return domain == "humidifier"
    if domain == "climate" and ("percent" in found or cues.value_of(found, "level")):
        return False
    is_own = not attributes or SCALES[domain].attribute in attributes
    return is_own and ("degrees" not in found or domain == "climate")


def _adjusted(action: Action, domain: str, state: State) -> tuple[str, dict[str, Any]]:
    found, scale = action.cues, SCALES[domain]
    level, mode = cues.value_of(found, "level"), cues.value_of(found, "mode")
    if mode and domain == "climate":
        return "HassClimateSetFanMode", {"fan_mode": mode}
    if mode and not level:
        return "HassHumidifierMode", {"mode": mode}
    moves = (found & cues.DIRECTIONS) | _verbs(action, domain)
    rises, falls = bool(moves & {"up", "open"}), bool(moves & {"down", "close"})
    if rises and falls:
        raise DeclinedError("unsupported", "the text says both up and down")
    sign, number = rises - falls, action.number
    if number is None and level:
        # "All the way down" is the other end from "all the way".
        is_end = level == "100" and "to" not in found
        number = (0 if domain != "light" else 1) if falls and is_end else float(level)
        found |= {"to"}
    slots: dict[str, Any] = {}
    if domain == "light":
        if color := cues.value_of(found, "color"):
            slots["color"] = color
        elif kelvin := cues.value_of(found, "kelvin"):
            slots["temperature"] = int(kelvin)
        elif _is_tint(action):
            return scale.intent, {"temperature": _tint(number, sign, state)}
        if slots and number is None and not sign:
            return scale.intent, slots
    is_by = "by" in found and ("to" not in found or (bool(found & cues.DIRECTIONS) and not level))
    if is_by and "to" in found and domain == "climate":
        # One word may be both "to" and "by", and nobody turns the heating up by twenty degrees.
        is_by = (number or 0) < _LARGEST_CHANGE
    is_change = is_by or (found & cues.DIRECTIONS and "to" not in found) or number is None
    is_all_the_way = "bit" not in found and action.number is None and level in (None, "100")
    if scale is _POSITION and sign and is_all_the_way:
        return (ON if rises else OFF), {}
    if number is not None and not is_change:
        return scale.intent, slots | {scale.slot: _setting(number, domain, state, found)}
    if not sign:
        raise DeclinedError("unsupported", "the text does not say up or down")
    if domain == "media_player":
        size = None if number is None else sign * round(number)
        return "HassSetVolumeRelative", {"volume_step": size or ("up" if rises else "down")}
    if domain == "light" and state.value == "off" and "complaint" in found and rises:
        return ON, {}
    return scale.intent, slots | {scale.slot: _changed(number, sign, domain, state, found)}


def _setting(number: float, domain: str, state: State, found: frozenset[str]) -> float:
    """A number as it was said, in the thing's own terms."""
    if domain == "climate":
        ratio = _degree(state, found)
        return tidy(number if ratio == 1 else _converted(number, ratio))
    is_counted = "percent" not in found and not cues.value_of(found, "level")
    if domain == "fan" and is_counted and 0 < number <= _MOST_SPEEDS:
        count = _speeds(state)
        if count and number <= count and number == int(number):
            return 100 * int(number) // count
        if count or number < _LARGEST_CHANGE:
            raise DeclinedError("unsupported", f"the fan is not known to have a speed {number:g}")
    return round(number)


def _degree(state: State, found: frozenset[str]) -> float:
    """How many of the thermostat's degrees make one of those that were spoken of."""
    unit = str(state.attributes.get("temperature_unit") or "")[-1:]
    known = (state.number(name) for name in ("temperature", "current_temperature", "min_temp"))
    if not unit and (sample := next((one for one in known if one is not None), None)) is not None:
        unit = "F" if sample > _LOWEST_FAHRENHEIT else "C"
    other, ratio = {"F": ("celsius", 1.8), "C": ("fahrenheit", 1 / 1.8)}.get(unit, ("", 1))
    return ratio if other in found else 1


def _converted(degrees: float, ratio: float) -> float:
    return round(degrees * ratio + 32 if ratio > 1 else (degrees - 32) * ratio, 1)


def _speeds(state: State) -> int | None:
    size = state.number("percentage_step")
    return round(100 / size) if size and 100 / _MOST_SPEEDS <= size <= 100 else None


def _changed(
    size: float | None, sign: int, domain: str, state: State, found: frozenset[str]
) -> float:
    scale = SCALES[domain]
    present, (low, high) = scale.present(state), abilities.range_of(scale.intent, scale.slot, state)
    if present is None:
        raise DeclinedError("unsupported", "the present value is not known")
    if sign < 0 and state.value == "off" and domain in ("light", "fan"):
        raise DeclinedError("unsupported", "it is off, and so cannot be turned down")
    if domain == "fan" and (count := _speeds(state)):
        # Home Assistant rounds a percentage up to the next speed, so only a speed's own will do.
        steps = size if size and "percent" not in found and size <= count else None
        steps = steps or max(round((size or 0) * count / 100), 1)
        return 100 * int(min(max(round(present * count / 100) + sign * steps, 1), count)) // count
    if size is None:
        # A lamp or a fan that is turned down stays on.
        low = min(present, 1 if domain == "light" else 10) if domain in ("light", "fan") else low
    size = (
        scale.step if size is None else size * (_degree(state, found) if domain == "climate" else 1)
    )
    changed = min(max(present + sign * size, low), high)
    return tidy(round(changed, 1)) if domain == "climate" else round(changed)


def _tint(kelvin: float | None, sign: int, state: State) -> int:
    if kelvin is None:
        present = state.number("color_temp_kelvin")
        if present is None or not sign:
            raise DeclinedError("unsupported", "the present colour temperature is not known")
        # A warmer light has a lower colour temperature.
        lowest = state.number("min_color_temp_kelvin") or 2000
        highest = state.number("max_color_temp_kelvin") or 6500
        kelvin = min(max(present - sign * _KELVIN_STEP, lowest), highest)
    return round(kelvin)

"""What an action means for one thing: going up opens a blind, and brightens a lamp."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fullcount.commands import cues
from fullcount.core.home import State, Thing
from fullcount.kinds.home import abilities
from fullcount.kinds.home.abilities import DOMAINS
from fullcount.kinds.home.frame import Action, DeclinedError, Step
from fullcount.kinds.home.intents import INTENTS, OFF, ON, OPENED, sort_of
from fullcount.language.numbers import tidy

# The domains that each of the network's sorts is about.
_SORTS = {
    **{sort: (sort,) for sort in ("light", "climate", "fan", "cover", "lock", "humidifier")},
    "tint": ("light",),
    "player": ("media_player",),
    "vacuum": ("vacuum",),
    "mower": ("lawn_mower",),
}
_ROVING = {"clean": "vacuum", "mow": "lawn_mower"}
_OF_SOUND, _OF_MUSIC = {"on": "unmute", "off": "mute"}, {"on": "resume", "off": "pause"}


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
    if action.intent:
        return [DOMAINS[action.intent]] if len(DOMAINS.get(action.intent, ())) in (1, 2) else []
    own = _SORTS.get(action.sort, ())
    able = domains(action)
    if own and able.issuperset(own):
        return [own]
    return [tuple(sorted(able))] if 0 < len(able) <= 2 and able != set(OPENED) else []


def domains(action: Action) -> set[str]:
    """Those that the action can be carried out on."""
    if action.intent:
        taking = DOMAINS.get(action.intent, ())
        return {domain for domain in taking if action.worded_for in (None, sort_of(domain))}
    if action.has_value or action.verb in ("set", "up", "down"):
        return {domain for domain in SCALES if _can_adjust(action, domain)}
    roving = {domain for cue, domain in _ROVING.items() if cue in action.cues}
    return {one for one in roving or INTENTS if action.verb in INTENTS[one]}


def step(action: Action, thing: Thing, state: State, kinds: list[str]) -> Step:
    """`thing` is in one of the action's `domains`, and `kinds` are what it was called."""
    domain, verb = thing.kind or "", action.verb
    if action.intent:
        return _as_given(action, action.intent, thing, state)
    is_nudged = "bit" in action.cues and verb in ("open", "close") and domain in OPENED
    if action.has_value or verb in ("set", "up", "down") or is_nudged:
        if "cooling" in kinds and not action.has_value and "temperature" not in action.cues:
            raise DeclinedError("ambiguous", "turning cooling up may mean colder or warmer")
        return Step(*_adjusted(action, domain, state), thing)
    if domain == "media_player" and ("volume" in action.cues or "music" in kinds):
        # To turn the sound or the music off leaves the player on.
        verb = (_OF_SOUND if "volume" in action.cues else _OF_MUSIC).get(verb, verb)
    return Step(INTENTS[domain][verb], {}, thing)


def _as_given(action: Action, intent: str, thing: Thing, state: State) -> Step:
    domain, slots = thing.kind or "", dict(action.slots)
    scale = SCALES.get(domain)
    value = slots.get(scale.slot) if scale and intent == scale.intent else None
    if scale and value in ("up", "down"):
        return Step(*_adjusted(Action(value), domain, state), thing)
    if scale and isinstance(value, int | float):
        slots[scale.slot] = _setting(value, domain, state, action.cues)
    return Step(intent, slots, thing)


def _is_tint(action: Action) -> bool:
    """Whether it is about a light's colour temperature, if it is about a light."""
    is_large = "verb" in action.cues and (action.number or 0) >= _LOWEST_KELVIN
    return is_large or action.sort == "tint" or bool(action.cues & {"kelvin", "temperature"})


def _can_adjust(action: Action, domain: str) -> bool:
    found, verb = action.cues, action.verb
    level, mode = (cues.value_of(found, name) for name in ("level", "mode"))
    attributes = found & cues.ATTRIBUTES.keys()
    if verb not in ("set", "up", "down", "on", *(("open", "close") if domain in OPENED else ())):
        return False
    if "kelvin" in found or cues.value_of(found, "color") or cues.value_of(found, "kelvin"):
        return domain == "light"
    if domain == "light" and attributes & {"temperature", "color"}:
        return not found & {"degrees", "complaint"} and _is_tint(action)
    if mode and (domain == "climate" or not level):
        return "speed" in found if domain == "climate" else domain == "humidifier"
    return _is_own_scale(found, domain)


def _is_own_scale(found: frozenset[str], domain: str) -> bool:
    """Whether the attribute and the unit that were said are those of the domain's scale."""
    attributes = found & cues.ATTRIBUTES.keys()
    if attributes and SCALES[domain].attribute not in attributes:
        return False
    if domain == "climate":
        return "percent" not in found and not cues.value_of(found, "level")
    return "degrees" not in found


def _adjusted(action: Action, domain: str, state: State) -> tuple[str, dict[str, Any]]:
    found, scale = action.cues, SCALES[domain]
    level, mode = cues.value_of(found, "level"), cues.value_of(found, "mode")
    if mode and domain == "climate":
        return "HassClimateSetFanMode", {"fan_mode": mode}
    if mode and not level:
        return "HassHumidifierMode", {"mode": mode}
    sign = (action.verb in ("up", "open")) - (action.verb in ("down", "close"))
    if scale is _POSITION:
        return _moved(action, sign, domain, state)
    slots = _colour(action, sign, state) if domain == "light" else {}
    is_kelvin = "temperature" in slots and not cues.value_of(found, "kelvin")
    if is_kelvin or (slots and action.number is None and not level):
        return scale.intent, slots
    if (setting := _new_value(action, sign, domain)) is not None:
        return scale.intent, slots | {scale.slot: _setting(setting, domain, state, found)}
    intent, changed = _relative(action, sign, domain, state)
    return intent, slots | changed if changed else {}


def _relative(action: Action, sign: int, domain: str, state: State) -> tuple[str, dict[str, Any]]:
    """A change from the present value."""
    found, scale = action.cues, SCALES[domain]
    if not sign:
        raise DeclinedError("unsupported", "the text gives no value, and says neither up nor down")
    if domain == "media_player":
        size = None if action.number is None else sign * round(action.number)
        return "HassSetVolumeRelative", {"volume_step": size or action.verb}
    if domain == "light" and state.value == "off" and "complaint" in found and sign > 0:
        return ON, {}
    return scale.intent, {scale.slot: _changed(action.number, sign, domain, state, found)}


def _colour(action: Action, sign: int, state: State) -> dict[str, Any]:
    if color := cues.value_of(action.cues, "color"):
        return {"color": color}
    if kelvin := cues.value_of(action.cues, "kelvin"):
        return {"temperature": int(kelvin)}
    return {"temperature": _tint(action.number, sign, state)} if _is_tint(action) else {}


def _new_value(action: Action, sign: int, domain: str) -> float | None:
    """The value that is to be set, or None if the action is a change from the present one."""
    found, number = action.cues, action.number
    if number is None and (level := cues.value_of(found, "level")):
        # All the way down is the other end from all the way.
        is_bottom = "down" in found and sign < 0 and level == "100" and "to" not in found
        return (1 if domain == "light" else 0) if is_bottom else float(level)
    if {"to", "by"} <= found and sign and domain == "climate":
        # One word may be both, and nobody turns the heating up by twenty degrees.
        return number if (number or 0) >= _LARGEST_CHANGE else None
    is_change = "by" in found if "to" not in found or sign else False
    return None if is_change or (sign and "to" not in found) else number


def _moved(action: Action, sign: int, domain: str, state: State) -> tuple[str, dict[str, Any]]:
    """A position is how far open a thing is, so a share of closing counts from the other end."""
    found, scale, level = action.cues, _POSITION, cues.value_of(action.cues, "level")
    share = action.number if action.number is not None else level and float(level)
    if sign and "bit" not in found and action.number is None and level in (None, "100"):
        return (ON if sign > 0 else OFF), {}
    is_nudge = action.is_change and action.number is not None and "to" not in found
    if not isinstance(share, int | float) or is_nudge or ("by" in found and "to" not in found):
        return _relative(action, sign, domain, state)
    is_goal = "to" in found and not found & {"by", "closed share"}
    is_closing = sign < 0 or "closed share" in found
    return scale.intent, {scale.slot: round(100 - share if is_closing and not is_goal else share)}


def _setting(number: float, domain: str, state: State, found: frozenset[str]) -> float:
    """A number as it was said, in the thing's own terms."""
    if domain == "climate":
        ratio = _degree(state, found)
        converted = number * ratio + 32 if ratio > 1 else (number - 32) * ratio
        return tidy(number if ratio == 1 else round(converted, 1))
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
        size = scale.step
        # A lamp or a fan that is turned down stays on.
        low = min(present, 1 if domain == "light" else 10) if domain in ("light", "fan") else low
    elif domain == "climate":
        size *= _degree(state, found)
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

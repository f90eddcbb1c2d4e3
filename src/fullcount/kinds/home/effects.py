"""What some calls would change in a home, so that two spellings of one command compare equal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fullcount.core.home import Snapshot, State
from fullcount.core.text import plain
from fullcount.kinds.home import groups
from fullcount.kinds.home.abilities import DOMAINS
from fullcount.kinds.home.actions import SCALES
from fullcount.kinds.home.intents import GET_STATE, HARMLESS, OFF, ON, TARGET_SLOTS

_SAME = {"HassOpenCover": ON, "HassCloseCover": OFF, "HassClimateGetTemperature": GET_STATE}
_SECONDS = {"hours": 3600, "minutes": 60, "seconds": 1}
# The states in which an intent has nothing left to do. To turn a lock on is to lock it.
_ALREADY = {ON: ("on", "open", "locked"), OFF: ("off", "closed", "unlocked")}


class Effect(NamedTuple):
    # An entity's id, or "" for an intent that has no target.
    target: str
    intent: str
    slot: str = ""
    value: Any = None

    def __str__(self) -> str:
        value = f" {self.slot}={self.value}" if self.slot else ""
        return f"{self.intent}{value} {self.target}".strip()


class Difference(NamedTuple):
    lost: list[Effect]
    unasked: list[Effect]

    @property
    def actions(self) -> list[Effect]:
        return [effect for effect in self.unasked if effect.intent not in HARMLESS]


def difference(
    expected: Sequence[Mapping[str, Any]], given: Sequence[Mapping[str, Any]], snapshot: Snapshot
) -> Difference:
    """If the two agree on something, what would change nothing is left out of either."""
    wanted, made = _effects(expected, snapshot), _effects(given, snapshot)
    lost = [one for one in wanted if not any(_agree(one, other, snapshot) for other in made)]
    unasked = [other for other in made if not any(_agree(one, other, snapshot) for one in wanted)]
    if len(lost) < len(wanted):
        lost, unasked = ([e for e in some if not _is_idle(e, snapshot)] for some in (lost, unasked))
    return Difference(lost, unasked)


def _effects(calls: Sequence[Mapping[str, Any]], snapshot: Snapshot) -> list[Effect]:
    found = [
        effect
        for call in calls
        for target in _reached(call, snapshot) or [""]
        for effect in _of_call(call, target, snapshot.states.get(target, State()))
    ]
    # To set a light or a fan is also to turn it on.
    running = {e.target for e in found if e.intent in ("HassLightSet", "HassFanSetSpeed")}
    return [e for e in found if not (e.intent == ON and e.target in running)]


def _reached(call: Mapping[str, Any], snapshot: Snapshot) -> list[str]:
    """A group and its members are two spellings of the same things."""
    known = snapshot.home.thing

    def inside(id_: str) -> list[str]:
        return groups.targets(snapshot, known[id_]) if id_ in known else [id_]

    named = call["targets"] if call["intent"] != "HassGetWeather" else ()
    members = dict.fromkeys(member for id_ in named for member in inside(id_))
    return [one for one in members if not inside(one)[1:]]


def _of_call(call: Mapping[str, Any], target: str, state: State) -> Iterator[Effect]:
    intent = _SAME.get(call["intent"], call["intent"])
    apart = TARGET_SLOTS if intent in (*DOMAINS, GET_STATE) else {"domain"}
    apart = apart - {"area"} if intent == "HassVacuumCleanArea" else apart
    slots = {key: value for key, value in call["slots"].items() if key not in apart}
    slots = _in_seconds(slots) if "Timer" in intent else slots
    slots = {} if intent in (GET_STATE, "HassRespond") else slots
    if intent == "HassToggle" and state.value in ("on", "off"):
        intent = OFF if state.value == "on" else ON
    step, volume = slots.get("volume_step"), SCALES["media_player"].present(state)
    if isinstance(step, int | float) and volume is not None:
        intent, slots = "HassSetVolume", {"volume_level": min(max(volume + step, 0), 100)}
    elif isinstance(step, str):
        intent, slots = "HassSetVolume", {"volume_level": step}
    if slots in ({"position": 0}, {"brightness": 0}, {"percentage": 0}, {"position": 100}):
        intent, slots = ON if 100 in slots.values() else OFF, {}
    yield from (Effect(target, intent, slot, value) for slot, value in slots.items())
    if not slots:
        yield Effect(target, intent)


def _in_seconds(given: Mapping[str, Any]) -> dict[str, Any]:
    slots = dict(given)
    for prefix in ("", "start_"):
        if total := sum(size * slots.pop(prefix + unit, 0) for unit, size in _SECONDS.items()):
            slots[f"{prefix}seconds"] = total
    return slots


def _agree(wanted: Effect, made: Effect, snapshot: Snapshot) -> bool:
    if wanted.value in ("up", "down") and made.value != wanted.value:
        return wanted.target == made.target and _direction(made, wanted, snapshot) == wanted.value
    if wanted[:3] != made[:3]:
        return False
    if wanted.slot == "area":
        area = snapshot.home.area.get(str(wanted.value))
        return plain(area.name if area else str(wanted.value)) == plain(str(made.value))
    if isinstance(wanted.value, str) and isinstance(made.value, str):
        return plain(wanted.value).replace(" ", "") == plain(made.value).replace(" ", "")
    return bool(wanted.value == made.value)


def _direction(made: Effect, wanted: Effect, snapshot: Snapshot) -> str | None:
    """Which way `made` moves the value that `wanted` is about."""
    domain, state = made.target.partition(".")[0], snapshot.states.get(made.target, State())
    scale, value = SCALES.get(domain), made.value
    if scale is None:
        return None
    present = scale.present(state)
    if domain == "light" and wanted.slot == "temperature":
        present = state.number("color_temp_kelvin")
    if made.intent in (ON, OFF) and wanted.slot == "position":
        value = 100 if made.intent == ON else 0
    elif made.intent == ON and state.value == "off":
        return "up"
    elif made[1:3] != wanted[1:3]:
        return None
    if present is None or not isinstance(value, int | float):
        return None
    if value != present:
        return "up" if value > present else "down"
    # At either end of its scale, a value can go no further.
    return {0.0: "down", 100.0: "up"}.get(present)


def _is_idle(effect: Effect, snapshot: Snapshot) -> bool:
    value = snapshot.states.get(effect.target, State()).value
    if effect.intent == "HassMediaPause":
        return value not in (None, "playing")
    return value in _ALREADY.get(effect.intent, ()) or (effect.value == "down" and value == "off")

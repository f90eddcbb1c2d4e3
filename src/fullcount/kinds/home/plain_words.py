"""Calls in the words of someone who has never seen an intent's name or an entity's id."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.home import Home
from fullcount.core.text import spoken
from fullcount.kinds.home import abilities
from fullcount.kinds.home.abilities import DOMAINS, SLOTS, Number
from fullcount.kinds.home.intents import DECLINED, GET_STATE, OFF, ON, OPENED, STARTED, TARGET_SLOTS
from fullcount.kinds.presenter import AnswerForm, Pick

THINGS, NOTHING = "things", "Do nothing"
# In the order in which they are offered. Any other intent is called by its own name.
_TITLES = {
    ON: "Turn on", OFF: "Turn off", "HassToggle": "Switch over",
    "HassLightSet": "Set brightness or colour", "HassSetPosition": "Open part of the way",
    "HassStopMoving": "Stop moving", "HassClimateSetTemperature": "Set the temperature",
    "HassClimateSetFanMode": "Set a thermostat’s fan", "HassFanSetSpeed": "Set a fan’s speed",
    "HassHumidifierSetpoint": "Set the humidity", "HassHumidifierMode": "Set a humidifier’s mode",
    "HassMediaSearchAndPlay": "Play something", "HassMediaPause": "Pause",
    "HassMediaUnpause": "Resume", "HassMediaNext": "Next track",
    "HassMediaPrevious": "Previous track", "HassSetVolume": "Set the volume",
    "HassSetVolumeRelative": "Louder or quieter", "HassMediaPlayerMute": "Mute",
    "HassMediaPlayerUnmute": "Unmute", "HassVacuumStart": "Start vacuuming",
    "HassVacuumCleanArea": "Vacuum a room", "HassVacuumReturnToBase": "Send the vacuum back",
    "HassLawnMowerStartMowing": "Start mowing", "HassLawnMowerDock": "Send the mower back",
    "HassListAddItem": "Add to a list", "HassListCompleteItem": "Tick off a list",
    "HassListRemoveItem": "Take off a list", "HassBroadcast": "Announce",
    "HassStartTimer": "Start a timer", "HassCancelTimer": "Cancel a timer",
    "HassCancelAllTimers": "Cancel all timers", "HassPauseTimer": "Pause a timer",
    "HassUnpauseTimer": "Resume a timer", "HassIncreaseTimer": "Add time to a timer",
    "HassDecreaseTimer": "Take time off a timer", "HassTimerStatus": "Tell about the timers",
    GET_STATE: "Tell the state", "HassClimateGetTemperature": "Tell the temperature",
    "HassGetWeather": "Tell the weather", "HassGetCurrentTime": "Tell the time",
    "HassGetCurrentDate": "Tell the date",
}  # fmt: skip
# To these domains, on and off mean something else.
_OWN_TITLES = {
    **{(ON, one): "Open" for one in OPENED}, **{(OFF, one): "Close" for one in OPENED},
    (ON, "lock"): "Lock", (OFF, "lock"): "Unlock", **{(ON, one): "Run" for one in STARTED},
}  # fmt: skip
_SLOT_NAMES = {
    "search_query": "what to play", "volume_level": "volume", "volume_step": "change",
    "percentage": "speed", "color": "colour", "area": "room", "name": "timer’s name",
    "conversation_command": "then",
}  # fmt: skip
# They narrow a request down in ways that a correction has no need of.
_UNOFFERED = re.compile("start_.*|domain|media_class|state|area")
_CODE = re.compile(r"(Hass[A-Z]\w+)(?= ([a-z_]+)\.|)|[a-z_]+\.\w+")
_NOTE = (
    "It will hold with polite words added, and may hold for things of the same sort. "
    "To give a thing another name, add an alias in Home Assistant instead."
)


def title(intent: str, domain: str | None = None) -> str:
    plain = spoken(intent.removeprefix("Hass")).capitalize() if intent[:4] == "Hass" else intent
    return _OWN_TITLES.get((intent, domain or "")) or _TITLES.get(intent, plain)


def called(home: Home, id_: str) -> str:
    """With its room, unless its name has that."""
    if not (thing := home.thing.get(id_)):
        return id_
    room = home.area[thing.area].name if thing.area else ""
    return thing.name if room.casefold() in thing.name.casefold() else f"{thing.name} ({room})"


def reworded(home: Home, text: str) -> str:
    def word(found: re.Match[str]) -> str:
        return f"“{title(found[1], found[2])}”" if found[1] else called(home, found[0])

    return _CODE.sub(word, text.removeprefix("refused the text: "))


def picks(home: Home, calls: Sequence[Mapping[str, Any]]) -> Iterator[Pick]:
    """Calls that do the same are one, with all their things."""
    alike: dict[tuple[str, str], tuple[dict[str, Any], list[str]]] = {}
    for call in calls:
        intent, targets = call["intent"], call["targets"]
        naming = TARGET_SLOTS - SLOTS.get(intent, ({}, {}))[0].keys() if targets else ()
        values = {slot: value for slot, value in call["slots"].items() if slot not in naming}
        for target in targets or [""]:
            key = title(intent, target.partition(".")[0]), repr(values)
            alike.setdefault(key, (values, []))[1].extend([target] if target else [])
    for (label, _), (values, things) in alike.items():
        said = [f"{_slot_name(slot)}: {value}" for slot, value in values.items()]
        names = ", ".join(called(home, one) for one in things)
        yield Pick(label, {**values, THINGS: things}, " · ".join(filter(None, [names, *said])))


def form(home: Home, labels: Sequence[str]) -> AnswerForm:
    """An action that nothing in the home takes is not offered."""
    fields: dict[str, dict[str, Sequence[Any]]] = {}
    names = {thing.id: called(home, thing.id) for thing in home.things}
    hints: dict[str, dict[str, str]] = {}
    things = sorted(home.things, key=lambda thing: names[thing.id].casefold())
    for label, (intent, domains) in _actions(labels).items():
        ids = [thing.id for thing in things if intent == GET_STATE or thing.kind in domains]
        needed, optional = SLOTS.get(intent, ({}, {}))
        slots = {**needed, **{s: v for s, v in optional.items() if not _UNOFFERED.fullmatch(s)}}
        if ids or not domains:
            fields[label] = {slot: [] for slot in slots} | ({THINGS: ids} if ids else {})
            names |= {slot: _slot_name(slot).capitalize() for slot in slots}
            hints[label] = {s: _hint(v) for s, v in slots.items() if isinstance(v, Number)}
    return AnswerForm("Action", fields, names=names, hints=hints, many=THINGS, note=_NOTE)


def expected(picked: Sequence[Pick], labels: Sequence[str]) -> dict[str, Any]:
    """What an example holds for these."""
    known, calls = _actions(labels), []
    for label, values, _ in picked:
        if label not in known:
            raise InputError(f'there is no action "{label}"')
        (intent, domains), things = known[label], values.get(THINGS) or []
        if (domains or intent == GET_STATE) and not things:
            raise InputError(f"“{label}” needs at least one thing ticked.")
        slots = abilities.typed(intent, {k: v for k, v in values.items() if k != THINGS})
        if label != NOTHING:
            calls.append({"intent": intent, "targets": things, "slots": slots})
    return {"calls": calls} if calls else {"calls": [], "declined": DECLINED[-1]}


def _actions(labels: Sequence[str]) -> dict[str, tuple[str, list[str]]]:
    """By its title, each one's intent and the domains that it is for."""
    first = [(intent, domain) for domain in ("light", "cover", "lock") for intent in (ON, OFF)]
    found = {title(intent, domain): (intent, list[str]()) for intent, domain in first}
    own = [one for one in labels if one not in (*abilities.BUILT_IN, *DECLINED)]
    for intent in (*_TITLES, *own):
        found.setdefault(title(intent), (intent, []))
        for domain in DOMAINS.get(intent, ()):
            found.setdefault(title(intent, domain), (intent, []))[1].append(domain)
    return found | {NOTHING: (DECLINED[-1], [])}


def _slot_name(slot: str) -> str:
    return _SLOT_NAMES.get(slot) or spoken(slot)


def _hint(takes: Number) -> str:
    is_open = takes.own[0] or takes.high > 10_000
    span = "a number" if is_open else f"{takes.low:g} to {takes.high:g}"
    return ", ".join([span, *takes.words])

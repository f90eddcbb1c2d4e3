"""The files of a new feature, for a house that was read from Home Assistant."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.core.home import Snapshot, State, Thing
from fullcount.core.text import plain
from fullcount.kinds.home import home_file
from fullcount.kinds.home.intents import GET_STATE, OFF, ON, USUAL
from fullcount.models.home_assistant import House

# Enough to show each kind of command, and few enough to read through.
_MOST_OF_A_DOMAIN = 5
# Words of an id, a name or a room that make a thing the likely usual one, the most telling first.
_USUAL_WORDS = ("shopping", "grocer", "thermostat", "living", "lounge", "kitchen", "hall")
_TURN_ON, _TURN_OFF = "turn on the {}", "switch the {} off"
# Each domain's wordings, with the intent and the bit of `supported_features` that it takes, if any.
# A thermostat is only turned off: which mode "on" means depends on the thermostat.
_COMMANDS = {
    **dict.fromkeys(
        ("light", "switch", "input_boolean", "humidifier", "remote", "automation"),
        ((_TURN_ON, ON, 0), (_TURN_OFF, OFF, 0)),
    ),
    "fan": ((_TURN_ON, ON, 32), (_TURN_OFF, OFF, 16)),
    "media_player": ((_TURN_ON, ON, 128), (_TURN_OFF, OFF, 256)),
    "siren": ((_TURN_ON, ON, 1), (_TURN_OFF, OFF, 2)),
    "water_heater": ((_TURN_ON, ON, 8), (_TURN_OFF, OFF, 8)),
    "climate": ((_TURN_OFF, OFF, 128),),
    **dict.fromkeys(("cover", "valve"), (("open the {}", ON, 1), ("close the {}", OFF, 2))),
    **dict.fromkeys(("scene", "script"), (("activate {}", ON, 0),)),
    "lock": (("lock the {}", ON, 0), ("is the {} locked", GET_STATE, 0)),
    "vacuum": (("start the {}", "HassVacuumStart", 8192),),
}


def files(house: House, starter: Mapping[str, str], notes: list[str]) -> dict[str, str]:
    written = _fitted(house.snapshot(), notes)
    snapshot = home_file.parse(written)
    home = snapshot.home
    if house.unseen:
        notes.append(
            "these entities have no unique id, so only an administrator's token can see whether "
            f"they are exposed, and they are left out: {', '.join(house.unseen)}"
        )
    if not home.things:
        raise InputError(
            "Home Assistant exposes no entity to Assist; choose some under "
            "Settings > Voice assistants > Expose"
        )
    if homeless := sum(not thing.area for thing in home.things):
        notes.append(
            f"{homeless} of {len(home.things)} entities have no area, so no room finds them"
        )
    cases = ({"id": str(n), "lang": "en", **case} for n, case in enumerate(_cases(snapshot), 1))
    return {
        "feature.toml": starter["feature.toml"] + _usual(snapshot, notes),
        home_file.FILE: _text(written),
        "cases.jsonl": "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases),
    }


def _usual(snapshot: Snapshot, notes: list[str]) -> str:
    """A proposal for each sort that the house has several of, as a guess should act on nothing."""
    home, lines = snapshot.home, []

    def unlikeliness(thing: Thing) -> tuple[object, ...]:
        room = home.area[thing.area].name if thing.area else ""
        said = plain(f"{thing.id} {thing.name} {room}".replace("_", " "))
        telling = [word not in said for word in _USUAL_WORDS]
        is_silent = snapshot.state(thing).value == "unavailable" or thing.device_class == "tv"
        return is_silent, *telling, thing.id

    for key, domain in USUAL.items():
        alike = sorted((t for t in home.things if t.kind == domain), key=unlikeliness)
        if len(alike) > 1:
            lines.append(f"# {key} = {json.dumps(alike[0].id)}\n")
    if not lines:
        return ""
    notes.append("feature.toml proposes what is meant where a command names none; see [usual]")
    about = (
        "# Meant where neither a name nor the room tells. Remove the # from a line that is right."
    )
    return f"\n{about}\n[usual]\n{''.join(lines)}"


def _text(written: Mapping[str, Any]) -> str:
    """A line for each floor, area and entity."""
    parts = [
        f' "{key}": [\n' + ",\n".join(map(_line, value)) + "\n ]"
        if key in ("floors", "areas", "entities")
        else f' "{key}": {json.dumps(value, ensure_ascii=False)}'
        for key, value in written.items()
    ]
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _line(entry: Mapping[str, Any]) -> str:
    return "  " + json.dumps(entry, ensure_ascii=False)


def _fitted(written: Mapping[str, Any], notes: list[str]) -> dict[str, Any]:
    """With as many entities as the file may hold."""
    room = limits.SETTINGS.most - len(_text({**written, "entities": []}).encode())
    sizes = accumulate(len(f"{_line(entity)},\n".encode()) for entity in written["entities"])
    fitting = sum(size <= room for size in sizes)
    if left_out := written["entities"][fitting:]:
        notes.append(
            f"{len(left_out):,} entities, from {left_out[0]['id']} on, are left out: "
            f"{home_file.FILE} would be {limits.SETTINGS.breach()}"
        )
    return {**written, "entities": written["entities"][:fitting]}


def _cases(snapshot: Snapshot) -> Iterator[dict[str, Any]]:
    """Their answers come from the home alone, never from the feature that they will judge."""
    home = snapshot.home
    namesakes = Counter(plain(n) for t in home.things for n in {t.name, *t.aliases})
    used = Counter[str | None]()
    for thing in home.things:
        is_named = plain(thing.name) and namesakes[plain(thing.name)] == 1
        if is_named and used[thing.kind] < _MOST_OF_A_DOMAIN:
            commands = [*_commands(thing, snapshot.state(thing))]
            used[thing.kind] += bool(commands)
            yield from commands
    for area in home.areas:
        lights = {
            t.id: snapshot.state(t) for t in home.things if (t.kind, t.area) == ("light", area.id)
        }
        working = [id_ for id_, state in lights.items() if state.value != "unavailable"]
        # A group's members may be anywhere, so what its room's command reaches is not plain.
        if working and not any("entity_id" in state.attributes for state in lights.values()):
            yield _case(f"turn off all the lights in the {area.name}", OFF, working)
            yield {**_case("lights on in here", ON, working), "area": area.id}
    for text in ("don't turn on the lights", "I turned the lights off yesterday"):
        yield {"text": text, "expected": {"calls": [], "declined": "not_a_command"}}


def _commands(thing: Thing, state: State) -> Iterator[dict[str, Any]]:
    """Those that would reach this thing alone, and that it can obey."""
    is_group = thing.kind != "scene" and "entity_id" in state.attributes
    if is_group or state.value == "unavailable":
        return
    features = state.number("supported_features")
    for wording, intent, feature in _COMMANDS.get(thing.kind or "", ()):
        needs_code = intent != GET_STATE and "code_format" in state.attributes
        if not needs_code and (features is None or int(features) & feature == feature):
            yield _case(wording.format(thing.name), intent, [thing.id])


def _case(text: str, intent: str, targets: list[str]) -> dict[str, Any]:
    return {"text": text, "expected": {"calls": [{"intent": intent, "targets": targets}]}}

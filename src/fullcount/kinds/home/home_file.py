"""Read a home.json, or a mapping that is shaped like one."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from fullcount.core import limits
from fullcount.core.errors import InputError, suggest
from fullcount.core.home import Area, Floor, Home, Snapshot, State, Thing
from fullcount.files import documents
from fullcount.files.toml import Keys

FILE = "home.json"
_KEYS = {
    "floors": {"id", "name", "aliases"},
    "areas": {"id", "name", "aliases", "floor"},
    "entities": {"id", "name", "aliases", "area", "device_class", "state", "attributes"},
}
_TOP_KEYS = (*_KEYS, "time_zone", "announcers")
# Finding a problem's line means reading the file up to it.
_MOST_PLACED = 60
_ENTITY_ID = re.compile(r"[a-z0-9_]+\.\S+")
_Problems = list[tuple[Keys, str]]


def read(path: Path) -> Snapshot:
    if not path.is_file():
        raise InputError(f"{path}: no such file. To write one, run: fullcount init home DIR")
    document, problems = documents.read(path, '"floors", "areas" and "entities"'), _Problems()
    snapshot = _snapshot(document.data, problems)
    if problems:
        raise document.error(problems[:_MOST_PLACED])
    return snapshot


def parse(home: Mapping[str, Any]) -> Snapshot:
    if not isinstance(home, Mapping):
        raise InputError(f"a home is a mapping shaped like {FILE}, not {type(home).__name__}")
    problems = _Problems()
    snapshot = _snapshot(home, problems)
    if problems:
        raise InputError.listing([f"{'.'.join(map(str, at))}: {what}" for at, what in problems])
    return snapshot


def state_of(value: Any) -> str | None:
    """Spreadsheets and YAML turn a state into a number or a truth value."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return None if value is None else str(value).strip()


def _snapshot(home: Mapping[str, Any], problems: _Problems) -> Snapshot:
    for key in home.keys() - _TOP_KEYS:
        problems.append(([key], f'unknown key "{key}"{suggest(str(key), _TOP_KEYS)}'))
    floors = {
        id_: Floor(id_, name, aliases)
        for _, _, id_, name, aliases in _entries(home, "floors", problems)
    }
    areas = {
        id_: Area(id_, name, aliases, _link(entry, "floor", floors, at, problems))
        for at, entry, id_, name, aliases in _entries(home, "areas", problems)
    }
    things, states = [], {}
    for at, entry, id_, name, aliases in _entries(home, "entities", problems):
        state, attributes = entry.get("state"), entry.get("attributes") or {}
        if not _ENTITY_ID.fullmatch(id_):
            problems.append(([*at, "id"], f'"{id_}" must look like light.den: a domain and a dot'))
        if not isinstance(attributes, Mapping):
            problems.append(([*at, "attributes"], '"attributes" must be an object'))
            attributes = {}
        if not isinstance(state, str | int | float | None):
            problems.append(([*at, "state"], '"state" must be text'))
        device_class = entry.get("device_class") or attributes.get("device_class")
        if not isinstance(device_class, str | None):
            problems.append(([*at, "device_class"], '"device_class" must be text'))
            device_class = None
        area, narrower = _link(entry, "area", areas, at, problems), device_class or ""
        domain = id_.partition(".")[0]
        things.append(Thing(id_, name, aliases, domain, area, narrower.strip().lower() or None))
        states[id_] = State(state_of(state), dict(attributes))
    zone, announcers = _time_zone(home, problems), _announcers(home, problems)
    if problems:
        return Snapshot()
    whole = Home(tuple(floors.values()), tuple(areas.values()), tuple(things))
    return Snapshot(whole, states, zone, announcers)


def _time_zone(home: Mapping[str, Any], problems: _Problems) -> ZoneInfo | None:
    try:
        return ZoneInfo(str(name).strip()) if (name := home.get("time_zone")) else None
    except (KeyError, ValueError, OSError):
        problems.append((["time_zone"], '"time_zone" must be a name such as "Europe/Berlin"'))
        return None


def _announcers(home: Mapping[str, Any], problems: _Problems) -> list[str | None] | None:
    listed = home.get("announcers")
    if isinstance(listed, list | tuple) and all(isinstance(one, str | None) for one in listed):
        return list(listed)
    if listed is not None:
        problems.append((["announcers"], '"announcers" must be a list of area ids and nulls'))
    return None


def _entries(
    home: Mapping[str, Any], table: str, problems: _Problems
) -> Iterator[tuple[Keys, Mapping[str, Any], str, str, tuple[str, ...]]]:
    """Each sound entry: its place, itself, and its id, name and aliases."""
    listed, seen = home.get(table) or [], set[str]()
    if not isinstance(listed, list | tuple):
        problems.append(([table], f'"{table}" must be a list'))
        return
    if len(listed) > limits.CATALOG.most:
        problems.append(([table], limits.CATALOG.breach(len(listed))))
        return
    for number, entry in enumerate(listed):
        at = (table, number)
        if problem := _problem(entry, _KEYS[table]):
            problems.append(([*at, problem[0]], problem[1]))
        elif (id_ := entry["id"].strip()) in seen:
            problems.append(([*at, "id"], f'two {table} have the id "{id_}"'))
        else:
            seen.add(id_)
            yield at, entry, id_, entry["name"].strip(), tuple(entry.get("aliases") or ())


def _problem(entry: Any, keys: set[str]) -> tuple[str, str] | None:
    if not isinstance(entry, Mapping):
        return "id", 'must be an object with "id" and "name"'
    for key in entry.keys() - keys:
        return key, f'unknown key "{key}"{suggest(str(key), sorted(keys))}'
    for key in ("id", "name"):
        if not isinstance(entry.get(key), str) or not entry[key].strip():
            return key, f'"{key}" must be text that is not empty'
    aliases = entry.get("aliases") or ()
    if not isinstance(aliases, list | tuple) or not all(isinstance(a, str) for a in aliases):
        return "aliases", '"aliases" must be a list of names'
    if (longest := max(map(len, (entry["name"], *aliases)))) > limits.NAME.most:
        return "name", limits.NAME.breach(longest)
    return None


def _link(
    entry: Mapping[str, Any], key: str, known: Mapping[str, Any], at: Keys, problems: _Problems
) -> str | None:
    if (value := entry.get(key)) in (None, ""):
        return None
    if (id_ := str(value).strip()) not in known:
        problems.append(([*at, key], f'no {key} has the id "{id_}"{suggest(id_, known)}'))
    return id_

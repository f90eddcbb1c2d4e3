"""Home Assistant's own test sentences, each in its file's home with the things that it lacks."""

import itertools
import json
import tempfile
from functools import partial
from pathlib import Path

import home_assistant_intents
from measuring import DATA

import fullcount
from fullcount.core.home import Snapshot
from fullcount.kinds.home import effects, expected, home_file
from fullcount.kinds.home.abilities import DOMAINS
from fullcount.kinds.home.intents import GET_STATE, OFF, ON, TARGET_SLOTS, TARGETLESS

SENTENCES = DATA / "home"
INTENTS = home_assistant_intents.get_intent_info()
SPEAKER = "Zzyzx"
# What a test may be about when it names no domain. Only its intent and state are then checked.
BY_ROOM = ("light", "fan")


def feature_for(language, home):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = f'kind = "home"\nlanguage = "{language}"\nmodel = "none"\n'
        (folder / "feature.toml").write_text(settings)
        (folder / "home.json").write_text(json.dumps(home))
        return fullcount.load(folder)


def situation(file, slots):
    """The home for one test, and the ids of the things that its slots stand for."""
    intent = file["intent"]
    floors = {one["name"] for one in file.get("floors", ())} | ({slots.get("floor")} - {None})
    areas = {one["name"]: one.get("floor") for one in file.get("areas", ())} | {SPEAKER: None}
    floors |= set(areas.values()) - {None}
    entities = []
    for number, one in enumerate(file.get("entities", ())):
        state = one.get("state")
        entities.append({
            "id": f"{one['domain']}.e{number}",
            "name": one["name"],
            "area": one.get("area"),
            "state": state.get("out") if isinstance(state, dict) else state,
            "attributes": one.get("attributes") or {},
        })  # fmt: skip
    for area in {one["area"] for one in entities} | {slots.get("area")}:
        areas |= {area: None} if area and area not in areas else {}
    place = slots.get("area")
    combinations = INTENTS[intent]["slot_combinations"]
    if combinations.get(file["slot_combination"], {}).get("context_area") and not place:
        place = SPEAKER
    if floor := slots.get("floor"):
        place = next((name for name, on in areas.items() if on == floor), "Qwxyz")
        areas[place] = floor
    if "conversation_command" in slots:
        entities += [{"id": f"light.l{n}", "name": "Xq", "area": a} for n, a in enumerate(areas)]
        entities.append({"id": "cover.added", "name": "Xq", "device_class": "garage"})
    targets = [] if intent in TARGETLESS else _targets(file, slots, entities, areas, place)
    return {
        "floors": [{"id": name, "name": name} for name in sorted(floors)],
        "areas": [{"id": name, "name": name, "floor": on} for name, on in areas.items()],
        "entities": entities,
    }, targets


def _targets(file, slots, entities, areas, place):
    intent, device_class = file["intent"], slots.get("device_class")
    place = None if intent == "HassVacuumCleanArea" else place

    def is_there(one):
        on_floor = areas.get(one["area"]) == slots["floor"] if "floor" in slots else None
        return not place or one["area"] == place or on_floor

    if "name" in slots:
        named = [one for one in entities if one["name"] == slots["name"]]
        if not any(map(is_there, named)):
            named[0]["area"] = place
        return [one["id"] for one in named if is_there(one)]
    domains = slots.get("domain") or ("cover" if device_class else None)
    if not domains and intent == GET_STATE:
        # These files name no domain, and their things are all of the kinds that are asked about.
        return None
    if not domains and intent in (ON, OFF):
        entities += [{"id": f"{d}.added", "name": "Xq", "area": place or SPEAKER} for d in BY_ROOM]
        return None
    domain = domains or DOMAINS[intent][0]
    alike = [
        one
        for one in entities
        if one["id"].startswith(f"{domain}.")
        and device_class in (None, one["attributes"].get("device_class"))
    ]
    for one in alike:
        one["area"] = one["area"] or place or SPEAKER
    if not any(map(is_there, alike)):
        attributes = {"device_class": device_class}
        alike.append({"id": f"{domain}.added", "name": "Xq", "attributes": attributes})
        alike[-1]["area"] = place or SPEAKER
        alike[-1]["state"] = "playing" if domain == "media_player" else None
        entities.append(alike[-1])
    return [one["id"] for one in alike if is_there(one)]


def is_right(intent, slots, targets, calls, snapshot: Snapshot):
    if targets is None:
        asked = {(call["intent"], call["slots"].get("state")) for call in calls}
        return asked == {(intent, slots.get("state"))}
    is_kept = intent in TARGETLESS or intent == "HassVacuumCleanArea"
    values = {key: value for key, value in slots.items() if is_kept or key not in TARGET_SLOTS}
    wanted = [{"intent": intent, "slots": values, "targets": targets}]
    if intent == "HassVacuumCleanArea":
        values.setdefault("area", SPEAKER)
    return not any(effects.difference(wanted, calls, snapshot))


def tests(path):
    """Each test's intent, slots, home, targets and sentences."""
    for file in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        for test in file["tests"]:
            # A list holds spellings of one value, any of which will do.
            listed = (test.get("slots") or {}).items()
            slots = {key: value[-1] if isinstance(value, list) else value for key, value in listed}
            yield file["intent"], slots, *situation(file, slots), test["sentences"]


def score(path):
    """How many sentences there are, and those that went wrong, each with its answer."""
    feature, total, wrong = feature_for(path.stem.removeprefix("upstream-"), {}), 0, []
    for intent, slots, home, targets, sentences in tests(path):
        feature.set_home(home)
        snapshot = home_file.parse(home)
        for sentence in sentences:
            outcome, total = feature(sentence, area=SPEAKER), total + 1
            calls = expected.spelt_out(outcome.output)["calls"]
            if not is_right(intent, slots, targets, calls, snapshot):
                wrong.append((sentence, intent, slots, outcome))
    return total, wrong


def trials(every):
    """One of every so many sentences, each as a function that says whether it went right."""

    def trial(feature, sentence, intent, slots, targets, snapshot):
        calls = expected.spelt_out(feature(sentence, area=SPEAKER).output)["calls"]
        return "right" if is_right(intent, slots, targets, calls, snapshot) else ""

    for path in sorted(SENTENCES.glob("*.jsonl")):
        count = itertools.count()
        for intent, slots, home, targets, sentences in tests(path):
            if drawn := [one for one in sentences if next(count) % every == 0]:
                feature, snapshot = (
                    feature_for(path.stem.removeprefix("upstream-"), home),
                    home_file.parse(home),
                )
                yield from (
                    partial(trial, feature, one, intent, slots, targets, snapshot) for one in drawn
                )

"""A home on what people said: MASSIVE's commands, its other requests, and talk at meetings.

Each trial is a function that gives "right", "wrong" for a wrong action, or "declined".
"""

import json
import re
from functools import partial

from home_peers import Peers
from home_upstream import feature_for
from measuring import DATA

from fullcount.core.context import Context
from fullcount.kinds.home import expected, home_file
from fullcount.kinds.home.intents import HARMLESS

PEOPLE, MEETINGS = DATA / "people", DATA / "meetings"
LANGUAGES = ("en", "de", "es", "fr", "nl", "pl", "ru", "zh-CN")
SPEAKER = "den"
# MASSIVE's requests that a home may rightly act on.
FOR_A_HOME = re.compile("iot_|audio_|play_|music_|lists_")
_PLAIN = {
    "HassTurnOn": "on", "HassVacuumStart": "on", "HassVacuumCleanArea": "on", "HassTurnOff": "off",
    "HassMediaPause": "pause", "HassMediaUnpause": "play", "HassMediaPlayerMute": "mute",
}  # fmt: skip
# Where each value stands in the data's house.
_PRESENT = {"brightness": 50, "volume_level": 50}


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def changes(output):
    calls = expected.spelt_out(output)["calls"]
    return [call for call in calls if call["targets"] and call["intent"] not in HARMLESS]


def effects(call):
    """The data's words for what a call does."""
    slots = call["slots"]
    if step := slots.get("volume_step"):
        return {step if isinstance(step, str) else "up" if step > 0 else "down"}
    if "color" in slots:
        return {"colour", slots["color"]}
    for slot in slots.keys() & _PRESENT.keys():
        way = {1: "up", 0: "same", -1: "down"}[
            (slots[slot] > _PRESENT[slot]) - (slots[slot] < _PRESENT[slot])
        ]
        return {f"={slots[slot]:g}", way, "lit" if slots[slot] else "off"}
    return {_PLAIN.get(call["intent"], call["intent"])}


def judged(case, calls):
    reached = sorted({target for call in calls for target in call["targets"]})
    is_right = reached in case["targets"] and all(effects(c) & {*case["effects"]} for c in calls)
    return "declined" if not calls else "right" if is_right else "wrong"


def commands(language, split):
    """Each case with the house that it is said in. "aside" is the quarter of `train` that nothing
    was fitted on, less the texts that also stand in the rest."""
    data = json.loads((PEOPLE / "scored" / f"{language}.json").read_text(encoding="utf-8"))
    fitted = {
        row["text"]
        for row in rows(PEOPLE / "massive" / f"{language}.jsonl")
        if row["split"] == "train" and row["id"] % 4 and split == "aside"
    }
    lit = data["home"]
    dark = lit | {
        "entities": [
            one | {"state": "off"} if one["id"].startswith(("light.", "switch.")) else one
            for one in lit["entities"]
        ]
    }
    for case in data["cases"]:
        if case["split"] == ("train" if split == "aside" else split) and case["text"] not in fitted:
            yield case, dark if {"on", "up"} & {*case["effects"]} == {"on"} else lit


def trials(split, languages=LANGUAGES):
    def trial(feature, case):
        return judged(case, changes(feature(case["text"], area=SPEAKER).output))

    for language in languages:
        features = {}
        for case, home in commands(language, split):
            if id(home) not in features:
                features[id(home)] = feature_for(language, home)
            yield partial(trial, features[id(home)], case)


def by_peers(language, split):
    """The same commands' results by Home Assistant's own matchers."""
    peers = {}
    for case, home in commands(language, split):
        context = Context(language=language, area=SPEAKER, home=home_file.parse(home))
        peer = peers.get(id(home)) or peers.setdefault(id(home), Peers(context.home.home, language))
        calls = peer.calls(peer.both(case["text"], SPEAKER), context)
        yield judged(case, changes({"calls": calls}))


def other_requests(language, split):
    """Those of MASSIVE that are not for a home, such as mail, news and chat."""
    every = rows(PEOPLE / "massive" / f"{language}.jsonl")
    wanted = [
        r
        for r in every
        if r["split"] == split or (split == "aside" and r["split"] == "train" and not r["id"] % 4)
    ]
    return sorted({row["text"] for row in wanted if not FOR_A_HOME.match(row["intent"])})


def talk():
    return sorted({row["text"] for path in (MEETINGS / "valid").iterdir() for row in rows(path)})


def idle_trials(split, languages=LANGUAGES, with_talk=True):
    """Of texts that should change no device."""

    def trial(feature, text):
        return "wrong" if changes(feature(text, area=SPEAKER).output) else "right"

    for language in languages:
        feature = feature_for(language, next(commands(language, "dev"))[1])
        texts = other_requests(language, split) + (talk() if language == "en" and with_talk else [])
        yield from (partial(trial, feature, text) for text in texts)

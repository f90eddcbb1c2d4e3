"""Generated commands and questions, from the real Home Assistant through Wyoming and back.

What each thing can do is taken from support/odd_house.py, and what was done from the log of the
stand-ins. Neither passes through fullcount.
"""

import itertools
import random
import re
from dataclasses import dataclass

import pytest
from support.house import real_odd_house
from support.odd_house import DEAD, DEVICES, leaves

pytestmark = pytest.mark.real

# A plain user's token does not show whether a thing without a unique id is exposed.
KNOWN = {id_: one for id_, one in DEVICES.items() if one.is_exposed and one.has_unique_id}
SINGLE = {id_: one for id_, one in KNOWN.items() if not one.members}
DOORS = {"lock.front", "lock.back", "lock.cellar", "cover.garage", "cover.gate"}
SWITCHED = "light switch fan humidifier media_player"
DENIAL = re.compile(r"\b(not|no|cannot|unavailable|only|nothing|which|except)\b|n't", re.I)


@dataclass(frozen=True)
class Verb:
    wording: str
    domains: str
    # The entity's method that it comes to, and the features that this takes.
    method: str
    features: str = ""
    values: tuple = (None,)


VERBS = {
    "on": Verb("turn on {}", SWITCHED, "turn_on", "TURN_ON"),
    "off": Verb("turn off {}", f"{SWITCHED} climate", "turn_off", "TURN_OFF"),
    "dim": Verb("set {} to {} percent", "light", "turn_on", values=(20, 60)),
    "tint": Verb("set {} to red", "light", "turn_on"),
    "lock": Verb("lock {}", "lock", "lock"),
    "unlock": Verb("unlock {}", "lock", "unlock"),
    "open": Verb("open {}", "cover", "open_cover", "OPEN"),
    "close": Verb("close {}", "cover", "close_cover", "CLOSE"),
    "slide": Verb("set {} to {} percent", "cover", "set_cover_position", "SET_POSITION", (30,)),
    "halt": Verb("stop {}", "cover", "stop_cover", "STOP"),
    # Home Assistant's intent sets a speed by turning the fan on at it.
    "speed": Verb("set {} to {} percent", "fan", "turn_on", "SET_SPEED TURN_ON", (33, 100)),
    "slow": Verb("turn {} down", "fan", "turn_on", "SET_SPEED TURN_ON"),
    "heat": Verb(
        "set {} to {} degrees", "climate", "set_temperature", "TARGET_TEMPERATURE", (12, 21, 28)
    ),
    "start": Verb("turn on {}", "climate", "set_hvac_mode", "TURN_ON"),
    "mist": Verb("set {} to {} percent", "humidifier", "set_humidity", values=(50, 90)),
    "pause": Verb("pause {}", "media_player", "media_pause", "PAUSE"),
    "skip": Verb("next track on {}", "media_player", "media_next_track", "NEXT_TRACK"),
    "volume": Verb(
        "set the volume of {} to {} percent",
        "media_player",
        "set_volume_level",
        "VOLUME_SET",
        (70,),
    ),
}
# A wording at once, and the same with a delay.
ABROAD = {
    ("de", "on"): ("schalte {} ein", "schalte {} in 10 Minuten ein"),
    ("de", "off"): ("schalte {} aus", "schalte {} in 10 Minuten aus"),
    ("de", "open"): ("öffne {}", "öffne {} in 10 Minuten"),
    ("fr", "off"): ("éteins {}", "éteins {} dans 10 minutes"),
    ("fr", "unlock"): ("déverrouille {}", "déverrouille {} dans 10 minutes"),
}


@dataclass(frozen=True)
class Command:
    verb: str
    text: str
    later: str
    # The things that it is about, with each group as its members.
    meant: frozenset
    value: int | None = None
    lang: str = "en"


def among(domains, area=None):
    """Of things that are no groups."""
    return {
        i for i, one in SINGLE.items() if one.domain in domains.split() and area in (None, one.area)
    }


def subjects(name, verb):
    """Each way to say what a verb is to be done to, and the things that it means."""
    named = [one for one in KNOWN.values() if one.domain in verb.domains.split()]
    yield from ((f"the {one.name}", leaves(one.id)) for one in named)
    if name in ("on", "off", "dim"):
        yield "the lights", among("light", "kitchen")
        for area in ("kitchen", "den", "hall"):
            yield f"all the lights in the {area}", among("light", area)
        yield "the Pendant and the Larder Bulb", {"light.pendant", "light.larder"}
        # Night Path is a light too, and brings in its hidden member.
        yield "all the lights", among("light") | leaves("light.night")
        yield "all the lights except the hall", among("light") - among("light", "hall")
        yield (
            "all the lights except the Globe",
            among("light") - {"light.globe"} | leaves("light.night"),
        )
    if name == "off":
        for area in ("kitchen", "den"):
            yield f"everything in the {area}", among("light fan media_player", area)
    if name in ("lock", "unlock"):
        yield "all the doors", among("lock")
        yield "all the doors except the Front Door", among("lock") - {"lock.front"}
    if name in ("open", "close"):
        yield "the Roller Blind and the Awning", {"cover.roller", "cover.awning"}
        yield "all the blinds in the den", {"cover.roller"}


def commands():
    for name, verb in VERBS.items():
        for (subject, meant), value in itertools.product(subjects(name, verb), verb.values):
            text = verb.wording.format(subject, value)
            yield Command(name, text, f"{text} in 10 minutes", frozenset(meant), value)
    for (lang, name), (now, later) in ABROAD.items():
        for one in KNOWN.values():
            if one.domain in VERBS[name].domains.split()[:2]:
                texts = now.format(one.name), later.format(one.name)
                yield Command(name, *texts, frozenset(leaves(one.id)), lang=lang)


def can(command, id_, state):
    """Whether Home Assistant can do this to a thing, and it would be what was asked."""
    one, value = DEVICES[id_], command.value
    lacked = {*VERBS[command.verb].features.split()} - {*one.features.split()}
    has_flags = one.domain not in ("light", "switch", "humidifier")
    if state == DEAD or (has_flags and lacked):
        return False
    match command.verb:
        case "dim":
            return one.has["color_mode"] != "onoff"
        case "tint":
            return one.has["color_mode"] == "hs"
        case "heat":
            return one.has["min_temp"] <= value <= one.has["max_temp"]
        case "mist":
            return one.has["min_humidity"] <= value <= one.has["max_humidity"]
        case "start":
            return len(one.has["hvac_modes"]) == 2
        case "pause" | "skip":
            return state == "playing"
        case "slow":
            return state == "on"
    return True


def is_as_asked(command, id_, method, values):
    match command.verb:
        case "off" if id_.startswith("climate."):
            return (method, values) == ("set_hvac_mode", ["off"])
        # A group passes a level or a colour on to a plain bulb too, which just comes on.
        case "dim" if values:
            return (method, values) == ("turn_on", [round(command.value * 2.55)])
        case "slow":
            # The top speed of three is what any percentage over 66 comes to.
            return method == "turn_on" and 0 < values[0] <= 66
        # Home Assistant turns a humidifier on to set it.
        case "mist" if method == "turn_on":
            return True
        case "volume":
            return (method, values) == ("set_volume_level", [command.value / 100])
    is_valued = command.value is None or command.verb == "dim" or command.value in values
    return method == VERBS[command.verb].method and is_valued


def names(reply, id_):
    return DEVICES[id_].name.lower() in reply.lower()


@dataclass
class Heard:
    text: str
    # What fullcount answers over HTTP, and what Home Assistant made of the same over Wyoming.
    output: dict
    answer: dict
    # Each call to a stand-in: its id, method and arguments.
    log: list

    @property
    def speech(self):
        return self.answer["response"]["speech"].get("plain", {}).get("speech", "")

    @property
    def called(self):
        return {id_ for id_, _, _ in self.log}

    def faults(self):
        """Those that any text can have."""
        is_error = self.answer["response"]["response_type"] == "error"
        # Home Assistant has words of its own for a humidity that it has set.
        is_own = any(method == "set_humidity" for _, method, _ in self.log)
        is_spoken = is_own or self.speech.strip() == self.output["reply"]
        if not is_spoken or (is_error and self.output["calls"]):
            yield "Home Assistant did not speak the reply"
        asks = self.output["declined"] in ("confirm", "ambiguous")
        if self.answer["continue_conversation"] != asks:
            yield "the microphone is not open just when there is a question"
        if self.log and not self.output["calls"]:
            yield "something was called, though there were no calls"


class Speaker:
    """Someone at the kitchen's satellite."""

    def __init__(self, house, served, until):
        self.house, self._served, self._until = house, served, until
        self._satellite = house.do("add_agent", served.wyoming)
        self.states, self.faults = {}, []
        self.shuffle(None)
        until(lambda: not self.say("turn off the lights").answer["continue_conversation"])

    def shuffle(self, seed):
        """Put each thing in one of its states, or its first, and wait for the server to hear."""
        choose = (lambda states: states[0]) if seed is None else random.Random(seed).choice
        self.put({id_: choose(one.states) for id_, one in DEVICES.items() if one.states})

    def put(self, states):
        self.states |= states
        self.house.do("put", states)
        # Events come in order, so when this last one has arrived, so have the others.
        for reading in ("555", self.states["sensor.probe"]):
            self.house.do("put", {"sensor.probe": reading})
            self._until(lambda reading=reading: reading[:3] in self._reading(), seconds=30)

    def say(self, text, lang="en", after=None):
        name = after.answer["conversation_id"] if after else None
        asked = {"text": text, "language": lang, **self._satellite}
        asked |= {"conversation_id": name} if name else {}
        answer = self.house.post("/api/conversation/process", **asked)
        twin = f"twin of {answer['conversation_id']}"
        output = self._served.call(text, lang=lang, area="kitchen", conversation=twin).json[
            "output"
        ]
        heard = Heard(text, output, answer, self.house.do("called"))
        self.note(heard, heard.faults())
        return heard

    def debug(self, text, lang):
        return self.house.debug(text, lang, self._satellite["device_id"]) or {}

    def note(self, heard, faults):
        self.faults += [
            f"{heard.text!r}: {fault}: {heard.speech!r}, {heard.log}" for fault in faults
        ]

    def assert_faultless(self):
        assert not self.faults, "\n".join(dict.fromkeys(self.faults))

    def _reading(self):
        return self._served.call("what is the Attic Probe").json["output"]["reply"]


@pytest.fixture(scope="module")
def odd_house():
    with real_odd_house() as started:
        yield started


@pytest.fixture
def speaker(odd_house, cli, serve, eventually, monkeypatch):
    monkeypatch.setenv("HASS_TOKEN", odd_house.token)
    monkeypatch.delenv("FULLCOUNT_DOOR_CODE", raising=False)
    assert cli("init", "home", "house", "--from", odd_house.url).code == 0
    served = serve("house", "--wyoming", 0, "--home-assistant", odd_house.url)
    return Speaker(odd_house, served, eventually)


def test_the_starter_cases_of_such_a_house_are_all_passed(odd_house, cli, evaluate, monkeypatch):
    monkeypatch.setenv("HASS_TOKEN", odd_house.token)
    assert cli("init", "home", "house", "--from", odd_house.url).code == 0
    done = evaluate("house")
    assert (done.code, done.first["accuracy"]) == (0, 1), done.out


def command_faults(command, heard, reply, states):
    """`heard` is the turn that acted, and `reply` all that was said up to it."""
    calls, able = heard.output["calls"], {i for i in command.meant if can(command, i, states[i])}
    targets = {id_ for call in calls for id_ in call["targets"] if not DEVICES[id_].members}
    # A group that is called whole lists even the members that Home Assistant will pass over.
    named = [DEVICES.get(call["slots"].get("name")) for call in calls]
    if not all(named):
        yield "a call does not name one thing by its id"
    in_groups = {id_ for one in named if one and one.members for id_ in leaves(one.id)}
    if heard.called - targets or targets - heard.called - (in_groups - able):
        yield f"what was called is not the targets {sorted(targets)}"
    if beyond := heard.called - (able | (in_groups & command.meant)):
        yield f"{sorted(beyond)} should not have been called"
    if not all(is_as_asked(command, *call) for call in heard.log):
        yield "a call is not what was asked"
    if command.verb in ("unlock", "open", "slide") and heard.called & DOORS and heard.text != "yes":
        yield "a door was opened without a yes"
    if not heard.log and (calls or not heard.output["declined"]):
        yield "nothing was done, and it was not declined"
    left_out = (command.meant & SINGLE.keys()) - heard.called
    # To switch off what is off, or leave it be, comes to the same.
    left_out -= {id_ for id_ in left_out if command.verb == "off" and states[id_] == "off"}
    if heard.log and (unnamed := [id_ for id_ in sorted(left_out) if not names(reply, id_)]):
        yield f"{unnamed} were left out and not named"
    if command.lang == "en" and heard.log:
        claims = [one for one in re.split(r"(?<=[.?;]) ", reply) if not DENIAL.search(one)]
        if claimed := [id_ for id_ in sorted(left_out) if names(" ".join(claims), id_)]:
            yield f"{claimed} were left out, but the reply has them as done"


def test_what_is_called_is_the_targets_and_the_reply_is_true(speaker):
    doable, done, confirmed = 0, 0, 0
    for seed, share in ((None, 1), (1, 0.4), (2, 0.4)):
        speaker.shuffle(seed)
        every = list(commands())
        for command in random.Random(seed or 0).sample(every, int(share * len(every))):
            heard = asked = speaker.say(command.text, command.lang)
            if asked.output["declined"] == "confirm":
                heard = speaker.say("yes", after=asked)
                confirmed += bool(heard.called & DOORS)
                if heard.output["calls"] != asked.output["pending"]:
                    speaker.note(asked, ["a yes did not make the pending calls"])
                if speaker.say("yes", after=heard).log:
                    speaker.note(asked, ["a second yes acted too"])
            reply = heard.speech if heard is asked else f"{asked.speech} {heard.speech}"
            faults = command_faults(command, heard, reply, speaker.states)
            speaker.note(
                heard, [f"{command.text}: {f}" if heard is not asked else f for f in faults]
            )
            if any(can(command, id_, speaker.states[id_]) for id_ in command.meant):
                doable, done = doable + 1, done + bool(heard.log)
    speaker.assert_faultless()
    assert (doable >= 200, done >= 0.9 * doable, confirmed >= 15) == (True, True, True), (
        doable,
        done,
        confirmed,
    )


def test_a_scene_that_holds_a_lock_waits_for_a_yes(speaker):
    speaker.put({"light.chandelier": "on"})
    assert speaker.say("activate Film Time").called == {"light.chandelier"}
    asked = speaker.say("activate Welcome")
    assert (asked.log, asked.answer["continue_conversation"]) == ([], True)
    assert speaker.say("yes").log == []
    assert speaker.say("yes", after=asked).called == {"light.sconce", "lock.front"}
    speaker.assert_faultless()


def test_an_announcement_is_declined_when_no_satellite_can_make_it(speaker):
    able = {"assist_satellite.den", "assist_satellite.spare"}
    assert speaker.say("announce that dinner is ready").called == able
    speaker.put(dict.fromkeys(able, DEAD))
    heard = speaker.say("announce that dinner is ready")
    assert (heard.log, heard.output["declined"]) == ([], "unsupported")
    speaker.assert_faultless()


# A question about several things, the things, their safe state, and the answer when all are in it.
QUESTIONS = (
    ("are all the doors locked", among("lock"), "locked", "yes"),
    ("are any doors unlocked", among("lock"), "locked", "no"),
    ("are all the windows closed", among("binary_sensor"), "off", "yes"),
    ("are any windows open", among("binary_sensor"), "off", "no"),
    ("are all the lights in the den off", among("light", "den"), "off", "yes"),
    ("are any lights on in the hall", among("light", "hall"), "off", "no"),
    ("is the Perimeter locked", leaves("lock.outer"), "locked", "yes"),
    ("is the Front Door locked", {"lock.front"}, "locked", "yes"),
    ("is the Cellar Door unlocked", {"lock.cellar"}, "locked", "no"),
    ("is the Garage Door closed", {"cover.garage"}, "closed", "yes"),
    ("is the Skylight open", {"binary_sensor.skylight"}, "off", "no"),
    ("is the Globe on", {"light.globe"}, "off", "no"),
    ("is the Television on", {"media_player.tv"}, "off", "no"),
)
# How a reply may put a state, where that is not Home Assistant's own word alone.
WORDS = {
    DEAD: "unavailable|not responding",
    "on": "on|open",
    "off": "off|closed",
    "idle": "idle|on",
}


def answer_faults(text, ids, safe, all_clear, reply, states):
    first = re.match(r"\w*", reply.lower())[0]
    verdict = {"yes": "yes", "no": "no", "none": "no", "nothing": "no"}.get(first)
    others = sorted(id_ for id_ in ids if states[id_] != safe)
    if verdict and (verdict == all_clear) != (not others):
        yield "the yes or no is not so"
    is_known = all(states[id_] != DEAD for id_ in ids)
    if " all " in text and is_known and not verdict:
        yield "there is no yes or no"
    if unnamed := [id_ for id_ in others if len(ids) > 1 and not names(reply, id_)]:
        yield f"{unnamed} are not {safe}, and are not named"
    for id_ in ids:
        word = WORDS.get(states[id_], states[id_])
        if len(ids) == 1 and not verdict and not re.search(rf"\b({word})\b", reply):
            yield f"it does not say {word}"


def test_answers_agree_with_the_states(speaker):
    all_safe = {id_: safe for _, ids, safe, _ in QUESTIONS for id_ in ids}
    odd = [{"lock.front": state} for state in DEVICES["lock.front"].states]
    for states in [*odd, *range(6)]:
        speaker.shuffle(states) if isinstance(states, int) else speaker.put(all_safe | states)
        for text, ids, safe, all_clear in QUESTIONS:
            heard = speaker.say(text)
            now = {id_: speaker.states[id_] for id_ in sorted(ids)}
            faults = [*answer_faults(text, ids, safe, all_clear, heard.speech, now)]
            faults += ["a question acted"] if heard.log else []
            speaker.note(heard, [f"{fault}, of {now}" for fault in faults])
    speaker.assert_faultless()
    assert "21.3 " in speaker.say("what is the Attic Probe").speech


def test_a_delayed_command_does_when_due_just_what_it_would_do_at_once(speaker):
    delayed = []
    for command in commands():
        heard = speaker.say(command.later, command.lang)
        seconds, log = speaker.house.do("finish_timers"), speaker.house.do("called")
        if heard.log or heard.output["declined"] == "confirm":
            speaker.note(heard, ["it acted or asked at once"])
        if not seconds:
            speaker.note(heard, [] if heard.output["declined"] else ["no timer was started"])
            continue
        delayed.append(command)
        at_once = speaker.say(command.text, command.lang)
        if not log or sorted(log) != sorted(at_once.log) or set(seconds) != {600}:
            speaker.note(heard, [f"after {seconds} s it did {log}, and not {at_once.log}"])
        read = [
            speaker.debug(call["slots"]["conversation_command"], command.lang)
            for call in heard.output["calls"]
        ]
        reached = {leaf for one in read for id_ in one.get("targets", ()) for leaf in leaves(id_)}
        working = {id_ for id_ in reached if speaker.states[id_] != DEAD}
        if not all(one.get("match") for one in read) or working != at_once.called:
            speaker.note(
                heard, [f"the built-in agent reads {heard.output['calls']} as {sorted(reached)}"]
            )
    speaker.assert_faultless()
    assert len(delayed) >= 30
    assert {"on", "off", "close", "lock"} <= {command.verb for command in delayed}

"""Calls are what Home Assistant can really do, and a reply claims no more than that."""

import datetime
import sys
from zoneinfo import ZoneInfo

import pytest
from support.features import write_lines

from fullcount.language import pack


def thing(id_, name, state=None, area=None, device_class=None, **attributes):
    own = {"state": state, "area": area, "device_class": device_class, "attributes": attributes}
    return {"id": id_, "name": name, **own}


@pytest.fixture
def say(home):
    def said(text, *things, lang=None, area=None, **more):
        areas = [{"id": one, "name": one.title()} for one in ("den", "hall", "attic")]
        home.set_home({"areas": areas, "entities": things, **more})
        return home(text, lang=lang, area=area).output

    return said


def slots(output):
    return [call["slots"] for call in output["calls"]]


def reached(output):
    return [target for call in output["calls"] for target in call["targets"]]


DESK, HALL = (
    thing("light.desk", "Desk Lamp", "on", "den"),
    thing("light.hall", "Globe", "on", "hall"),
)
DEAD = thing("light.dead", "Lantern", "unavailable", "den")
BOTH = thing("light.both", "Downstairs Set", "on", entity_id=["light.desk", "light.hall"])
THERMOSTAT = {
    "hvac_modes": ["off", "heat", "cool"],
    "temperature": 20,
    "min_temp": 7,
    "max_temp": 30,
}


def test_each_call_names_one_entity_so_that_it_reaches_no_other(say):
    assert slots(say("turn off all the lights", DESK, HALL)) == [
        {"name": "light.desk"},
        {"name": "light.hall"},
    ]


def test_what_is_unavailable_is_named_and_not_called(say):
    output = say("turn off the den lights", DESK, DEAD)
    assert reached(output) == ["light.desk"]
    assert output["reply"] == "Turned off Desk Lamp. Lantern is not responding."
    assert say("lock the back door", thing("lock.a", "Back Door", "unavailable")) == {
        "calls": [],
        "reply": "Back Door is not responding.",
        "declined": "unsupported",
    }


def test_a_group_stands_for_its_members(say):
    assert reached(say("turn off the downstairs set", DESK, HALL, BOTH)) == [
        "light.desk",
        "light.hall",
    ]
    assert reached(say("turn off all the lights except the hall", DESK, HALL, BOTH)) == [
        "light.desk"
    ]
    assert say("turn off all the lights except the downstairs set", DESK, HALL, BOTH)["calls"] == []


def test_a_group_with_an_unexposed_member_is_called_whole_unless_that_undoes_an_exception(say):
    part = thing("light.part", "Glow", "on", entity_id=["light.hall", "light.hidden", "light.part"])
    (call,) = say("turn off the glow", HALL, part)["calls"]
    assert call["slots"] == {"name": "light.part"}
    assert call["targets"] == ["light.part", "light.hall", "light.hidden"]
    assert reached(say("turn off all the lights except the hall", DESK, HALL, part)) == [
        "light.desk"
    ]


@pytest.mark.parametrize(
    ("text", "one", "lang"),
    [
        (
            "turn off the boom",
            thing("media_player.a", "Boom", "playing", supported_features=1),
            "en",
        ),
        ("pause the boom", thing("media_player.a", "Boom", "playing", supported_features=4), "en"),
        ("pause the boom", thing("media_player.a", "Boom", "off"), "en"),
        ("pause the music", thing("media_player.a", "Boom"), "en"),
        ("set the boom volume to 20", thing("media_player.a", "Boom", supported_features=1), "en"),
        ("play jazz on the boom", thing("media_player.a", "Boom", supported_features=512), "en"),
        ("set the blind to 30%", thing("cover.a", "Blind", supported_features=3), "en"),
        ("lock the door", thing("lock.a", "Door", code_format="[0-9]+"), "en"),
        ("stop the blind", thing("cover.a", "Blind", supported_features=7), "en"),
        ("vacuum the den", thing("vacuum.a", "Dusty", supported_features=8192), "en"),
        ("make the lamp red", thing("light.a", "Lamp", supported_color_modes=["color_temp"]), "en"),
        ("Lamp auf rot", thing("light.a", "Lamp", supported_color_modes=["brightness"]), "de"),
        ("lamp to 40%", thing("light.a", "Lamp", supported_color_modes=["onoff"]), "en"),
        ("set the thermostat to 31", thing("climate.a", "Thermostat", **THERMOSTAT), "en"),
        ("imposta Thermostat a 45 gradi", thing("climate.a", "Thermostat", **THERMOSTAT), "it"),
        ("set the thermostat to 21", thing("climate.a", "Thermostat", target_temp_low=18), "en"),
        ("turn on the AC", thing("climate.a", "Thermostat", "off", **THERMOSTAT), "en"),
        ("turn off the AC", thing("climate.a", "Thermostat", "heat", **THERMOSTAT), "en"),
        ("turn on the thermostat", thing("climate.a", "Thermostat", "cool", **THERMOSTAT), "en"),
        (
            "turn on the heating",
            thing("climate.a", "Unit", "off", hvac_modes=["off", "cool"]),
            "en",
        ),
    ],
)
def test_what_a_thing_cannot_do_is_declined_with_its_name(say, text, one, lang):
    output = say(text, one, lang=lang)
    assert (output["calls"], output["declined"]) == ([], "unsupported")
    assert one["name"] in output["reply"]


def test_among_several_the_one_that_cannot_is_named(say):
    boom = thing("media_player.a", "Boom", "playing", "den", supported_features=1)
    output = say("turn off everything in the den", DESK, boom)
    assert (reached(output), output["reply"]) == (
        ["light.desk"],
        "Turned off Desk Lamp. Boom cannot do that.",
    )


@pytest.mark.parametrize(("state", "word"), [("off", "off"), ("cool", "cooling")])
def test_a_thermostat_that_is_off_or_in_the_other_mode_is_mentioned(say, state, word):
    output = say("set the heating to 22", thing("climate.a", "Thermostat", state, **THERMOSTAT))
    assert output["reply"] == f"Temperature set. Thermostat is {word}."


def test_the_heating_is_the_speakers_own_before_one_that_is_named_so(say):
    own = thing("climate.a", "Thermostat", "heat", "den", **THERMOSTAT)
    other = thing("climate.b", "Attic Heat Pump", "heat", "attic", **THERMOSTAT)
    assert reached(say("turn off the heating", own, other, area="den")) == ["climate.a"]


@pytest.mark.parametrize(
    ("text", "degrees"),
    [("raise the thermostat by 2 degrees celsius", 71.6), ("set the thermostat to 20 celsius", 68)],
)
def test_degrees_on_the_other_scale_are_converted(say, text, degrees):
    (made,) = slots(say(text, thing("climate.a", "Thermostat", "heat", temperature=68)))
    assert made["temperature"] == degrees


@pytest.mark.parametrize(
    ("text", "now", "percentage"),
    [
        ("turn the fan down", 100, 66),
        ("turn the fan up", 33, 66),
        ("turn the fan down", 33, 33),
        ("set the fan to speed 2", 33, 66),
        ("set the fan to 2 percent", 33, 2),
        ("set the fan to speed 4", 33, None),
    ],
)
def test_a_fan_moves_by_its_own_speeds(say, text, now, percentage):
    made = slots(say(text, thing("fan.a", "Fan", "on", percentage=now, percentage_step=100 / 3)))
    assert [one["percentage"] for one in made] == ([percentage] if percentage else [])


def test_an_announcement_needs_another_satellite(say):
    text = "announce dinner is ready"
    assert say(text, announcers=["hall"], area="den")["calls"]
    assert not say(text, announcers=["den"], area="den")["calls"]
    assert say(text, announcers=[])["reply"] == "There is no other speaker to announce it on."


def test_the_time_is_the_houses_own(say):
    for zone in ("Asia/Kathmandu", "America/St_Johns"):
        before, reply = (
            datetime.datetime.now(ZoneInfo(zone)),
            say("what time is it", time_zone=zone),
        )
        times = (before, datetime.datetime.now(ZoneInfo(zone)))
        assert reply["reply"] in {f"It is {one:%H:%M}." for one in times}


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("turn off the den lights in ten minutes", ["turn off the den lights"]),
        ("kill the lamp in ten minutes", ["Desk Lamp"]),
        ("turn off all the lights except the hall in ten minutes", ["Desk Lamp"]),
        ("turn off all the lights in ten minutes", ["Desk Lamp", "Globe"]),
    ],
)
def test_a_delayed_command_is_put_in_words_that_home_assistant_reads(say, text, commands):
    output = say(text, DESK, HALL)
    assert len(output["calls"]) == len(commands)
    for made, command in zip(slots(output), commands, strict=True):
        assert made["minutes"] == 10
        assert command in made["conversation_command"]
        assert "off" in made["conversation_command"]
    assert "cannot be cancelled" in output["reply"]


def test_namesakes_that_home_assistant_cannot_tell_apart_are_not_left_for_later(say):
    twin = thing("light.twin", "Desk Lamp", "on", "den", supported_color_modes=["onoff"])
    assert say("dim all the lights to 40% in ten minutes", DESK, twin)["calls"] == []


FRONT = thing("lock.front", "Front Door", "locked")


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ("open", "Back Door is open."),
        ("jammed", "Back Door is jammed."),
        ("unlocking", "Back Door is unlocking."),
        ("locking", "Back Door is locking."),
        ("opening", "Back Door is opening."),
        ("unavailable", "Back Door is not responding."),
        ("unknown", "I do not know the state of Back Door."),
    ],
)
def test_a_lock_that_is_not_known_to_be_locked_is_named(say, state, words):
    locks = FRONT, thing("lock.back", "Back Door", state)
    verdict = "Yes. " if state == "open" else ""
    assert say("are any doors unlocked", *locks)["reply"] == verdict + words
    assert words in say("which doors are locked", *locks)["reply"]
    every = say("are all the doors locked", *locks)["reply"]
    assert (every[:2], every.endswith(words)) == ("No", True)
    assert "Back Door" in say("ci sono serrature sbloccate", *locks, lang="it")["reply"]


def test_no_door_is_cut_from_a_long_answer(say):
    locks = [
        thing(f"lock.{n}", f"{n.title()} Door", "unlocked")
        for n in ["ab", "cd", "ef", "gh", "ij", "kl"]
    ]
    assert all(one["name"] in say("are all the doors locked", *locks)["reply"] for one in locks)


def window(name, state):
    return thing(f"binary_sensor.{name.lower()}", f"{name} Window", state, None, "window")


@pytest.mark.parametrize(
    ("text", "things", "reply"),
    [
        ("are all the doors locked", [FRONT], "Yes. They are all locked."),
        ("is everything off", [DESK, thing("light.a", "Lamp", "off")], "No. Desk Lamp is on."),
        ("is everything closed", [FRONT, window("Top", "on")], "No. Top Window is open."),
        (
            "what is the thermostat set to",
            [thing("climate.a", "Thermostat", "heat", temperature=20, current_temperature=19.5)],
            "Thermostat is set to 20°.",
        ),
        (
            "are all the windows closed",
            [window("Bay", "off"), window("Top", "on")],
            "No. Top Window is open.",
        ),
        ("are any windows open", [window("Bay", "off"), window("Top", "off")], "No. None is open."),
        (
            "is any window open",
            [window("Bay", "off"), window("Top", "unavailable")],
            "Top Window is not responding.",
        ),
        (
            "is anything on",
            [thing("light.a", "Lamp", "off"), thing("media_player.a", "Boom", "playing")],
            "Yes. Boom is playing.",
        ),
        ("how many lights are on", [DESK, HALL, BOTH], "2. Desk Lamp and Globe are on."),
        (
            "is the shed lock locked",
            [thing("binary_sensor.a", "Shed Lock", "on", None, "lock")],
            "No. Shed Lock is unlocked.",
        ),
        ("what is the probe", [thing("sensor.a", "Probe", "21.2999992370605")], "Probe is 21.3."),
        (
            "what is the probe",
            [thing("sensor.a", "Probe", "21.26", display_precision=0)],
            "Probe is 21.",
        ),
        (
            "what is the battery",
            [thing(f"sensor.{n}", "Battery", "5", "den") for n in "ab"],
            "Battery 1 and Battery 2 are 5.",
        ),
    ],
)
def test_an_answer_about_state_is_true(say, text, things, reply):
    assert say(text, *things)["reply"] == reply


@pytest.mark.parametrize(
    ("lang", "text"), [("it", "stato del timer"), ("sv", "hur lång tid är det kvar på timern")]
)
def test_no_reply_says_that_there_is_no_timer(say, lang, text):
    assert say(text, lang=lang)["reply"] == pack.default().home.replies["HassTimerStatus"]


def test_a_case_can_check_the_reply_and_a_pending_call_counts_as_made(folder, cli):
    ask = {"calls": [{"intent": "HassGetState", "targets": ["lock.front_door"]}]}
    unlock = {"calls": [{"intent": "HassTurnOff", "targets": ["lock.back_door"]}]}
    question = "is the front door locked"
    cases = [
        {
            "text": question,
            "expected": ask | {"reply_has": ["UNLOCKED"], "reply_lacks": ["locked"]},
        },
        {"text": f"{question}?", "expected": ask | {"reply_has": ["jammed"]}},
        {"text": "unlock the back door", "expected": unlock},
        {"text": "open the garage", "expected": {"calls": []}},
    ]
    write_lines(folder / "cases.jsonl", cases)
    out = cli("eval", folder).out
    assert 'the reply lacks "jammed"' in out
    assert "2/4" in out
    assert "wrong_sensitive_rate is 25.0%" in out


@pytest.mark.parametrize("piece", [" in ten minutes", " and", " and the lamp", " I'm cold"])
def test_the_work_for_a_text_grows_no_faster_than_its_length(home, piece):
    def work(repeats):
        count = 0

        def counted(*_):
            nonlocal count
            count += 1

        home("desk lamp off" + piece * repeats)
        sys.setprofile(counted)
        try:
            home("desk lamp off" + piece * repeats)
        finally:
            sys.setprofile(None)
        return count

    assert work(24) < 6 * work(6)

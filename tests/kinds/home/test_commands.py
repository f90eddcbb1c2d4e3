"""init, eval and correct on a home."""

import json
import re
from pathlib import Path

import pytest
from support.features import ROOT, write_lines

import fullcount
from fullcount.core.home import Snapshot, State
from fullcount.kinds.home import effects


def call(intent, *targets, **slots):
    return {"intent": f"Hass{intent}", "targets": list(targets), "slots": slots}


def case(text, *calls, **more):
    return {"text": text, "expected": {"calls": list(calls)}, **more}


@pytest.mark.parametrize("flags", [(), ("--stress",)])
def test_the_example_passes_its_gate(cli, flags):
    done = cli("eval", ROOT / "examples" / "house", "--runs-dir", "runs", *flags)
    assert done.code == 0, done.out + done.err


def test_the_starter_passes_its_gate(cli):
    assert cli("init", "home", "demo").code == 0
    assert cli("eval", "demo").code == 0


def test_a_cases_states_hold_for_that_case_alone(folder, evaluate):
    states = {"media_player.kitchen": "idle", "media_player.office": "playing"}
    cases = [
        case("stop the music", call("MediaPause", "media_player.office"), states=states),
        case("pause the music", call("MediaPause", "media_player.kitchen")),
        case("desk lamp off", call("TurnOff", "light.hall")),
        case("frobnicate the desk lamp", call("TurnOff", "light.desk")),
    ]
    write_lines(folder / "cases.jsonl", cases)
    done = evaluate(folder)
    assert (done.code, done.results[0]["correct"], done.results[0]["wrong_actions"]) == (1, 2, 1)


STATES = {
    "light.a": State("on", {"brightness": 153}),
    "light.b": State("off"),
    "media_player.a": State("playing", {"volume_level": 0.3}),
}


@pytest.mark.parametrize(
    ("wanted", "made", "is_same"),
    [
        (call("TurnOn", "cover.a"), call("SetPosition", "cover.a", position=100), True),
        (call("TurnOff", "light.a"), call("TurnOff", "light.a", "light.b"), True),
        (call("TurnOff", "light.a"), call("TurnOff", "light.b"), False),
        (call("TurnOn", "light.a"), call("TurnOn", "light.a", "light.b"), False),
        (
            call("LightSet", "light.a", brightness="up"),
            call("LightSet", "light.a", brightness=61),
            True,
        ),
        (
            call("LightSet", "light.a", brightness="up"),
            call("LightSet", "light.a", brightness=59),
            False,
        ),
        (
            call("SetVolume", "media_player.a", volume_level=40),
            call("SetVolumeRelative", "media_player.a", volume_step=10),
            True,
        ),
        (call("StartTimer", minutes=90), call("StartTimer", hours=1, minutes=30), True),
        (call("StartTimer", minutes=90), call("StartTimer", hours=1), False),
    ],
)
def test_calls_are_compared_by_what_they_change(wanted, made, is_same):
    assert any(effects.difference([wanted], [made], Snapshot(states=STATES))) != is_same


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (case("x", call("TurnOn", "light.dsk")), 'did you mean "light.desk"'),
        (case("x", area="cellar"), 'no area "cellar"'),
        (case("x", earlier="y"), '"earlier" must be a list'),
        (case("x", home="other.json"), "other.json: no such file"),
        ({"text": "x", "expected": {"calls": [], "declined": "ambigous"}}, '"ambiguous"'),
    ],
)
def test_a_bad_case_is_refused_with_its_line(folder, cli, line, problem):
    write_lines(folder / "cases.jsonl", [line])
    done = cli("eval", folder)
    assert done.code == 2
    assert "cases.jsonl:1" in done.err
    assert problem in done.err


def test_a_fault_in_home_json_is_given_its_line(folder, cli):
    text = (folder / "home.json").read_text().replace('"area": "den"', '"area": "dem"', 1)
    (folder / "home.json").write_text(text)
    line = text[: text.index('"dem"')].count("\n") + 1
    assert f'home.json:{line}: no area has the id "dem"' in cli("ask", folder, "lights on").err


def test_a_correction_teaches_its_wording_for_other_things(folder, cli):
    write_lines(folder / "cases.jsonl", [case("desk lamp on", call("TurnOn", "light.desk"))])
    assert not fullcount.load(folder)("zap the oven").output["calls"]
    done = cli("correct", folder, "zap the desk lamp", "HassTurnOff", "target=light.desk")
    assert done.code == 0, done.out + done.err
    (made,) = fullcount.load(folder)("please zap the oven").output["calls"]
    assert (made["intent"], made["targets"]) == ("HassTurnOff", ["switch.oven"])


@pytest.mark.real
def test_a_users_own_intent_is_learned_beside_the_built_in_ones(folder):
    texts = ("feed the cat", "give the cat her dinner", "the cat is hungry", "time to feed kitty")
    others = ("tell me a joke", "who won the match", "order a taxi", "how tall is Everest")
    examples = [{"text": text, "expected": {"intent": "FeedCat"}} for text in texts]
    examples += [{"text": text, "expected": {"intent": "not_a_command"}} for text in others]
    write_lines(folder / "examples.jsonl", examples)
    with (folder / "feature.toml").open("a") as settings:
        settings.write('encoder = "small"\n')
    home = fullcount.load(folder)
    assert home("please give the cat some food").output["calls"] == [
        {"intent": "FeedCat", "slots": {}, "targets": []}
    ]
    assert home("desk lamp off").output["calls"][0]["intent"] == "HassTurnOff"
    assert not home("tell me a story").output["calls"]


@pytest.mark.real
def test_a_real_house_is_imported_and_obeys_the_calls(house, cli):
    assert cli("init", "home", "mine", "--from", house.url).code == 0
    assert not any(house.token in file.read_text() for file in Path("mine").iterdir())
    assert Path("mine/home.json").stat().st_mode & 0o777 == 0o600
    assert "light.hidden" not in json.dumps(json.loads(Path("mine/home.json").read_text()))
    assert cli("eval", "mine").code == 0
    home = fullcount.load("mine")

    def say(text, **context):
        def send():
            for one in home(text, **context).output["calls"]:
                body = {"name": one["intent"], "data": one["slots"], "assistant": "conversation"}
                assert house.post("/api/intent/handle", **body)["response_type"] == "action_done"

        return house.changed_by(send)[1]

    assert say("lights on in here", area="galley") == {"light.kitchen": "on"}
    assert say("put the oven on and open the blind") == {"switch.oven": "on", "cover.den": "open"}
    assert say("turn off everything in the kitchen") == {"light.kitchen": "off"}
    assert say("turn on the hidden light") == {}
    assert say("turn on the ceiling light", conversation="c") == {}
    assert say("upstairs", conversation="c") == {"light.bedroom": "on"}
    assert say("big lamp to forty percent") == {"light.den": "on"}
    assert house.do("attributes", "light.den")["brightness"] == 102
    assert say("unlock the back door", conversation="c") == {}
    assert say("yes", conversation="c") == {"lock.back_door": "unlocked"}


@pytest.mark.real
def test_a_wrong_token_or_address_says_which(house, cli, monkeypatch):
    assert "must look like" in cli("init", "home", "mine", "--from", "my house").err
    monkeypatch.setenv("HASS_TOKEN", "wrong")
    assert "refused the token" in cli("init", "home", "mine", "--from", house.url).err
    assert not Path("mine").exists()


@pytest.mark.parametrize(
    "table",
    [
        "text,intent,params\ndesk lamp to 30%,HassLightSet,target=light.desk; brightness=30\n",
        "Text,Intent,Expected.Target,Expected.Brightness\n"
        "desk lamp to 30%,HassLightSet,light.desk,30\n",
    ],
)
def test_cases_may_be_a_table(folder, cli, table):
    (folder / "cases.csv").write_text(table)
    assert re.search(r"accuracy +100", cli("eval", folder).out)

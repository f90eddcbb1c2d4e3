"""A correction keeps its situation, and loses nothing else: no other line, edit or correction."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fullcount.kinds import correcting
from fullcount.kinds.corrections import Correction
from fullcount.serve.versions import Versions

FILE, HOME = Path("house/corrections.jsonl"), Path("house/home.json")


@pytest.fixture(autouse=True)
def _house(cli):
    cli("init", "home", "house")


def on(target):
    return {"intent": "HassTurnOn", "params": {"target": target}}


def teach(text, target, *more):
    return ("correct", "house", text, "HassTurnOn", f"target={target}", *more)


def saved(*keys):
    lines = map(json.loads, FILE.read_text().splitlines())
    return [tuple(line.get(key) for key in keys) for line in lines]


def targets(versions, text):
    output = versions.current.driver.run(text).output
    return [one for call in output.get("pending") or output["calls"] for one in call["targets"]]


def home_without(id_):
    home = json.loads(HOME.read_text())
    return {**home, "entities": [one for one in home["entities"] if one["id"] != id_]}


def test_commands_and_servers_that_correct_at_once_all_keep_their_correction(process, serve):
    servers, texts = [serve("house") for _ in range(2)], ["zorble", "quuxify", "flimber", "snorf"]
    commands = [process(*teach(text, "light.desk")) for text in texts[2:]]

    def correct(served, text):
        return served.ask("POST", "/page/corrections", {"text": text, "expected": on("light.desk")})

    with ThreadPoolExecutor(2) as clients:
        assert all(reply.json["is_live"] for reply in clients.map(correct, servers, texts))
    assert [one.wait(120) for one in commands] == [0, 0]
    assert sorted(text for (text,) in saved("text")) == sorted(texts)


@pytest.mark.parametrize("ending", ["\r\n", ""])
def test_other_lines_stay_byte_for_byte(cli, ending):
    expected = json.dumps(on("light.den"))
    mine = (
        f'\ufeff{{"note":"Oma’s",  "id": 7, "text": "fl\\u00fcx\u2028", '
        f'"expected": {expected}}}\r\n\n'
        f'{{"expected": {expected}, "area": "den", "text": "flimber"}}{ending}'
    ).encode()
    FILE.write_bytes(mine)
    assert cli(*teach("zorble", "light.desk")).code == 0
    assert FILE.read_bytes().startswith(mine)
    assert cli("correct", "house", "zorble", "--undo").code == 0
    assert FILE.read_bytes() == mine + (b"" if ending else b"\n")


@pytest.mark.parametrize("indent", [None, 1])
def test_a_file_that_is_not_one_correction_a_line_is_left_alone(cli, indent):
    both = [{"text": text, "expected": on("light.den")} for text in ("snorf", "flimber")]
    FILE.write_text(mine := json.dumps(both, indent=indent))
    for command in (teach("zorble", "light.desk"), ("correct", "house", "flimber", "--undo")):
        assert (cli(*command).code, FILE.read_text()) == (2, mine)


def test_a_text_has_one_correction_for_each_language_room_and_conversation(cli):
    asked = "turn on the ceiling light"
    for situation in ((), ("--lang", "de"), ("--area", "den"), ("--earlier", asked)):
        done = cli(*teach("zorble", "light.kitchen_ceiling", *situation))
        assert done.code == 0, done
    assert (
        cli(*teach("Zorble!", "light.kitchen_ceiling", "--area", "Den", "--lang", "en")).code == 0
    )
    assert saved("lang", "area", "earlier") == [
        (None, None, None), ("de", None, None), (None, None, [asked]), ("en", "Den", None),
    ]  # fmt: skip
    assert cli("correct", "house", "zorble", "--undo").code == 0
    assert "several corrections" in cli("correct", "house", "zorble", "--undo").err
    for situation in (("--area", "den"), ("--lang", "DE"), ()):
        assert cli("correct", "house", "zorble", "--undo", *situation).code == 0
    assert not FILE.exists()


def test_a_correction_with_no_situation_has_the_id_that_the_first_release_gave_it():
    assert Correction("Zap the desk lamp!", None).id == "bd92b0e0a0fe"


def test_a_correction_is_checked_in_its_own_situation(cli):
    done = cli(*teach("zorble", "light.desk", "--area", "attic"))
    assert (done.code, 'no area "attic"' in done.out, FILE.exists()) == (1, True, False)


def test_a_correction_that_would_silence_another_is_a_conflict(cli):
    assert cli(*teach("Zap the desk lamp!", "light.desk")).code == 0
    done = cli("correct", "house", "please zap the desk lamp", "HassTurnOff", "target=light.desk")
    assert 'conflicts with the correction of "Zap the desk lamp!"' in done.out
    assert (done.code, saved("text")) == (1, [("Zap the desk lamp!",)])


def test_an_edit_that_is_made_during_a_check_holds(monkeypatch, eventually):
    versions, stopping, compare = Versions("house", None), threading.Event(), correcting.compare
    versions.load()
    threading.Thread(target=versions.follow_edits, args=(stopping, lambda _: None)).start()
    mine = json.dumps({"text": "flimber", "expected": on("light.den")}) + "\n"

    def edit_and_compare(*reports):
        HOME.write_text(json.dumps(home_without("lock.back_door")))
        FILE.write_text(mine)
        eventually(lambda: not targets(versions, "lock the back door"), seconds=30)
        return compare(*reports)

    monkeypatch.setattr(correcting, "compare", edit_and_compare)
    try:
        assert targets(versions, "lock the back door") == ["lock.back_door"]
        assert not versions.correct([Correction("zorble", on("light.desk"))]).reasons
    finally:
        stopping.set()
    assert (targets(versions, "lock the back door"), saved("text")) == (
        [],
        [("flimber",), ("zorble",)],
    )
    assert targets(versions, "zorble") == ["light.desk"]


def test_a_thing_that_was_exposed_since_can_be_taught_and_one_that_is_gone_is_no_obstacle(cli):
    versions, live = Versions("house", None), home_without("light.counter")
    live["entities"].append({"id": "light.new", "name": "Lava Lamp", "state": "off"})
    versions.set_home(live)
    versions.load()
    assert not versions.correct([Correction("zorble", on("light.new"))]).reasons
    assert targets(versions, "zorble") == ["light.new"]
    assert versions.correct([Correction("flimber", on("light.counter"))]).reasons
    HOME.write_text(json.dumps(live))
    done = cli(*teach("snorf", "light.desk"))
    assert done.code == 0, done


@pytest.mark.real
def test_the_page_keeps_a_calls_room_and_the_question_that_it_answered(serve, browser):
    served, asked = serve("house"), "turn on the bedside lamp"
    for text in ("turn off the oven", "turn on the desk lamp", "turn it off", asked, "zorble"):
        served.call(text, area="hall", conversation="c")
    recent = served.ask("GET", "/page/state").json["recent"]
    assert {call["text"]: call["earlier"] for call in recent if call["follows"]} == {
        "turn it off": ["turn on the desk lamp"],
        "zorble": [asked],
    }
    tab = browser.new_page()
    tab.goto(served.url)
    tab.get_by_role("button", name="Correct the answer to: zorble").click()
    tab.locator("#picks select").first.select_option(label="Turn on")
    tab.get_by_label("Left Bedside Lamp").check()
    tab.get_by_role("button", name="Check and save").click()
    tab.get_by_text("Saved, and live.").wait_for()
    assert saved("text", "area", "earlier") == [("zorble", "hall", [asked])]
    tab.get_by_role("button", name="Done").click()
    tab.get_by_text(f"in the room “hall”, after “{asked}”").first.wait_for()
    tab.get_by_role("button", name="Undo the correction of: zorble").click()
    tab.locator("#corrected").wait_for(state="hidden")
    assert not FILE.exists()


@pytest.mark.real
def test_the_command_checks_a_correction_in_the_house_that_it_is_given(cli, house):
    assert cli(*teach("zorble", "light.kitchen")).code == 1
    done = cli(*teach("zorble", "light.kitchen", "--home-assistant", house.url))
    assert (done.code, saved("text")) == (0, [("zorble",)]), done

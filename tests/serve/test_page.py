"""The server's page in Chromium: finding out why a sentence failed, and mending it."""

import json
import re
from pathlib import Path

import pytest
from support.panel import press

pytestmark = pytest.mark.real
FILE = Path("house/corrections.jsonl")


@pytest.fixture
def opened(cli, serve, browser):
    cli("init", "home", "house")
    tabs, faults = [], []

    def open_page(feature="house", **options):
        tabs.append(tab := browser.new_page(**options))
        tab.served = serve(feature)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.goto(tab.served.url)
        return tab

    yield open_page
    for tab in tabs:
        tab.close()
    assert faults == []


def say(tab, text):
    tab.locator("#text").fill(text)
    tab.keyboard.press("Enter")


def answer(tab, text):
    say(tab, text)
    button = tab.locator("#answer").get_by_role("button", name=f"answer to: {text}")
    button.wait_for()
    return tab.locator("#answer")


def pick(tab, text, action, *things):
    answer(tab, text).get_by_role("button").click()
    tab.get_by_role("combobox", name="Action").select_option(label=action)
    for thing in things:
        tab.get_by_role("checkbox", name=thing).check()


def held(tab, path):
    """Requests to the path wait in this list, until they are let go."""
    waiting = []
    tab.route(f"**/page/{path}", lambda route: waiting.append(route))
    return waiting


def test_a_failed_sentence_is_explained_and_mended_with_no_intents_name_in_sight(opened):
    tab = opened()
    card = answer(tab, "zap the desk lamp")
    assert card.locator("mark").all_text_contents() == ["zap not known", "desk lamp target"]
    card.get_by_role("button").click()
    tab.get_by_role("combobox", name="Action").select_option(label="Turn off")
    assert tab.get_by_role("checkbox", name="Desk Lamp").is_checked()
    press(tab, "Check and save")
    tab.locator("#trial li", has_text="zap the Coffee Machine").wait_for()
    assert ("Back Door" in tab.locator("#trial").inner_text(), FILE.exists()) == (False, False)
    press(tab, "Save")
    tab.get_by_text("Saved, and live.").wait_for()
    press(tab, "Done")
    assert card.locator(".badge").inner_text() == "corrected"
    assert card.locator(".answer").all_inner_texts() == ["Turn off Desk Lamp (Office)"]
    assert not any(code in tab.locator("body").inner_text() for code in ("Hass", "light.desk"))
    assert tab.served.call("zap the oven").json["output"]["calls"][0]["targets"] == ["switch.oven"]


def test_a_correction_starts_from_the_answer_and_takes_several_things_and_actions(opened):
    tab = opened()
    card = answer(tab, "put the kitchen's lights on")
    for name in ("Turn on", "Under Cabinet Strip (Kitchen)", "Ceiling Light (Kitchen)"):
        assert name in card.locator(".answer").inner_text()
    card.get_by_role("button").click()
    assert tab.locator(".ticks :checked").count() == 2
    tab.get_by_role("searchbox").fill("hall")
    tab.get_by_role("checkbox", name="Hall Light").check()
    press(tab, "Add another action")
    tab.get_by_role("combobox", name="Action").last.select_option(label="Set the volume")
    tab.get_by_role("checkbox", name="Office Sonos").last.check()
    for volume, said in (("500", "Office Sonos takes 0 to 100"), ("30", "Saved, and live.")):
        tab.get_by_role("textbox", name="Volume").fill(volume)
        press(tab, "Check and save")
        tab.get_by_text(said).wait_for()
    lights, volume = json.loads(FILE.read_text())["expected"]["calls"]
    assert set(lights["targets"]) == {"light.counter", "light.kitchen_ceiling", "light.hall"}
    assert (volume["targets"], volume["slots"]) == (["media_player.office"], {"volume_level": 30})


def test_cancel_saves_nothing_and_its_result_reaches_no_other_sentence(opened):
    tab = opened()
    waiting = held(tab, "corrections")
    pick(tab, "zorble", "Turn on", "Oven")
    press(tab, "Check and save")
    press(tab, "Cancel")
    pick(tab, "flimber", "Lock", "Front Door")
    with tab.expect_response("**/page/corrections"):
        tab.unroute("**/page/corrections")
    assert (len(waiting), tab.locator("#trial").inner_text(), FILE.exists()) == (1, "", False)
    press(tab, "Check and save")
    tab.get_by_text("Saved, and live.").wait_for()
    assert json.loads(FILE.read_text())["text"] == "flimber"


def test_a_broken_folder_is_told_and_what_still_acts_stays_listed(opened):
    FILE.write_text('{"text": "zorble", "expected": "not_a_command"}\n')
    tab, settings = opened(), Path("house/feature.toml")
    taught, sound = FILE.read_text(), settings.read_text()
    settings.write_text("kind = ")
    tab.get_by_role("button", name="Undo").click()
    tab.get_by_text("nothing is undone").wait_for()
    assert FILE.read_text() == taught
    settings.write_text(sound)
    FILE.write_text(taught + "{oops\n")
    tab.served.wait_for("corrections.jsonl:2")
    tab.reload()
    tab.locator("#problem", has_text="corrections.jsonl:2").wait_for()
    assert "Do nothing" in tab.locator("#corrections").inner_text()


def test_sentences_wait_their_turn_and_an_error_stays(opened):
    tab = opened()
    waiting = held(tab, "try")
    say(tab, "turn on the ceiling light")
    tab.get_by_text("Waiting for the answer").wait_for()
    assert tab.locator("#text").input_value() == ""
    say(tab, "the kitchen one")
    assert len(waiting) == 1
    tab.unroute("**/page/try")
    tab.locator("#answer .answer", has_text="Ceiling Light (Kitchen)").wait_for()
    tab.get_by_text("Language and room").click()
    tab.locator("#area").fill("den ")
    assert "Paper Lantern" in answer(tab, "lights off in here").inner_text()
    tab.locator("#area").fill("x" * 201)
    with tab.expect_response("**/page/state"):
        say(tab, "lights on")
    answered = tab.get_by_text("“lights on” got no answer.")
    answered.wait_for()
    with tab.expect_response("**/page/state"):
        tab.get_by_role("link", name="Sentences").click()
    assert answered.is_visible()


def test_a_restarted_servers_calls_replace_those_with_the_same_numbers(opened, serve):
    tab, again = opened(), serve("house")
    answer(tab, "zorble")
    tab.locator("#recent li").wait_for()
    again.call("flimber")
    state = again.ask("GET", "/page/state").json
    tab.route("**/page/state", lambda route: route.fulfill(json=state))
    tab.locator("#recent li", has_text="flimber").wait_for()
    assert tab.locator("#recent li").count() == 1


def test_the_house_shows_what_a_voice_cannot_reach_and_large_text_fits_a_phone(opened):
    home = json.loads((path := Path("house/home.json")).read_text())
    twin = {"id": "light.twin", "name": "Desk lamp", "area": "office", "state": "unavailable"}
    path.write_text(json.dumps({**home, "entities": [*home["entities"], twin]}))
    # A phone 360 pixels wide, with its text at twice the size.
    tab = opened(viewport={"width": 180, "height": 370})
    pick(tab, "turn on the kitchen lights", "Set brightness or colour")
    assert tab.locator("dialog").evaluate("one => one.scrollWidth <= one.clientWidth")
    press(tab, "Cancel")
    assert tab.evaluate("() => document.documentElement.scrollWidth") == 180
    tab.get_by_role("link", name="The house").click()
    alike = tab.get_by_role("region", name="Cannot be told apart").inner_text()
    assert ("light.desk" in alike, "light.twin" in alike, "Ceiling" in alike) == (True, True, False)
    assert tab.get_by_role("region", name="Unavailable").locator("li").count() == 1
    assert "not linked" in tab.get_by_role("region", name="The link").inner_text()
    assert tab.evaluate("() => document.documentElement.scrollWidth") == 180


def test_a_tickets_other_fields_outlast_a_change_of_its_category(cli, opened):
    cli("init", "triage", "desk")
    settings = Path("desk/feature.toml")
    settings.write_text(re.sub(r"(?m)^model = .*", 'model = "none"', settings.read_text()))
    tab = opened("desk")
    answer(tab, "I was charged twice").get_by_role("button").click()
    tab.locator("[name=priority]").select_option(label="1")
    tab.locator("[name=needs_human]").select_option(label="true")
    tab.locator("[name=category]").select_option(index=2)
    values = [tab.locator(f"[name={name}]").input_value() for name in ("priority", "needs_human")]
    assert values == ["1", "true"]


def test_a_token_that_no_header_can_hold_is_refused_at_the_start(cli, monkeypatch):
    monkeypatch.setenv("FULLCOUNT_TOKEN", "geheimnis-ä")
    done = cli("serve", "house")
    assert (done.code, "only printable ASCII" in done.err) == (2, True)

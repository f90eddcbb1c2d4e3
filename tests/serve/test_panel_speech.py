"""From a spoken sentence to an alert, through a browser's microphone and through a real one."""

import json
import subprocess
import threading
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support.desktop import output_of, sound_server, spoken
from support.panel import Panel, chromium, exported, in_state, press
from support.servers import serving
from support.watching import transcript, until

pytestmark = pytest.mark.real
PROMISE = "I promise that we will ship it on Friday."


@pytest.fixture
def talk():
    Path("talk").mkdir()
    settings = '[speech]\nlanguages = ["en"]\n[timing]\nstale_s = 300\ncooldown_s = 0\n'
    Path("talk/feature.toml").write_text(f'kind = "watch"\n{settings}')
    Path("talk/rules.txt").write_text("[date] Alert when I promise a date.\n")
    return "talk"


@pytest.fixture
def speaking_browser():
    """Its microphone says the promise once, each time that it is opened."""
    recording = spoken("promise.wav", 1, PROMISE, 1)
    fake = ("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream")
    with sync_playwright() as playwright:
        yield chromium(playwright, *fake, f"--use-file-for-fake-audio-capture={recording}%noloop")


def test_a_spoken_promise_is_alerted_corrected_and_exported(process, talk, speaking_browser):
    panel = Panel(process("watch", talk, "--panel"))
    tab = panel.tab(speaking_browser)
    press(tab, "Start")
    tab.locator("#meter:not([aria-valuenow='0'])").wait_for()
    assert "Friday" in tab.locator("#alerts q").inner_text()
    assert "Friday" in tab.locator(".line mark").inner_text()
    press(tab, "Not this")
    tab.get_by_text("Saved to rules.txt.").wait_for()
    assert "  quiet: I promise" in Path("talk/rules.txt").read_text()

    tab.reload()
    tab.get_by_text("while the microphone passed to another tab, or a reload").wait_for()
    tab.locator(".line").nth(1).wait_for()
    press(tab, "Stop")
    in_state(tab, "Not listening")
    assert (tab.locator("#alerts li").count(), panel.faults) == (0, [])
    blocks = json.loads(Path(exported(tab, "Scenario for eval")).read_text())["blocks"]
    assert [(one["expected_rules"], one["corrected"]) for one in blocks] == [
        ([], True),
        ([], False),
    ]


def test_a_real_input_is_heard_closed_while_paused_and_missed_when_unplugged(
    process, talk, speaking_browser, monkeypatch
):
    def is_read():
        return bool(output_of("pactl", "list", "short", "source-outputs").strip())

    with sound_server(monkeypatch):
        panel = Panel(process("watch", talk, "--panel"))
        tab = panel.tab(speaking_browser)
        tab.get_by_label("Input", exact=True).select_option(label="pulse")
        press(tab, "Start")
        in_state(tab, "Listening")
        tab.get_by_text("The input is silent.").wait_for()
        press(tab, "Pause")
        until(lambda: not is_read())
        press(tab, "Resume")
        until(is_read)
        subprocess.run(["paplay", "promise.wav"], check=True)
        output_of("pactl", "unload-module", "module-null-sink")
        in_state(tab, "Failed")
        assert "the microphone stopped" in tab.locator("#problem").inner_text()
        assert "Friday" in tab.locator("#alerts q").inner_text()


def test_a_suggestion_joins_its_card_after_the_alert(process, talk, browser, monkeypatch):
    settings, may_suggest = Path("talk/feature.toml"), threading.Event()
    settings.write_text('model = "openai:tiny"\nmessages = true\n' + settings.read_text())

    def script(asked):
        if "Said:" not in asked.text:
            return {"answer": "yes"}
        may_suggest.wait(60)
        return {"message": "Check <b>first</b>."}

    with serving(monkeypatch, "openai") as server:
        server.script = script
        panel = Panel(process("watch", talk, transcript((PROMISE, 0, 3)), "--panel", "--port", 0))
        card = panel.tab(browser).locator("#alerts li")
        assert "Check" not in card.inner_text()
        may_suggest.set()
        card.get_by_text("Check <b>first</b>.").wait_for()
    assert panel.faults == []

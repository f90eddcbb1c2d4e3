"""The panel in Chromium, on timed transcripts and a stand-in judge."""

import json
import signal
import threading
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from support.panel import Panel, exported, in_state, press
from support.servers import serving
from support.watching import feature, keyword_model, transcript

from fullcount.kinds.watch.files import transcript as transcripts

NASTY = "😀 <img src=x onerror=alert(1)> by friday --> *now* | [a](b) & so"
SAID = (("Good morning.", 0, 1), (NASTY, 3, 5), ("It costs a lot.", 7, 9))


@pytest.fixture
def judge(monkeypatch):
    with serving(monkeypatch, "openai") as server:
        server.script = keyword_model
        yield server


@pytest.fixture
def panel(process, judge):
    started = []

    def start(*more, settings=""):
        started.append(Panel(process("watch", feature(settings), *more, "--panel", "--port", 0)))
        return started[-1]

    yield start
    assert [(one.faults, "Traceback" in one.log) for one in started] == [([], False)]


def heard(tab, *said):
    """Drop a transcript on the page, and wait until it has been judged."""
    in_state(tab, "Not listening")
    before = tab.locator(".line").count()
    tab.evaluate(
        """(text) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "a talk.jsonl"));
            document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        transcript(*said).read_text(),
    )
    tab.locator(".line").nth(before + len(said) - 1).wait_for(state="attached")
    in_state(tab, "Not listening")


def cards(tab):
    return tab.locator("#alerts q").all_inner_texts()


def test_speech_stays_text_and_a_second_tab_and_every_export_have_all_of_it(panel, browser):
    opened = panel(transcript(*SAID))
    tab = opened.tab(browser)
    tab.locator("#alerts li").wait_for()
    in_state(tab, "Not listening")
    quote = NASTY.removeprefix("😀 <")
    for one in (tab, opened.tab(browser)):
        assert one.locator(".line mark").inner_text() == quote
        assert (cards(one), one.locator(".line").count(), one.locator("img").count()) == (
            [quote], 3, 0,
        )  # fmt: skip
    for link in ("JSON", "WebVTT", "SRT"):
        lines = transcripts.read(Path(exported(tab, link)), []).lines
        assert tuple((one.text, one.start, one.end) for _, one in lines) == SAID
    markdown = Path(exported(tab, "Markdown")).read_text()
    assert r"&lt;img src=x onerror=alert(1)&gt; by friday --&gt; \*now\*" in markdown
    opened.process.send_signal(signal.SIGINT)
    assert ("ALERT" in opened.process.stdout.read(), opened.process.wait()) == (True, 0)
    in_state(tab, "Not connected")


def test_corrections_hold_are_the_scenarios_labels_and_can_be_undone(panel, browser, evaluate):
    tab, rules = panel().tab(browser), Path("meeting/rules.txt")
    before = rules.read_text()
    heard(tab, *SAID)
    press(tab, "Not this")
    tab.get_by_text("Saved to rules.txt. These words will no longer alert.").wait_for()
    tab.locator(".line").last.press("Enter")
    press(tab, "Alert on price")
    tab.get_by_text("Should have fired: price").wait_for()
    assert tab.locator("mark").count() == 0
    heard(tab, *SAID)
    assert cards(tab) == ["It costs a lot"]
    scenario = exported(tab, "Scenario for eval")
    blocks = json.loads(Path(scenario).read_text())["blocks"]
    assert [block["expected_rules"] for block in blocks] == [[], [], ["price"]] * 2
    tab.get_by_role("tab", name="Talk").click()
    tab.locator("#transcript").get_by_role("button", name="Undo").click()
    tab.locator(".line", has_text="Should have fired").click()
    press(tab, "Undo: Alert on price")
    tab.locator(".taught").wait_for(state="detached")
    assert rules.read_text() == before
    found = evaluate("meeting", "--corpus", scenario, "--source-text").first
    assert (found["false_alerts"], found["true_alerts"]) == (2, 0)


def test_what_is_muted_or_held_back_is_shown_with_its_reason(panel, browser):
    tab = panel().tab(browser)
    heard(tab, ("By friday.", 0, 1), ("Yes, by friday.", 3, 4))
    tab.get_by_text("the same has just alerted · friday Yes, by friday").wait_for()
    press(tab, "Mute 10 min")
    tab.locator("#toast").get_by_text("Muted until").wait_for()
    press(tab, "Dismiss")
    heard(tab, ("Still friday.", 0, 1), ("A price.", 3, 4))
    tab.get_by_text("this rule is muted · friday Still friday").wait_for()
    assert cards(tab) == ["A price"]
    tab.get_by_role("tab", name="Options").click()
    tab.get_by_label("Hide quotes").check()
    tab.get_by_text("The quote is hidden.").wait_for()
    assert "A price" not in tab.locator("#alerts").inner_text()
    tab.get_by_role("tab", name="Talk").click()
    assert "A price" not in tab.locator("body").inner_text()


def test_the_focus_and_each_correction_stay_with_their_own_alert(panel, browser):
    tab, rules = panel().tab(browser), Path("meeting/rules.txt")
    heard(tab, ("By friday.", 0, 1))
    tab.locator("#alerts").get_by_role("button", name="Not this").focus()
    heard(tab, ("A price.", 0, 1))
    tab.keyboard.press("Enter")
    tab.get_by_text("Marked as wrong: friday").wait_for()
    taught = rules.read_text()
    tab.locator(".line").first.click()
    press(tab, "Alert on friday")
    tab.get_by_text("will alert from now on").wait_for()
    tab.locator("#toast button").click()
    tab.get_by_text("Undone.").wait_for()
    assert (rules.read_text(), "quiet: By friday." in taught) == (taught, True)

    rules.write_text(f"{taught}[late] Alert on By\n")
    tab.get_by_label("Alert on By").wait_for(state="attached")
    scenario = json.loads(Path(exported(tab, "Scenario for eval")).read_text())
    assert [rule["id"] for rule in scenario["rules"]] == ["friday", "price"]


def test_rules_are_added_tried_switched_off_and_never_overwritten(panel, browser, judge):
    tab, rules = panel().tab(browser), Path("meeting/rules.txt")
    tab.get_by_role("tab", name="Talk").press("ArrowRight")
    press(tab, "Add a rule")
    tab.keyboard.type("Alert when I mention <b>cats")
    tab.locator("#reading").get_by_text("Listens for: I mention <b>cats").wait_for()
    for sentence, verdict in (("Two <b>cats.", "would alert"), ("A dog.", "would not alert")):
        tab.get_by_label("Try a sentence").fill(sentence)
        tab.keyboard.press("Enter")
        tab.get_by_text(verdict).wait_for()
    press(tab, "Save")
    tab.get_by_label("Alert on price").click()
    tab.locator("#rule-list .off").wait_for()
    heard(tab, ("The price of <b>cats.", 0, 1))
    assert tab.locator("#alerts li p").all_inner_texts() == ["0:00 · Alert when I mention <b>cats"]

    tab.get_by_role("tab", name="Rules").click()
    press(tab, "Edit or try")
    rules.write_text(elsewhere := rules.read_text().replace("on friday", "on monday"))
    tab.get_by_label("When should it alert?").fill("Alert on sunday")
    press(tab, "Save")
    tab.get_by_text("was changed elsewhere").wait_for()
    press(tab, "Cancel")
    tab.get_by_label("Alert on monday").wait_for()
    assert rules.read_text() == elsewhere


def test_the_sensitivity_holds_from_the_next_window_and_is_saved(panel, browser, judge):
    judge.script = lambda asked: {**keyword_model(asked), "certainty": "implied"}
    tab = panel(settings="# Mine.").tab(browser)
    heard(tab, ("By friday.", 0, 1))
    assert cards(tab) == []
    tab.get_by_role("tab", name="Rules").click()
    tab.get_by_label("Sensitivity").select_option("high")
    tab.get_by_text("Saved to feature.toml.").wait_for()
    heard(tab, ("By friday.", 0, 1))
    assert cards(tab) == ["By friday"]
    assert "# Mine." in (saved := Path("meeting/feature.toml").read_text())
    assert 'sensitivity = "high"' in saved


def test_a_slow_judge_is_behind_and_a_bad_file_is_a_failure(panel, browser, judge):
    answers = threading.Event()
    judge.script = lambda asked: answers.wait(25) and keyword_model(asked)
    tab = panel(transcript(("By friday.", 0, 0.1)), "--real-time").tab(browser, locale="zh-CN")
    in_state(tab, "处理滞后")
    answers.set()
    in_state(tab, "未在收听")
    tab.locator("#file").set_input_files({"name": "x.mp3", "mimeType": "", "buffer": b"no"})
    in_state(tab, "出错")
    assert tab.locator("#problem").inner_text().startswith("x.mp3: ")


def test_only_the_secret_address_and_its_own_page_get_in(panel):
    url = panel().url
    base, secret = url.rstrip("/").rsplit("/", 1)

    def status(address, data=None, **headers):
        try:
            return urllib.request.urlopen(urllib.request.Request(address, data, headers)).status
        except urllib.error.HTTPError as error:
            return error.code

    assert (status(url), status(url.rstrip("/")), len(secret) > 20) == (200, 200, True)
    for path in ("/", "//", "/events", "/export/talk.md", f"/{secret[:-1]}/", "/%C3%A9/"):
        assert status(base + path) == 404
    stop = b'{"action": "stop"}'
    assert status(f"{url}listen", stop, Origin=base) == 200
    assert status(f"{url}listen", stop, Origin="http://elsewhere.example") == 403
    assert status(f"{url}export/talk.md", Host="elsewhere.example") == 403
    for route in ("listen", "rule", "try", "mute", "alert", "miss", "settings", "audio"):
        assert status(url + route, b'{"rule": 1, "was": 1, "sensitivity": "loud"}') == 400


MANY = [(f"Item {word} by friday.", 3 * n, 3 * n + 1) for n, word in enumerate("abcdef")]


def test_a_new_alert_is_in_sight_and_a_double_click_teaches_one_card(panel, browser):
    tab = panel().tab(browser, viewport={"width": 400, "height": 700})
    heard(tab, *MANY)
    tab.locator("#alerts li").nth(4).get_by_role("button", name="Dismiss").click()
    heard(tab, ("A price.", 0, 1))
    newest, shown = (tab.locator(one).first.bounding_box() for one in ("#alerts li", "#alerts"))
    assert (cards(tab)[0], newest["y"] >= shown["y"]) == ("A price", True)
    tab.locator("#alerts li").first.get_by_role("button", name="Not this").dblclick(delay=150)
    tab.get_by_text("Marked as wrong: price").wait_for()
    assert Path("meeting/rules.txt").read_text().count("quiet:") == 1


def test_an_alerts_row_is_under_its_own_line_with_its_speaker(panel, browser):
    tab = panel().tab(browser)
    heard(tab, ("Host: Done by friday.", 0, 1), ("Guest: Good.", 1, 2))
    rows = tab.locator(".stretch > *").all_inner_texts()
    assert ("Host: Done by friday." in rows[0], rows[1].startswith("Alert: friday")) == (True, True)


def test_not_this_wins_over_an_example_in_another_case(panel, browser):
    tab, rules = panel().tab(browser), Path("meeting/rules.txt")
    rules.write_text("[friday] Alert on friday\n  fires: by FRIDAY\n")
    heard(tab, ("By friday.", 0, 1))
    press(tab, "Not this")
    tab.get_by_text("will no longer alert").wait_for()
    assert rules.read_text() == "[friday] Alert on friday\n  quiet: By friday.\n"


def test_one_sentence_of_a_long_line_can_be_taught(panel, browser):
    tab = panel().tab(browser)
    heard(tab, ("We talked for long. " * 22 + "It costs a lot.", 0, 9))
    tab.locator(".line").click()
    tab.get_by_label("On which words?").select_option("It costs a lot.")
    press(tab, "Alert on price")
    tab.get_by_text("Should have fired: price").wait_for()
    assert "  fires: It costs a lot.\n" in Path("meeting/rules.txt").read_text()


def test_a_corrected_rule_that_was_off_for_a_while_stays_in_the_scenario(panel, browser):
    tab = panel().tab(browser)
    heard(tab, ("A price.", 0, 1))
    press(tab, "Not this")
    tab.get_by_text("will no longer alert").wait_for()
    tab.get_by_role("tab", name="Rules").click()
    tab.get_by_label("Alert on price").uncheck()
    tab.locator("#rule-list .off").wait_for()
    heard(tab, ("Another price.", 0, 1))
    scenario = json.loads(Path(exported(tab, "Scenario for eval")).read_text())
    assert [rule["id"] for rule in scenario["rules"]] == ["friday", "price"]
    assert (len(scenario["blocks"]), "1 window" in scenario["labels"]) == (1, True)


def test_the_editor_fits_a_narrow_window_and_takes_an_id_but_no_copy(panel, browser):
    tab = panel().tab(browser, viewport={"width": 320, "height": 640})
    tab.get_by_role("tab", name="Rules").click()
    press(tab, "Edit or try")
    assert tab.evaluate("editor.scrollWidth <= editor.clientWidth")
    tab.get_by_role("button", name="Save").press("Enter")
    tab.get_by_text("Saved to rules.txt.").wait_for()
    assert tab.evaluate("document.activeElement !== document.body")
    press(tab, "Add a rule")
    tab.locator("#rule-text").fill("alert on PRICE")
    press(tab, "Save")
    tab.get_by_text("there is such a rule already").wait_for()
    tab.locator("#rule-text").fill("[refund] Alert on refund")
    press(tab, "Save")
    tab.get_by_label("Alert on refund", exact=True).wait_for()
    assert Path("meeting/rules.txt").read_text().endswith("\n[refund] Alert on refund\n")


def test_a_sensitivity_that_was_not_saved_is_not_shown(panel, browser):
    tab = panel().tab(browser)
    tab.get_by_role("tab", name="Rules").click()
    in_state(tab, "Not listening")
    Path("meeting/feature.toml").write_text("kind = ")
    tab.get_by_label("Sensitivity").select_option("high")
    tab.get_by_text("not valid TOML").wait_for()
    assert tab.get_by_label("Sensitivity").input_value() == "medium"


def test_a_forgotten_talk_leaves_no_words_and_the_options_outlast_a_restart(
    panel, browser, process
):
    context = browser.new_context()
    tab = panel().tab(context)
    heard(tab, ("Secret by friday.", 0, 1))
    tab.get_by_role("tab", name="Options").click()
    tab.on("dialog", lambda dialog: dialog.accept())
    press(tab, "Forget this talk")
    tab.locator(".line").wait_for(state="detached")
    assert "Secret" not in tab.content()
    tab.get_by_label("Hide quotes").check()
    tab.locator("#scroller[hidden]").wait_for(state="attached")
    tab.get_by_label("Language").select_option("zh")
    in_state(tab, "未在收听")
    again = Panel(process("watch", "meeting", "--panel", "--port", 0)).tab(context)
    in_state(again, "未在收听")
    assert again.locator("#hides_quote").is_checked()


def test_a_tab_too_many_says_so_and_connects_when_another_closes(panel, browser):
    opened, context = panel(), browser.new_context()
    tabs = []
    for _ in range(4):
        tabs.append(opened.tab(context))
        in_state(tabs[-1], "Not listening")
    last = opened.tab(context)
    last.get_by_text("too many tabs").wait_for()
    tabs[0].close()
    in_state(last, "Not listening")

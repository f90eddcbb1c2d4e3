"""A correction goes live only if it is learned and does no harm: by command, and on the page."""

import json
from pathlib import Path

import pytest
from support.features import labelled, write_lines

import fullcount

pytestmark = pytest.mark.real
BROLLY = "anything brewing overhead"
# Near enough to one of the starter's cases to pull it along.
CLASH = "Is it going to snow?"


def saved(folder):
    path = Path(folder, "corrections.jsonl")
    return (
        [json.loads(line)["text"] for line in path.read_text().splitlines()]
        if path.exists()
        else []
    )


def test_the_command_teaches_a_text_and_can_undo_it(cli, starter):
    assert fullcount.load(starter)(BROLLY).intent != "weather.get"
    examples = Path(starter, "examples.jsonl").read_bytes()
    done = cli("correct", starter, BROLLY, "weather.get")
    assert (done.code, "Of 15 cases: 0 fixed, none broken" in done.out) == (0, True), done.out
    assert (fullcount.load(starter)(BROLLY).intent, saved(starter)) == ("weather.get", [BROLLY])
    assert cli("correct", starter, BROLLY.upper(), "--undo").code == 0
    assert (fullcount.load(starter)(BROLLY).intent != "weather.get", saved(starter)) == (True, [])
    assert (Path(starter, "examples.jsonl").read_bytes(), Path(".fullcount").exists()) == (
        examples,
        False,
    )


def test_a_correction_that_only_contradicts_a_case_is_not_saved(cli, starter):
    done = cli("correct", starter, CLASH, "unknown")
    assert (done.code, saved(starter)) == (1, [])
    assert "it contradicts case" in done.out
    assert "is it going to snow" in done.out


def taught_with(starter, cli, cases, *corrections):
    """Correct the starter, with these cases added to its own."""
    with Path(starter, "cases.jsonl").open("a") as file:
        file.writelines(json.dumps(case) + "\n" for case in cases)
    return cli("correct", starter, "--from", write_lines("review.jsonl", corrections))


def test_corrections_that_fix_more_than_they_break_are_saved_and_both_are_shown(cli, starter):
    fixed = [labelled(text, "weather.get") for text in (BROLLY, "brolly needed")]
    done = taught_with(starter, cli, fixed, *fixed, labelled(CLASH, "unknown"))
    assert (done.code, len(saved(starter))) == (0, 3), done.out
    broken, _, mended = done.out.partition("Broken:")[2].partition("Fixed:")
    assert ("is it going to snow" in broken, BROLLY in mended) == (True, True)


@pytest.mark.parametrize(("bar", "code"), [(0.5, 0), (1, 1)])
def test_a_case_that_is_broken_in_passing_is_shown_and_refused_only_below_the_gate(
    cli, starter, bar, code
):
    settings = Path(starter, "feature.toml")
    settings.write_text(settings.read_text().partition("[gate]")[0] + f"[gate]\nexact_acc = {bar}")
    neighbour = labelled(f"{BROLLY} then", "unknown")
    done = taught_with(starter, cli, [neighbour], labelled(BROLLY, "weather.get"))
    assert (done.code, "0 fixed, 1 broken" in done.out) == (code, True), done.out


def test_as_many_fixed_as_broken_is_taken_although_a_bar_is_then_missed(cli, starter):
    with Path(starter, "feature.toml").open("a") as settings:
        settings.write('[gate.labels]\n"unknown" = 1\n')
    fix = labelled(BROLLY, "weather.get")
    done = taught_with(starter, cli, [fix, labelled(f"{BROLLY} then", "unknown")], fix)
    assert (done.code, "1 fixed, 1 broken" in done.out) == (0, True), done.out


def test_a_fix_is_saved_although_the_gate_is_missed_before_and_after(cli, starter):
    hopeless = [labelled(f"zebra quartz {n}", "timer.set") for n in range(6)]
    fix = labelled(BROLLY, "weather.get")
    done = taught_with(starter, cli, [*hopeless, fix], fix)
    assert (done.code, saved(starter), cli("eval", starter).code) == (0, [BROLLY], 1)


def test_a_correction_that_adds_a_wrong_action_is_not_saved_whatever_it_fixes(cli, starter):
    settings = Path(starter, "feature.toml")
    settings.write_text(settings.read_text().replace("action_rate = 0", "action_rate = 1"))
    fixed = [labelled(text, "weather.get") for text in (BROLLY, "brolly needed")]
    quiet, acting = (labelled("lumos", name) for name in ("unknown", "light.on"))
    done = taught_with(starter, cli, [*fixed, quiet], *fixed, acting)
    assert (done.code, "it would add 1 case to wrong_action_rate" in done.out) == (1, True)


def test_a_correction_that_the_feature_cannot_learn_is_not_saved(cli, starter):
    done = cli("correct", starter, "set a timer", "timer.set", "duration_s=60")
    assert (done.code, "would still be answered wrongly" in done.out, saved(starter)) == (
        1,
        True,
        [],
    )


def test_harvested_texts_are_taught_together(cli, starter):
    write_lines(
        "review.jsonl", [labelled(BROLLY, "weather.get"), labelled("sing to me", "unknown")]
    )
    assert cli("correct", starter, "--from", "review.jsonl").code == 0
    assert saved(starter) == [BROLLY, "sing to me"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("x", "weather.gte"), 'did you mean "weather.get"?'),
        (("x", "light.on", "hall"), "must look like NAME=VALUE"),
        (("x", "--undo"), "has no correction for"),
        (("x",), "give a TEXT and its ANSWER"),
    ],
)
def test_a_mistaken_command_is_explained(cli, starter, arguments, said):
    done = cli("correct", starter, *arguments)
    assert (done.code, said in done.err) == (2, True)


def test_without_cases_nothing_can_be_checked_or_saved(cli, starter):
    Path(starter, "cases.jsonl").unlink()
    done = cli("correct", starter, BROLLY, "weather.get")
    assert (done.code, "has no cases" in done.err, saved(starter)) == (2, True, [])


@pytest.fixture
def page(browser, serve, starter):
    def opened(token=None, **options):
        tab = browser.new_page(**options)
        tab.served, tab.faults = serve(starter, token=token), []
        tab.on("pageerror", lambda error: tab.faults.append(error))
        tab.set_default_timeout(60_000)
        tab.goto(tab.served.url)
        return tab

    return opened


def type_in(page, text):
    page.locator("#text").fill(text)
    page.keyboard.press("Enter")
    page.locator("#answer .sentence", has_text=text.split()[0]).wait_for()


def test_the_keyboard_alone_tries_corrects_and_undoes(page, starter):
    tab = page()
    tab.locator("#text:focus").wait_for()
    tab.keyboard.type(BROLLY)
    tab.keyboard.press("Enter")
    tab.locator("#answer button").wait_for()
    for key in ("Tab", "Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    tab.keyboard.type("weather")
    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    tab.get_by_text("Saved, and live.").wait_for()
    assert tab.served.call(BROLLY).json["output"]["intent"] == "weather.get"
    tab.keyboard.press("Enter")
    tab.get_by_role("button", name=f"Undo the correction of: {BROLLY}").press("Enter")
    tab.locator("#corrected").wait_for(state="hidden")
    assert tab.served.call(BROLLY).json["output"]["intent"] != "weather.get"
    assert (saved(starter), tab.faults) == ([], [])


def test_the_page_shows_what_a_correction_would_break(page, starter):
    tab = page()
    type_in(tab, CLASH)
    tab.locator("#answer button").click()
    tab.locator("#picks select").select_option(label="unknown")
    tab.get_by_role("button", name="Check and save").click()
    tab.get_by_text("Not saved.").wait_for()
    assert (
        "“is it going to snow” expected weather.get, got unknown"
        in tab.locator("#trial").inner_text()
    )
    assert tab.served.call(CLASH).json["output"]["intent"] == "weather.get"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_on_a_phone_words_are_marked_doubts_come_first_and_text_stays_text(page, scheme):
    tab = page(viewport={"width": 360, "height": 740}, color_scheme=scheme)
    nasty = "<img src=x onerror=alert(1)> " + "long" * 40
    type_in(tab, nasty)
    type_in(tab, "turn on the hallway light")
    assert tab.locator("#answer mark").all_text_contents() == ["hallway location"]
    assert "fast stage" in tab.locator("#answer .facts").inner_text()
    tab.locator("#recent li").nth(1).wait_for()
    assert tab.locator("#recent .sentence").first.text_content().startswith("<img src=x")
    assert (tab.locator("img").count(), tab.faults) == (0, [])
    assert tab.evaluate("() => document.documentElement.scrollWidth") == 360


def test_the_page_asks_for_the_token(page):
    tab = page(token="secret")
    for token, shown in (("wrong", "not the server’s token"), ("secret", "Recent calls")):
        tab.locator("#token").fill(token)
        tab.keyboard.press("Enter")
        tab.get_by_text(shown).wait_for()
    assert tab.locator("h1").inner_text() == "assistant"

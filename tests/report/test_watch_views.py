"""A watch run in the terminal, JUnit, Markdown, CSV and a real browser."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.replaying import CHAT, DATE, PAY, SCRIPT, SetJudge, block, saying, talk

NASTY = "=1+1 <script>alert(1)</script> [bold]x \x1b[31mred"
SPELT = r"=1+1 <script>alert(1)</script> [bold]x \x1b[31mred"
BOTH = f"{DATE} {PAY}"


@pytest.fixture
def varied(cli, monkeypatch):
    """At medium: true and false alerts, one unshown, a miss, a wait, a drop and an outage."""
    judge = SetJudge(monkeypatch)
    judge.decide = saying({("Hello again.", "pay"): "outage"})
    judge.seconds = lambda window, level: 13 if (window, level) == (3, "medium") else 1
    folder = talk(
        block("both", BOTH, "date", pause=2),
        block("again", DATE, "date", pause=2),
        block("chat", CHAT, pause=2),
        block("lost", PAY, "pay", pause=2),
        block("hello", "Hello again."),
        settings="[timing]\nqueue = 1",
    )
    return cli("eval", folder, *SCRIPT, "--sensitivity", "all")


@pytest.fixture
def nasty(cli):
    """It is the id and text of a rule and a block, a language, a quote and a reply."""
    alert = {"decision": "alert", "certainty": "certain", "quote": NASTY}
    blocks = block(NASTY, NASTY, language=NASTY), block("b", CHAT, NASTY)
    folder = talk(*blocks, model="replay:r.json", rules={NASTY: NASTY})
    replies = {"w1": [json.dumps(alert)], "w2": [NASTY, NASTY]}
    (folder / "r.json").write_text(json.dumps({"replies": replies}))
    files = ("--junit", "j.xml", "--markdown", "m.md", "--csv", "c.csv")
    return cli("eval", folder, *SCRIPT, *files)


def cells(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_junit_has_a_suite_a_level_and_an_outage_is_an_error(varied, cli):
    suites = ElementTree.fromstring(cli("export", "latest", "--junit", "-").out)
    assert [[one.get(key) for key in ("tests", "failures", "errors")] for one in suites] == [
        ["5", "1", "1"], ["5", "2", "1"], ["5", "1", "1"],
    ]  # fmt: skip
    assert [one.get("message") for one in suites[1].iter("failure")] == [
        "false alert pay", "missed pay: its window was dropped",
    ]  # fmt: skip


def test_markdown_and_csv_give_every_level(varied, cli):
    cli("export", "latest", "--markdown", "m.md", "--csv", "c.csv")
    text = Path("m.md").read_text()
    assert text.startswith("## FAIL: precision is 66.7%")
    for said in ("| misses | 0 | 1 | 0 |", "| dropped | 0 | 1 queue full | 0 |", "microphones"):
        assert said in text
    lost = [(one["sensitivity"], one["correct"]) for one in cells("c.csv") if one["id"] == "lost"]
    assert lost == [("low", "true"), ("medium", "false"), ("high", "true")]


def test_text_stays_text_in_the_terminal_junit_markdown_and_csv(nasty, cli):
    files = {name: Path(name).read_text(encoding="utf-8") for name in ("j.xml", "m.md", "c.csv")}
    assert all("\x1b" not in text for text in (nasty.out, nasty.err, *files.values()))
    assert f"false alert {SPELT}" in nasty.out
    test = ElementTree.fromstring(files["j.xml"]).find(".//testcase")
    assert (test.get("name"), test.find("failure").text) == (SPELT, SPELT)
    assert "<script>" not in files["m.md"]
    assert r"&lt;/script&gt; \[bold\]x" in files["m.md"]
    first = cells("c.csv")[0]
    assert first["id"] == first["text"] == first["language"] == f"'{SPELT}"
    assert not any(cell.startswith("=") for one in cells("c.csv") for cell in one.values())
    assert "\x1b" not in cli("label", "latest", "--out", "-").out


def listed(page):
    return page.locator(".said:visible > summary .strong").all_inner_texts()


@pytest.mark.real
def test_the_timeline_shows_every_loss_and_leads_to_its_block(varied, show):
    page = show()
    assert page.locator("h1").inner_text() == "FAIL talk"
    medium = page.locator(".strip > span:text-is('medium') + svg")
    kinds = ("true", "false", "unshown", "miss", "lost", "wait", "judged")
    assert [medium.locator(f".{kind}").count() for kind in kinds] == [2, 1, 1, 1, 1, 1, 4]
    true, false = (medium.locator(kind).first.bounding_box() for kind in (".true", ".false"))
    assert false["x"] + false["width"] / 2 > true["x"] + true["width"]
    for _ in range(2):
        page.fill("#search", "hello")
        medium.locator("a:has(.miss)").click()
        page.locator(".said[open]").get_by_text("not judged (queue full)").wait_for()
        assert len(listed(page)) == 5


@pytest.mark.real
def test_a_short_run_fills_the_timeline_and_a_rule_finds_only_its_blocks(varied, show):
    page = show()
    lane, last = (page.locator(one).last.bounding_box() for one in (".strip > svg", ".clipped"))
    assert last["x"] + last["width"] > lane["x"] + lane["width"] / 2
    page.fill("#search", "date")
    assert listed(page) == ["both", "again"]
    page.get_by_role("link", name="went wrong").click()
    assert listed(page) == ["both", "lost", "hello"]


@pytest.mark.real
def test_the_keyboard_alone_filters_the_blocks_and_opens_one(varied, show):
    page = show()
    for key in ("Tab", "Enter", "Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    assert listed(page) == ["both", "lost", "hello"]
    assert page.get_by_role("status").inner_text() == "3 of 5 blocks"
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert "Ann earns ninety thousand" in page.locator(".said[open] .quoted").nth(1).inner_text()


@pytest.mark.real
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_fits_a_phone_with_no_table_cut_off(varied, show, scheme):
    page = show(viewport={"width": 360, "height": 740}, color_scheme=scheme)
    page.locator(".said summary").first.click()
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    cut = "all => all.filter(one => one.scrollWidth > one.clientWidth).map(one => one.ariaLabel)"
    assert page.locator(".scroll").evaluate_all(cut) == []


@pytest.mark.real
def test_text_stays_text_in_the_browser(nasty, show):
    page = show(viewport={"width": 360, "height": 740})
    assert listed(page) == [SPELT, "b"]
    assert page.locator("code").all_text_contents()[1:] == [SPELT, SPELT]
    assert page.locator(".facts dt, .facts dd").all_inner_texts()[-2:] == [SPELT, SPELT]
    assert page.locator(".clipped text").first.text_content() == SPELT
    assert page.locator("script").count() == 1
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360

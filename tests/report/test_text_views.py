"""JUnit, Markdown, CSV and the terminal."""

import csv
import os
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fullcount.core.console import wants_colour

AWKWARD = ["<script>alert(1)</script>", "=1+1", "[bold]loud[/bold]", "\x1b[31mred"]
SPELT = ["<script>alert(1)</script>", "=1+1", "[bold]loud[/bold]", r"\x1b[31mred"]


@pytest.fixture
def awkward(echo):
    return echo([{"text": text, "expected": "calm"} for text in AWKWARD])


def test_junit_is_valid_xml_whatever_the_model_replied(cli, desk):
    cases = [("ok", "Charged twice", "billing"), ('"<&>', "Lost ]]> parcel", "shipping")]
    replies = {"ok": ["billing"], '"<&>': ["\x00\x1b[0m\ufffe", "</failure>\ud800"]}
    cli("eval", desk(cases, a=replies), "--junit", "junit.xml")
    suite = ElementTree.parse("junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["2", "1", "0"]
    assert suite.find("properties/property[@name='verdict']").get("value") == "fail"
    right, wrong = suite.iter("testcase")
    assert len(right) == 0
    assert wrong.get("name") == '"<&>'
    said = ["Lost ]]> parcel", r"\x00\x1b[0m\ufffe", r"</failure>\ud800"]
    assert wrong.find("failure").text.splitlines() == said


def test_junit_keeps_cases_of_one_name_apart(cli, echo):
    ids = ["a\x01", r"a\x01", r"a\x01 (2)"]
    cases = [{"id": id_, "text": f"t{at}", "expected": "t0"} for at, id_ in enumerate(ids)]
    cli("eval", *echo(cases), "--junit", "junit.xml")
    names = [case.get("name") for case in ElementTree.parse("junit.xml").iter("testcase")]
    assert len(set(names)) == len(names) == 3


def test_junit_tells_an_error_from_a_wrong_answer(cli, desk):
    cases = [("wrong", "Charged twice", "billing"), ("unrecorded", "Lost parcel", "shipping")]
    cli("eval", desk(cases, a={"wrong": ["shipping"], "unrecorded": []}), "--junit", "junit.xml")
    suite = ElementTree.parse("junit.xml").find("testsuite")
    assert [case[0].tag for case in suite.iter("testcase")] == ["failure", "error"]
    assert (suite.get("failures"), suite.get("errors")) == ("1", "1")


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("<script>alert(1)</script>", "&lt;script&gt;alert(1)&lt;/script&gt;"),
        ("=1+1", "=1+1"),
        ("[bold](x)", r"\[bold\](x)"),
        ("\x1b[31mred", r"\\x1b\[31mred"),
        ("a|b\n# c", r"a\|b\\n# c"),
        ("*a* _b_ `c` d_e", r"\*a\* \_b\_ \`c\` d_e"),
        ("@team", "@\u200bteam"),
    ],
)
def test_markdown_keeps_text_as_text(cli, echo, text, written):
    cli("eval", *echo([{"id": "x", "text": text, "expected": "calm"}]), "--markdown", "s.md")
    assert f"\n| x | {written} | " in Path("s.md").read_text(encoding="utf-8")


def test_markdown_is_appended_and_says_how_many_failures_it_left_out(cli, echo):
    Path("s.md").write_text("Earlier step\n")
    cases = [{"text": f"t{at}", "expected": "calm"} for at in range(33)]
    cli("eval", *echo(cases), "--min-accuracy", "0.5", "--markdown", "s.md")
    written = Path("s.md").read_text(encoding="utf-8")
    assert written.startswith("Earlier step\n## FAIL: ")
    assert written.endswith("And 3 more.\n")


def test_csv_holds_no_formula_and_no_control_character(cli, echo):
    texts = [*AWKWARD, "@SUM(A1)", "-2+3", 'a,"b";\nc', "привіт"]
    cli("eval", *echo([{"text": text, "expected": "calm"} for text in texts]), "--csv", "c.csv")
    assert Path("c.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with Path("c.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    cells = [SPELT[0], "'=1+1", *SPELT[2:], "'@SUM(A1)", "'-2+3", r'a,"b";\nc', "привіт"]
    assert [row["text"] for row in rows] == [row["output"] for row in rows] == cells
    assert {row["correct"] for row in rows} == {"false"}


@pytest.mark.parametrize(
    ("of_folder", "of_cases", "is_public"),
    [(0o755, 0o644, True), (0o755, 0o600, False), (0o700, 0o644, False)],
)
def test_a_view_is_as_private_as_its_cases(cli, echo, monkeypatch, of_folder, of_cases, is_public):
    # No other user can enter the folders that pytest makes.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, monkeypatch.context() as inside:
        inside.chdir(folder)
        arguments = echo([{"text": "my password is hunter2", "expected": "calm"}])
        Path(folder).chmod(of_folder)
        Path(arguments[-1]).chmod(of_cases)
        for earlier in ("usual", "a.md", "a.csv"):
            Path(earlier).touch()
        cli("eval", *arguments, "--out", "a.json", "--markdown", "a.md")
        cli("export", "latest", "--csv", "a.csv", "--junit", "a.xml")
        cli("report", "latest", "--out", "a.html")
        wanted = Path("usual").stat().st_mode & 0o777 if is_public else 0o600
        assert [path.stat().st_mode & 0o777 for path in Path().glob("a.*")] == [wanted] * 5


def test_export_writes_what_eval_would_have(cli, awkward):
    views = ("junit", "markdown", "csv")
    cli("eval", *awkward, *(f"--{view}=eval.{view}" for view in views))
    assert cli("export", "latest", *(f"--{view}=export.{view}" for view in views)).code == 0
    for view in views:
        assert Path(f"export.{view}").read_bytes() == Path(f"eval.{view}").read_bytes()


def test_a_pipe_gets_users_text_as_text_and_no_colour(process, awkward):
    out, err = process("eval", *awkward, "--min-accuracy", "0.5").communicate(timeout=60)
    assert out.startswith("FAIL  ")
    assert all(text in out for text in SPELT)
    assert "\x1b" not in out + err


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_a_terminal_gets_colour_unless_it_asks_for_none(monkeypatch, variables, coloured):
    for name, value in {"TERM": "xterm", "NO_COLOR": "", **variables}.items():
        monkeypatch.setenv(name, value)
    ours, theirs = os.openpty()
    with os.fdopen(ours), os.fdopen(theirs, "w") as tty, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", tty)
        assert wants_colour() is coloured


def test_colour_is_ours_alone_and_no_color_outranks_force_color(cli, awkward, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    out = cli("eval", *awkward, "--min-accuracy", "0.5").out
    assert out.startswith("\x1b[31mFAIL\x1b[0m")
    assert "\x1b[31mred" not in out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in cli("export", "latest").out


VIEWS = ("--out", "--junit", "--markdown", "--csv", "--record")


def test_no_output_replaces_a_file_that_the_settings_name(cli, desk):
    folder = desk([("1", "Where is it?", "shipping")], a={"1": ["shipping"]})
    data = folder / "orders.json"
    before = data.read_bytes()
    assert cli("eval", folder).code == 0
    commands = [(*one, view) for one in (("eval", folder), ("export", "latest")) for view in VIEWS]
    for command in (*commands, ("report", "latest", "--out"), ("rescore", "latest", "--out")):
        assert cli(*command, data).code == 2, command
    assert data.read_bytes() == before


def test_a_summary_may_follow_other_markdown(cli, awkward):
    Path("step_summary").write_text("# Build\n")
    cli("eval", *awkward, "--markdown", "step_summary")
    assert Path("step_summary").read_text().startswith("# Build\n## FAIL")

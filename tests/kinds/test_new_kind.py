"""toy/kind.py is all that a new kind needs for eval, its gate, compare and every export."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.features import ROOT, intent_folder, write_lines

import fullcount
from fullcount import kinds

CASES = [
    ("go home now", "go home"),
    ("come back soon", "come back"),
    ("extraordinarily long words", "extraordinarily long"),
    ("stop it", "stop"),
]


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(Path(__file__).parent)])

    def write(settings):
        Path("toy").mkdir(exist_ok=True)
        Path("toy/feature.toml").write_text(f'kind = "toy"\nmodel = "none"\n{settings}')
        write_lines("toy/cases.jsonl", [{"text": t, "expected": e} for t, e in CASES])
        return "toy"

    return write


def test_it_is_called_and_examined_like_any_other(toy, cli):
    assert fullcount.load(toy("words = 1"))("go home").output == "go"
    assert "4 in toy/cases.jsonl" in cli("doctor", "toy").out


@pytest.mark.parametrize(("bar", "code"), [(0.75, 0), (0.76, 1)])
def test_its_own_metric_is_gated(toy, evaluate, bar, code):
    done = evaluate(toy(f"[gate]\naccuracy = 0.75\nshort_rate = {bar}"))
    assert (done.code, done.first["accuracy"], done.first["short_rate"]) == (code, 0.75, 0.75)
    assert ("short_rate is 75.0%, against at least 76.0%" in done.out) == bool(code)


def test_it_is_scored_again_under_a_new_gate(toy, cli):
    assert cli("eval", toy("[gate]\naccuracy = 0.75\nshort_rate = 1")).code == 1
    toy("[gate]\naccuracy = 0.75\nshort_rate = 0.5")
    done = cli("rescore", "latest")
    assert (done.code, "gate lowered: short_rate from 1 to 0.5" in done.out) == (0, True)


def test_two_runs_compare(toy, cli):
    cli("eval", toy("words = 2"), "--tag", "two")
    cli("eval", toy("words = 1"), "--tag", "one")
    found = json.loads(cli("compare", "two", "one", "--json").out)
    assert [case["text"] for case in found["fixed"]] == ["stop it"]
    assert (len(found["broken"]), found["differences"]) == (3, ["settings"])
    assert "short_rate" in cli("compare", "two", "one").out


def test_every_view_shows_its_metric_and_its_fault(toy, cli):
    done = cli("eval", toy(""), "--junit", "j.xml", "--markdown", "m.md", "--csv", "c.csv")
    assert cli("report", "latest", "--out", "r.html").code == 0
    for view in (done.out, Path("m.md").read_text(), Path("r.html").read_text()):
        assert "short_rate" in view
        assert "too long" in view
    assert len(list(ElementTree.parse("j.xml").iter("testcase"))) == 4
    with Path("c.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["reason"] for row in csv.DictReader(file)][:3] == ["", "", "too long"]


@pytest.mark.real
def test_a_production_call_loads_neither_evaluation_nor_views():
    code = "import sys, fullcount; fullcount.load(sys.argv[1])('lights on'); print(*sys.modules)"
    command = [sys.executable, "-c", code, intent_folder()]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "fullcount.kinds.intent.logic" in loaded
    assert not {"fullcount.evaluate", "fullcount.report"} & set(loaded)


def test_the_docs_show_this_very_file():
    code = (Path(__file__).parent / "toy" / "kind.py").read_text().split("\n", 2)[2]
    assert code in (ROOT / "docs" / "architecture.md").read_text()

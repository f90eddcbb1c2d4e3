"""The commands and code in the docs run, and their links lead somewhere.

In a page, a `console` block's commands must succeed and print the lines shown. A block whose first
line is a comment naming a file is saved as that file, and any other `python` block is run.
"""

import re
import shlex
import sys
from pathlib import Path

import pytest
from support.features import ROOT

from fullcount.files import toml
from fullcount.kinds.intent.settings import IntentSettings
from fullcount.kinds.triage.kind import TriageSettings
from fullcount.kinds.watch.settings import WatchSettings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, *kinds):
    return [(kind, body) for kind, body in BLOCK.findall(page.read_text("utf-8")) if kind in kinds]


@pytest.mark.real
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_a_pages_commands_and_code_run(page, cli, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for kind, body in blocks(page, "console", "python", "jsonl", "csv"):
        if named := re.match(r"# (\S+\.\w+)\n", body):
            Path(named.group(1)).write_text(body[named.end() :], "utf-8")
        elif kind == "python":
            exec(body, {})
        elif kind == "console":
            for command, shown in re.findall(r"^\$ fullcount (.*)\n((?:[^$].*\n)*)", body, re.M):
                done = cli(*shlex.split(command))
                assert done.code == 0, f"{command}\n{done.out}{done.err}"
                assert shown in done.out


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "toml")], ids=lambda p: p.name)
def test_settings_in_the_docs_are_valid(page):
    for _, body in blocks(page, "toml"):
        head = "" if body.startswith("kind") else 'kind = "intent"\nmodel = "none"\n'
        Path("feature.toml").write_text(head + body, "utf-8")
        model = TriageSettings if "[tools." in body or "[score]" in body else IntentSettings
        model = WatchSettings if body.startswith('kind = "watch"') else model
        assert toml.read(Path("feature.toml")).checked(model).kind


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_to_a_file_and_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_tables_of_figures_are_those_of_the_last_benchmark_run(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import tables

    for page in tables.PAGES:
        assert page.read_text("utf-8") == tables.with_tables(page), "run benchmarks/tables.py"

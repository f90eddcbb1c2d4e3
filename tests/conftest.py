import json
import os
import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings
from support.house import real_house
from support.panel import chromium

from fullcount.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Workers keep to a core each: a model's threads waste much time waiting for a busy one."""
    if config.getoption("numprocesses", None):
        os.environ.update(FULLCOUNT_THREADS="1", OPENBLAS_NUM_THREADS="1")


@dataclass
class Done:
    code: int
    out: str
    err: str
    # What --out held, for `evaluate`.
    results: list | None = None

    @property
    def first(self):
        return self.results[0]

    @property
    def opening(self):
        """The verdict's line, and those under it."""
        return self.out.partition("\n\n")[0]


@pytest.fixture(autouse=True)
def _apart(tmp_path, monkeypatch):
    """Each test has its own folder, and reaches no server but one that it starts."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in (
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        "OLLAMA_API_KEY",
        "FULLCOUNT_RUNS",
        "FORCE_COLOR",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OLLAMA_HOST", "unset://")


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["fullcount", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Done(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def evaluate(cli, tmp_path):
    """Run `fullcount eval` and read its --out."""

    def run(*arguments):
        out = tmp_path / "out.json"
        out.unlink(missing_ok=True)
        done = cli("eval", *arguments, "--out", out)
        done.results = json.loads(out.read_text())["results"] if out.exists() else None
        return done

    return run


@pytest.fixture
def process():
    """Start the command as a real process, which is killed at the end of the test."""
    started = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "fullcount", *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        started.append(subprocess.Popen(command, **options))
        return started[-1]

    yield start
    for one in started:
        one.kill()
        one.wait()


@pytest.fixture(scope="session")
def _started_house():
    with real_house() as started:
        yield started


@pytest.fixture
def house(_started_house, monkeypatch):
    """The real Home Assistant as it was at first, with a plain user's token in HASS_TOKEN."""
    _started_house.do("reset")
    monkeypatch.setenv("HASS_TOKEN", _started_house.token)
    return _started_house


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield chromium(playwright)

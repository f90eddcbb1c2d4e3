"""What the benchmarks share: running the real command, and printing and keeping figures."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples" / "smart-home"
WATCHER = ROOT / "examples" / "meeting-watch"
TRIAGE = ROOT / "examples" / "support-triage"
# The weights that every engine is timed on.
MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
DATA = ROOT.parent / "shared" / "data"
# The variable by which all.py names the file that collects the figures.
KEEP_IN = "FULLCOUNT_FIGURES"


@dataclass(frozen=True)
class Usage:
    seconds: float
    # The most that the process and its children held at once.
    peak_mb: float
    output: str


def python(*arguments: object, env: dict[str, str] | None = None, watch: bool = True) -> Usage:
    """Run Python to its end. Exit code 1, a missed gate, is a result like any other."""
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=output, env={**os.environ, **(env or {})})
        ended = threading.Event()
        threading.Thread(target=lambda: (process.wait(), ended.set())).start()
        while watch and not ended.is_set():
            with suppress(psutil.Error):
                family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
            # Not a sleep, which would add what is left of it to the time.
            ended.wait(0.2)
        status = process.wait()
        seconds = time.perf_counter() - began
        output.seek(0)
        text = output.read()
    if status not in (0, 1):
        sys.exit(f"{' '.join(command)} ended with status {status}\n{text}")
    return Usage(seconds, peak / 1e6, text)


def evaluate(*arguments: object, env: dict[str, str] | None = None) -> dict[str, Any]:
    """The first result of `fullcount eval`, with its peak memory and its calls."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.json")
        options = ("--no-latency-gate", "--out", out, "--runs-dir", folder)
        usage = python("-m", "fullcount", "eval", *arguments, *options, env=env)
        saved = json.loads(out.read_text())
        with Path(saved["run"], "results.jsonl").open() as lines:
            calls = [line for line in map(json.loads, lines) if line["type"] == "call"]
        return {**saved["results"][0], "peak_mb": usage.peak_mb, "calls": calls}


def keep(name: str, figures: Mapping[str, Any]) -> None:
    """Print one row of figures, and hand it to all.py if that is running."""
    short = {k: float(f"{v:.5g}") if isinstance(v, float) else v for k, v in figures.items()}
    print(f"{name}: {' '.join(f'{key}={value}' for key, value in short.items())}", flush=True)
    with Path(os.environ.get(KEEP_IN, os.devnull)).open("a") as file:
        print(json.dumps([name, short]), file=file)


def run_mode(usage: str | None, **modes: Callable[..., object]) -> None:
    """Call the mode that the command line names, with the arguments that follow it."""
    name, *arguments = sys.argv[1:] or [""]
    if name not in modes:
        sys.exit(usage)
    modes[name](*arguments)


def picked(result: dict[str, Any], *more: str) -> dict[str, Any]:
    keys = ("total", "correct", "accuracy", "p50_ms", "p95_ms", "mean_ms", "peak_mb", *more)
    return {key: result[key] for key in keys}

"""Measure every published figure, and write the tables of README.md and docs/benchmarks.md.

all.py [SECTION ...] measures those sections again, or all. Run nothing else meanwhile.
"""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tables
from measuring import KEEP_IN

HERE = Path(__file__).parent
# Each step is a script and its arguments.
SECTIONS = {
    "home": [f"home.py {mode}" for mode in ("people", "cases", "upstream", "templates", "speed")],
    "questions": ["home.py questions", "home.py passing"],
    "intents": ["intents.py public", "intents.py example"],
    "triage": ["tickets.py cases", "tickets.py splits", "tickets.py audit"],
    "meetings": ["watch_meetings.py acts", "watch_meetings.py hours"],
    "audio": ["watch_audio.py", "watch_hearing.py voices", "watch_hearing.py hints"],
    "live": [
        "watch_live.py talk en-1",
        "watch_live.py talk mixed-1",
        "watch_live.py bar",
        "panel.py",
    ],
    "engine": ["kernels.py", "engine.py peers", "engine.py models", "busy.py"],
    "start": ["start.py first", "start.py second"],
    "serving": [f"serving.py {mode}" for mode in ("added", "clients", "overload", "correction")],
    "harness": ["harness.py"],
}


def machine() -> str:
    described = Path("/proc/cpuinfo").read_text()
    name = re.findall(r"model name\s*: (.*)", described) or [platform.machine()]
    vectors = [one for one in ("avx512_vnni", "avx512f", "avx2", "asimddp") if one in described]
    python = ".".join(platform.python_version_tuple()[:2])
    return f"{os.cpu_count()} cores of {name[0]} ({', '.join(vectors[:1])}), Python {python}"


def measured(steps: list[str]) -> dict[str, object]:
    with tempfile.NamedTemporaryFile() as kept:
        for step in steps:
            began = time.monotonic()
            command = [sys.executable, *step.split()]
            subprocess.run(command, cwd=HERE, env=os.environ | {KEEP_IN: kept.name}, check=True)
            print(f"{step} took {time.monotonic() - began:.0f} s", flush=True)
        return dict(map(json.loads, kept))


def main(chosen: list[str]) -> None:
    if not SECTIONS.keys() >= set(chosen):
        sys.exit(f"{__doc__}\nThe sections are {', '.join(SECTIONS)}.")
    figures = json.loads(tables.FIGURES.read_text()) if chosen else {"machine": machine()}
    if figures["machine"] != machine():
        sys.exit(f"The other figures are from {figures['machine']}. Measure every section.")
    for name in chosen or SECTIONS:
        figures[name] = measured(SECTIONS[name])
        tables.FIGURES.write_text(json.dumps(figures, indent=1) + "\n")
    tables.write()


if __name__ == "__main__":
    main(sys.argv[1:])

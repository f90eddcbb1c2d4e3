"""Run every benchmark, one at a time. Usage: all.py DATA. See docs/benchmarks.md."""

import subprocess
import sys
from pathlib import Path

if len(sys.argv) != 2:
    sys.exit(__doc__)
for name, *arguments in (
    ("lead", sys.argv[1]),
    ("home", "cases", str(Path(__file__).parents[1] / "examples" / "house")),
    *(("home", mode) for mode in ("speed", "upstream", "templates")),
    *(("home", mode) for mode in ("people", "questions", "passing")),
    *(("tickets", mode) for mode in ("cases", "splits", "audit", "models")),
    ("busy",),
    ("harness",),
    ("large_fit",),
    *(("serving", mode) for mode in ("added", "clients", "overload", "correction")),
    ("panel",),
    *(("watch_meetings", mode) for mode in ("acts", "hours", "talk")),
    ("watch_accuracy",),
    ("watch_live", "peer"),
    *(("watch_live", "real-time", talk) for talk in ("en-1", "mixed-1")),
    ("watch_live", "hour"),
    *(("watch_hearing", mode) for mode in ("voices", "hints")),
):
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments], check=True)

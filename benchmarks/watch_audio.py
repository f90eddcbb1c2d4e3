"""The watcher from audio: the held-out talks, and the example's own."""

import json
import sys
import tempfile
from pathlib import Path

from measuring import ROOT, WATCHER, keep, python

HELD_OUT = sorted((ROOT / "benchmarks" / "watch").glob("test-*-?.json"))

for path in (*HELD_OUT, WATCHER / "english.json", WATCHER / "scenario.json"):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.json")
        options = ("--corpus", path, "--out", out, "--runs-dir", folder)
        print(python("-m", "fullcount", "eval", WATCHER, *options).output, file=sys.stderr)
        (result,) = json.loads(out.read_text())["results"]
    figures = {key: result[key] for key in ("verdict", "true_alerts", "false_alerts", "misses")}
    keep(path.stem, figures | {"misheard": result["miss_causes"]["transcription"]})

"""The watcher against the clock.

watch_live.py talk NAME   play a held-out talk at the pace of speech, and time its alerts
watch_live.py bar         time the setting of a new rule's bar
"""

import json
import tempfile
import time
import uuid
import wave
from pathlib import Path

from measuring import ROOT, WATCHER, keep, python, run_mode

from fullcount.evaluate.stats import percentile
from fullcount.kinds.watch.background import Background
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.replay.recording import synthesised
from fullcount.kinds.watch.replay.timeline import voices_of
from fullcount.kinds.watch.settings import JudgeTable
from fullcount.models.encoder.entailment import Entailment


def talk(name: str) -> None:
    said = scenario.read(ROOT / "benchmarks" / "watch" / f"test-{name}.json", ())
    path, _ = synthesised(said.blocks, voices_of(open_folder(WATCHER), said), said.room)
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "rules.txt")
        rules.write_text("\n".join(f"[{rule.id}] {rule.text}" for rule in said.rules), "utf-8")
        options = ("--rules", rules, "--json", "--real-time", "--show-text")
        usage = python("-m", "fullcount", "watch", WATCHER, path, *options)
    lines = [json.loads(line) for line in usage.output.splitlines()]
    delays = sorted(line["delay"] for line in lines if line["type"] == "alert")
    with wave.open(str(path)) as file:
        minutes = file.getnframes() / file.getframerate() / 60
    figures = {"minutes": minutes, "alerts": len(delays), "peak_mb": usage.peak_mb}
    figures |= {f"p{n}_s": percentile(delays, n / 100) for n in (50, 95)}
    keep(
        f"live-{name}", figures | {"dropped": sum(line.get("kind") == "dropped" for line in lines)}
    )


def bar() -> None:
    """The claim has a random name in it, so that no earlier run has measured it."""
    claim, model = f"The speaker thanks {uuid.uuid4().hex[:4]}.", Entailment(JudgeTable().english)
    model("Hello.", claim)
    began = time.perf_counter()
    Background(model).measure([claim])
    keep("bar", {"seconds": time.perf_counter() - began})


if __name__ == "__main__":
    run_mode(__doc__, talk=talk, bar=bar)

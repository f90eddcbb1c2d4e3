"""The watcher with recogniser and judge together, on the held-out talks.

watch_live.py real-time NAME [SECONDS]   play test-NAME at the pace of speech, and time the alerts
watch_live.py hour [SHARE]               pipe in an hour of ordinary talk: its alerts, and memory
watch_live.py peer                       recognise some phrases, against faster-whisper's defaults
"""

import json
import subprocess
import sys
import tempfile
import time
import wave
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from measuring import ROOT, WATCHER, keep, python

from fullcount.core.speech import RATE
from fullcount.evaluate.stats import percentile
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.replay.recording import synthesised
from fullcount.kinds.watch.replay.timeline import voices_of
from fullcount.models.speech import whisper, whisper_source


@contextmanager
def talk(name, share=1.0):
    """The command that watches for its rules, its samples, and a folder to write in."""
    read = scenario.read(ROOT / "benchmarks" / "watch" / f"test-{name}.json", ())
    blocks = read.blocks[: round(len(read.blocks) * share)]
    path, _ = synthesised(blocks, voices_of(open_folder(WATCHER), read), read.room)
    with wave.open(str(path)) as file, tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "rules.txt")
        rules.write_text("\n".join(f"[{rule.id}] {rule.text}" for rule in read.rules), "utf-8")
        command = ("-m", "fullcount", "watch", WATCHER, "--rules", rules, "--json")
        yield command, np.frombuffer(file.readframes(file.getnframes()), "<i2"), Path(folder)


def real_time(name, seconds="3600"):
    with talk(name) as (command, samples, folder):
        samples = samples[: int(seconds) * RATE]
        with wave.open(str(folder / "talk.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(samples.tobytes())
        usage = python(*command, folder / "talk.wav", "--real-time", "--show-text")
    lines = [json.loads(line) for line in usage.output.splitlines()]
    alerts = [line for line in lines if line["type"] == "alert"]
    figures = {"audio_s": len(samples) / RATE, "peak_mb": usage.peak_mb, "alerts": len(alerts)}
    figures |= Counter(line["reason"] for line in lines if "reason" in line)
    for label, taken in (
        ("delay", [alert["delay"] for alert in alerts]),
        ("text_lag", [line["at"] - line["end"] for line in lines if line["type"] == "final"]),
    ):
        figures |= {f"{label}_p{n}_s": percentile(sorted(taken), n / 100) for n in (50, 95)}
    keep(f"watch-real-time-{name}", figures)


def hour(share="1"):
    """Memory is read after each minute of audio, of the command and its worker together."""
    minute, held = 60 * RATE, []
    with (
        talk("ordinary", float(share)) as (command, samples, _),
        tempfile.TemporaryFile() as output,
    ):
        arguments = [sys.executable, *map(str, command), "-"]
        process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=output)
        for start in range(0, len(samples), minute):
            process.stdin.write(samples[start : start + minute].tobytes())
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            held.append(sum(one.memory_info().rss for one in family) / 1e6)
        process.communicate()
        output.seek(0)
        kinds = Counter(line.get("reason", line["type"]) for line in map(json.loads, output))
    parts = {f"quarter_{n}_mb": max(part) for n, part in enumerate(np.array_split(held, 4), 1)}
    keep("watch-hour", {"minutes": len(samples) / minute, **parts, "alert": 0, **kinds})


def peer():
    from faster_whisper import WhisperModel

    folder = whisper_source.locate("hf:openai/whisper-base")
    ours = whisper.Whisper(folder, ["en", "zh"], threads=1)
    theirs = WhisperModel(str(folder), compute_type="int8", cpu_threads=1)
    with talk("en-1") as (_, samples, _):
        phrases = (samples[: 40 * RATE].astype(np.float32) / 32_768).reshape(8, -1)
    seconds = {}
    for name, hear in (
        ("fullcount_s", lambda sound: ours(sound, True)),
        ("faster_whisper_s", lambda sound: list(theirs.transcribe(sound)[0])),
    ):
        began = time.perf_counter()
        for sound in phrases:
            hear(sound)
        seconds[name] = (time.perf_counter() - began) / len(phrases)
    keep("watch-peer", {**seconds, "ratio": seconds["faster_whisper_s"] / seconds["fullcount_s"]})


if __name__ == "__main__":
    chosen = {"real-time": real_time, "hour": hour, "peer": peer}.get("".join(sys.argv[1:2]))
    sys.exit(chosen(*sys.argv[2:]) if chosen else __doc__)

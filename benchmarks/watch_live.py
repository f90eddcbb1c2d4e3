"""The watcher with recogniser and judge together, on the example's English talk.

watch_live.py real-time        play it at the pace of speech, and time the alerts
watch_live.py memory [SHARE]   pipe in two hours, SHARE of it speech and the rest hiss
watch_live.py peer             recognise its first phrases, against faster-whisper's defaults
"""

import json
import subprocess
import sys
import tempfile
import time
import wave
from collections import Counter

import numpy as np
import psutil
from measuring import WATCHER, keep, python

from fullcount.core.speech import RATE
from fullcount.evaluate.stats import percentile
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.replay.recording import synthesised
from fullcount.kinds.watch.settings import DEFAULT_VOICES
from fullcount.models.speech import whisper

COMMAND = ("-m", "fullcount", "watch", WATCHER, "--rules", WATCHER / "rules-english.txt", "--json")
TALK, SPANS = synthesised(scenario.read(WATCHER / "english.json", ()).blocks, DEFAULT_VOICES)
with wave.open(str(TALK)) as file:
    SAMPLES = np.frombuffer(file.readframes(file.getnframes()), "<i2")


def real_time():
    usage = python(*COMMAND, TALK, "--real-time", "--show-text")
    lines = [json.loads(line) for line in usage.output.splitlines()]
    alerts = [line for line in lines if line["type"] == "alert"]
    figures = {"audio_s": len(SAMPLES) / RATE, "wall_s": usage.seconds, "peak_mb": usage.peak_mb}
    figures |= {
        "alerts": len(alerts),
        **Counter(line["reason"] for line in lines if "reason" in line),
    }
    for name, seconds in (
        ("delay", [alert["delay"] for alert in alerts]),
        ("delay_from_quote_start", [alert["at"] - alert["start"] for alert in alerts]),
        ("text_lag", [line["at"] - line["end"] for line in lines if line["type"] == "final"]),
    ):
        figures |= {f"{name}_p{n}_s": percentile(sorted(seconds), n / 100) for n in (50, 95)}
    keep("watch-real-time", figures)


def memory(share="1"):
    """Memory is read after each minute of audio, of the command and its worker together."""
    random, minute, held, spoken = np.random.default_rng(0), 60 * RATE, [], 0
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, *map(str, COMMAND), "-"]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output)
        for _ in range(120):
            sound = random.normal(0, 100, minute).astype("<i2")
            count = int(minute * float(share))
            sound[:count] = SAMPLES.take(range(spoken, spoken + count), mode="wrap")
            spoken += count
            process.stdin.write(sound.tobytes())
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            held.append(sum(one.memory_info().rss for one in family) / 1e6)
        process.communicate()
        output.seek(0)
        kinds = Counter(line.get("reason", line["type"]) for line in map(json.loads, output))
    quarters = {f"half_hour_{n + 1}_mb": max(held[30 * n : 30 * n + 30]) for n in range(4)}
    growth = quarters["half_hour_4_mb"] / quarters["half_hour_2_mb"]
    keep("watch-memory", {"speech_min": spoken / minute, **quarters, "growth": growth, **kinds})


def peer():
    from faster_whisper import WhisperModel

    folder = whisper.locate("hf:openai/whisper-base")
    ours = whisper.Whisper(folder, ["en", "zh"], threads=1)
    theirs = WhisperModel(str(folder), compute_type="int8", cpu_threads=1)
    starts = [round(start * RATE) for start, _ in SPANS.values()][:8]
    phrases = [SAMPLES[at : at + 5 * RATE].astype(np.float32) / 32_768 for at in starts]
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
    chosen = {"real-time": real_time, "memory": memory, "peer": peer}.get("".join(sys.argv[1:2]))
    sys.exit(chosen(*sys.argv[2:]) if chosen else __doc__)

"""Stand-ins for a watcher's judge and ears, and the files that it reads."""

import json
import time
from itertools import groupby
from pathlib import Path

import numpy as np

from fullcount.core.speech import Cuts, Final, Silence
from fullcount.kinds.watch.events import Judged, Notice, Ruling
from fullcount.kinds.watch.listening.driver import AudioClock, drive, once
from fullcount.kinds.watch.machine import Machine
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.settings import Pace
from fullcount.models.speech.recogniser import Recogniser

# Each stand-in judge alerts when a rule's last word is said.
FRIDAY, PRICE = Rule("Alert on friday", id="friday"), Rule("Alert on price", id="price")
RULES = (FRIDAY, PRICE)
WORDS = ("friday", "price", "hello", "there", "again")
# How long a test waits for what should come at once.
PATIENCE_S = 30


def machine(rules=RULES, **pace):
    return Machine(rules, Cuts(), Pace(**pace))


def by_keyword(job):
    """It defers on text that ends in "and"."""
    otherwise = "defer" if job.window.text.endswith("and") else "no_alert"
    verdicts = []
    for rule in job.rules:
        word = rule.text.split()[-1]
        is_said = any(word in piece.text for piece in job.pieces(rule.id))
        verdicts.append(
            Ruling(rule=rule.id, decision="alert" if is_said else otherwise, quote=word)
        )
    return Judged(verdicts)


def phrases(*said):
    """A timeline from each (text, start, end), with a pause after each."""
    for text, start, end in said:
        yield end, Final(text, start, end)
        yield end + 0.65, Silence(end + 0.65)


def replayed(timeline, seconds=0.0, **pace):
    clock = AudioClock(timeline, once(lambda job: (by_keyword(job), seconds)))
    return list(drive(machine(**pace), clock))


def only(kind, actions):
    return [action for action in actions if isinstance(action, kind)]


def notices(actions):
    return [(notice.kind, notice.reason, notice.window) for notice in only(Notice, actions)]


def until(is_so, explain=lambda: "it never happened", seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while not (found := is_so()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.005)
    return found


def sound(*parts):
    """Audio from each (word, seconds), where a word is a steady level and None is silence."""
    return np.concatenate(
        [
            np.full(round(seconds * 16_000), (WORDS.index(word) + 1) / 10 if word else 0, "f4")
            for word, seconds in parts
        ]
    )


def pcm(*parts):
    return (sound(*parts) * 32_768).astype("<i2").tobytes()


def chunked(samples, size=1600):
    return [samples[at : at + size] for at in range(0, len(samples), size)]


def transcribed(samples, is_final):
    levels = np.rint(samples[::160] * 10).astype(int)
    return " ".join(WORDS[level - 1] for level, _ in groupby(levels) if level > 0)


def recogniser(transcribe=transcribed, partial_s=0.0):
    return Recogniser(lambda frame: float(frame.max() > 0.05), transcribe, Cuts(), partial_s)


def keyword_model(asked):
    """A script for a stand-in server, which quotes the whole transcript."""
    lines = asked.text.split("\n")
    said = json.loads(lines[-1].removeprefix("Transcript: "))
    if lines[0].split()[-1] in said:
        return {"decision": "alert", "certainty": "certain", "quote": said}
    return {"decision": "no_alert"}


def alone(settings):
    """The settings, with the language model as the only judge."""
    if "[judge]" in settings:
        return settings.replace("[judge]", "[judge]\nalone = true") + "\n"
    return f"judge.alone = true\n{settings}\n"


def feature(settings="", rules="[friday] Alert on friday\n[price] Alert on price\n"):
    """A folder that is judged on a stand-in server, and so loads no model."""
    folder = Path("meeting")
    folder.mkdir()
    (folder / "feature.toml").write_text(
        f'kind = "watch"\nmodel = "openai:tiny"\n{alone(settings)}'
    )
    (folder / "rules.txt").write_text(rules)
    return folder


def transcript(*said):
    path = Path("said.jsonl")
    rows = [{"text": text, "start": start, "end": end} for text, start, end in said]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path

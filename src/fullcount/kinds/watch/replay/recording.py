"""Speak a scenario as one recording, kept in the cache by its fingerprint."""

import functools
import json
import wave
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.speech import RATE
from fullcount.core.text import plain
from fullcount.kinds.watch.files.scenario import Block
from fullcount.kinds.watch.quotes import has_chinese
from fullcount.models import cache, progress
from fullcount.models.speech import kokoro, synthesis
from fullcount.models.speech.room import Room

Spans = dict[str, tuple[float, float]]
# For each language, the voices that take turns, block by block.
Voices = Mapping[str, Sequence[str]]

# Raise it when the audio for a script changes.
_VERSION = 1
_SILENCE_AROUND_S = 0.5
_LOUDEST = 32_767
# For each block its id and parts; for each part its runs, as voice and text, and its pause.
_Script = Sequence[tuple[str, Sequence[tuple[Sequence[tuple[str, str]], float]]]]


def synthesised(
    blocks: Sequence[Block], voices: Voices, room: Room | None = None
) -> tuple[Path, Spans]:
    """The WAV file, and each block's span in it, without its last pause."""
    script = [
        (block.id, [(list(_runs(text, block, _in_turn(voices, at))), s) for text, s in block.parts])
        for at, block in enumerate(blocks)
    ]
    clean = cache.build_once(
        cache.entry("recordings", [_VERSION, script]), lambda draft: _speak(draft, script)
    )
    spans = json.loads((clean / "spans.json").read_text(encoding="utf-8"))
    path = clean / "speech.wav"
    if room and blocks:
        entry = cache.entry("recordings", [_VERSION, script, asdict(room)], ".wav")
        path = cache.build_once(entry, lambda draft: _play_in(room, clean / "speech.wav", draft))
    return path, {name: (start, end) for name, (start, end) in spans.items()}


def _in_turn(voices: Voices, turn: int) -> dict[str, str]:
    return {language: names[turn % len(names)] for language, names in voices.items()}


def _runs(text: str, block: Block, voices: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each stretch of one script, with its voice; or the whole, if one voice speaks both."""
    own = block.language.replace("_", "-").partition("-")[0]
    if own == "mixed" and own in voices:
        yield voices[own], text
        return
    other = voices[own if own in voices and own != "zh" else "en"]
    for run in kokoro.CHINESE.split(text):
        if plain(run):
            yield voices["zh"] if has_chinese(run) else other, run.strip()


def _speak(folder: Path, script: _Script) -> None:
    folder.mkdir()
    voice, spans = functools.cache(synthesis.open_voice), {}
    with _created(folder / "speech.wav") as file:

        def pause(seconds: float) -> None:
            file.writeframes(bytes(2 * round(seconds * RATE)))

        pause(_SILENCE_AROUND_S)
        for block, parts in progress.track(script, len(script), "Speaking the scenario, once"):
            start = file.tell() / RATE
            for runs, seconds in parts:
                for name, run in runs:
                    file.writeframes(_pcm(voice(name)(run)))
                spans[block] = (start, file.tell() / RATE)
                pause(seconds)
        pause(_SILENCE_AROUND_S)
    (folder / "spans.json").write_text(json.dumps(spans), encoding="utf-8")


def _play_in(room: Room, clean: Path, target: Path) -> None:
    with wave.open(str(clean)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    with _created(target) as written:
        written.writeframes(_pcm(room.heard((samples / _LOUDEST).astype(np.float32))))


def _created(path: Path) -> wave.Wave_write:
    file = wave.open(str(path), "wb")  # noqa: SIM115
    file.setparams((1, 2, RATE, 0, "NONE", ""))
    return file


def _pcm(sound: Floats) -> bytes:
    return (np.clip(sound, -1, 1) * _LOUDEST).astype("<i2").tobytes()

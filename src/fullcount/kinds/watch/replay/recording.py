"""Speak a scenario as one recording, kept in the cache by its fingerprint."""

import functools
import json
import re
import wave
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from fullcount.core.speech import RATE
from fullcount.core.text import plain
from fullcount.kinds.watch.files.scenario import Block
from fullcount.kinds.watch.quotes import has_chinese
from fullcount.models import cache, progress
from fullcount.models.speech import synthesis

Spans = dict[str, tuple[float, float]]

# Raise it when the audio for a script changes.
_VERSION = 1
# A stretch of Chinese, with the digits and marks that follow it.
_CHINESE = re.compile(r"([\d\s]*[\u3400-\u9fff][^A-Za-z]*)")
_SILENCE_AROUND_S = 0.5


def synthesised(blocks: Sequence[Block], voices: Mapping[str, str]) -> tuple[Path, Spans]:
    """The WAV file, and each block's span in it, without its last pause."""
    script = [
        [block.id, [[list(_runs(text, block, voices)), pause] for text, pause in block.parts]]
        for block in blocks
    ]
    folder = cache.build_once(
        cache.entry("recordings", [_VERSION, script]), lambda draft: _write(draft, blocks, voices)
    )
    spans = json.loads((folder / "spans.json").read_text(encoding="utf-8"))
    return folder / "speech.wav", {name: (start, end) for name, (start, end) in spans.items()}


def _runs(text: str, block: Block, voices: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each stretch of one script, with its voice."""
    own = block.language.replace("_", "-").partition("-")[0]
    other = voices[own if own in voices and own != "zh" else "en"]
    for run in _CHINESE.split(text):
        if plain(run):
            yield voices["zh"] if has_chinese(run) else other, run.strip()


def _write(folder: Path, blocks: Sequence[Block], voices: Mapping[str, str]) -> None:
    folder.mkdir()
    voice, spans = functools.cache(synthesis.open_voice), {}
    with wave.open(str(folder / "speech.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))

        def pause(seconds: float) -> None:
            file.writeframes(bytes(2 * round(seconds * RATE)))

        pause(_SILENCE_AROUND_S)
        for block in progress.track(blocks, len(blocks), "Speaking the scenario, once"):
            start = file.tell() / RATE
            for text, seconds in block.parts:
                for name, run in _runs(text, block, voices):
                    sound = np.clip(voice(name)(run), -1, 1)
                    file.writeframes((sound * 32_767).astype("<i2").tobytes())
                spans[block.id] = (start, file.tell() / RATE)
                pause(seconds)
        pause(_SILENCE_AROUND_S)
    (folder / "spans.json").write_text(json.dumps(spans), encoding="utf-8")

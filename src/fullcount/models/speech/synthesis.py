"""Speak a text, with a voice of Kokoro, Piper or espeak-ng."""

import math
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.errors import InputError
from fullcount.core.speech import RATE
from fullcount.models import hub
from fullcount.models.speech import audio, kokoro, require

_PIPER_VOICES = "rhasspy/piper-voices"
# Quieter than this, a voice's start and end are silence, and would lengthen the script's pauses.
_AUDIBLE = 0.01
# Piper reads at about 190 words a minute, and people talk at about 160.
_SLOWER = 1.25

Voice = Callable[[str], Floats]


def open_voice(name: str) -> Voice:
    """`name` is "kokoro:af_heart", "piper:en_US-john-medium", a file of either, or "espeak:en"."""
    engines = {"kokoro": _kokoro, "piper": _piper, "espeak": _espeak}
    engine, _, voice = name.partition(":")
    if engine not in engines or not voice:
        raise InputError(f'the voice "{name}" must be kokoro:NAME, piper:NAME or espeak:NAME')
    speak = engines[engine](voice)

    def trimmed(text: str) -> Floats:
        sound = speak(text)
        audible = np.flatnonzero(np.abs(sound) > _AUDIBLE)
        return sound[audible[0] : audible[-1] + 1] if len(audible) else sound[:0]

    return trimmed


def _kokoro(voice: str) -> Voice:
    speak = kokoro.voice(voice)
    return lambda text: _resampled(speak(text), kokoro.RATE)


def _piper(voice: str) -> Voice:
    piper, model = require("piper", "synthesis"), Path(voice)
    if model.suffix != ".onnx":
        place = f"{voice.partition('_')[0]}/{voice.replace('-', '/')}/{voice}.onnx"
        model = hub.download_all(_PIPER_VOICES, [f"{place}.json", place]) / place
    if not model.is_file() or not Path(f"{model}.json").is_file():
        raise InputError(f"{model}: a Piper voice needs this file, and its .json beside it")
    loaded = piper.PiperVoice.load(model)
    # Without its noise, a voice gives the same audio for the same text.
    steady = piper.SynthesisConfig(
        noise_scale=0.0, noise_w_scale=0.0, length_scale=_SLOWER, volume=0.8
    )

    def speak(text: str) -> Floats:
        parts = [one.audio_float_array for one in loaded.synthesize(text, steady)]
        return _resampled(np.concatenate([np.zeros(1), *parts]), loaded.config.sample_rate)

    return speak


def _espeak(voice: str) -> Voice:
    program = shutil.which("espeak-ng")
    if program is None:
        raise InputError("this voice needs espeak-ng; on Debian, run: apt install espeak-ng")

    def speak(text: str) -> Floats:
        # On stdin, where it cannot be taken for an option; and [[ would start phoneme codes.
        said = text.replace("[[", "[ [").encode()
        done = subprocess.run(
            [program, "-v", voice, "-b", "1", "--stdin", "--stdout"],
            input=said, capture_output=True, check=False,
        )  # fmt: skip
        if done.returncode or not done.stdout:
            cause = done.stderr.decode(errors="replace").strip()
            raise InputError(f'espeak-ng cannot speak with the voice "{voice}": {cause}')
        return np.concatenate([np.zeros(1, np.float32), *audio.from_pcm([done.stdout])])

    return speak


def _resampled(sound: Floats, rate: int) -> Floats:
    signal, shared = require("scipy.signal", "synthesis"), math.gcd(RATE, rate)
    return np.asarray(signal.resample_poly(sound, RATE // shared, rate // shared), np.float32)

"""What a room does to speech: it echoes it, and adds its own noise."""

from dataclasses import dataclass

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.speech import RATE
from fullcount.models.speech import require

# The echo is this many decibels below the voice, as at a microphone about a metre away.
_ECHO_DB = 6.0
# The first reflection comes from the nearest wall.
_FIRST_ECHO_S = 0.01
# A one-pole filter that makes hiss into something like a fan.
_RUMBLE = 0.9
# Quieter than this is a pause, which does not count towards the loudness of the speech.
_AUDIBLE = 0.01


@dataclass(frozen=True)
class Room:
    # How many decibels the noise is below the speech. None is no noise.
    noise_db: float | None = None
    # How long the echo takes to fall by 60 decibels.
    echo_s: float = 0.0

    def heard(self, sound: Floats) -> Floats:
        """The same sound always gives the same result."""
        signal, random = require("scipy.signal", "synthesis"), np.random.default_rng(0)
        loudness = np.sqrt(np.square(sound[np.abs(sound) > _AUDIBLE]).mean())
        if self.echo_s > _FIRST_ECHO_S:
            seconds = np.arange(round(self.echo_s * RATE)) / RATE
            echo = random.normal(size=len(seconds)) * 10 ** (-3 * seconds / self.echo_s)
            echo[seconds < _FIRST_ECHO_S] = 0
            echo *= 10 ** (-_ECHO_DB / 20) / np.linalg.norm(echo)
            sound = sound + signal.oaconvolve(sound, echo.astype(np.float32))[: len(sound)]
        if self.noise_db is not None:
            noise = signal.lfilter([1], [1, -_RUMBLE], random.normal(size=len(sound)))
            sound = sound + noise * (loudness / noise.std() * 10 ** (-self.noise_db / 20))
        return sound.astype(np.float32)

"""One unbroken session: chunks of audio go in, and partial and final text come out."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.speech import RATE, Cuts, Final, Heard, Partial, Silence
from fullcount.models.speech.voice import FRAME

_FRAME_S = FRAME / RATE
# Silero's own thresholds: it takes more to start than to go on.
_STARTS, _GOES_ON = 0.5, 0.35
# The detector is late at both ends of a word, so this much more is transcribed.
_LEAD_FRAMES, _TRAIL_S = 8, 0.2
# A phrase this long ends at a short pause, so that its text is ready before its window is.
_PHRASE_S, _BREATH_S = 2.0, 0.3
# A phrase this long ends at a gap between two words too.
_LONG_PHRASE_S, _GAP_S = 5.0, 0.12
# A shorter sound is a click or a cough, for which Whisper would invent words.
_LEAST_VOICE_S = 0.2
# How far back a forced cut looks for the gap between two words.
_LOOK_BACK_S = 1.0

Transcribe = Callable[[Floats, bool], str]


class _Frame(NamedTuple):
    sound: Floats
    end: float
    is_voice: bool


class Recogniser:
    """It holds the phrase being spoken and nothing else."""

    def __init__(
        self,
        voice: Callable[[Floats], float],
        transcribe: Transcribe,
        cuts: Cuts,
        partial_s: float,
    ) -> None:
        self._voice, self._transcribe = voice, transcribe
        self._cuts, self._partial_s = cuts, partial_s
        self._samples = 0
        self._rest: Floats = np.zeros(0, np.float32)
        self._lead: deque[_Frame] = deque(maxlen=_LEAD_FRAMES)
        self._phrase: list[_Frame] = []
        self._last_voice = self._last_guess = 0.0
        self._is_talking = False
        # When the window that the watcher is filling began.
        self._opened: float | None = None

    @property
    def seconds(self) -> float:
        """How much audio has come in."""
        return (self._samples + len(self._rest)) / RATE

    def feed(self, chunk: Floats, *, is_behind: bool = False) -> Iterator[Heard]:
        """While it is behind, it spends nothing on partial text."""
        self._rest = np.concatenate([self._rest, chunk])
        while len(self._rest) >= FRAME:
            frame, self._rest = self._rest[:FRAME], self._rest[FRAME:]
            self._samples += FRAME
            yield from self._step(frame, is_behind)

    def skip(self, samples: int) -> Iterator[Heard]:
        """Pass over audio that was lost, keeping the clock."""
        yield from self.flush()
        self._samples += len(self._rest) + samples
        self._rest = self._rest[:0]

    def flush(self) -> Iterator[Heard]:
        yield from self._finish(len(self._phrase))
        self._lead.clear()
        self._opened = None

    def _step(self, sound: Floats, is_behind: bool) -> Iterator[Heard]:
        now, cuts = self._samples / RATE, self._cuts
        frame = _Frame(sound, now, self._voice(sound) >= (_GOES_ON if self._phrase else _STARTS))
        if frame.is_voice:
            self._last_voice, self._is_talking = now, True
            self._last_guess = self._last_guess if self._phrase else now
            self._opened = now - _FRAME_S if self._opened is None else self._opened
        (self._phrase if self._phrase or frame.is_voice else self._lead).append(frame)
        pause = now - self._last_voice
        if self._is_talking and pause >= cuts.silence_s:
            yield from self._finish(len(self._phrase))
            self._opened, self._is_talking = None, False
            yield Silence(now)
        if self._opened is not None and self._phrase:
            yield from self._within_window(self._opened, frame.is_voice and not is_behind)

    def _within_window(self, opened: float, may_guess: bool) -> Iterator[Heard]:
        """End the phrase at a breath, or where its window is full; or else guess at its text."""
        now, cuts = self._samples / RATE, self._cuts
        pause, is_long = now - self._last_voice, self._last_voice - opened >= cuts.soft_s
        length = self._last_voice - self._phrase[0].end
        enough = _GAP_S if cuts.by_phrase and length >= _LONG_PHRASE_S else _BREATH_S
        if pause >= enough and (is_long or length >= _PHRASE_S):
            yield from self._finish(len(self._phrase))
            self._opened = None if is_long or cuts.by_phrase else opened
        elif now + _FRAME_S - opened > cuts.longest_s:
            yield from self._finish(self._quietest(opened + cuts.soft_s))
            self._opened = self._phrase[0].end - _FRAME_S if self._phrase else None
        elif may_guess and 0 < self._partial_s <= now - self._last_guess:
            self._last_guess = now
            if text := self._transcribe(self._sound(self._phrase), False):
                yield Partial(text, self._phrase[0].end - _FRAME_S, now)

    def _quietest(self, earliest: float) -> int:
        """How many frames of the phrase to take, when it has to be cut while someone speaks."""
        since = max(earliest, self._phrase[-1].end - _LOOK_BACK_S)
        loudness = {
            count: float(frame.sound @ frame.sound)
            for count, frame in enumerate(self._phrase, 1)
            if frame.end >= since
        }
        return min(loudness, key=loudness.__getitem__, default=len(self._phrase))

    def _finish(self, count: int) -> Iterator[Final]:
        frames, self._phrase = self._phrase[:count], self._phrase[count:]
        voiced = [frame.end for frame in frames if frame.is_voice]
        if len(voiced) * _FRAME_S >= _LEAST_VOICE_S:
            kept = [frame for frame in frames if frame.end <= voiced[-1] + _TRAIL_S]
            if text := self._transcribe(self._sound(kept), True):
                yield Final(text, frames[0].end - _FRAME_S, voiced[-1], self._cuts.by_phrase)
        self._lead.clear()
        self._lead.extend(f for f in frames if not voiced or f.end > voiced[-1])

    def _sound(self, frames: list[_Frame]) -> Floats:
        return np.concatenate([frame.sound for frame in (*self._lead, *frames)])

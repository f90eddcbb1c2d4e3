"""A talk with a channel for each side: chunks of two columns, and a recogniser for them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.speech import RATE, Final, Heard, Silence
from fullcount.models.speech import audio, require
from fullcount.models.speech.recogniser import Recogniser


def from_file(path: Path) -> Iterator[Floats]:
    left, right = audio.from_file(path, 0), audio.from_file(path, 1)
    return map(np.column_stack, zip(left, right, strict=False))


def without_echo(microphone: Iterable[Floats], played: Iterable[Floats]) -> Iterator[Floats]:
    """The microphone, less what it hears from the loudspeaker; and what that plays."""
    canceller = require("pywebrtc_audio").AudioProcessor(sample_rate=RATE, echo_cancellation=True)
    # The microphone is opened first, so that a sound is never read after its own echo.
    for near, far in zip(microphone, played, strict=False):
        yield np.column_stack([canceller.process(near, far), far])


class Sides:
    """It is fed as a Recogniser is, and names the speaker of each final text."""

    def __init__(self, recogniser: Callable[[], Recogniser], speakers: Sequence[str]) -> None:
        self._sides = {speaker: recogniser() for speaker in speakers}
        self._last = speakers[0]

    @property
    def seconds(self) -> float:
        return self._sides[self._last].seconds

    def feed(self, chunk: Floats, *, is_behind: bool = False) -> Iterator[Heard]:
        # A pause is one column of silence, which stands for both.
        columns = np.broadcast_to(chunk.T, (len(self._sides), len(chunk)))
        for (speaker, side), column in zip(self._sides.items(), columns, strict=True):
            yield from self._named(speaker, side.feed(column, is_behind=is_behind))

    def skip(self, samples: int) -> Iterator[Heard]:
        for speaker, side in self._sides.items():
            yield from self._named(speaker, side.skip(samples))

    def flush(self) -> Iterator[Heard]:
        return self.skip(0)

    def _named(self, speaker: str, heard: Iterable[Heard]) -> Iterator[Heard]:
        """One side's silence says nothing of the other's window."""
        for one in heard:
            if isinstance(one, Final):
                self._last = speaker
                yield replace(one, speaker=speaker)
            elif speaker == self._last or not isinstance(one, Silence):
                yield one

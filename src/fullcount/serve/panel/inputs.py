"""What the panel can listen to, and the valve that pauses and meters all of it."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.errors import FullcountError
from fullcount.core.speech import CHUNK, RATE
from fullcount.kinds.watch.folder import WatchFolder
from fullcount.kinds.watch.listening.session import Events, Session
from fullcount.models.speech import audio

# The meter's range.
_FLOOR_DB = -60.0
# A tab that reloads is back well within this time.
_BROWSER_GONE_S = 15.0
_MOST_PIECES = 600
_POLL_S = 0.05


class Valve:
    """While it is paused, nothing is read."""

    def __init__(self) -> None:
        # From 0 to 1, and for how long the input has given nothing but zeros.
        self.level, self.silent_s = 0.0, 0.0
        self.is_shut = False
        self._open = threading.Event()
        self._open.set()

    @property
    def is_paused(self) -> bool:
        return not self._open.is_set()

    def pause(self) -> None:
        if not self.is_shut:
            self._open.clear()

    def resume(self) -> None:
        self._open.set()

    def shut(self) -> None:
        self.is_shut = True
        self._open.set()

    def holding(self, items: Iterable[Any]) -> Iterator[Any]:
        """For a recording, which keeps its place through a pause."""
        rest = iter(items)
        while self._waited() and (item := next(rest, None)) is not None:
            yield self._metered(item) if isinstance(item, np.ndarray) else item

    def reopening(
        self, opened: Callable[[], Iterable[Floats]], silence_s: float
    ) -> Iterator[Floats]:
        """For a microphone, which is closed during a pause.

        Just over `silence_s` of silence stands for the pause, so the last words are judged at once.
        """
        while self._waited():
            for chunk in opened():
                if self.is_paused or self.is_shut:
                    break
                yield self._metered(chunk)
            yield from [np.zeros(CHUNK, np.float32)] * (math.ceil(silence_s * RATE / CHUNK) + 3)

    def _waited(self) -> bool:
        self._open.wait()
        return not self.is_shut

    def _metered(self, chunk: Floats) -> Floats:
        power = float(np.square(chunk).mean())
        self.level = min(max(1 - 10 * math.log10(power) / _FLOOR_DB, 0), 1) if power else 0.0
        self.silent_s = 0.0 if power else self.silent_s + len(chunk) / RATE
        return chunk


class BrowserAudio:
    """16-bit PCM that a tab sends, piece by piece."""

    def __init__(self) -> None:
        self._pieces: queue.Queue[tuple[int, bytes]] = queue.Queue(_MOST_PIECES)

    def add(self, rate: int, data: bytes) -> None:
        if len(data) > 1 and not self._pieces.full():
            self._pieces.put((rate, data))

    def chunks(self, valve: Valve) -> Iterator[Floats]:
        for rate, alike in groupby(self._arriving(valve), lambda piece: piece[0]):
            yield from audio.from_pcm((data for _, data in alike), rate)

    def _arriving(self, valve: Valve) -> Iterator[tuple[int, bytes]]:
        self._pieces, last = queue.Queue(_MOST_PIECES), time.monotonic()
        while not valve.is_paused and not valve.is_shut:
            try:
                yield self._pieces.get(timeout=_POLL_S)
                last = time.monotonic()
            except queue.Empty:
                if time.monotonic() - last > _BROWSER_GONE_S:
                    raise FullcountError("the browser's microphone sends nothing") from None


@dataclass(frozen=True)
class Input:
    kind: Literal["browser", "device", "file", "stream"]
    name: str
    hear: Callable[[Session, Valve], Events]
    path: Path | None = None


def of_browser(sent: BrowserAudio, folder: WatchFolder) -> Input:
    def hear(session: Session, valve: Valve) -> Events:
        chunks = valve.reopening(lambda: sent.chunks(valve), folder.settings.timing.silence_s)
        return session.hear_live(chunks, hurries=True)

    return Input("browser", "", hear)


def of_device(name: str | None, folder: WatchFolder) -> Input:
    def hear(session: Session, valve: Valve) -> Events:
        from fullcount.kinds.watch.listening.hearing import of_microphone

        silence_s = folder.settings.timing.silence_s
        chunks = valve.reopening(lambda: of_microphone(name, folder), silence_s)
        return session.hear_device(chunks, hurries=True)

    return Input("device", name or "", hear)


def of_file(path: Path, *, real_time: bool) -> Input:
    def hear(session: Session, valve: Valve) -> Events:
        return session.hear_file(path, real_time=real_time, through=valve.holding)

    return Input("file", path.name, hear, path)


def of_stream(blocks: Iterable[bytes], rate: int, *, real_time: bool) -> Input:
    def hear(session: Session, valve: Valve) -> Events:
        return session.hear_live(valve.holding(audio.from_pcm(blocks, rate)), hurries=not real_time)

    return Input("stream", "-", hear)

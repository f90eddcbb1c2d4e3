"""The browser's microphone, as a session's source."""

import queue
import time
from collections.abc import Iterator
from itertools import groupby

from fullcount.core.encoder import Floats
from fullcount.core.errors import FullcountError
from fullcount.kinds.watch.listening.live import POLL_S
from fullcount.kinds.watch.listening.valve import Valve
from fullcount.models.speech import audio

# A tab that reloads is back well within this time.
_BROWSER_GONE_S = 15.0
_MOST_PIECES = 600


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
                yield self._pieces.get(timeout=POLL_S)
                last = time.monotonic()
            except queue.Empty:
                if time.monotonic() - last > _BROWSER_GONE_S:
                    raise FullcountError("the browser's microphone sends nothing") from None

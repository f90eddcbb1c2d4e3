"""Buffer final text into windows. Where they are cut depends on audio time and speakers alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fullcount.core.speech import Cuts, Final, Heard, start_of
from fullcount.kinds.watch.quotes import joined

# Times are sums of floats, and a pause of just the set length has to count.
_SLACK_S = 1e-6
# A recogniser that stalls in mid-window holds up the text before it no longer than this.
_PATIENCE_S = 10.0
# Lines of a transcript can claim any time, even none, so length closes a window too.
_MOST_CHARACTERS = 1_500


@dataclass(frozen=True)
class Window:
    number: int
    pieces: Sequence[Final]

    @cached_property
    def text(self) -> str:
        return joined([piece.text for piece in self.pieces])

    @property
    def speaker(self) -> str | None:
        return self.pieces[0].speaker

    @property
    def start(self) -> float:
        return self.pieces[0].start

    @property
    def end(self) -> float:
        return max(piece.end for piece in self.pieces)


class Buffer:
    def __init__(self, cuts: Cuts) -> None:
        self._cuts = cuts
        self._pieces: list[Final] = []
        self._closed = 0

    @property
    def deadline(self) -> float | None:
        return self._pieces[0].start + self._cuts.longest_s + _PATIENCE_S if self._pieces else None

    def hear(self, heard: Heard) -> list[Window]:
        """The windows that this closes."""
        closed = self.close() if self._pieces and self._is_past(heard) else []
        if isinstance(heard, Final) and heard.text.strip():
            self._pieces.append(heard)
            is_long = heard.end - self._pieces[0].start >= self._cuts.soft_s - _SLACK_S
            is_full = sum(len(piece.text) for piece in self._pieces) >= _MOST_CHARACTERS
            if heard.closes or is_long or is_full:
                closed += self.close()
        return closed

    def close(self) -> list[Window]:
        if not self._pieces:
            return []
        self._closed += 1
        window, self._pieces = Window(self._closed, tuple(self._pieces)), []
        return [window]

    def _is_past(self, heard: Heard) -> bool:
        if isinstance(heard, Final) and heard.speaker != self._pieces[0].speaker:
            return True
        pause = start_of(heard) - max(piece.end for piece in self._pieces)
        length = heard.end - self._pieces[0].start
        return pause >= self._cuts.silence_s - _SLACK_S or length > self._cuts.longest_s + _SLACK_S


def tail(window: Window, since: float, most_characters: int) -> Window | None:
    """What was said in `window` from `since` on, in whole pieces that fit."""
    kept: list[Final] = []
    for piece in reversed(window.pieces):
        if piece.start < since or len(Window(0, [piece, *kept]).text) > most_characters:
            break
        kept.insert(0, piece)
    return Window(window.number, tuple(kept)) if kept else None

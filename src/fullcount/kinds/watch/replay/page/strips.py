"""Lay a watch run out in time: blocks, windows, each pass's queue and judging, and its alerts."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from fullcount.kinds.watch.replay.scored import ScoredPass, ScoredRun

_STRIP_S, _TICKS = 120, 4
# A longer run gets longer strips, rather than more of them.
_MOST_STRIPS = 30
# In pixels: the width of an alert's symbol.
_SYMBOL = 12


@dataclass(frozen=True)
class Mark:
    """`kind` is its class in the style sheet, and `block` the one that it links to."""

    kind: str
    start: float
    end: float
    title: str
    block: int | None = None
    label: str = ""
    # Alerts that were decided together stand side by side, in this order.
    place: int = 0


@dataclass(frozen=True)
class Strip:
    start: float
    length: float
    lanes: list[tuple[str, list[Mark]]]

    def x(self, time: float) -> float:
        return round(100 * min(max((time - self.start) / self.length, 0), 1), 2)

    def width(self, mark: Mark) -> float:
        return round(self.x(mark.end) - self.x(mark.start), 2)

    def shift(self, mark: Mark) -> int:
        """Towards the middle, so that none leaves the page."""
        return _SYMBOL * mark.place * (1 if self.x(mark.start) < 50 else -1)

    @property
    def ticks(self) -> list[float]:
        return [self.start + self.length * step / _TICKS for step in range(_TICKS)]


def strips(run: ScoredRun) -> list[Strip]:
    source = run.source
    expecting = {name for name, levels in source.expected.items() if any(levels.values())}
    lanes = [
        ("blocks", [
            Mark(
                "block" + " expecting" * (one.id in expecting), one.start, one.end,
                f"{one.id}: {one.text}", index, one.id,
            )
            for index, one in enumerate(source.blocks)
        ]),
        ("windows", [
            Mark("window", one.start, one.end, f"window {one.window}: {one.text}")
            for one in source.windows
        ]),
        *((run.title(result), list(_judging(run, result))) for result in run.passes),
    ]  # fmt: skip
    whole = max((mark.end for _, marks in lanes for mark in marks), default=0)
    length = _STRIP_S * max(1, math.ceil(whole / _STRIP_S / _MOST_STRIPS))
    # A short run fills its one strip, with ticks at whole seconds.
    length = min(length, _TICKS * (math.floor(whole / _TICKS) + 1))
    return [
        Strip(start, length, [
            (name, [one for one in marks if one.end >= start and one.start < start + length])
            for name, marks in lanes
        ])
        for start in range(0, math.floor(whole) + bool(whole), length)
    ]  # fmt: skip


def _judging(run: ScoredRun, result: ScoredPass) -> Iterator[Mark]:
    for window in run.source.windows:
        number = window.window
        if decision := result.played.decisions.get(number):
            began, at = decision.began, decision.at
            if not result.is_timed:
                continue
            if began > window.closed:
                waited = f"window {number} waited {began - window.closed:.1f} s"
                yield Mark("wait", window.closed, began, waited)
            yield Mark("judged", began, at, f"window {number} took {at - began:.1f} s to judge")
        else:
            why = result.played.dropped.get(number, "unexecuted").replace("_", " ")
            yield Mark("lost", window.start, window.end, f"window {number} not judged: {why}")
    together = Counter[float]()
    for index, (block, marked) in enumerate(zip(run.source.blocks, result.blocks, strict=True)):
        if marked.misses:
            yield Mark("miss", block.end, block.end, f"{marked.id}: {marked.why}", index)
        for alert in marked.alerts:
            kind = "true" if alert.rule in marked.expected else "false"
            hidden = f", not shown ({alert.suppressed})" if alert.suppressed else ""
            late = f", {alert.delay:.1f} s after the words" * result.is_timed
            title = f"{kind} alert {alert.rule}{late}{hidden}"
            at, kind = alert.at, kind + " unshown" * bool(hidden)
            yield Mark(kind, at, at, title, index, place=together[at])
            together[at] += 1

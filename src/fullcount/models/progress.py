"""Progress of long work, on stderr. Work that ends within a second shows nothing."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_S = 1.0
_TERMINAL_EVERY_S = 0.2
# A log keeps every line, so it gets few.
_LOG_EVERY_S = 15.0


def track(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Pass `items` through, showing how many are done and how long the rest will take."""
    live = sys.stderr is not None and sys.stderr.isatty()
    began = time.monotonic()
    due, width = began + _QUIET_S, 0
    try:
        for done, item in enumerate(items, 1):
            yield item
            now = time.monotonic()
            if now >= due and done < total:
                left = (now - began) / done * (total - done)
                line = f"{label}: {done:,}/{total:,}, about {_span(left)} left"
                _write(f"\r{line:{width}}" if live else line + "\n")
                due, width = now + (_TERMINAL_EVERY_S if live else _LOG_EVERY_S), len(line)
    finally:
        if live and width:
            _write(f"\r{'':{width}}\r")


def say(message: str) -> None:
    _write(message + "\n")


def _span(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{seconds:.0f} s"


def _write(text: str) -> None:
    if sys.stderr is not None:
        sys.stderr.write(text)
        sys.stderr.flush()

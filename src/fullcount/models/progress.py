"""Progress of long work, on stderr. Work that ends within a second shows nothing."""

import functools
import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_S = 1.0
_FORMAT = "{desc}: {n_fmt}/{total_fmt}, about {remaining} left"
_TERMINAL = {"bar_format": _FORMAT, "delay": 0.2, "mininterval": 0.2, "leave": False}
# A log keeps every line, so it gets few.
_LOG = {"bar_format": _FORMAT + "\n", "delay": 5, "mininterval": 15, "maxinterval": 60}


def track(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Pass `items` through, showing how many are done and how long the rest will take."""
    rest, due = iter(items), time.monotonic() + _QUIET_S
    for done, item in enumerate(rest, 1):
        yield item
        if sys.stderr and time.monotonic() > due:
            # Imported only now, so that quick work does not wait for it.
            from tqdm import tqdm

            style = _TERMINAL if sys.stderr.isatty() else _LOG
            yield from tqdm(rest, label, total, initial=done, **style)


def size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


@functools.cache
def warn_once(message: str) -> None:
    logging.getLogger("fullcount").warning(message)


def say(message: str) -> None:
    if sys.stderr is not None:
        # In one write, so that two threads' lines stay apart.
        print(message + "\n", end="", file=sys.stderr, flush=True)

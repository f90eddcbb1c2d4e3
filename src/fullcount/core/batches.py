"""Work through a long stream a few items at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")

# A step that runs over this many items before the next step does stays in the processor's caches.
# That makes a long chain of short steps a fifth quicker. More items only wake the collector.
_SIZE = 32


def batches(items: Iterable[Item], size: int = _SIZE) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def read_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, each made some time before it is asked for."""
    return chain.from_iterable(batches(items))

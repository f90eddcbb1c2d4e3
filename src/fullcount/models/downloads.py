"""Fetch and convert a feature's models side by side, having said how much that will download."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from fullcount.core.errors import FullcountError
from fullcount.core.threads import in_background
from fullcount.models import progress

_tried: set[str] = set()


def fetch(encoders: Sequence[str], models: Sequence[str]) -> None:
    """Each name once. What is wrong with one is left to be reported where it is loaded."""
    from fullcount.models.embedded import source as embedded
    from fullcount.models.encoder import source as encoder

    named = dict.fromkeys(models, embedded.MODELS) | dict.fromkeys(encoders, encoder.serving())
    new = {name: one for name, one in named.items() if not (name in _tried or one.is_ready(name))}
    _tried.update(new)
    sizing = {name: in_background(partial(one.bytes_to_fetch, name)) for name, one in new.items()}
    sizes = {name: size.result() for name, size in sizing.items() if not size.exception()}
    if lines := [f"  {progress.size(n):>7}  {name}" for name, n in sizes.items() if n > 1e6]:
        total = progress.size(sum(sizes.values()))
        progress.say("\n".join([f"To download from Hugging Face, once: {total}", *lines]))
    # A misspelt name should not be reported only after the others' gigabytes.
    if sizes.keys() == new.keys():
        ways = {name: embedded.locate if name in models else encoder.locate for name in new}
        for located in [in_background(partial(way, name)) for name, way in ways.items()]:
            with suppress(FullcountError):
                located.result()

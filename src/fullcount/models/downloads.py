"""Say what a feature's first use will download, before any of it starts."""

from collections.abc import Sequence
from contextlib import suppress

from fullcount.core.errors import FullcountError
from fullcount.models import progress

_announced: set[str] = set()


def announce(encoders: Sequence[str], models: Sequence[str]) -> None:
    """Each name once. What is wrong with one is left for its download to report."""
    from fullcount.models.embedded import source as embedded
    from fullcount.models.encoder import source as encoder

    sizes = {}
    for names, source in ((models, embedded.MODELS), (encoders, encoder.serving("encoder"))):
        for name in names:
            if name not in _announced:
                _announced.add(name)
                with suppress(FullcountError):
                    sizes[name] = source.bytes_to_fetch(name)
    lines = [f"  {progress.size(size):>7}  {name}" for name, size in sizes.items() if size > 1e6]
    if lines:
        total = progress.size(sum(sizes.values()))
        progress.say("\n".join([f"To download from Hugging Face, once: {total}", *lines]))

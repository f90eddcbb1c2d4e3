"""Sample phrases that stand beside a command: the shape of a pack's asides.toml."""

import tomllib
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from fullcount.core.errors import InputError

Place = Literal["before", "after", "inside", "modifier", "verb"]
PLACES: tuple[Place, ...] = get_args(Place)
HARMLESS = "harmless"
# A request for something that the feature does not do.
REQUEST = "request"
# The words that stand for any room and any device.
ROOM, DEVICE = "room", "device"

_KEYS: dict[str, tuple[Place, ...]] = {"either": ("before", "after"), **{p: (p,) for p in PLACES}}


class Sample(NamedTuple):
    text: str
    place: Place
    # HARMLESS, REQUEST, or the reason to decline a command that it stands beside.
    label: str


def read_samples(path: Path) -> list[Sample]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8"))
        del tables["source"]
        return [
            Sample(text.strip(), place, label)
            for label, table in tables.items()
            for key, texts in table.items()
            for text in texts.replace("\n", "|").split("|")
            for place in _KEYS[key]
            if text.strip()
        ]
    except (tomllib.TOMLDecodeError, KeyError, AttributeError) as error:
        keys = ", ".join(_KEYS)
        raise InputError(f"{path}: needs a source, and tables of {keys} ({error})") from error

"""The files that a feature's settings name, such as a schema or a tool's data."""

import re
from contextlib import suppress
from pathlib import Path

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.files import decode

# A quoted path, such as "data/orders.json" or "lib/tools.py:find".
_PATH = re.compile(r"""["']([^"'\n]+?\.\w+)["':]""")


def files(folder: Path) -> set[Path]:
    """Found without parsing the settings, which may be half edited. They need not exist."""
    found: set[Path] = set()
    for settings in (folder / "feature.toml", folder / "scenario.json"):
        with suppress(InputError):
            written = decode.text(settings, limits.SETTINGS)
            found.update(folder / name for name in _PATH.findall(written))
    return found

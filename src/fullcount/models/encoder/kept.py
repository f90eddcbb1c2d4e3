"""The vectors of examples, kept on disk so that editing a feature encodes only what is new."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.text import well_formed
from fullcount.models import cache, progress

# Stored this many at a time, so that an interruption loses little.
_BATCH = 200


def vectors(
    texts: Sequence[str],
    encode: Callable[[Sequence[str]], Iterable[Floats]],
    width: int,
    path: Path,
) -> Floats:
    """Texts are filed by their hash. Where the file cannot be used, all are simply encoded."""
    keys = [hashlib.sha256(well_formed(text).encode()).digest() for text in texts]
    found = np.empty((len(texts), width), np.float32)
    missing: dict[str, list[int]] = {}
    for row in _fill(found, keys, path):
        missing.setdefault(texts[row], []).append(row)
    # Texts of a like length are quickest to encode together.
    new = sorted(missing, key=len)
    encoded = progress.track(encode(new) if new else (), len(new), "Encoding the examples")
    fresh: list[tuple[bytes, bytes]] = []
    for text, vector in zip(new, encoded, strict=True):
        found[missing[text]] = vector
        fresh.append((keys[missing[text][0]], vector.tobytes()))
        if len(fresh) == _BATCH or text == new[-1]:
            _store(fresh, path)
            fresh = []
    return found


def _fill(found: Floats, keys: Sequence[bytes], path: Path) -> list[int]:
    """Returns the rows that are not on disk."""
    missing = []
    try:
        with closing(_opened(path)) as database:
            for row, key in enumerate(keys):
                if kept := database.execute("SELECT v FROM vectors WHERE k = ?", [key]).fetchone():
                    found[row] = np.frombuffer(kept[0], np.float32)
                else:
                    missing.append(row)
    except (sqlite3.Error, OSError, ValueError) as error:
        # Unless the file is only locked or out of reach, it is damaged.
        if not isinstance(error, sqlite3.OperationalError | OSError):
            cache.drop(path)
        return list(range(len(keys)))
    return missing


def _store(rows: Sequence[tuple[bytes, bytes]], path: Path) -> None:
    try:
        with closing(_opened(path)) as database, database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    except (sqlite3.Error, OSError):
        return


def _opened(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path)
    database.execute("CREATE TABLE IF NOT EXISTS vectors (k BLOB PRIMARY KEY, v BLOB)")
    return database

"""Hashes that name a value or a file by its content."""

import hashlib
import json
from pathlib import Path

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def canonical(value: object) -> str:
    """The one JSON spelling of `value`."""
    return _ENCODER.encode(value)


def fingerprint(value: object) -> str:
    """A hash of any JSON value. Runs and recordings store it, so the scheme is fixed."""
    return "sha256:" + hashlib.sha256(canonical(value).encode()).hexdigest()


def file_fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def short(digest: str, length: int = 16) -> str:
    """The start of a fingerprint, for a file name or a table."""
    return digest.rpartition(":")[2][:length]

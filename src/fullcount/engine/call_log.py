"""The opt-in log of a feature's calls, one JSON object a line."""

import json
import os
import warnings
from datetime import UTC, datetime
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.outcome import Outcome

FORMAT = 1


class CallLog:
    """Several threads or processes can share one file, and it can be rotated at any time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._append(b"")
        except OSError as error:
            raise InputError(f"{path}: cannot write the log: {error.strerror}") from error

    def add(self, text: str, lang: str | None, outcome: Outcome) -> None:
        entry = {
            "format": FORMAT,
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            "text": text,
        }
        entry |= {"lang": lang} if lang else {}
        try:
            self._append(json.dumps(entry | outcome.to_json()).encode() + b"\n")
        except OSError as error:
            # The answer matters more than its record.
            warnings.warn(f"{self._path}: cannot write the log: {error.strerror}", stacklevel=1)

    def _append(self, data: bytes) -> None:
        # What people say to a program is private, so only the owner may read it.
        file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(file, data)
        finally:
            os.close(file)

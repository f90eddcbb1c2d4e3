"""The opt-in log of a feature's calls, one JSON object a line."""

import errno
import json
import os
import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from fullcount.core.context import Context
from fullcount.core.errors import InputError
from fullcount.core.outcome import Outcome

FORMAT = 1
_OPENING = re.compile(rb'\{"format": \d+, "at": "[^"]+", "fingerprint": ')


def is_a_log(content: bytes) -> bool:
    """By its first line, as a log may have any name, and gets another when it is rotated."""
    return _OPENING.match(content) is not None


class CallLog:
    """Several threads or processes can share one file, and it can be rotated at any time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._append(b"")
        except OSError as error:
            raise InputError(f"{path}: cannot write the log: {error.strerror}") from error

    def add(
        self, text: str, context: Context, outcome: Outcome, fingerprint: str, model: str
    ) -> None:
        text, outcome = outcome.kept(text)
        entry = {
            "format": FORMAT,
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            "fingerprint": fingerprint,
            "model": model,
            "text": text,
        }
        situation = {"lang": context.language, "area": context.area}
        entry |= {key: value for key, value in situation.items() if value}
        try:
            self._append(json.dumps(entry | outcome.to_json()).encode() + b"\n")
        except OSError as error:
            # The answer matters more than its record.
            warnings.warn(f"{self._path}: cannot write the log: {error.strerror}", stacklevel=1)

    def _append(self, data: bytes) -> None:
        # What people say to a program is private, so only the owner may read it.
        file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            if data and self._is_torn(os.fstat(file).st_size):
                data = b"\n" + data
            if os.write(file, data) < len(data):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        finally:
            os.close(file)

    def _is_torn(self, size: int) -> bool:
        """Whether a full disk or a crash left half a line, in this process or in another."""
        if size:
            with suppress(OSError), self._path.open("rb", buffering=0) as file:
                file.seek(size - 1)
                return file.read(1) not in (b"\n", b"")
        return False

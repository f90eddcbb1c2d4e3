"""Open a user's text file, however it was saved."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fullcount.core import limits
from fullcount.core.errors import InputError

_CHUNK = 1 << 20
# UTF-32's marks start with UTF-16's, so they come first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# What Windows-1252 text does not hold: bytes that it leaves undefined or hardly uses, runs of
# accented letters (another alphabet), or a character that is UTF-8 after all.
_NOT_WESTERN = re.compile(
    rb"[\x81\x83\x86-\x89\x8a\x8d-\x90\x98\x9a\x9d-\x9f]|[\x80-\xff]{3}|[\xc2-\xdf][\x80-\xbf]"
    rb"|[a-z][\xa1-\xad\xaf\xb1\xb3\xb5\xb6\xb8\xb9\xbb-\xbf][a-z]"
)


def lines(path: Path) -> Iterator[str]:
    """The file's lines, each ending in a newline if it had any kind of line end."""
    with _explaining(path):
        with path.open("rb") as raw:
            encoding = _encoding(raw, path)
        with path.open(encoding=encoding) as file:
            number = 0
            while line := file.readline(limits.LINE.most + 1):
                number += 1
                if len(line) > limits.LINE.most and not line.endswith("\n"):
                    raise InputError(f"{path}:{number}: the line is {limits.LINE.breach()}")
                if number == 1:
                    _refuse_fence(line, path)
                # Files that were joined keep each one's byte-order mark.
                yield line.lstrip("\ufeff")


def text(path: Path, limit: limits.Limit = limits.DOCUMENT) -> str:
    with _explaining(path):
        size = path.stat().st_size
        if size > limit.most:
            raise InputError(f"{path}: {limit.breach(size)}")
        with path.open("rb") as raw:
            encoding = _encoding(raw, path)
        whole = path.read_text(encoding).lstrip("\ufeff").rstrip("\x1a")
        _refuse_fence(whole, path)
        return whole


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {_cause(error)}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: the text is damaged ({error}); save it as UTF-8") from error


def _refuse_fence(start: str, path: Path) -> None:
    if start.startswith("```"):
        raise InputError(f"{path}:1: starts with a Markdown fence; remove the lines of backticks")


def _cause(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file"
    return (error.strerror or str(error)).lower()


def _encoding(file: BinaryIO, path: Path) -> str:
    if not file.seekable():
        raise InputError(f"{path}: is a pipe, but has to be read twice; save it to a file")
    head = file.read(4096)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if b"\0" in head:
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) < len(head) / 8 or min(even, odd) > max(even, odd) / 4:
            raise InputError(f"{path}: is not a text file; it holds NUL bytes")
        return "utf-16-le" if odd > even else "utf-16-be"
    bad_line = _first_line_outside_utf8(file)
    if bad_line is None:
        return "utf-8"
    file.seek(0)
    if any(_NOT_WESTERN.search(chunk) for chunk in iter(lambda: file.read(_CHUNK), b"")):
        raise InputError(
            f"{path}:{bad_line}: the encoding is neither UTF-8, UTF-16 nor Windows-1252; "
            "save the file as UTF-8"
        )
    return "cp1252"


def _first_line_outside_utf8(file: BinaryIO) -> int | None:
    file.seek(0)
    decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
    while True:
        chunk = file.read(_CHUNK)
        try:
            decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            return line + chunk[: error.start].count(b"\n")
        if not chunk:
            return None
        line += chunk.count(b"\n")

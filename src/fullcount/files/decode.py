"""Open a user's text file, however it was saved."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from fullcount.core import limits
from fullcount.core.errors import InputError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# With what Windows saves in the languages that have a pack, and in Japanese.
_ENCODINGS = (*_UNICODE, "cp1250", "cp1251", "cp1252", "gb18030", "cp932")
_NO_TEXT = "is not text that can be read; save the file as UTF-8"


def lines(path: Path, known: str | None = None) -> Iterator[str]:
    """Each ends in a newline if it had any kind of line end. `known` is the file's `encoding`."""
    with _explained(path), path.open(encoding=known or encoding(path)) as file:
        for number, line in enumerate(iter(partial(file.readline, limits.LINE.most + 1), ""), 1):
            if len(line) > limits.LINE.most and not line.endswith("\n"):
                raise InputError(f"{path}:{number}: the line is {limits.LINE.breach()}")
            yield _cleaned(line, path, number)


def text(path: Path, limit: limits.Limit = limits.DOCUMENT) -> str:
    if path.is_file() and (size := path.stat().st_size) > limit.most:
        raise InputError(f"{path}: {limit.breach(size)}")
    with _explained(path), path.open(encoding=encoding(path)) as file:
        return _cleaned(file.read(limit.most), path, 1)


def encoding(path: Path) -> str:
    import chardet

    if path.is_fifo():
        raise InputError(f"{path}: is a pipe, but has to be read twice; save it to a file")
    with _explained(path), path.open("rb") as file:
        size = min(path.stat().st_size, limits.DOCUMENT.most) + 1
        found = chardet.detect(file.read(size), max_bytes=size, include_encodings=_ENCODINGS)
    if not found["encoding"]:
        raise InputError(f"{path}: {_NO_TEXT}")
    _note_guess(path, found["encoding"])
    return found["encoding"]


def _cleaned(text: str, path: Path, line: int) -> str:
    if line == 1 and text.startswith("```"):
        raise InputError(f"{path}:1: starts with a Markdown fence; remove the lines of backticks")
    if "\0" in text:
        line += text.count("\n", 0, text.index("\0"))
        raise InputError(f"{path}:{line}: is not a text file; it holds NUL bytes")
    # Files that were joined keep each one's byte-order mark, and DOS marks a file's end.
    return text.lstrip("\ufeff").rstrip("\x1a")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except IsADirectoryError as error:
        raise InputError(f"{path}: is a folder, not a file") from error
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: {_NO_TEXT}") from error


@cache
def _note_guess(path: Path, encoding: str) -> None:
    """Only Unicode can be recognised for certain."""
    if encoding.lower() not in _UNICODE:
        note = "%s: read as %s; if its letters come out wrong, save the file as UTF-8"
        logging.getLogger("fullcount").warning(note, path, encoding)

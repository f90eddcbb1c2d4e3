"""Write a view to a file, whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TextIO

from fullcount.core.errors import InputError

_OWNER_ONLY = 0o600


def check(path: Path) -> None:
    """Refuse a place that cannot be written, before a long run rather than after it."""
    if str(path) == "-":
        return
    nearest = next(folder for folder in path.resolve().parents if folder.exists())
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if not nearest.is_dir() or not os.access(path if path.exists() else nearest, os.W_OK):
        raise InputError(f"{path}: cannot be written")


def private(path: Path) -> TextIO:
    """A new file that only its owner may read, as it holds what someone said. Lines go at once."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        number = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _OWNER_ONLY)
    except OSError as error:
        cause = "is there already; name a new file" if path.exists() else error.strerror
        raise InputError(f"{path}: {cause}") from error
    return os.fdopen(number, "w", encoding="utf-8", buffering=1)


def write_new(path: Path, chunks: Iterable[str]) -> None:
    """As `write`, to a `private` file that is not there yet."""
    if str(path) != "-":
        private(path).close()
    write(path, chunks, is_private=True)


def write(
    path: Path, chunks: Iterable[str], *, append: bool = False, is_private: bool = False
) -> None:
    """A path of "-" is standard output. A file keeps its mode, unless the text `is_private`."""
    if str(path) == "-":
        sys.stdout.writelines(chunks)
        return
    in_place = append or (path.exists() and not path.is_file())
    final = path if in_place else path.resolve()
    draft = final if in_place else final.with_name(f".{final.name}.{secrets.token_hex(4)}")
    opener = partial(os.open, mode=_OWNER_ONLY if is_private or final.exists() else 0o666)
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(
                draft, "a", encoding="utf-8", errors="backslashreplace", newline="", opener=opener
            ) as file:
                if is_private and draft.is_file():
                    draft.chmod(_OWNER_ONLY)
                elif not in_place and final.exists():
                    shutil.copymode(final, draft)
                file.writelines(chunks)
            if not in_place:
                draft.replace(final)
        finally:
            if not in_place:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error

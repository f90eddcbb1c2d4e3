"""The folder where converted models, fits and prompt states are kept. All of it can be rebuilt."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fullcount.core.errors import FullcountError, InputError
from fullcount.core.fingerprint import file_fingerprint, fingerprint, short


def root() -> Path:
    """It is made for its owner alone, as fits and prompt states hold the words of examples."""
    if chosen := os.environ.get("FULLCOUNT_CACHE"):
        folder = Path(chosen).expanduser()
    else:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fullcount"
    # Whatever has to write there reports a failure.
    with suppress(OSError):
        folder.mkdir(0o700, parents=True)
    return folder


def entry(shelf: str, key: object, suffix: str = "") -> Path:
    """Where the thing that `key` describes is kept."""
    return root() / shelf / (short(fingerprint(key), 24) + suffix)


def build_once(path: Path, build: Callable[[Path], object]) -> Path:
    """Have `build` make the file or folder `path`, unless it is there and undamaged."""
    if not is_intact(path):
        with locked(path):
            if not is_intact(path):
                drop(path)
                _publish(path, build)
                _seal(path)
    return path


def is_entry(path: Path) -> bool:
    return path.parent.parent == root()


def is_intact(path: Path) -> bool:
    """Whether `path` was built to the end, and still has the files that it had then."""
    try:
        digests = read_json(_seal_of(path))
        return path.exists() and all(digest(path / name) == was for name, was in digests.items())
    except (OSError, InputError):
        return False


@contextmanager
def locked(path: Path, variable: str = "FULLCOUNT_CACHE") -> Iterator[None]:
    """A second process waits, rather than writing the same entry too."""
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(path.name + ".lock")):
            yield
    except OSError as error:
        raise FullcountError(
            f"cannot write {path}: {error.strerror or error}. "
            f"Free some space, or set {variable} to another folder."
        ) from error


def _publish(path: Path, build: Callable[[Path], object]) -> None:
    """It appears whole or not at all."""
    partial = path.with_name(path.name + ".partial")
    _remove(partial)
    try:
        build(partial)
        partial.replace(path)
    finally:
        _remove(partial)


def keep(path: Path, build: Callable[[Path], object], *, most_bytes: int) -> None:
    """Store something that only saves time, and drop the oldest of its shelf past `most_bytes`."""
    with suppress(FullcountError, OSError), locked(path):
        _publish(path, build)
        held = 0
        for old in sorted(path.parent.glob(f"*{path.suffix}"), key=os.path.getmtime, reverse=True):
            held += old.stat().st_size
            if held > most_bytes and old != path:
                old.unlink()


def drop(path: Path) -> None:
    """Remove a damaged entry, so that it is built again."""
    with suppress(OSError):
        _seal_of(path).unlink(missing_ok=True)
        _remove(path)


def recall(key: object) -> Any:
    """The small JSON value noted under `key`, or None."""
    try:
        return json.loads(entry("notes", key, ".json").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None


def note(key: object, value: object) -> None:
    path = entry("notes", key, ".json")
    with suppress(FullcountError, OSError), locked(path):
        _publish(path, lambda partial: partial.write_text(json.dumps(value), encoding="utf-8"))


def read_json(path: Path) -> Any:
    """One of a model's own files, which are always UTF-8."""
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def stamp(path: Path) -> list[object]:
    """What changes when a file does, without reading it."""
    status = path.stat()
    return [str(path.resolve()), status.st_size, status.st_mtime_ns]


def digest(path: Path) -> str:
    """A file's fingerprint, worked out once: a gigabyte takes a second or more."""
    key = ["digest", stamp(path)]
    known = recall(key)
    if not isinstance(known, str):
        known = file_fingerprint(path)
        note(key, known)
    return known


def _seal(path: Path) -> None:
    """Record the fingerprint of each file of an entry, so that damage is noticed later."""
    files = [file for file in (path, *path.rglob("*")) if file.is_file()]
    digests = {file.relative_to(path).as_posix(): digest(file) for file in files}
    _publish(_seal_of(path), lambda partial: partial.write_text(json.dumps(digests), "utf-8"))


def _seal_of(path: Path) -> Path:
    return path.with_name(path.name + ".files")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)

"""A run's folder: its header, its cases, and one line for each thing that happened.

Nothing in it is ever rewritten. docs/formats.md describes each file.
"""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json, to_json

from fullcount.core.errors import FullcountError, InputError, other_format, suggest

FORMAT = 1
_TAG = re.compile(r"\w[\w.+=@-]{0,99}")
_LATEST = "latest"
_HEADER_KEYS = {
    "version", "target", "directory", "feature", "gate", "options", "cases", "passes", "machine",
    "notes", "tag", "created",
}  # fmt: skip

Line = dict[str, Any]


def encode(value: Any) -> str:
    """Compact JSON in ASCII. pydantic's writer is several times quicker, where it can do that."""
    try:
        if (data := to_json(value)).isascii():
            return data.decode()
    except ValueError:
        pass
    return json.dumps(value, separators=(",", ":"))


def readable(lines: Iterable[Line]) -> bytes:
    """JSON lines in UTF-8, for files that people open."""
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    return text.encode(errors="backslashreplace")


def _decode(raw: bytes) -> Any:
    try:
        return from_json(raw)
    except ValueError:
        # It refuses the lone surrogates that a reply may hold.
        return json.loads(raw)


class StoreError(FullcountError):
    """A run could not be written, as on a full disk."""


@dataclass(frozen=True)
class Run:
    folder: Path
    header: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def is_watch(self) -> bool:
        return "watch" in self.header

    def file(self, name: str) -> Iterator[Line]:
        return (line for _, line in self._read(name))

    def cases(self) -> Iterator[Line]:
        count = 0
        for _, case in self._read("cases.jsonl"):
            count += 1
            yield case
        if count != self.header["cases"]["count"]:
            raise InputError(
                f"{self.folder / 'cases.jsonl'}: has {count} cases, not the number planned"
            )

    def lines(self) -> Iterator[tuple[int, Line]]:
        """Each line of the results with where it starts. A torn last line is left out."""
        return self._read("results.jsonl")

    @contextmanager
    def reader(self) -> Iterator["LineReader"]:
        with (self.folder / "results.jsonl").open("rb") as file:
            yield LineReader(file)

    @contextmanager
    def writer(self) -> Iterator["Writer"]:
        from filelock import FileLock, Timeout

        try:
            with (
                FileLock(self.folder / ".lock", timeout=0),
                (self.folder / "results.jsonl").open("r+b", buffering=0) as file,
            ):
                yield Writer(file)
        except Timeout:
            raise InputError(f"{self.folder}: another process is still running it") from None

    def _read(self, name: str) -> Iterator[tuple[int, Line]]:
        path, offset = self.folder / name, 0
        try:
            with path.open("rb") as file:
                for number, raw in enumerate(file, 1):
                    if not raw.endswith(b"\n"):
                        return
                    try:
                        line = _decode(raw)
                    except (ValueError, RecursionError):
                        line = None
                    if not isinstance(line, dict):
                        raise InputError(f"{path}:{number}: the line is damaged")
                    yield offset, line
                    offset += len(raw)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error


class LineReader:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def at(self, offset: int) -> Line:
        self._file.seek(offset)
        line: Line = _decode(self._file.readline())
        return line


class Writer:
    """Each line goes to the system in one write, so that it outlives the process."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        whole = file.seek(0, os.SEEK_END)
        while whole:
            start = file.seek(max(whole - 65_536, 0))
            newline = file.read(whole - start).rfind(b"\n")
            whole = start + newline + 1
            if newline >= 0:
                break
        file.truncate(whole)
        file.seek(whole)

    def add(self, line: Line) -> None:
        data = (encode(line) + "\n").encode()
        try:
            while data:
                data = data[self._file.write(data) :]
            if line["type"] == "end":
                os.fsync(self._file.fileno())
        except OSError as error:
            raise StoreError(f"cannot write {self._file.name}: {error.strerror}") from error


def check_tag(runs: Path, tag: str | None) -> None:
    if tag is None:
        return
    if not _TAG.fullmatch(tag) or tag.lower() == _LATEST:
        raise InputError(
            f'the tag "{tag}" must be letters, digits, dots and dashes, and not "latest"'
        )
    if (runs / tag).exists():
        raise InputError(f'the tag "{tag}" is taken by {runs / tag}; a tag is never reused')


def create(
    runs: Path,
    tag: str | None,
    header: dict[str, Any],
    cases: IO[bytes],
    results: IO[bytes] | None = None,
    others: Mapping[str, bytes] | None = None,
) -> Run:
    """A new folder, which appears whole or not at all."""
    check_tag(runs, tag)
    now = datetime.now(UTC)
    folder = runs / (tag or f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")
    header = {
        **header,
        "format": FORMAT,
        "tag": tag,
        "created": now.isoformat(timespec="milliseconds"),
    }
    draft = runs / f".{secrets.token_hex(8)}"
    try:
        draft.mkdir(parents=True)
        (draft / "run.json").write_text(json.dumps(header, indent=1) + "\n", encoding="utf-8")
        for name, source in (("cases.jsonl", cases), ("results.jsonl", results)):
            with (draft / name).open("wb") as file:
                if source:
                    source.seek(0)
                    shutil.copyfileobj(source, file)
        for name, content in (others or {}).items():
            (draft / name).write_bytes(content)
        # Renaming onto a folder that holds files fails, so two runs cannot take one tag.
        draft.rename(folder)
    except OSError as error:
        shutil.rmtree(draft, ignore_errors=True)
        check_tag(runs, tag)
        raise InputError(
            f"cannot write a run under {runs}: {error.strerror}; see --runs-dir"
        ) from error
    try:
        draft.write_text(folder.name + "\n", encoding="utf-8")
        draft.replace(runs / _LATEST)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise StoreError(f"cannot write {runs / _LATEST}: {error.strerror}") from error
    return Run(folder, header)


def find(name: str, runs: Path) -> Run:
    """The run that a tag, a path or "latest" names."""
    for path in (runs / name, Path(name)):
        for pointer in (path, path / _LATEST):
            if pointer.name == _LATEST and pointer.is_file():
                named = pointer.read_text(encoding="utf-8", errors="replace").strip()
                if not _TAG.fullmatch(named) or not pointer.with_name(named).is_dir():
                    raise InputError(f"{pointer}: the latest run is gone; name another")
                return load(pointer.with_name(named))
        if (path / "run.json").is_file():
            return load(path)
        if path.name == "run.json" and path.is_file():
            return load(path.parent)
    known = [path.parent.name for path in runs.glob("[!.]*/run.json")]
    hint = suggest(name, known) if known else "; see --runs-dir"
    raise InputError(f'no run is named "{name}", here or under {runs}{hint}')


def load(folder: Path) -> Run:
    path = folder / "run.json"
    try:
        header = json.loads(path.read_text(encoding="utf-8"))
        version = header["format"]
        if version == FORMAT and not header.keys() >= _HEADER_KEYS:
            raise KeyError
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path}: is damaged, or not a run's header") from error
    if version != FORMAT:
        raise InputError(f"{path}: {other_format(version, FORMAT)}")
    return Run(folder, header)


def folders(runs: Path) -> list[Path]:
    """Every run's folder, oldest first."""

    def created(folder: Path) -> str:
        with suppress(InputError):
            return str(load(folder).header.get("created"))
        return ""

    return sorted((path.parent for path in runs.glob("[!.]*/run.json")), key=created)

"""A run's folder: its header, its cases, and one line for each thing that happened.

Nothing in it is ever rewritten. docs/formats.md describes each file.
"""

import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, Generic, TypeVar

import msgspec

from fullcount.core.errors import FullcountError, InputError, other_format, suggest
from fullcount.evaluate.records import FORMAT, End, Event, Header, encode

CASES, RESULTS = "cases.jsonl", "results.jsonl"
_TAG = re.compile(r"\w[\w.+=@-]{0,99}")
_LATEST = "latest"

HeaderType = TypeVar("HeaderType", bound=Header, covariant=True)
OtherHeader = TypeVar("OtherHeader", bound=Header)
Line = TypeVar("Line")
Write = Callable[[Event], None]


class StoreError(FullcountError):
    """A run could not be written, as on a full disk."""


@dataclass(frozen=True)
class Run(Generic[HeaderType]):
    folder: Path
    header: HeaderType

    @property
    def name(self) -> str:
        return self.folder.name

    def read_as(self, header: type[OtherHeader]) -> "Run[OtherHeader]":
        """The same run, with the keys that its own evaluation adds to the header."""
        return Run(self.folder, _header(self.folder, header))

    def lines(self, name: str, record: type[Line]) -> Iterator[tuple[int, Line]]:
        """Each line of a file with the offset where it starts. A torn last line is left out."""
        path, offset, decode = self.folder / name, 0, msgspec.json.Decoder(record).decode
        try:
            with path.open("rb") as file:
                for number, raw in enumerate(file, 1):
                    if not raw.endswith(b"\n"):
                        return
                    try:
                        line = decode(raw)
                    except (ValueError, msgspec.DecodeError, RecursionError):
                        line = _decoded_slowly(raw, record, f"{path}:{number}")
                    yield offset, line
                    offset += len(raw)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error

    def file(self, name: str, record: type[Line]) -> list[Line]:
        return [line for _, line in self.lines(name, record)]

    def cases(self, record: type[Line]) -> Iterator[tuple[int, Line]]:
        count = 0
        for case in self.lines(CASES, record):
            count += 1
            yield case
        if count != self.header.cases.count:
            raise InputError(f"{self.folder / CASES}: has {count} cases, not the number planned")

    @contextmanager
    def reader(self, name: str, record: type[Line]) -> Iterator[Callable[[int], Line]]:
        """A function that reads the line at an offset that `lines` gave."""
        path, decode = self.folder / name, msgspec.json.Decoder(record).decode
        with path.open("rb") as file:

            def line_at(offset: int) -> Line:
                file.seek(offset)
                try:
                    return decode(raw := file.readline())
                except msgspec.DecodeError:
                    return _decoded_slowly(raw, record, str(path))

            yield line_at

    @contextmanager
    def writer(self) -> Iterator[Write]:
        """A line that a killed process left unfinished is cut off first."""
        from filelock import FileLock, Timeout

        path = self.folder / RESULTS
        try:
            with FileLock(self.folder / ".lock", timeout=0), path.open("ab", buffering=0) as file:
                with path.open("rb") as lines:
                    file.truncate(sum(len(line) for line in lines if line.endswith(b"\n")))
                yield partial(_write, file)
        except Timeout:
            raise InputError(f"{self.folder}: another process is still running it") from None


def _decoded_slowly(raw: bytes, record: type[Line], where: str) -> Line:
    """msgspec's own parser refuses the lone surrogates that a reply may hold."""
    try:
        return msgspec.convert(json.loads(raw), record)
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{where}: the line is damaged") from error


def _write(file: IO[bytes], line: Event) -> None:
    """Each line goes to the system at once, so that it outlives the process."""
    data = encode(line) + b"\n"
    try:
        while data:
            data = data[file.write(data) :]
        if isinstance(line, End):
            os.fsync(file.fileno())
    except OSError as error:
        raise StoreError(f"cannot write {file.name}: {error.strerror}") from error


def check_tag(runs: Path, tag: str | None) -> None:
    if tag is None:
        return
    if not _TAG.fullmatch(tag) or tag.lower() == _LATEST:
        raise InputError(
            f'the tag "{tag}" must be letters, digits, dots and dashes, and not "latest"'
        )
    if (runs / tag).exists():
        raise InputError(f'the tag "{tag}" is taken by {runs / tag}; a tag is never reused')


def create(runs: Path, header: OtherHeader, files: Mapping[str, IO[bytes]]) -> Run[OtherHeader]:
    """A new folder, which appears whole or not at all. It is named by the header's tag."""
    tag, now = header.tag, datetime.now(UTC)
    check_tag(runs, tag)
    folder = runs / (tag or f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")
    header = msgspec.structs.replace(header, created=now.isoformat(timespec="milliseconds"))
    draft = runs / f".{secrets.token_hex(8)}"
    try:
        draft.mkdir(0o700, parents=True)  # It holds a copy of every case.
        written = json.dumps(msgspec.to_builtins(header), indent=1) + "\n"
        (draft / "run.json").write_text(written, encoding="utf-8")
        (draft / RESULTS).touch()
        for name, source in files.items():
            with (draft / name).open("wb") as file:
                source.seek(0)
                shutil.copyfileobj(source, file)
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


def find(name: str, runs: Path) -> Run[Header]:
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


def load(folder: Path) -> Run[Header]:
    return Run(folder, _header(folder, Header))


def _header(folder: Path, record: type[OtherHeader]) -> OtherHeader:
    path = folder / "run.json"
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] != FORMAT:
            raise InputError(f"{path}: {other_format(stored['format'], FORMAT)}")
        return msgspec.convert(stored, record)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, msgspec.MsgspecError) as error:
        raise InputError(f"{path}: is damaged, or not a run's header") from error


def folders(runs: Path) -> list[Path]:
    """Every run's folder, oldest first."""

    def created(folder: Path) -> str:
        with suppress(InputError):
            return load(folder).header.created
        return ""

    return sorted((path.parent for path in runs.glob("[!.]*/run.json")), key=created)

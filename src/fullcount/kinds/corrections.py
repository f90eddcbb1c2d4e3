"""A folder's corrections.jsonl. A change to it leaves every other line exactly as it was."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint, short
from fullcount.core.shape import Shape
from fullcount.core.text import identity, well_formed
from fullcount.engine import examples
from fullcount.files import cases
from fullcount.report import writing

# In the folder, which is all that two servers are sure to share.
_LOCK = ".corrections.lock"
_BLANK = "\ufeff\x1a \t\r\n"


@dataclass(frozen=True)
class Correction:
    text: str
    expected: Any
    lang: str | None = None
    # The speaker's room, and the turns that the text answered or followed on from.
    area: str | None = None
    earlier: Sequence[str] = ()

    @classmethod
    def of(cls, case: Case) -> "Correction":
        lang, area = (case.meta.get(key) for key in ("lang", "area"))
        earlier = case.meta.get("earlier") or []
        if not isinstance(earlier, list) or not all(isinstance(turn, str) for turn in earlier):
            raise InputError(f'{case.where}: "earlier" must be a list of texts')
        return cls(case.text, case.expected, lang and str(lang), area and str(area), earlier)

    @property
    def meta(self) -> dict[str, Any]:
        """Its situation, under the keys that a case has for it."""
        given = {"lang": self.lang, "area": self.area, "earlier": list(self.earlier)}
        return {key: value for key, value in given.items() if value}

    @property
    def id(self) -> str:
        """A text has one correction at most in each situation."""
        text, situation = identity(self.text), examples.situation(self.meta)
        return short(fingerprint([text, situation] if situation else text), 12)

    def key(self, language: str) -> str:
        """Its id, if a text that names no language is taken to be in this one."""
        return replace(self, lang=self.lang or language).id

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "text": self.text, "expected": self.expected, **self.meta}


@dataclass(frozen=True)
class CorrectionsFile:
    """As it was when read: each line with its ending, and the correction that it holds, if any."""

    lines: Sequence[tuple[str, Correction | None]] = ()

    @classmethod
    def read(cls, folder: Path, shape: Shape) -> "CorrectionsFile":
        """For a change, which needs the file to be what its name says."""
        path = folder / examples.CORRECTIONS
        while content := _content(path):
            found = _cases(path, shape)
            # Otherwise it was replaced between the two readings, and the line numbers are wrong.
            if content == _content(path):
                held = {int(case.where.rpartition(":")[2]): Correction.of(case) for case in found}
                lines = dict(enumerate(io.StringIO(content, newline=""), 1))
                starts = {n: bare[0] for n, line in lines.items() if (bare := line.strip(_BLANK))}
                if len(held) < len(found) or starts != dict.fromkeys(held, "{"):
                    raise InputError(f"{path}: must have one whole correction on each line")
                return cls([(line, held.get(number)) for number, line in lines.items()])
        return cls()

    @property
    def corrections(self) -> list[Correction]:
        return [one for _, one in self.lines if one]

    def without(self, is_gone: Callable[[Correction], bool]) -> "CorrectionsFile":
        return CorrectionsFile([(line, c) for line, c in self.lines if not (c and is_gone(c))])

    def with_added(self, added: Sequence[Correction], language: str) -> "CorrectionsFile":
        new = {one.key(language): one for one in added}
        lines = list(self.without(lambda old: old.key(language) in new).lines)
        if lines and not lines[-1][0].endswith(("\n", "\r")):
            lines.append(("\n", None))
        for one in new.values():
            lines.append((well_formed(json.dumps(one.to_json(), ensure_ascii=False)) + "\n", one))
        return CorrectionsFile(lines)

    def write(self, folder: Path) -> None:
        path = folder / examples.CORRECTIONS
        if self.corrections:
            writing.write(path, (line for line, _ in self.lines), is_private=not path.exists())
        else:
            path.unlink(missing_ok=True)


def saved(folder: Path, shape: Shape) -> list[Correction]:
    return list(map(Correction.of, _cases(folder / examples.CORRECTIONS, shape)))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One change at a time, among all the threads and processes that share the folder."""
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / _LOCK))
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from error
        yield


def _cases(path: Path, shape: Shape) -> list[Case]:
    return list(cases.read(path, replace(shape, columns={}), [])) if path.exists() else []


def _content(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeError:
        raise InputError(f"{path}: save the file as UTF-8") from None

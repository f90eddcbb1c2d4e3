"""JSON and YAML files as Documents, so that a problem in one is given its line."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fullcount.core import limits, strict_json
from fullcount.core.errors import InputError
from fullcount.files import decode, rows, yaml_rows
from fullcount.files.toml import Document, Keys

_BETWEEN = re.compile(r"[\s,:]*")


def read(path: Path, holding: str) -> Document:
    """Keys are read without their letter case and stray spaces. `holding` words the error."""
    source = decode.text(path, limits.SETTINGS)
    if path.suffix.lower() in (".yaml", ".yml"):
        written = [one for one in yaml_rows.documents(path) if one is not None]
        raw = written[0] if len(written) == 1 else None
        kind: type[_Json] | type[_Yaml] = _Yaml
    else:
        raw, kind = rows.json_document(path), _Json
    if not isinstance(raw, dict):
        raise InputError(f"{path}:1: must be one object with {holding}")
    return kind(path, source, tidied(raw), raw)


def tidied(value: Any) -> Any:
    if isinstance(value, dict):
        return {_tidy(key): tidied(item) for key, item in value.items()}
    return [tidied(item) for item in value] if isinstance(value, list) else value


def _tidy(key: object) -> str:
    return re.sub(r"[\s-]+", "_", str(key).strip().lower())


@dataclass(frozen=True)
class _Json(Document):
    raw: Any

    def line(self, keys: Keys) -> int:
        at = self._past(0)
        for key in keys:
            if (inner := self._find(at, key)) is None:
                break
            at = inner
        return self.source.count("\n", 0, at) + 1

    def _find(self, at: int, key: str | int) -> int | None:
        """Where the value of `key` starts, in the list or object that starts at `at`."""
        opening, index = self.source[at], 0
        at = self._past(at + 1)
        while opening in "[{" and self.source[at] not in "]}":
            name: str | int = index
            if opening == "{":
                written, end = strict_json.DECODER.raw_decode(self.source, at)
                name, at = _tidy(written), self._past(end)
            if name == key:
                return at
            at, index = self._past(strict_json.DECODER.raw_decode(self.source, at)[1]), index + 1
        return None

    def _past(self, at: int) -> int:
        return _BETWEEN.match(self.source, at).end()  # type: ignore[union-attr]


@dataclass(frozen=True)
class _Yaml(Document):
    raw: Any

    def line(self, keys: Keys) -> int:
        value, line = self.raw, 1
        for key in keys:
            if isinstance(value, list) and isinstance(key, int):
                value = value[key]
                line = yaml_rows.line_of(value, line)
            elif isinstance(value, yaml_rows.PlacedMapping):
                written = next((name for name in value if _tidy(name) == key), "")
                line, value = value.lines.get(written, line), value.get(written, value)
        return line

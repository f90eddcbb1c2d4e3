"""JSON and YAML files as Documents, so that a problem in one is given its line."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.files import decode, rows
from fullcount.files.toml import Document, Keys


def read(path: Path, holding: str, *, tidies: bool = True) -> Document:
    """With `tidies`, keys lose their letter case and stray spaces. `holding` words the error."""
    source = decode.text(path, limits.SETTINGS)
    if path.suffix.lower() in rows.YAML:
        from fullcount.files import yaml_rows

        written = [one for one in yaml_rows.documents(path)[0] if one is not None]
    else:
        written = [rows.json_document(path)]
    if len(written) != 1 or not isinstance(written[0], dict):
        raise InputError(f"{path}:1: must be one object with {holding}")
    return _Nested(path, source, tidied(written[0]) if tidies else written[0])


def tidied(value: Any) -> Any:
    if isinstance(value, dict):
        return {_tidy(key): tidied(item) for key, item in value.items()}
    return [tidied(item) for item in value] if isinstance(value, list) else value


def _tidy(key: object) -> str:
    return re.sub(r"[\s-]+", "_", str(key).strip().lower())


class _Nested(Document):
    def line(self, keys: Keys) -> int:
        nearest = (tuple(map(_tidy, keys[:depth])) for depth in range(len(keys), 0, -1))
        return next(filter(None, map(self._lines.get, nearest)), 1)

    @cached_property
    def _lines(self) -> dict[tuple[str, ...], int]:
        from fullcount.files import line_numbers

        find = (
            line_numbers.in_yaml if self.path.suffix.lower() in rows.YAML else line_numbers.in_json
        )
        return {tuple(map(_tidy, place[1:])): line for place, line in find(self.source)}

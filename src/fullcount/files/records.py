"""A record of a file, and what the readers of each format share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fullcount.core.errors import InputError

# The keys under which a JSON or YAML document may keep its list.
LIST_KEYS = ("cases", "examples", "data", "rows", "items", "tests")

# Says whether these cells are a table's header.
IsHeader = Callable[[Sequence[str]], bool]


class NoHeaderError(InputError):
    """A table has no header. The message advises on cases, so other readers word their own."""


@dataclass(frozen=True, slots=True)
class Row:
    """A record and the line that it starts on; or, with `problem`, why that line is not one."""

    line: int
    value: Any = None
    problem: str | None = None
    # A table's cells are all text, whatever they stand for.
    is_cells: bool = False
    sheet: str = ""
    # Semicolons part the cells where a comma is the decimal mark.
    has_semicolons: bool = False
    # The names that several columns have, in lower case. That is the row's `problem`, but a reader
    # that uses none of them may take its `value`.
    repeated: tuple[str, ...] = ()


def listed(document: Any, path: Path) -> list[Any]:
    """The list of records in a document."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError(f"{path}:1: must hold a list of records")
    keys = [key for key in LIST_KEYS if isinstance(document.get(key), list)]
    if len(keys) > 1:
        raise InputError(f"{path}:1: holds several lists ({', '.join(keys)}); keep one a file")
    return list(document[keys[0]]) if keys else [document]

"""A record of a file, and what the readers of each format share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from fullcount.core.errors import InputError
from fullcount.files.cells import Cells

# The keys under which a JSON or YAML document may keep its list.
_LIST_KEYS = ("cases", "examples", "data", "rows", "items", "tests")

# The keys and list indices that lead to a value, and the line of each such place.
Place = tuple[str | int, ...]
Lines = Mapping[Place, int]

# How far down a header is looked for, past titles and blank rows.
HEADER_WITHIN = 30
# Says whether these cells are a table's header.
IsHeader = Callable[[Sequence[str]], bool]


class NoHeaderError(InputError):
    """A table has no header. The message advises on cases, so other readers word their own."""


class Row(Struct, frozen=True):
    """A record and the line that it starts on; or, with `problem`, why that line is not one.

    A table's record is a list of cells until its header has named them.
    """

    line: int
    value: Any = None
    problem: str | None = None
    sheet: str = ""
    # For a table, whose cells are all text: what gives each the value that it stands for.
    cells: Cells | None = None
    # The names that several columns have, in lower case. That is the row's `problem`, but a reader
    # that uses none of them may take its `value`.
    repeated: tuple[str, ...] = ()


def listed(document: Any, path: Path, lines: Lines, place: Place) -> Iterator[Row]:
    """The records of the document at this place: its list, the one that it holds, or itself."""
    if not isinstance(document, list | dict):
        raise InputError(f"{path}:1: must hold a list of records")
    if isinstance(document, dict):
        keys = [key for key in _LIST_KEYS if isinstance(document.get(key), list)]
        if len(keys) > 1:
            raise InputError(f"{path}:1: holds several lists ({', '.join(keys)}); keep one a file")
        document, place = (document[keys[0]], (*place, keys[0])) if keys else ([document], place)
    first = lines.get(place, 1)
    return (Row(lines.get((*place, at), first), item) for at, item in enumerate(document))

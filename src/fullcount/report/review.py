"""Texts for a person to review."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from fullcount.core.text import visible
from fullcount.report import spreadsheet


def chunks(
    entries: Sequence[dict[str, Any]], *, as_csv: bool, first: Sequence[str] = ()
) -> Iterator[str]:
    """A table has the `first` columns, even if no entry has."""
    if as_csv:
        columns = list(dict.fromkeys([*first, *(key for entry in entries for key in entry)]))
        yield spreadsheet.heading(columns)
        yield from (spreadsheet.row(entry.get(key) for key in columns) for entry in entries)
        return
    for entry in entries:
        readable = json.dumps(entry, ensure_ascii=False)
        yield (readable if visible(readable) == readable else json.dumps(entry)) + "\n"

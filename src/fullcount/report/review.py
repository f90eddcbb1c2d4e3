"""Unlabelled cases for a person to review."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from fullcount.core.text import visible
from fullcount.report import spreadsheet

_COLUMNS = ("text", "expected", "lang", "why", "answer", "seen")


def chunks(entries: Sequence[dict[str, Any]], *, as_csv: bool) -> Iterator[str]:
    if as_csv:
        columns = (*_COLUMNS, "area") if any("area" in one for one in entries) else _COLUMNS
        yield spreadsheet.heading(columns)
        yield from (spreadsheet.row(entry.get(key) for key in columns) for entry in entries)
        return
    for entry in entries:
        readable = json.dumps(entry, ensure_ascii=False)
        yield (readable if visible(readable) == readable else json.dumps(entry)) + "\n"

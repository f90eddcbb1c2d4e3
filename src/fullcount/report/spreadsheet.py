"""A run's cases as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from fullcount.core.text import visible
from fullcount.evaluate.summary import Summary
from fullcount.report import out

_COLUMNS = (
    "id", "text", "correct", "expected", "output", "reason", "status", "stage", "attempts",
    "tool_calls", "confidence", "ms", "leaked",
)  # fmt: skip
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def chunks(summary: Summary) -> Iterator[str]:
    yield heading(["model", "subject", *_COLUMNS])
    for result in summary.results:
        subject = f"through {result.round_trip}" if result.round_trip else result.subject
        for one in summary.walk(result):
            case = out.case(one)
            yield row([result.model, subject, *(case[column] for column in _COLUMNS)])


def heading(names: Iterable[str]) -> str:
    # Without the byte-order mark, Excel misreads anything but ASCII.
    return "\ufeff" + row(names)


def row(values: Iterable[Any]) -> str:
    line = io.StringIO()
    # All quoted, so that a spreadsheet set to split at semicolons cannot cut a formula out of one.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else visible(json.dumps(value, ensure_ascii=False))
    return "'" * value.lstrip().startswith(_FORMULA_STARTS) + visible(value)

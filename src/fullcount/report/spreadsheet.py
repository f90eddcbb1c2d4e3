"""A run's cases as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from fullcount.core.text import visible
from fullcount.evaluate.report import Report
from fullcount.files import formulas


def chunks(report: Report) -> Iterator[str]:
    yield heading(report.columns)
    yield from (row(one.cells) for result in report.results for one in result.rows())


def heading(names: Iterable[str]) -> str:
    # Without the byte-order mark, Excel misreads anything but ASCII.
    return "\ufeff" + row(names)


def row(values: Iterable[Any], is_read_back: bool = False) -> str:
    """In a file that `is_read_back`, a text keeps its lines, and a mark can be taken off again."""
    line = io.StringIO()
    # All quoted, so that a spreadsheet set to split at semicolons cannot cut a formula out of one.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(_cell(one, is_read_back) for one in values)
    return line.getvalue()


def _cell(value: Any, is_read_back: bool) -> str:
    if not isinstance(value, str):
        return "" if value is None else visible(json.dumps(value, ensure_ascii=False))
    mark, kept = (formulas.MARK, "\t\r\n") if is_read_back else ("'", "")
    return mark * formulas.looks_like_one(value) + visible(value, kept)

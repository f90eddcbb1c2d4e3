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


def row(values: Iterable[Any], kept: str = "") -> str:
    line = io.StringIO()
    # All quoted, so that a spreadsheet set to split at semicolons cannot cut a formula out of one.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(_cell(value, kept) for value in values)
    return line.getvalue()


def _cell(value: Any, kept: str) -> str:
    if not isinstance(value, str):
        return "" if value is None else visible(json.dumps(value, ensure_ascii=False))
    return formulas.mark(value) + visible(value, kept)

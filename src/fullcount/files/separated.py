"""A CSV or TSV file's records. Python's csv reads them, in the first dialect that fits the file.

Nothing is guessed from how often a character comes, which in people's texts means nothing.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from fullcount.core import limits
from fullcount.files import decode
from fullcount.files.records import HEADER_WITHIN, IsHeader, Row

_SEPARATORS = ",\t;|"
# The unusual ways in which csv.writer can be told to quote.
_UNUSUAL = [
    {**marks, "quoting": quoting}
    for marks in ({"escapechar": "\\", "doublequote": False}, {"quotechar": "'"})
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONE)
]

# Gives the file's lines afresh.
Source = Callable[[], Iterable[str]]


def read(path: Path, is_header: IsHeader) -> tuple[str, Iterator[Row]]:
    """The separator, and each record or else why its line is none."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE.most))
    saved = partial(decode.lines, path, decode.encoding(path))
    separator, start, header = _header(list(islice(saved(), HEADER_WITHIN)), is_header)
    usual = {"delimiter": separator}
    ways = (partial(_records, lines, start, dialect) for lines, dialect in _ways(saved, separator))
    fitting = (records for records in ways if _fits(records(), start, len(header)))
    # A file that fits none is told what is wrong with it in the usual dialect.
    records = next(fitting, partial(_records, saved, start, usual))
    return separator, _without_joined_rows(records, separator)


def _ways(saved: Source, separator: str) -> Iterator[tuple[Source, dict[str, Any]]]:
    """The dialects to try. An unusual one has to be the very one that the file was written in."""
    usual = {"delimiter": separator}
    yield saved, usual
    text = "".join(saved())
    dialects = ({**usual, **unusual} for unusual in _UNUSUAL)
    yield from ((saved, dialect) for dialect in dialects if _was_written_in(dialect, text))
    # Spaces after a closing quote are stray, like any others around a cell.
    stray = re.compile(rf'" +(?={re.escape(separator)}|$)')
    yield lambda: (stray.sub('"', line) for line in saved()), usual
    if separator == "\t" and '""' not in text:
        # Tab-separated files are often written with no quoting at all.
        yield saved, {**usual, "quoting": csv.QUOTE_NONE}


def _was_written_in(dialect: dict[str, Any], text: str) -> bool:
    again = io.StringIO()
    with suppress(csv.Error):
        rows = csv.reader(io.StringIO(text), **dialect)
        csv.writer(again, lineterminator="\n", **dialect).writerows(rows)
    has_marks = (dialect.get("escapechar") or dialect["quotechar"]) in text
    return has_marks and again.getvalue().rstrip("\n") == text.rstrip("\n")


def _header(top: list[str], is_header: IsHeader) -> tuple[str, int, list[str]]:
    """The separator that gives the first and widest header, its line, and its cells."""
    found = [
        (separator, record.line, record.value)
        for separator in _SEPARATORS
        for record in _records(lambda: top, 1, {"delimiter": separator, "strict": False})
        if not record.problem and is_header(record.value)
    ]
    return min(found, key=lambda one: (one[1], -len(one[2])), default=(",", HEADER_WITHIN, [""]))


def _records(source: Source, start: int, dialect: dict[str, Any]) -> Iterator[Row]:
    """The lines above `start` are titles, in which a quote means nothing."""
    lines = iter(source())
    for line, title in enumerate(islice(lines, start - 1), 1):
        yield Row(line, title.strip().split(dialect["delimiter"]))
    reader = csv.reader(lines, **{"skipinitialspace": True, "strict": True, **dialect})
    while True:
        line = start + reader.line_num
        try:
            yield Row(line, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            is_unclosed = "end of data" in str(error) or start + reader.line_num > line + 1
            cause = "a quote is never closed" if is_unclosed else "text follows a closing quote"
            yield Row(line, problem=f'{cause}; write a quote inside a quoted cell as ""')


def _fits(records: Iterable[Row], start: int, width: int) -> bool:
    """Whether every record is whole and no wider than the header, and that has lost its quotes."""
    for record in records:
        if record.problem:
            return False
        if record.line == start and all(cell.startswith("'") for cell in record.value):
            return False
        if record.line > start and "".join(record.value[width:]).strip():
            return False
    return True


def _without_joined_rows(records: Callable[[], Iterator[Row]], separator: str) -> Iterator[Row]:
    """Two stray quotes make one record of several rows, which is refused.

    Each of its lines then has all the columns, and a label that its column has in another row.
    """

    @cache
    def known() -> set[tuple[int, str]]:
        return {one for record in records() for one in enumerate(record.value or ())}

    for record in records():
        if (taken := _taken_in(record.value or [], separator)) and taken & known():
            last = record.line + "".join(record.value).count("\n")
            problem = f"a quote opens here and takes in the rows down to line {last}"
            record = Row(record.line, problem=f'{problem}; close it, or write a quote as ""')
        yield record


def _taken_in(cells: list[str], separator: str) -> set[tuple[int, str]]:
    """If a record's lines each have all the columns: the cells that a quote would have hidden."""
    lines = [line.split(separator) for line in separator.join(cells).split("\n") if line.strip()]
    if len(lines) < 2 or any(len(line) != len(cells) for line in lines):
        return set()
    opened = next(at for at, cell in enumerate(cells) if "\n" in cell)
    after = {pair for line in lines[:-1] for pair in enumerate(line) if pair[0] > opened}
    before = {pair for line in lines[1:] for pair in enumerate(line) if pair[0] < opened}
    return {pair for pair in after | before if pair[1].strip()}

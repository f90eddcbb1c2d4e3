"""CSV, TSV and xlsx files as rows of named cells."""

import csv
import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.core.text import clip
from fullcount.files import decode
from fullcount.files.records import IsHeader, NoHeaderError, Row

_SEPARATORS = ",\t;|"
# How far down a header is looked for, past titles and blank rows.
_HEADER_WITHIN = 30
# The XML inside a workbook is about this many times larger than the file.
_XLSX_EXPANSION = 10
_NO_HEADER = (
    "no header row names a column for the text{}. "
    "Name the columns text and intent, or say which they are: --columns text=NAME,intent=NAME"
)

Cells = tuple[int, list[str]]


def read(path: Path, is_header: IsHeader, notes: list[str]) -> Iterator[Row]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _workbook(path, is_header, notes)
    return _separated(path, is_header, notes)


def _separated(path: Path, is_header: IsHeader, notes: list[str]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE.most))
    top = list(itertools.islice(decode.lines(path), _HEADER_WITHIN))
    if not "".join(top).strip():
        return
    for number, line in enumerate(top):
        splits = [(next(csv.reader([line], delimiter=s), []), s) for s in _SEPARATORS]
        cells, separator = max(splits, key=lambda split: (is_header(split[0]), len(split[0])))
        if is_header(cells):
            above = [text.strip(f"{separator} \n") for text in top[:number]]
            _note_title([text for text in above if not text.startswith("sep=")], path, notes)
            yield from _named(_records(path, number, separator), path, "")
            return
    first = clip(next(line for line in top if line.strip()).strip(), 80)
    raise NoHeaderError(f"{path}:1: {_NO_HEADER.format(f' (the first row is: {first})')}")


def _records(path: Path, skip: int, separator: str) -> Iterator[Cells | Row]:
    lines: Iterator[str] = itertools.islice(decode.lines(path), skip, None)
    if separator == "\t":
        lines = map(_with_plain_quotes_kept, lines)
    else:
        # Spaces after a closing quote are stray, like any others around a cell.
        stray = re.compile(
            rf'(?<=[^"]") +(?={re.escape(separator)}"|{re.escape(separator)}[^"]*$|$)'
        )
        lines = (stray.sub("", line) if '" ' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = skip + reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            unclosed = "end of data" in str(error) or skip + reader.line_num > line
            cause = "a quote is never closed" if unclosed else "text follows a closing quote"
            yield Row(line, problem=f'{cause}; write a quote inside a quoted cell as ""')


def _with_plain_quotes_kept(line: str) -> str:
    """Tab-separated files are often written without quoting, so a cell may just start with one."""
    if '"' not in line:
        return line
    return (
        "\t".join(
            '"' + cell.replace('"', '""') + '"' if re.match(r'"[^"]+"[^"]', cell.strip()) else cell
            for cell in line.rstrip("\n").split("\t")
        )
        + "\n"
    )


def _named(records: Iterable[Cells | Row], path: Path, sheet: str) -> Iterator[Row]:
    """Rows keyed by the first record, which is the header."""
    header: list[str] | None = None
    for record in records:
        if isinstance(record, Row):
            yield record
            continue
        line, cells = record[0], [cell.strip() for cell in record[1]]
        if header is None:
            header = cells
            folded = [name.casefold() for name in header if name]
            if twice := next((name for name in folded if folded.count(name) > 1), None):
                raise InputError(f'{path}:{line}: two columns are named "{twice}"')
        elif any(cells[len(header) :]):
            problem = (
                f"has {len(cells)} cells but the header has {len(header)}; "
                "put quotes around a cell that holds the separator"
            )
            yield Row(line, problem=problem, sheet=sheet)
        elif any(cells) and cells != header:
            named = itertools.zip_longest(header, cells[: len(header)], fillvalue="")
            value = {name or f"column {n}": cell for n, (name, cell) in enumerate(named, 1)}
            yield Row(line, value, is_cells=True, sheet=sheet)


def _workbook(path: Path, is_header: IsHeader, notes: list[str]) -> Iterator[Row]:
    found = False
    try:
        for title, records in _sheets(path):
            above: list[str] = []
            for line, cells in itertools.islice(records, _HEADER_WITHIN):
                if is_header(cells):
                    _note_title(above, path, notes)
                    found = True
                    yield from _named(itertools.chain([(line, cells)], records), path, title)
                    break
                above.append(" ".join(cells).strip())
            else:
                if any(above):
                    notes.append(f'{path}: the sheet "{title}" has no header, and was not read')
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except Exception as error:  # openpyxl lets whatever its parsers raise through.
        raise InputError(f"{path}: not a readable xlsx workbook ({error})") from error
    if not found:
        raise NoHeaderError(f"{path}:1: {_NO_HEADER.format('')}")


def _sheets(path: Path) -> Iterator[tuple[str, Iterator[Cells]]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist()) // _XLSX_EXPANSION
    if size > limits.DOCUMENT.most:
        raise InputError(f"{path}: {limits.DOCUMENT.breach(size)}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    try:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some writers state a size that is too small.
            values = enumerate(sheet.iter_rows(values_only=True), 1)
            yield sheet.title, ((line, [_shown(cell) for cell in row]) for line, row in values)
    finally:
        book.close()


def _shown(cell: Any) -> str:
    """A cell as a person would have typed it."""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    if isinstance(cell, datetime.time) and not cell.second:
        return cell.strftime("%H:%M")
    return "" if cell is None else str(cell)


def _note_title(above: list[str], path: Path, notes: list[str]) -> None:
    if title := " / ".join(filter(None, above)):
        notes.append(f'{path}: passed over the text above the header: "{clip(title, 60)}"')

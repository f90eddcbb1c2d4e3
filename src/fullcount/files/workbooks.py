"""The visible sheets of an xlsx workbook, as a person sees their cells."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.files.records import Row

# The XML inside a workbook is about this many times larger than the file.
_EXPANSION = 10


def sheets(path: Path, notes: list[str]) -> list[tuple[str, Iterator[Row]]]:
    """Each sheet's title, and its rows."""
    try:
        return [(title, iter(list(rows))) for title, rows in _sheets(path, notes)]
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except Exception as error:  # openpyxl lets whatever its parsers raise through.
        raise InputError(f"{path}: not a readable xlsx workbook ({error})") from error


def _sheets(path: Path, notes: list[str]) -> Iterator[tuple[str, Iterator[Row]]]:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist()) // _EXPANSION
    if size > limits.DOCUMENT.most:
        raise InputError(f"{path}: {limits.DOCUMENT.breach(size)}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    try:
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _rows(sheet, f"{path}[{sheet.title}]")
            else:
                notes.append(f'{path}: the sheet "{sheet.title}" is hidden, and was not read')
    finally:
        book.close()


def _rows(sheet: Any, where: str) -> Iterator[Row]:
    """A cell that is merged over several rows gives its value to each."""
    starts = _merged_ranges(sheet, where)
    # For each column: the last row of the merged cell that is open in it, and that cell's value.
    merged: dict[int, tuple[int, str]] = {}
    sheet.reset_dimensions()  # Some writers state a size that is too small.
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = {column: _shown(cell) for column, cell in enumerate(row, 1)}
        merged |= {r.min_col: (r.max_row, cells.get(r.min_col, "")) for r in starts.get(line, ())}
        if any(cells.values()):
            cells |= {column: value for column, (last, value) in merged.items() if line <= last}
        yield Row(line, [cells.get(at, "") for at in range(1, max(cells, default=0) + 1)])


def _merged_ranges(sheet: Any, where: str) -> dict[int, list[CellRange]]:
    """By their first row. It also refuses a formula that was saved without its value.

    openpyxl's streaming mode shows neither of these, so they are read from the sheet's XML.
    """
    starts: dict[int, list[CellRange]] = {}
    with sheet._get_source() as source:
        for _, element in ElementTree.iterparse(source):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                merged = CellRange(element.attrib["ref"])
                starts.setdefault(merged.min_row, []).append(merged)
            elif tag == "c" and element.find("{*}f") is not None:
                # A formula that gives an empty text has the type "str".
                if not element.findtext("{*}v") and element.get("t") != "str":
                    raise InputError(
                        f"{where}: cell {element.get('r')} is a formula with no saved value; "
                        "open the file in a spreadsheet program, and save it"
                    )
            elif tag == "row":
                element.clear()
    return starts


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

"""CSV, TSV and xlsx files as rows of named cells."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path

from fullcount.core.text import clip
from fullcount.files import formulas, separated
from fullcount.files.cells import Cells
from fullcount.files.records import HEADER_WITHIN, IsHeader, NoHeaderError, Row

_NO_HEADER = (
    "no header row names a column for the text{}. "
    "Name the columns text and intent, or say which they are: --columns text=NAME,intent=NAME"
)


def read(path: Path, is_header: IsHeader, notes: list[str]) -> Iterator[Row]:
    """The rows under each sheet's header. A CSV file is one sheet, without a title."""
    separator, has_header, headless = "", False, dict[str, str]()
    sheets: Iterable[tuple[str, Iterator[Row]]]
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from fullcount.files import workbooks

        sheets = workbooks.sheets(path, notes)
    else:
        separator, records = separated.read(path, is_header)
        sheets = [("", map(_unmarked, records))]
    for title, records in sheets:
        header, above = _header(records, is_header)
        if header:
            has_header = True
            if passed := clip(" / ".join(above), 60):
                notes.append(f'{path}: passed over the text above the header: "{passed}"')
            yield from _named(header, records, title, Cells(has_semicolons=separator == ";"))
        elif above:
            headless[title] = clip(above[0], 80)
    if headless and not has_header:
        first = f" (the first row is: {next(iter(headless.values()))})"
        raise NoHeaderError(f"{path}:1: {_NO_HEADER.format(first)}")
    notes += [f'{path}: the sheet "{title}" has no header, and was not read' for title in headless]


def _unmarked(record: Row) -> Row:
    return record if record.problem else Row(record.line, [*map(formulas.unmarked, record.value)])


def _header(records: Iterator[Row], is_header: IsHeader) -> tuple[list[str], list[str]]:
    """Take records up to the header. Gives its cells, if there is one, and the texts above it."""
    above: list[str] = []
    for record in islice(records, HEADER_WITHIN):
        cells = [record.problem] if record.problem else record.value
        if is_header(cells):
            return [cell.strip() for cell in cells], above
        text = ", ".join(cell for cell in cells if cell.strip())
        if text and not text.startswith("sep="):
            above.append(text)
    return [], above


def _named(header: list[str], records: Iterable[Row], sheet: str, reader: Cells) -> Iterator[Row]:
    counts = Counter(name.casefold() for name in header if name)
    repeated = tuple(name for name, count in counts.items() if count > 1)
    twice = f'two columns are named "{repeated[0]}"' if repeated else None
    names = [name or f"column {n}" for n, name in enumerate(header, 1)]
    for record in records:
        line, cells = record.line, [cell.strip() for cell in record.value or ()]
        if record.problem:
            yield record
        elif any(cells[len(header) :]):
            problem = (
                f"has {len(cells)} cells but the header has {len(header)}; "
                "put quotes around a cell that holds the separator"
            )
            yield Row(line, problem=problem, sheet=sheet)
        elif any(cells) and cells != header:
            value = dict(zip_longest(names, cells[: len(names)], fillvalue=""))
            yield Row(line, value, twice, sheet, reader, repeated)

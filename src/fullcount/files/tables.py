"""CSV, TSV and xlsx files as rows of named cells."""

import contextlib
import csv
import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.core.text import clip
from fullcount.files import decode
from fullcount.files.records import IsHeader, NoHeaderError, Row

_SEPARATORS = ",\t;|"
# How far down a header is looked for, past titles and blank rows.
_HEADER_WITHIN = 30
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
            yield from _named(_records(path, number, separator), "", separator == ";")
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
    known = functools.cache(lambda: _one_line_cells(path, separator))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = skip + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            unclosed = "end of data" in str(error) or skip + reader.line_num > line
            cause = "a quote is never closed" if unclosed else "text follows a closing quote"
            yield Row(line, problem=f'{cause}; write a quote inside a quoted cell as ""')
            continue
        last = skip + reader.line_num
        if last > line and _are_rows(cells, separator, known):
            problem = f"a quote opens here and takes in the rows down to line {last}"
            yield Row(line, problem=f'{problem}; close it, or write a quote in a quoted cell as ""')
        else:
            yield line, cells


def _are_rows(cells: list[str], separator: str, known: Callable[[], set[tuple[int, str]]]) -> bool:
    """Whether a record of several lines is really several rows, joined by two stray quotes.

    Each line then has all the columns, and a label among them that its column has in another row.
    """
    lines = [line.split(separator) for line in separator.join(cells).split("\n") if line.strip()]
    if len(lines) < 2 or any(len(line) != len(cells) for line in lines):
        return False
    opened = next(at for at, cell in enumerate(cells) if "\n" in cell)
    after = {pair for line in lines[:-1] for pair in enumerate(line) if pair[0] > opened}
    before = {pair for line in lines[1:] for pair in enumerate(line) if pair[0] < opened}
    return not known().isdisjoint(pair for pair in after | before if pair[1].strip())


def _one_line_cells(path: Path, separator: str) -> set[tuple[int, str]]:
    """Each cell of the rows that take one line, with its column's number."""
    rows = csv.reader(decode.lines(path), delimiter=separator)
    with contextlib.suppress(csv.Error):
        return {one for row in rows for one in enumerate(row) if "\n" not in one[1]}
    return set()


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


def _named(
    records: Iterable[Cells | Row], sheet: str, has_semicolons: bool = False
) -> Iterator[Row]:
    """Rows keyed by the first record, which is the header."""
    header: list[str] | None = None
    repeated: tuple[str, ...] = ()
    for record in records:
        if isinstance(record, Row):
            yield record
            continue
        line, cells = record[0], [cell.strip() for cell in record[1]]
        if header is None:
            header, counts = cells, Counter(name.casefold() for name in cells if name)
            repeated = tuple(name for name, count in counts.items() if count > 1)
        elif any(cells[len(header) :]):
            problem = (
                f"has {len(cells)} cells but the header has {len(header)}; "
                "put quotes around a cell that holds the separator"
            )
            yield Row(line, problem=problem, sheet=sheet)
        elif any(cells) and cells != header:
            named = itertools.zip_longest(header, cells[: len(header)], fillvalue="")
            value = {name or f"column {n}": cell for n, (name, cell) in enumerate(named, 1)}
            twice = f'two columns are named "{repeated[0]}"' if repeated else None
            yield Row(line, value, twice, True, sheet, has_semicolons, repeated)


def _workbook(path: Path, is_header: IsHeader, notes: list[str]) -> Iterator[Row]:
    from fullcount.files import workbooks

    found = False
    try:
        for title, records in workbooks.sheets(path, notes):
            above: list[str] = []
            for line, cells in itertools.islice(records, _HEADER_WITHIN):
                if is_header(cells):
                    _note_title(above, path, notes)
                    found = True
                    yield from _named(itertools.chain([(line, cells)], records), title)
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


def _note_title(above: list[str], path: Path, notes: list[str]) -> None:
    if title := " / ".join(filter(None, above)):
        notes.append(f'{path}: passed over the text above the header: "{clip(title, 60)}"')

"""A file of records, in any format, as a stream of rows."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fullcount.core import strict_json
from fullcount.core.errors import InputError
from fullcount.files import decode, tables
from fullcount.files.records import IsHeader, Row, listed

YAML = (".yaml", ".yml")
FORMATS = (".jsonl", ".json", ".csv", ".tsv", *YAML, ".xlsx")


def read(path: Path, is_header: IsHeader, notes: list[str]) -> Iterator[Row]:
    """`notes` gains a line for whatever is passed over, such as a title above a header."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".tab", ".xlsx", ".xlsm"):
        return tables.read(path, is_header, notes)
    if suffix in YAML:
        from fullcount.files import yaml_rows

        return yaml_rows.read(path, notes)
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files cannot be read; save it as .xlsx or .csv")
    encoding = decode.encoding(path)
    filled = (line.strip() for line in decode.lines(path, encoding) if line.strip())
    if suffix == ".json" or (first := next(filled, "{")).startswith("[") or first == "{":
        whole = decode.text(path)
        return _json_lines(path, encoding) if _is_json_lines(whole) else _document(path, whole)
    if suffix in (".jsonl", ".ndjson") or first.startswith("{"):
        return _json_lines(path, encoding)
    raise InputError(f"{path}: unknown format; the name must end in one of {', '.join(FORMATS)}")


def json_document(path: Path) -> Any:
    """A file that holds one JSON value."""
    return _parsed(path, decode.text(path))


def _is_json_lines(whole: str) -> bool:
    """Whether the first line is a whole value with more lines after it, or there is nothing."""
    first, _, rest = whole.strip().partition("\n")
    try:
        strict_json.loads(first)
    except ValueError:
        return not first
    return bool(rest)


def _json_lines(path: Path, encoding: str) -> Iterator[Row]:
    for number, line in enumerate(decode.lines(path, encoding), 1):
        if line := line.strip():
            try:
                yield Row(number, strict_json.loads(line))
            except json.JSONDecodeError as error:
                yield Row(number, problem=f"not valid JSON: {_described(error)}")
            except ValueError as error:
                yield Row(number, problem=str(error))


def _document(path: Path, whole: str) -> Iterator[Row]:
    from fullcount.files import line_numbers

    document = _parsed(path, whole)
    # Only records need their lines, and those are at most a key and an index below the document.
    lines = {p: n for p, n in line_numbers.in_json(whole) if len(p) <= 3 and isinstance(p[-1], int)}
    return listed(document, path, lines, (0,))


def _parsed(path: Path, whole: str) -> Any:
    try:
        return strict_json.loads(whole)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {_described(error)}") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def _described(error: json.JSONDecodeError) -> str:
    found, before = error.doc[error.pos : error.pos + 1], error.doc[: error.pos].rstrip()[-1:]
    if found and found in "\u201c\u201d\u2018\u2019'":
        return f'{found} at column {error.colno}; JSON takes straight double quotes (")'
    if found and found in "#/":
        return f"a comment at column {error.colno}; JSON has none"
    if (before == "," and found in ("]", "}")) or error.doc[error.pos :].strip() == ",":
        return f"a trailing comma near column {error.colno}"
    return f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at column {error.colno}"

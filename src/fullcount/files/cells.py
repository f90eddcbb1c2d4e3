"""A table's cells are all text. Give each the value that it stands for."""

import json
import re
from dataclasses import dataclass
from typing import Any

from fullcount.core import strict_json
from fullcount.core.text import fold

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,15})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"-?(0|[1-9]\d{0,15}),\d+", re.ASCII)
# A spreadsheet groups digits with no-break spaces. Plain ones may be those of a phone number.
_SPACED = re.compile(r"-?[1-9]\d{0,2}([\u00a0\u202f]\d{3})+(,\d+)?", re.ASCII)
# The whole part, the mark between its thousands, and the fraction.
_GROUPED = re.compile(r"(-?[1-9]\d{0,2}([,.' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[,.](\d+))?", re.ASCII)
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "0"), False
)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|(DIV/0|NULL|NUM|REF|VALUE)!|NAME\?)")


class BadRowError(Exception):
    """What is wrong with one row. Its reader adds the file and the line."""


@dataclass(frozen=True)
class Cells:
    """Reads the cells of a table, which may be from where a comma is the decimal mark."""

    has_semicolons: bool

    def value(self, cell: str, kind: str | None, name: str) -> Any:
        """A cell as the JSON type `kind`; where that is unknown, as what it looks like."""
        if _SPREADSHEET_ERROR.fullmatch(cell):
            raise BadRowError(f'"{name}" is the spreadsheet error {cell}')
        if kind == "string":
            return cell
        if kind in ("array", "object"):
            return as_json(cell, name)
        if kind == "boolean":
            if cell.lower() not in _BOOLEANS:
                raise BadRowError(f'"{name}" must be true or false, not "{cell}"')
            return _BOOLEANS[cell.lower()]
        if _NUMBER.fullmatch(numeral := self._numeral(fold(cell), kind, name)):
            return json.loads(numeral)
        if kind in ("integer", "number"):
            raise BadRowError(f'"{name}" must be a plain number, not "{cell}"')
        return {"true": True, "false": False}.get(numeral, cell)

    def param(self, cell: str, name: str) -> Any:
        """Unlike a label, which may well be "1,2", a param is a number if it looks like one."""
        is_number = _DECIMAL_COMMA.fullmatch(cell) or _SPACED.fullmatch(cell)
        return self.value(cell, "number" if is_number else None, name)

    def params(self, cell: str) -> Any:
        """Params as JSON, or as `room=hall; level=5`."""
        if cell.startswith(("{", "[")):
            return as_json(cell, "params")
        parts = re.split(r";|,(?=[^,;=]+=)", cell)
        pairs = [part.partition("=") for part in parts if part.strip()]
        if not all(equals for _, equals, _ in pairs):
            raise BadRowError(
                f'"params" must be JSON or look like room=hall; level=5, not "{cell}"'
            )
        return {name.strip(): self.param(value.strip(), name) for name, _, value in pairs}

    def _numeral(self, cell: str, kind: str | None, name: str) -> str:
        """A number as JSON spells it. Anything else is given back as it is."""
        if not (grouped := _GROUPED.fullmatch(cell)):
            is_fraction = (kind or self.has_semicolons) and _DECIMAL_COMMA.fullmatch(cell)
            return cell.replace(",", ".") if is_fraction else cell
        whole, mark, fraction = grouped.groups()
        digits = whole.replace(mark, "")
        if fraction or whole.count(mark) > 1 or mark in "' " or kind == "integer":
            # Unless a number is known to be wanted, this could be a code or an address.
            is_number = kind or mark == "," or self.has_semicolons
            return (f"{digits}.{fraction}" if fraction else digits) if is_number else cell
        # One mark and three digits. A fraction is seldom written with a last zero.
        if self.has_semicolons or (mark == "." and cell.endswith("0")):
            small = float(cell.replace(",", "."))
            raise BadRowError(
                f'"{name}" is {cell}, which could be {digits} or {small:g}; '
                f"write {digits} or {small:.4f}"
            )
        return digits if mark == "," else cell


def as_json(cell: str, name: str) -> Any:
    try:
        return strict_json.loads(cell)
    except ValueError as error:
        raise BadRowError(f'"{name}" is not valid JSON: {error}') from error

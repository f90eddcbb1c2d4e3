"""Examples and cases, from any format, checked against what the feature can answer."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any

from fullcount.core.batches import read_ahead
from fullcount.core.case import Case
from fullcount.core.errors import InputError, suggest
from fullcount.core.shape import Shape
from fullcount.files import columns, rows
from fullcount.files.cells import BadRowError, as_json
from fullcount.files.columns import Layout, squeezed
from fullcount.files.records import Row

# Shorter labels are often one letter apart on purpose.
_SHORTEST_SLIP = 5
# Such as 10400 or INC-0042.
_REFERENCE = re.compile(r"[A-Za-z]{0,8}[-_# ]{0,2}\d[\d-]*")
_LANGUAGE_KEYS = ("lang", "language", "locale")
# Metadata that a call is made with.
_CONTEXT_KEYS = ("lang", "area", "earlier", "home", "states")


class _UnfilledError(BadRowError):
    """The row has no text, or no label."""


def find(folder: Path, stem: str) -> Path | None:
    """The folder's `cases` or `examples` file, in whichever format it is."""
    found = sorted(
        path
        for path in folder.iterdir()
        if path.stem.lower() == stem and path.suffix.lower() in rows.FORMATS
    )
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise InputError(
            f"{folder}: holds both {names}; keep one, so that it is clear which counts"
        )
    return found[0] if found else None


def read(
    path: Path,
    shape: Shape,
    notes: list[str],
    named: Mapping[str, str] | None = None,
    unfilled: list[str] | None = None,
) -> Iterator[Case]:
    """Stream the file's cases. After the last, raise one error that lists every bad line.

    `named` are the columns that were named for this very file, beyond the feature's own. With
    `unfilled`, a row that has no text or no label is no fault, and its place is added to that.
    """
    shape = replace(shape, columns={**shape.columns, **(named or {})})
    columns.check_columns(shape)
    reader, problems, number, name = _Reader(shape, notes), [], 0, str(path)
    for number, row in enumerate(read_ahead(rows.read(path, reader.is_header, notes)), 1):
        where = f"{name}[{row.sheet}]:{row.line}" if row.sheet else f"{name}:{row.line}"
        try:
            yield reader.case(row, number, where)
        except BadRowError as error:
            if unfilled is not None and isinstance(error, _UnfilledError):
                unfilled.append(where)
            else:
                problems.append(f"{where}: {error}")
    reader.check_named(named or {})
    problems += [
        f'{path}: "{column}" holds reference numbers, not texts; '
        "say which column has the texts: --columns text=NAME"
        for column, count in reader.references.items()
        if count > number / 2
    ]
    if problems:
        raise InputError.listing(problems)


class _Reader:
    def __init__(self, shape: Shape, notes: list[str]) -> None:
        self._shape, self._notes = shape, notes
        # By a row's keys, and whether its `expected` is whole.
        self._layouts: dict[tuple[tuple[str, ...], bool], Layout] = {}
        # Where the first row stands, whether it is a table's, and the keys of any row.
        self._first, self._is_table, self._keys = "", False, dict[str, None]()
        # For a column that was taken for the text by its name: how many cells look like an id.
        self.references = Counter[str]()
        self._expected_key = shape.columns.get("expected", "expected")
        self._known = set(shape.labels)
        self._spellings = {label.casefold(): label for label in shape.labels}
        self._misspelt: dict[str, str] = {}
        self._fields = {squeezed(name): name for name in shape.fields}
        if shape.has_params:
            self._fields |= {"params": "params", "commands": "commands"}

    def is_header(self, cells: Sequence[str]) -> bool:
        named = [cell.strip() for cell in cells if cell.strip()]
        return len(named) > 1 and bool(columns.layout(named, self._shape).text)

    def case(self, row: Row, number: int, where: str) -> Case:
        if row.problem and not row.repeated:
            raise BadRowError(row.problem)
        value = row.value
        if not isinstance(value, dict):
            raise BadRowError('must be an object with "text" and "expected"')
        layout = self._layout(row, where)
        text = self._text(row, layout)
        given_id = value[layout.id] if layout.id else None
        case_id = str(number) if given_id in (None, "") else _as_text(given_id, "id")
        meta = {self._meta_key(key): value[key] for key in layout.meta if value[key] != ""}
        expected = self._expected(row, layout, where)
        column = None if isinstance(expected, dict) else layout.expected
        return Case(case_id, text, expected, meta, where, None if column == "expected" else column)

    def check_named(self, own: Mapping[str, str]) -> None:
        """Refuse a file in which no row has a column that was named.

        A feature's [columns] may be meant for a table beside a file of records, so in those a name
        has to be there only if it is among `own`, or joined to one that is there.
        """
        present = set(map(squeezed, self._keys))
        for role, column in self._shape.columns.items() if present else ():
            names = columns.named(role, column, self._keys)
            missing = [name for name in names if squeezed(name) not in present]
            if missing and (self._is_table or role in own or missing != names):
                problem = f'no column is named "{missing[0]}", for the {role}'
                raise InputError(f"{self._first}: {problem}{suggest(missing[0], self._keys)}")
            if missing and role == "text":
                self._notes.append(f'{self._first}: has no "{column}", so its usual text is read')

    def _text(self, row: Row, layout: Layout) -> str:
        if not layout.text:
            raise BadRowError(f'has no "text"{_near("text", list(row.value))}')
        parts = []
        for key in layout.text:
            if not _is_blank(cell := row.value[key]):
                parts.append(_typed(row, _as_text(cell, key), "string", key))
        key = layout.text[0]
        if not parts:
            raise _UnfilledError(f'"{key}" is empty')
        is_guessed = layout.meta and "text" not in self._shape.columns and squeezed(key) != "text"
        if is_guessed and _REFERENCE.fullmatch(parts[0]):
            self.references[key] += 1
        return "\n\n".join(parts)

    def _layout(self, row: Row, where: str) -> Layout:
        """Beside an `expected` that is only a label, a key that names a param is that param."""
        keys = tuple(row.value)
        expected = row.value.get(columns.find(self._expected_key, keys))
        is_whole = not isinstance(expected, str) or expected.startswith("{")
        if not (layout := self._layouts.get((keys, is_whole))):
            layout = columns.layout(keys, self._shape, is_whole=is_whole)
            self._layouts[keys, is_whole] = layout
            self._check_columns(row, layout, where)
        return layout

    def _check_columns(self, row: Row, layout: Layout, where: str) -> None:
        """No column that matters is doubled or unused without a word."""
        self._first, self._is_table = self._first or where, bool(row.cells)
        self._keys |= dict.fromkeys(row.value)
        idle = [key for key in layout.meta if self._meta_key(key) not in _CONTEXT_KEYS]
        for key in row.value:
            if key.casefold() in row.repeated and key not in idle:
                raise InputError(f'{where}: two columns are named "{key.casefold()}"')
        # Nothing says which fields such a feature's answers have, so any column could be one.
        could_be_fields = row.cells and not (self._shape.fields or self._shape.label_field)
        if unscored := [key for key in idle if could_be_fields or columns.looks_like_params(key)]:
            names = ", ".join(f'"{key}"' for key in unscored)
            mend = "name its column expected.NAME" if could_be_fields else 'move it into "expected"'
            self._notes.append(f"{where}: not scored: {names}; to score one, {mend}")
        for key, name in product(layout.meta, (*self._shape.params, *self._fields.values())):
            if is_slip(key, name):
                is_same = squeezed(key) == squeezed(name)
                move = 'to score it, move it into "expected"'
                hint = move if is_same else f'did you mean "{name}"?'
                self._notes.append(f'{where}: "{key}" is kept as metadata, and not scored; {hint}')

    def _meta_key(self, key: str) -> str:
        named = self._shape.columns.get("lang")
        is_language = squeezed(key) in ([squeezed(named)] if named else _LANGUAGE_KEYS)
        return "lang" if is_language else key

    def _expected(self, row: Row, layout: Layout, where: str) -> Any:
        shape = self._shape
        whole = row.value[layout.expected] if layout.expected else {}
        if row.cells and isinstance(whole, str):
            whole = as_json(whole, "expected") if whole.startswith("{") else whole or {}
        if not isinstance(whole, dict):
            if not shape.fields and not layout.fields:
                return _typed(row, whole, None, "expected")
            whole = self._under_its_field(row, whole)
        expected = {self._field(k): v for k, v in whole.items()} if self._fields else dict(whole)
        if layout.fields:
            self._add_fields(expected, row, layout)
        if shape.has_params or layout.all_params or layout.params:
            self._add_params(expected, row, layout)
        label = shape.label_field
        if label and expected.get(label) is not None:
            expected[label] = self._label(_as_text(expected[label], label), where)
        elif layout.label and layout.label not in expected:
            raise _UnfilledError(f'has no "{layout.label}"')
        elif shape.has_params or not expected:
            raise self._no_answer(row, layout)
        return expected

    def _under_its_field(self, row: Row, bare: Any) -> dict[str, Any]:
        """A bare value is the label, or else the only field."""
        fields = self._shape.fields
        if not (only := self._shape.label_field or (len(fields) == 1 and next(iter(fields)))):
            raise BadRowError(f'"expected" must be an object with {", ".join(fields)}')
        return {only: _typed(row, bare, fields[only], only)}

    def _add_fields(self, expected: dict[str, Any], row: Row, layout: Layout) -> None:
        for name, key in layout.fields.items():
            if row.value[key] != "" and name not in expected:
                expected[name] = _typed(row, row.value[key], self._shape.fields.get(name), name)

    def _no_answer(self, row: Row, layout: Layout) -> BadRowError:
        label = self._shape.label_field
        if not self._shape.fields:
            return BadRowError('expects nothing; give "expected", or columns named expected.FIELD')
        if layout.expected or layout.fields:
            place = f'"{layout.expected}" ' if layout.expected and not row.cells else ""
            return _UnfilledError(f'{place}has no "{label or "expected"}"')
        wanted = label if row.cells and label else "expected"
        return BadRowError(f'has no "{wanted}"{_near(wanted, layout.meta)}')

    def _field(self, key: str) -> str:
        if name := self._fields.get(squeezed(key)):
            return name
        raise BadRowError(
            f'"expected" has an unknown key "{key}"{suggest(key, self._fields.values())}'
        )

    def _add_params(self, expected: dict[str, Any], row: Row, layout: Layout) -> None:
        params = expected.pop("params", None)
        if params is None and layout.all_params:
            params = row.value[layout.all_params]
        if isinstance(params, str) and row.cells:
            params = row.cells.params(params)
        if params not in (None, []) and not isinstance(params, dict):
            raise BadRowError('"params" must be an object of names and values')
        params = dict(params or {})
        for name, key in layout.params.items():
            if (cell := row.value[key]) not in ("", None):
                params[name] = row.cells.param(cell, name) if row.cells else cell
        if params:
            known = {squeezed(name): name for name in self._shape.params}
            expected["params"] = {known.get(squeezed(k), k.strip()): v for k, v in params.items()}

    def _label(self, label: str, where: str) -> str:
        """The label as the feature, or else its first use in this file, spells it."""
        if label in self._known:
            return label
        folded, field = label.casefold(), self._shape.label_field
        if folded not in self._spellings and self._shape.labels:
            if folded not in self._misspelt:
                slips = (known for known in self._shape.labels if is_slip(label, known))
                self._misspelt[folded] = next(slips, "")
            if meant := self._misspelt[folded]:
                raise BadRowError(f'unknown {field} "{label}"; did you mean "{meant}"?')
            self._notes.append(
                f'{where}: the feature has no {field} "{label}", so such cases cannot be right'
                + suggest(label, self._shape.labels).partition("; use one of")[0]
            )
        return self._spellings.setdefault(folded, label)


def is_slip(label: str, known: str) -> bool:
    """Whether `label` is `known` but for punctuation, or one letter added, lost, changed or moved.

    Anything further off may be a real class that the feature lacks.
    """
    from rapidfuzz.distance import OSA

    a, b = squeezed(label), squeezed(known)
    has_same_digits = re.sub(r"\D", "", a) == re.sub(r"\D", "", b)
    return a == b or (len(b) >= _SHORTEST_SLIP and has_same_digits and OSA.distance(a, b) == 1)


def _near(wanted: str, keys: Sequence[str]) -> str:
    close = get_close_matches(wanted, [key.casefold() for key in keys], n=1, cutoff=0.7)
    return f'; did you mean "{wanted}" for "{close[0]}"?' if close else ""


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _as_text(value: Any, name: str) -> str:
    # As macOS stores accents, and as text copied from a page has its spaces.
    if isinstance(value, str) and (text := value.strip()):
        return unicodedata.normalize("NFC", text).replace("\u00a0", " ")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    if _is_blank(value):
        raise _UnfilledError(f'"{name}" is empty')
    raise BadRowError(f'"{name}" must be text, not {json.dumps(value)[:40]}')


def _typed(row: Row, value: Any, kind: str | None, name: str) -> Any:
    return row.cells.value(value, kind, name) if row.cells else value

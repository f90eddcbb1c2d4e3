"""Start a triage feature from a help desk's export."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fullcount.core import limits
from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.numbers import counted
from fullcount.core.shape import Shape
from fullcount.files import cases, rows
from fullcount.files.columns import squeezed
from fullcount.kinds import splitting
from fullcount.kinds.triage.cleaning import cleaned
from fullcount.kinds.triage.form import FIELDS

# What help desks and trackers call these columns, best first.
_SUBJECTS = ("subject", "title", "shortdescription", "summary", "betreff")
_BODIES = (
    "body", "description", "text", "ticket", "message", "content", "details", "question", "request",
)  # fmt: skip
_CATEGORIES = (
    "category", "label", "class", "queue", "group", "assignmentgroup", "department", "team",
    "topic", "issuetype", "type", "product",
)  # fmt: skip
_ROWS_LOOKED_AT = 1000
# Ids, dates, names and addresses are shorter than this, on average.
_PROSE_CHARACTERS = 40
_SETTINGS = """\
kind = "triage"
model = "none"    # Name a language model to have it write the summaries.
precision = 0.95  # Of the tickets that are not handed over, the share that is to be right.

[gate]
accuracy = 0.7    # Of all tickets, as one that is handed over keeps its best category.
# automated_rate = 0.3
"""


def files(source: Path, named: Mapping[str, str], notes: list[str]) -> dict[str, str]:
    """Of each ticket, only its id, its cleaned text and its labels are kept."""
    keys = _lengths(source)
    is_whole = "expected" in map(squeezed, keys)
    columns = {**({} if is_whole else _guessed(source, keys, named, notes)), **named}
    if "id" not in columns and (own_id := _first(keys, ["id"])):
        columns["id"] = own_id
    # A desk's own priority is on a scale of its own, and its summary is the subject.
    fields = {
        name: kind for name, kind in FIELDS.items() if is_whole or name in (*columns, "needs_human")
    }
    shape = Shape(label_field="category", fields=fields)
    passed_over: list[str] = []
    tickets = _kept(cases.read(source, shape, notes, columns, unfilled=passed_over), passed_over)
    split = splitting.split(source, tickets, "category", notes)
    if passed_over:
        left_out = counted(len(passed_over), "ticket")
        notes.append(f"left out {left_out} with no text or no category, or over the text limit; "
                     f"the first is at {passed_over[0]}")  # fmt: skip
    return {"feature.toml": _SETTINGS, **split}


def _kept(tickets: Iterator[Case], passed_over: list[str]) -> Iterator[Case]:
    for ticket in tickets:
        text = cleaned(ticket.text)
        if ticket.expected.get("category") is None or len(text) > limits.TEXT.most:
            passed_over.append(ticket.where)
        else:
            yield replace(ticket, text=text, meta={})


def _lengths(source: Path) -> dict[str, float]:
    """Each column of the first rows, with the mean length of its text."""

    def is_header(cells: Sequence[str]) -> bool:
        """A title above a table has one cell."""
        return sum(bool(cell.strip()) for cell in cells) > 1

    values = (row.value for row in rows.read(source, is_header, []))
    first = list(islice((value for value in values if isinstance(value, dict)), _ROWS_LOOKED_AT))
    if not first:
        raise InputError(f"{source}: holds no tickets")
    lengths = Counter[str]()
    for row in first:
        lengths.update(
            {key: len(cell) if isinstance(cell, str) else 0 for key, cell in row.items()}
        )
    return {key: length / len(first) for key, length in lengths.items()}


def _guessed(
    source: Path, keys: Mapping[str, float], named: Mapping[str, str], notes: list[str]
) -> dict[str, str]:
    """The columns that were not named. The guess is always told."""
    subject, category = _first(keys, _SUBJECTS), _first(keys, _CATEGORIES)
    free = [key for key in keys if key not in (subject, category, *named.values())]
    prose = [key for key in free if keys[key] >= _PROSE_CHARACTERS]
    # Under another name, the body is the one column of prose. Of several, the user has to choose.
    body = _first(keys, _BODIES) or "".join(prose[:1])
    is_unclear = len(prose) > 1 and not _first(keys, _BODIES)
    found = {
        "text": "" if is_unclear else "+".join(filter(None, (subject, body))),
        "category": category,
    }
    guessed = {role: column for role, column in found.items() if role not in named}
    if unknown := [role for role, column in guessed.items() if not column]:
        option = ",".join(f"{role}=NAME" for role in unknown)
        raise InputError(
            f"{source}: say which column holds the {' and the '.join(unknown)} with "
            f"--columns {option}; it has {', '.join(keys)}"
        )
    if any(role != column for role, column in guessed.items()):
        option = ",".join(f"{role}={column}" for role, column in guessed.items())
        notes.append(f'{source}: read as with --columns "{option}"')
    return guessed


def _first(keys: Mapping[str, float], usual: Sequence[str]) -> str:
    """A column may also be named as "Ticket Subject" is."""
    by_name = {squeezed(key).removeprefix("ticket") or "ticket": key for key in reversed([*keys])}
    return next((by_name[name] for name in usual if name in by_name), "")

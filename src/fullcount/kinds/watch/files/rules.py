"""Rules from a text file, one a line, or from the tables of a settings or scenario file."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.files import decode
from fullcount.files.toml import Document
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.settings import RuleTable

# What a list gains when it is pasted from a document.
_BULLET = re.compile(r"^(?:[-*\u2022\u2013]\s+|\d{1,3}(?:[.)]\s+|[、）]\s*))")
_NAMED = re.compile(r"\[([\w.-]+)\]\s*(.*)")

# A rule's line, its id or "", its text, and its examples that should and should not fire.
_Entry = tuple[int, str, str, Sequence[str], Sequence[str]]


def read(path: Path) -> tuple[Rule, ...]:
    """A line may start with an id in square brackets. One that starts with # is a comment."""
    whole = decode.text(path, limits.SETTINGS)
    if whole.startswith(("{\\rtf", "PK\x03")):
        raise InputError(f"{path}: is a word processor's file; save it as plain text")
    entries: list[_Entry] = []
    for number, raw in enumerate(whole.split("\n"), 1):
        line = _BULLET.sub("", raw.strip().strip("\ufeff\u200b").strip())
        if line and not line.startswith("#"):
            named = _NAMED.fullmatch(line)
            entries.append((number, *(named.groups() if named else ("", line)), (), ()))  # type: ignore[arg-type]
    return _built(path, entries)


def of_tables(document: Document, tables: Sequence[RuleTable | str]) -> tuple[Rule, ...]:
    whole = [RuleTable(text=table) if isinstance(table, str) else table for table in tables]
    return _built(
        document.path,
        [
            (document.line(["rules", index]), one.id or "", one.text, one.fires, one.quiet)
            for index, one in enumerate(whole)
        ],
    )


def _built(path: Path, entries: Sequence[_Entry]) -> tuple[Rule, ...]:
    if len(entries) > limits.RULES.most:
        raise InputError(f"{path}: {limits.RULES.breach(len(entries))}")
    rules, problems, lines = [], [], dict[str, int]()
    for line, name, text, fires, quiet in entries:
        try:
            # An id is made from the text, and an accent can be saved in two ways.
            rule = Rule(unicodedata.normalize("NFC", text), id=name, fires=fires, quiet=quiet)
        except InputError as error:
            problems.append(f"{path}:{line}: {error}")
            continue
        if (key := rule.id.casefold()) in lines:
            what = f'the id "{name}"' if name else "this rule"
            problems.append(f"{path}:{line}: {what} is on line {lines[key]} too")
        lines.setdefault(key, line)
        rules.append(rule)
    if problems:
        raise InputError.listing(problems)
    return tuple(rules)


def to_json(rules: Iterable[Rule]) -> list[dict[str, object]]:
    return [{key: value for key, value in vars(rule).items() if value} for rule in rules]

"""Rules from a text file, one a line, or from the tables of a settings or scenario file."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.core.text import words
from fullcount.files import decode
from fullcount.files.toml import Document
from fullcount.kinds.watch import quotes, wording
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.settings import RuleTable

# What a list gains when it is pasted from a document.
_BULLET = re.compile(r"^(?:[-*\u2022\u2013]\s+|\d{1,3}(?:[.)]\s+|[、）]\s*))")
NAMED = re.compile(r"\[([\w.-]+)\]\s*(.*)")

COMMENT = re.compile(r"^#.*|\s#\s.*")
# An indented line under a rule: one of its examples, which may hold a #, or the word off.
DETAIL = re.compile(r"\s+(?:(fires|quiet):\s*(\S.*)|(off)\s*(?:#\s.*)?)")
# Room for every rule to be wrapped.
_MOST_LINES = 10 * limits.RULES.most
_STOPS, _PAUSES = tuple(".!?。！？"), tuple(",;，；、")


class _Line(NamedTuple):
    number: int
    text: str
    indent: int
    # Whether a bullet or an id shows that a rule starts here.
    is_marked: bool
    follows_blank: bool
    # The lines that it is wrapped onto.
    more: tuple[int, ...] = ()


class RuleLines(NamedTuple):
    """A rule in a text file, with the numbers of the lines that hold its text and its details."""

    rule: Rule
    text: Sequence[int]
    details: Sequence[int]


# A rule's line, and the arguments that make the rule.
_Entry = tuple[int, dict[str, Any]]


def read(path: Path) -> tuple[Rule, ...]:
    return tuple(one.rule for one in with_lines(path, decode.text(path, limits.SETTINGS)))


def with_lines(path: Path, whole: str) -> list[RuleLines]:
    """A line may start with an id in square brackets. A # starts a comment."""
    if whole.startswith(("{\\rtf", "PK\x03")):
        raise InputError(f"{path}: is a word processor's file; save it as plain text")
    lines = list(_lines(whole))
    if len(lines) > _MOST_LINES:
        raise InputError(f"{path}: {limits.RULES.breach()}")
    lines = _joined(path, lines)
    entries: list[_Entry] = []
    for line in lines:
        named = NAMED.fullmatch(line.text)
        name, text = named.groups() if named else ("", line.text)
        entries.append((line.number, {"id": name, "text": text, "fires": [], "quiet": []}))
    starts, details = [line.number for line in lines], [list[int]() for _ in lines]
    for number, raw in enumerate(whole.split("\n"), 1):
        if not (detail := DETAIL.fullmatch(raw)):
            continue
        if (owner := bisect(starts, number) - 1) < 0:
            raise InputError(f"{path}:{number}: belongs under a rule, and none is above it")
        details[owner].append(number)
        side, example, off = detail.groups()
        if off:
            entries[owner][1]["off"] = True
        else:
            entries[owner][1][side].append(example.rstrip())
    return [
        RuleLines(rule, (line.number, *line.more), own)
        for rule, line, own in zip(_built(path, entries), lines, details, strict=True)
    ]


def _lines(whole: str) -> Iterator[_Line]:
    follows_blank = True
    for number, raw in enumerate(whole.split("\n"), 1):
        bare = COMMENT.sub("", raw.strip().strip("\ufeff\u200b").strip()).rstrip()
        if text := "" if DETAIL.fullmatch(raw) else _BULLET.sub("", bare):
            is_marked = text != bare or bool(NAMED.fullmatch(text))
            yield _Line(number, text, len(raw) - len(raw.lstrip()), is_marked, follows_blank)
        follows_blank = not text


def _joined(path: Path, lines: Sequence[_Line]) -> list[_Line]:
    """One line for each rule. A line that may not be a rule is refused rather than guessed at."""
    rules, problems = list(lines[:1]), []
    for line in lines[1:]:
        rule = rules[-1]
        is_apart = line.is_marked or line.follows_blank or _opening(line) == _opening(rule)
        is_indented = line.indent > rule.indent
        is_lower = line.text[0].islower() and not rule.text[0].islower()
        reads_on = rule.text.endswith(_PAUSES) or (is_lower and not rule.text.endswith(_STOPS))
        if is_apart or not (is_indented or reads_on):
            rules.append(line)
        elif is_indented and (reads_on or is_lower):
            text = quotes.joined([rule.text, line.text])
            rules[-1] = rule._replace(text=text, more=(*rule.more, line.number))
        else:
            problems.append(
                f"{path}:{line.number}: may be the rest of the rule on line {rule.number}; "
                "join the two lines, or put a blank line between them"
            )
    problems += [
        f"{path}:{line.number}: looks like a title; start it with #, or as a rule, with an [id]"
        for at, line in enumerate(rules)
        if _is_title(line, rules[at + 1 :], is_first=at == 0)
    ]
    if problems:
        raise InputError.listing(problems)
    return rules


def _is_title(line: _Line, below: Sequence[_Line], *, is_first: bool) -> bool:
    """It ends in a colon; or it heads the file, set apart, and is unlike all that follows."""
    if line.is_marked or not below or line.text.endswith(_STOPS):
        return False
    if line.text.endswith((":", "：")):
        return True
    is_set_apart = below[0].follows_blank or below[0].is_marked
    is_like_one = any(_opening(line) == _opening(other) for other in below)
    if not is_first or not is_set_apart or is_like_one:
        return False
    return not any(one.is_act or one.words for one in wording.read(line.text).triggers)


def _opening(line: _Line) -> list[str]:
    """The first word, which the rules of one file often share."""
    return [word.text.casefold() for word in words(NAMED.sub(r"\2", line.text))[:1]]


def of_tables(document: Document, tables: Sequence[RuleTable | str]) -> tuple[Rule, ...]:
    whole = [RuleTable(text=table) if isinstance(table, str) else table for table in tables]
    return _built(
        document.path,
        [
            (document.line(["rules", index]), one.model_dump(include=set(RuleTable.model_fields)))
            for index, one in enumerate(whole)
        ],
    )


def _built(path: Path, entries: Sequence[_Entry]) -> tuple[Rule, ...]:
    if len(entries) > limits.RULES.most:
        raise InputError(f"{path}: {limits.RULES.breach(len(entries))}")
    rules, problems, lines = [], [], dict[str, int]()
    for line, given in entries:
        # An id is made from the text, and an accent can be saved in two ways.
        name, text = given["id"] or "", unicodedata.normalize("NFC", given["text"])
        try:
            rule = Rule(**{**given, "id": name, "text": text})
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

"""Window labels: drafted from the source's expectations, and frozen to each window's text."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from pydantic import ValidationError

from fullcount.core.errors import InputError, other_format
from fullcount.core.fingerprint import fingerprint, short
from fullcount.files import documents, rows
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.replay.records import Block, Window
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.strategies import LEVELS

FORMAT = 1
# A line of a file that people edit. Whatever other keys they add are kept.
Line = dict[str, Any]
_AGAIN = "Draft labels for these windows with: fullcount label RUN --out FILE"


class Span(Protocol):
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


def text_hash(text: str) -> str:
    return "sha256:" + short(fingerprint(text))


def overlap(one: Span, other: Span) -> float:
    """In seconds; below zero, it is the gap between them."""
    return min(one.end, other.end) - max(one.start, other.start)


def draft(
    windows: Sequence[Window],
    blocks: Sequence[Block],
    expected: Mapping[str, Mapping[str, Sequence[str]]],
    rules: Sequence[Rule],
) -> Iterator[Line]:
    """A block's rules go to the window that holds most of it. No decision is an input here."""
    yield {"type": "header", "format": FORMAT, "rules": _rules_hash(rules), "labelled_by": None}
    home = {
        block.id: max(windows, key=lambda window: overlap(window, block)).window
        for block in blocks
        if windows
    }
    for window in windows:
        inside = [block for block in blocks if block.id in window.blocks]
        own = [block.id for block in inside if home[block.id] == window.window]
        doubts = [
            f"{block.id} expects {', '.join(names)}, and says: {block.text}"
            for block in inside
            if (names := sorted({name for one in expected[block.id].values() for name in one}))
        ]
        yield {
            **{key: getattr(window, key) for key in ("window", "hash", "text", "blocks")},
            "expected_rules": {
                level: sorted({name for block in own for name in expected[block][level]})
                for level in LEVELS
            },
            **({"review": " | ".join(doubts)} if doubts else {}),
        }


def read(path: Path, windows: Sequence[Window], rules: Sequence[Rule]) -> list[Line]:
    """The header, then a label for each window. Any that was made for other text is refused."""
    header: Line = {"type": "header", "format": FORMAT}
    found, problems = dict[int, Line](), list[str]()
    hashes = {window.window: text_hash(window.text) for window in windows}
    for row in rows.read(path, lambda _: True, []):
        label = documents.tidied(row.value) if isinstance(row.value, dict) else {}
        if label.get("type") == "header":
            header |= label
            if str(header["format"]) != str(FORMAT):
                raise InputError(f"{path}: {other_format(header['format'], FORMAT)}")
            continue
        faults = [row.problem] if row.problem else _faults(label, hashes, found, rules)
        problems += [f"{path}:{row.line}: {fault}" for fault in faults]
        if type(label.get("window")) is int:
            found[label["window"]] = label
    if header.get("rules") not in (None, _rules_hash(rules)):
        problems.insert(0, f"{path}:1: these labels were made for other rules")
    if lacking := [str(number) for number in hashes if number not in found]:
        problems.append(f"{path}: has no label for window {', '.join(lacking[:20])}")
    if problems:
        raise InputError(f"{InputError.listing(problems)}\n{_AGAIN}")
    return [header, *(found[number] for number in hashes)]


def _faults(
    label: Line, hashes: Mapping[int, str], found: Mapping[int, Line], rules: Sequence[Rule]
) -> list[str]:
    number = label.get("window")
    if type(number) is not int or not isinstance(label.get("hash"), str):
        return ['a label needs "window", a whole number, with "hash" and "expected_rules"']
    if number in found or number not in hashes:
        return [f"window {number} is {'labelled twice' if number in found else 'not in this run'}"]
    label["hash"] = label["hash"].strip().lower()
    if label["hash"] != hashes[number]:
        return [f"window {number} has other text now than when it was labelled"]
    try:
        table = scenario.ExpectedTable.model_validate(label.get("expected_rules"))
    except ValidationError:
        return ['"expected_rules" must have a list for each of low, medium and high']
    label["expected_rules"], unknown = scenario.resolved(table, rules)
    return unknown


def _rules_hash(rules: Sequence[Rule]) -> str:
    wording = sorted((rule.id, rule.text) for rule in rules)
    return "sha256:" + short(fingerprint(wording))

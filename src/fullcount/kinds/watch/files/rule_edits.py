"""Change one rule, or one setting, in the user's own file, and leave the rest as it was written.

A comment on a line of its own always stays. One at the end of a line goes only with that line.
"""

from collections.abc import Callable, MutableMapping
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import AoT

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.files import decode, toml
from fullcount.files.toml import Document
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.settings import WatchSettings
from fullcount.report import writing

_SETTINGS = "feature.toml"


class EditedElsewhereError(InputError):
    """The rule in the file is no longer the one that the edit started from."""


class Edit(NamedTuple):
    """The file's text before and after."""

    before: str
    after: str


def change_rule(path: Path, was: Rule | None, now: Rule | None) -> Edit:
    """Add a rule if there `was` none, and delete it if there is `now` none."""

    def edited(source: str) -> str:
        rules = _rules_in(path, source)
        if was and was not in rules:
            raise EditedElsewhereError(f"{path}: that rule has been changed; nothing was saved")
        index = rules.index(was) if was else len(rules)
        wanted = [*rules[:index], *filter(None, [now]), *rules[index + 1 :]]
        if not was and now and any(rule.id == now.id for rule in rules):
            raise InputError("there is such a rule already")
        if not wanted:
            raise InputError("a watcher needs a rule; switch the last one off instead")
        result = (_in_tables if path.name == _SETTINGS else _in_lines)(path, source, index, now)
        if _rules_in(path, result) != wanted:
            raise InputError(f'{path} cannot hold that rule as it is; a " # " starts a comment')
        return result

    return _rewrite(path, edited)


def take_back(path: Path, edit: Edit) -> bool:
    """Put the file back as it was, unless it has been changed again."""
    undone = _rewrite(path, lambda source: edit.before if source == edit.after else source)
    return undone.before != undone.after


def change_setting(path: Path, key: str, value: str) -> None:
    def edited(source: str) -> str:
        toml.parse(path, source)
        settings = tomlkit.parse(source)
        settings[key] = value
        return settings.as_string()

    _rewrite(path, edited)


def _rewrite(path: Path, edited: Callable[[str], str]) -> Edit:
    source = decode.text(path, limits.SETTINGS)
    result = edited(source)
    line_end = "\r\n" if b"\r" in path.read_bytes() else "\n"
    if decode.text(path, limits.SETTINGS) != source:
        raise EditedElsewhereError(f"{path}: was saved just now; nothing was written over it")
    if result != source:
        writing.write(path, [result.replace("\n", line_end)])
    return Edit(source, result)


def _rules_in(path: Path, source: str) -> list[Rule]:
    if path.name != _SETTINGS:
        return [one.rule for one in rule_files.with_lines(path, source)]
    document = toml.parse(path, source)
    tables = document.checked(WatchSettings).rules
    return list(rule_files.of_tables(document, tables if isinstance(tables, list) else ()))


def _in_lines(path: Path, source: str, index: int, now: Rule | None) -> str:
    lines = dict(enumerate(source.removesuffix("\n").split("\n"), 1))
    found = rule_files.with_lines(path, source)
    if index == len(found):
        assert now
        return "\n".join([*lines.values(), f"[{now.id}] {now.text}", *_details(now).values(), ""])
    was, text_lines, detail_lines = found[index]
    if now is None:
        gone = {*text_lines, *detail_lines}
        return "".join(f"{line}\n" for number, line in lines.items() if number not in gone)
    if now.text != was.text:
        comments = "".join(
            " " + comment[0]
            for number in text_lines
            if (comment := rule_files.COMMENT.search(lines.pop(number)))
        )
        # With its id, which scenarios refer to, and which may have been made from its old text.
        lines[text_lines[0]] = f"[{now.id}] {now.text}{comments}"
    missing = _details(now)
    for number in detail_lines:
        detail = rule_files.DETAIL.fullmatch(lines[number])
        assert detail
        if not missing.pop((detail[1] or "off", (detail[2] or "").rstrip()), None):
            del lines[number]
    last = max(number for number in (*text_lines, *detail_lines) if number in lines)
    lines[last] = "\n".join([lines[last], *missing.values()])
    return "".join(f"{lines[number]}\n" for number in sorted(lines))


def _details(rule: Rule) -> dict[tuple[str, str], str]:
    sides = {"fires": rule.fires, "quiet": rule.quiet}
    lines = {(side, text): f"  {side}: {text}" for side, texts in sides.items() for text in texts}
    return lines | ({("off", ""): "  off"} if rule.off else {})


def _in_tables(path: Path, source: str, index: int, now: Rule | None) -> str:
    settings = tomlkit.parse(source)
    tables: Any = settings["rules"]
    if isinstance(tables, AoT):
        return _under_headings(toml.parse(path, source), index, now)
    if now is None:
        del tables[index]
    elif index == len(tables):
        tables.append(_filled(tomlkit.inline_table(), now))
    elif isinstance(tables[index], str):
        tables[index] = _filled(tomlkit.inline_table(), now)
    else:
        _filled(tables[index], now)
    return settings.as_string()


def _under_headings(document: Document, index: int, now: Rule | None) -> str:
    """Only the lines from the rule's heading to its last key are touched. The comments below
    those are about what comes next, though tomlkit would count them as the rule's own."""
    lines, count = document.source.removesuffix("\n").split("\n"), len(document.data["rules"])
    start = document.line(["rules", min(index, count - 1)]) - 1
    below = takewhile(
        lambda at: not lines[at].lstrip().startswith("["), range(start + 1, len(lines))
    )
    end = 1 + max([start, *(at for at in below if lines[at].strip()[:1] not in ("", "#"))])
    own = "\n".join([*lines[start + 1 : end], ""])
    if now is None:
        put = [line for line in lines[start:end] if line.lstrip().startswith("#")]
    elif index == count:
        added = tomlkit.dumps(_filled(tomlkit.document(), now))
        put = [*lines[start:end], "", "[[rules]]", added.rstrip("\n")]
    else:
        put = [lines[start], tomlkit.dumps(_filled(tomlkit.parse(own), now)).rstrip("\n")]
    return "\n".join([*lines[:start], *put, *lines[end:], ""])


def _filled(table: MutableMapping[str, Any], rule: Rule) -> MutableMapping[str, Any]:
    for key, value in {"id": rule.id, "text": rule.text, "off": rule.off}.items():
        if not value:
            table.pop(key, None)
        elif table.get(key) != value:
            table[key] = value
    for key, texts in {"fires": rule.fires, "quiet": rule.quiet}.items():
        if texts and key not in table:
            table[key] = list(texts)
            continue
        # In place, for the sake of comments within the list.
        written = table.get(key, [])
        for at in reversed([at for at, text in enumerate(written) if text not in texts]):
            del written[at]
        written.extend([text for text in texts if text not in written])
        if key in table and not written and "#" not in written.as_string():
            del table[key]
    return table

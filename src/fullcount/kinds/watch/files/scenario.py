"""A watch scenario: rules, and blocks of speech with the rules that each should meet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, field_validator

from fullcount.core import limits
from fullcount.core.errors import other_format, suggest
from fullcount.core.text import well_formed, words
from fullcount.files import documents
from fullcount.files.settings import Name, Some, listed
from fullcount.files.toml import Document, Keys, Table
from fullcount.kinds.watch import quotes
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.settings import RuleTable, Seconds
from fullcount.kinds.watch.strategies import LEVELS
from fullcount.models.speech.room import Room

FORMAT = 1
# The rules that should alert, for each sensitivity.
Expected = Mapping[str, Sequence[str]]


class _Open(Table):
    """Other keys are their writer's notes, unless one looks like a misspelt key of ours."""

    model_config = ConfigDict(extra="allow", strict=False, coerce_numbers_to_str=True)


class Part(_Open):
    text: Annotated[str, Field(min_length=1, max_length=limits.UTTERANCE.most)]
    pause_after: Annotated[float, Field(ge=0, le=3_600)] = 0.0


class ExpectedTable(Table):
    model_config = ConfigDict(strict=False, coerce_numbers_to_str=True)

    low: list[Name]
    medium: list[Name]
    high: list[Name]


class _Rule(RuleTable, _Open):
    """The last base's settings hold."""


class _Block(_Open):
    id: Name
    language: Name | None = None
    expected_rules: ExpectedTable
    parts: Annotated[list[Part], Field(min_length=1)]
    start: Seconds | None = None
    end: Seconds | None = None

    @field_validator("expected_rules", mode="before")
    @classmethod
    def _for_every_level(cls, value: Any) -> Any:
        return dict.fromkeys(LEVELS, value) if isinstance(value, list) else value


class _Room(Table):
    model_config = ConfigDict(strict=False)

    noise_db: Annotated[float, Field(ge=-10, le=100)] | None = None
    echo_s: Annotated[float, Field(ge=0, le=5)] = 0.0


class _Scenario(_Open):
    format: int = FORMAT
    rules: list[_Rule | Name] | None = None
    voices: dict[str, Name | Some] = Field(default_factory=dict)
    room: _Room | None = None
    blocks: list[_Block]


@dataclass(frozen=True)
class Block:
    """It holds no labels, so nothing that is given a block can see them."""

    id: str
    language: str
    # Each text, and the seconds of silence after it.
    parts: Sequence[tuple[str, float]]
    # Where it stands in the user's own recording.
    span: tuple[float, float] | None

    @property
    def text(self) -> str:
        return quotes.joined([text for text, _ in self.parts])


@dataclass(frozen=True)
class Scenario:
    path: Path
    # None where the feature's own apply.
    rules: tuple[Rule, ...] | None
    blocks: Sequence[Block]
    expected: Mapping[str, Expected]
    # For synthesis. These voices replace the feature's.
    voices: Mapping[str, Sequence[str]]
    room: Room | None


def read(path: Path, own_rules: Sequence[Rule]) -> Scenario:
    document = documents.read(path, '"rules" and "blocks"')
    if str(document.data.get("format", FORMAT)) != str(FORMAT):
        raise document.error([(["format"], other_format(document.data["format"], FORMAT))])
    if misspelt := list(_misspelt(document.data, _Scenario, [])):
        raise document.error(misspelt)
    written = document.checked(_Scenario)
    rules = rule_files.of_tables(document, written.rules) if written.rules else None
    problems: list[tuple[Keys, str]] = list(_faults(document, written.blocks))
    expected = {}
    for index, block in enumerate(written.blocks):
        expected[block.id], unknown = resolved(block.expected_rules, rules or own_rules)
        problems += [(["blocks", index, "expected_rules"], problem) for problem in unknown]
    if problems:
        raise document.error(problems)
    voices = {language: listed(names) for language, names in written.voices.items()}
    room = Room(**written.room.model_dump()) if written.room else None
    return Scenario(path, rules, [_block(one) for one in written.blocks], expected, voices, room)


def resolved(table: ExpectedTable, rules: Sequence[Rule]) -> tuple[Expected, list[str]]:
    """Each id as its rule spells it, and what to say of those that name no rule."""
    ids, written = {rule.id.casefold(): rule.id for rule in rules}, table.model_dump()
    unknown = dict.fromkeys(
        n for names in written.values() for n in names if n.casefold() not in ids
    )
    expected = {
        level: sorted({ids.get(name.casefold(), name) for name in names})
        for level, names in written.items()
    }
    return expected, [f'no rule has the id "{n}"{suggest(n, ids.values())}' for n in unknown]


def _block(written: _Block) -> Block:
    parts = [(" ".join(well_formed(p.text).split()), p.pause_after) for p in written.parts]
    guessed = "zh" if any(quotes.has_chinese(text) for text, _ in parts) else "en"
    span = None if written.start is None or written.end is None else (written.start, written.end)
    return Block(written.id, (written.language or guessed).lower(), parts, span)


def _faults(document: Document, blocks: Sequence[_Block]) -> Iterator[tuple[Keys, str]]:
    seen, ended = dict[str, int](), 0.0
    for index, block in enumerate(blocks):
        here: list[str | int] = ["blocks", index]
        if (first := seen.setdefault(block.id.casefold(), index)) != index:
            yield here, f'the id "{block.id}" is on line {document.line(["blocks", first])} too'
        if not any(words(part.text) for part in block.parts):
            yield here, f'block "{block.id}" has no words'
        if (block.start is None) != (block.end is None):
            yield here, f'block "{block.id}" needs both "start" and "end", or neither'
        elif block.start is not None and block.end is not None:
            if not ended <= block.start < block.end:
                yield here, f'block "{block.id}" must start after the one before it, and then end'
            ended = block.end


def _misspelt(value: Any, table: type[_Open], keys: Keys) -> Iterator[tuple[Keys, str]]:
    if not isinstance(value, dict):
        return
    absent = [name for name in table.model_fields if name not in value]
    for key in value.keys() - table.model_fields.keys():
        close = get_close_matches(key, absent, n=1, cutoff=0.8)
        if close := close or [name for name in absent if name.startswith(f"{key}_")]:
            yield [*keys, key], f'unknown key "{key}"; did you mean "{close[0]}"?'
    inner: dict[str, type[_Open]] = {"rules": _Rule, "blocks": _Block, "parts": Part}
    for key in inner.keys() & table.model_fields.keys():
        for index, item in enumerate(value[key] if isinstance(value.get(key), list) else ()):
            yield from _misspelt(item, inner[key], [*keys, key, index])

"""Rasa's NLU format as rows. Entities and synonyms become params."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fullcount.files.records import Lines, Place, Row

_ENTITY = re.compile(
    r"\[([^\[\]]+)\](?:\(([^():]+)(?::([^()]+))?\)|(\{[^{}]*\})|\[(\{[^\[\]]*\})\])"
)


def read(nlu: list[Any], path: Path, lines: Lines, place: Place, notes: list[str]) -> Iterator[Row]:
    blocks = {(*place, at): one if isinstance(one, dict) else {} for at, one in enumerate(nlu)}
    synonyms = {
        text.casefold(): block["synonym"]
        for here, block in blocks.items()
        if "synonym" in block
        for _, text in _examples(block, lines, here)
        if text
    }
    dropped: list[tuple[int, str]] = []
    for here, block in blocks.items():
        first = lines.get(here, 1)
        if "intent" in block:
            for line, text in _examples(block, lines, here):
                yield _row(line, text, block["intent"], synonyms, dropped)
        elif kind := next((key for key in ("regex", "lookup") if key in block), None):
            notes.append(f'{path}:{first}: passed over the {kind} "{block[kind]}"')
        elif "synonym" not in block:
            yield Row(first, problem='has no "intent", "synonym", "regex" or "lookup"')
    notes += [
        f'{path}:{line}: a param has one value, so "{value}" was passed over; give it a role'
        for line, value in dropped
    ]


def _examples(block: dict[str, Any], lines: Lines, here: Place) -> Iterator[tuple[int, str | None]]:
    """Each example with its line; None for one that is not written as Rasa writes them."""
    examples, first = block.get("examples"), lines.get((*here, "examples"), lines.get(here, 1))
    if isinstance(examples, str):
        for line, text in enumerate(examples.split("\n"), first + 1):
            if text := text.strip():
                yield line, text[1:].strip() if text.startswith("-") else None
    else:
        for at, item in enumerate(examples if isinstance(examples, list) else [None]):
            said = item.get("text") if isinstance(item, dict) else item
            line = lines.get((*here, "examples", at), first)
            yield line, None if said is None else str(said).strip()


def _row(
    line: int,
    text: str | None,
    intent: Any,
    synonyms: dict[str, Any],
    dropped: list[tuple[int, str]],
) -> Row:
    if text is None:
        return Row(line, problem='a Rasa example is a line that starts with "- "')
    params: dict[str, Any] = {}
    for match in _ENTITY.finditer(text):
        said, name, value, one, several = match.groups()
        try:
            for entity in json.loads(f"[{one or several}]") if name is None else [{"entity": name}]:
                meant = entity.get("value", value or synonyms.get(said.casefold(), said))
                role = f"_{entity['role']}" if "role" in entity else ""
                if params.setdefault(entity["entity"] + role, meant) != meant:
                    dropped.append((line, said))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return Row(line, problem=f'the entity on "{said}" must be JSON with an "entity" key')
    expected = {"intent": intent, **({"params": params} if params else {})}
    return Row(line, {"text": _ENTITY.sub(r"\1", text), "expected": expected})

"""YAML files as rows: a list of records, or Rasa's NLU format."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.files import decode
from fullcount.files.records import Row, listed

# YAML 1.1 would read on, no and 07:30 as true, false and 450. Only JSON's spellings count here.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d+)?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_RASA_ENTITY = re.compile(
    r"\[([^\[\]]+)\](?:\(([^():]+)(?::([^()]+))?\)|(\{[^{}]*\})|\[(\{[^\[\]]*\})\])"
)
# Aliases can make a small file stand for a huge value.
_MOST_EXPANSION = 100


class PlacedMapping(dict[str, Any]):
    """A YAML mapping that knows where it stands in its file."""

    line = 1
    # The line on which each key's value starts.
    lines: dict[str, int]


def line_of(value: object, otherwise: int) -> int:
    return value.line if isinstance(value, PlacedMapping) else otherwise


def read(path: Path, notes: list[str]) -> Iterator[Row]:
    for document in documents(path):
        if isinstance(document, dict) and isinstance(document.get("nlu"), list):
            yield from _rasa(document["nlu"], path, notes)
        elif document is not None:
            for item in listed(document, path):
                yield Row(line_of(item, 1), item)


def documents(path: Path) -> list[Any]:
    source = decode.text(path).replace("\u00a0", " ")
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    try:
        _check_nesting(source, loader, path)
        builder = _Builder(path, _MOST_EXPANSION * (len(source) + 1))
        return [builder.value(node, 0) for node in yaml.compose_all(source, loader)]
    except yaml.YAMLError as error:
        line, problem = 1, " ".join(str(error).split())
        if isinstance(error, yaml.MarkedYAMLError) and error.problem and error.problem_mark:
            line, problem = error.problem_mark.line + 1, error.problem
        if source.split("\n")[line - 1 : line] and "\t" in source.split("\n")[line - 1]:
            problem += "; YAML takes spaces, not tabs"
        raise InputError(f"{path}:{line}: not valid YAML: {problem}") from error


def _check_nesting(source: str, loader: Any, path: Path) -> None:
    """Done on events, because building the tree is recursive."""
    depth = 0
    for event in yaml.parse(source, loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING.most:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise InputError(f"{path}:{line}: {limits.NESTING.breach()}")


class _Builder:
    def __init__(self, path: Path, budget: int) -> None:
        self._path, self._budget = path, min(budget, limits.DOCUMENT.most)

    def value(self, node: yaml.Node, depth: int) -> Any:
        self._budget -= len(node.value) + 1
        if depth > limits.NESTING.most or self._budget < 0:
            raise self._error(node, f"its aliases expand {limits.NESTING.breach()}, or too far")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        mapping = PlacedMapping()
        mapping.line, mapping.lines = node.start_mark.line + 1, {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be plain text")
            if key.value in mapping.lines:
                raise self._error(key, f'the key "{key.value}" appears twice')
            value = self.value(item, depth + 1)
            if key.value == "<<" and isinstance(value, dict):
                mapping.update({**value, **mapping})
            else:
                mapping[key.value], mapping.lines[key.value] = value, item.start_mark.line + 1
        return mapping

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self._path}:{node.start_mark.line + 1}: {problem}")


def _scalar(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        return json.loads(text)
    return _WORDS.get(text.lower(), text)


def _rasa(blocks: list[Any], path: Path, notes: list[str]) -> Iterator[Row]:
    blocks = [block if isinstance(block, PlacedMapping) else PlacedMapping() for block in blocks]
    synonyms = {
        text.casefold(): block["synonym"]
        for block in blocks
        if "synonym" in block
        for _, text in _rasa_examples(block)
        if text
    }
    dropped: list[tuple[int, str]] = []
    for block in blocks:
        if "intent" in block:
            for line, text in _rasa_examples(block):
                yield _rasa_row(line, text, block["intent"], synonyms, dropped)
        elif kind := next((key for key in ("regex", "lookup") if key in block), None):
            notes.append(f'{path}:{block.line}: passed over the {kind} "{block[kind]}"')
        elif "synonym" not in block:
            yield Row(block.line, problem='has no "intent", "synonym", "regex" or "lookup"')
    notes += [
        f'{path}:{line}: a param has one value, so "{value}" was passed over; give it a role'
        for line, value in dropped
    ]


def _rasa_examples(block: PlacedMapping) -> Iterator[tuple[int, str | None]]:
    """Each example with its line; None for one that is not written as Rasa writes them."""
    examples = block.get("examples")
    if isinstance(examples, str):
        for line, text in enumerate(examples.split("\n"), block.lines.get("examples", 0) + 1):
            if text := text.strip():
                yield line, text[1:].strip() if text.startswith("-") else None
    else:
        for item in examples if isinstance(examples, list) else [None]:
            said = item.get("text") if isinstance(item, dict) else item
            yield line_of(item, block.line), None if said is None else str(said).strip()


def _rasa_row(
    line: int,
    text: str | None,
    intent: Any,
    synonyms: dict[str, Any],
    dropped: list[tuple[int, str]],
) -> Row:
    if text is None:
        return Row(line, problem='a Rasa example is a line that starts with "- "')
    params: dict[str, Any] = {}
    for match in _RASA_ENTITY.finditer(text):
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
    return Row(line, {"text": _RASA_ENTITY.sub(r"\1", text), "expected": expected})

"""YAML files as rows: a list of records, or Rasa's NLU format."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.files import decode, line_numbers, rasa
from fullcount.files.records import Lines, Row, listed

# YAML 1.1 would read on, no and 07:30 as true, false and 450. Only JSON's spellings count here.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d+)?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# Aliases can make a small file stand for a huge value.
_MOST_EXPANSION = 100


def read(path: Path, notes: list[str]) -> Iterator[Row]:
    found, lines = documents(path)
    for at, document in enumerate(found):
        if isinstance(document, dict) and isinstance(document.get("nlu"), list):
            yield from rasa.read(document["nlu"], path, lines, (at, "nlu"), notes)
        elif document is not None:
            yield from listed(document, path, lines, (at,))


def documents(path: Path) -> tuple[list[Any], Lines]:
    source, lines = decode.text(path).replace("\u00a0", " "), {}
    try:
        # Depth is checked here, because building the tree is recursive.
        for place, line in line_numbers.in_yaml(source):
            if len(place) > limits.NESTING.most:
                raise InputError(f"{path}:{line}: {limits.NESTING.breach()}")
            lines[place] = line
        builder = _Builder(path, _MOST_EXPANSION * (len(source) + 1))
        return [
            builder.value(node, 0) for node in yaml.compose_all(source, line_numbers.LOADER)
        ], lines
    except yaml.YAMLError as error:
        line, problem = 1, " ".join(str(error).split())
        if isinstance(error, yaml.MarkedYAMLError) and error.problem and error.problem_mark:
            line, problem = error.problem_mark.line + 1, error.problem
        if source.split("\n")[line - 1 : line] and "\t" in source.split("\n")[line - 1]:
            problem += "; YAML takes spaces, not tabs"
        raise InputError(f"{path}:{line}: not valid YAML: {problem}") from error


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
        own: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be plain text")
            if key.value in own:
                raise self._error(key, f'the key "{key.value}" appears twice')
            own[key.value] = self.value(item, depth + 1)
        return own.pop("<<") | own if isinstance(own.get("<<"), dict) else own

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self._path}:{node.start_mark.line + 1}: {problem}")


def _scalar(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        return json.loads(text)
    return _WORDS.get(text.lower(), text)

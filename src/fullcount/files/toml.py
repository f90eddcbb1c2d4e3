"""A TOML file checked against a pydantic model, with each problem on its own line."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from fullcount.core import limits, strict_json
from fullcount.core.errors import InputError, suggest
from fullcount.files import decode

Keys = Sequence[str | int]


class Table(BaseModel):
    """A table of settings. A key that it does not know is refused, and nothing is coerced."""

    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        frozen=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
        defer_build=True,
    )


Settings = TypeVar("Settings", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    path: Path
    source: str
    data: dict[str, Any]

    def error(self, problems: Iterable[tuple[Keys, str]]) -> InputError:
        found = sorted((self.line(keys), problem) for keys, problem in problems)
        return InputError.listing([f"{self.path}:{line}: {problem}" for line, problem in found])

    @contextmanager
    def blaming(self, *keys: str) -> Iterator[None]:
        """Put this key's line on an error that names no file."""
        try:
            yield
        except InputError as error:
            raise self.error([(keys, str(error))]) from error

    def line(self, keys: Keys) -> int:
        """Where the last of these nested keys stands, or as near as can be found."""
        at = 0
        for outer, key in zip(["", *keys], keys, strict=False):
            if isinstance(key, int):
                heading = rf"(?m)^[ \t]*\[\[\s*{re.escape(str(outer))}\s*\]\]"
                starts = [found.start() for found in re.finditer(heading, self.source)]
                at = starts[key] if key < len(starts) else at
            name = re.escape(str(key))
            pattern = rf"""(?m)^[^#\n]*?(?<![\w-])["']?{name}(?=["']?\s*[=.\]])"""
            if isinstance(key, str) and (found := re.compile(pattern).search(self.source, at)):
                at = self.source.rfind("\n", 0, found.end()) + 1
        return self.source.count("\n", 0, at) + 1

    def checked(self, model: type[Settings], under: str | None = None) -> Settings:
        try:
            return model.model_validate(self.data[under] if under else self.data)
        except ValidationError as error:
            problems: dict[tuple[str | int, ...], str] = {}
            for found in error.errors():
                keys = self._real_keys((under, *found["loc"]) if under else found["loc"], found)
                problems.setdefault(keys, _described(found, keys, model))
            # A value that fits no member of a union is reported once, as deep as it goes.
            deepest = [
                (keys, problem)
                for keys, problem in problems.items()
                if not any(other[: len(keys)] == keys != other for other in problems)
            ]
            raise self.error(deepest) from None

    def _real_keys(self, location: Keys, found: Any) -> tuple[str | int, ...]:
        """The location without the names that pydantic gives to the members of a union."""
        keys, value = [], self.data
        for key in location:
            inside = range(len(value)) if isinstance(value, list) else value
            if isinstance(value, dict | list) and key in inside:
                keys.append(key)
                value = value[key]
        return (*keys, location[-1]) if found["type"] == "missing" else tuple(keys)


def checked(model: type[Settings], given: Any, under: str = "") -> Settings:
    """For settings that are given in code, and so have no lines."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        found = [f"{under}{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        raise InputError.listing(found) from None


def read(path: Path) -> Document:
    return parse(path, decode.text(path, limits.SETTINGS))


def parse(path: Path, source: str) -> Document:
    try:
        strict_json.check_nesting(source)
        return Document(path, source, tomllib.loads(source))
    except tomllib.TOMLDecodeError as error:
        problem, _, place = str(error).partition(" (at ")
        numbers = re.findall(r"\d+", place)
        line = int(numbers[0]) if numbers else source.rstrip().count("\n") + 1
        hint = _hint(source.split("\n")[line - 1])
        raise InputError(f"{path}:{line}: not valid TOML: {problem.lower()}{hint}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


def _hint(line: str) -> str:
    if re.search("[\u201c\u201d\u2018\u2019]", line):
        return '; use straight quotes (") rather than curly ones'
    if "\u00a0" in line:
        return "; the line has a non-breaking space"
    if re.search(r'"[^"]*\\[^"]*"', line):
        return "; write a path with / or in single quotes"
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return "; true and false are written in lower case"
    if re.search(r"=\s*[\d.]+\s*%|=\s*\d+,\d", line):
        return "; write a rate as a fraction with a point, such as 0.85"
    if re.search(r"=\s*[A-Za-z]", line):
        return "; put text in quotes"
    return ""


def _described(found: Any, keys: Keys, model: type[BaseModel]) -> str:
    name = ".".join(map(str, keys))
    if found["type"] == "missing":
        return f'"{name}" is missing'
    if found["type"] != "extra_forbidden":
        said = found["msg"].removeprefix("Value error, ").replace("Input should", "must")
        said = re.sub(r"a valid dictionary( or instance of \w+)?", "a table", said)
        return f'"{name}": {said.replace("a valid ", "a ")}'
    table = model
    for key in keys[:-1]:
        if isinstance(key, str) and key in table.model_fields:
            table = _table_in(table.model_fields[key].annotation) or table
    known = [field.alias or field_name for field_name, field in table.model_fields.items()]
    hint = suggest(str(keys[-1]), known)
    if len(keys) > 1 and keys[-1] in model.model_fields:
        hint = "; move it above the first [table]"
    elif isinstance(found["input"], dict) and keys[:1] == ("intents",):
        hint = f'; a name with a dot needs quotes: [intents."{".".join(map(str, keys[1:]))}"]'
    return f'unknown key "{name}"{hint}'


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)

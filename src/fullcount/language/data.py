"""Read a pack's TOML files into typed values."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fullcount.core.errors import InputError

# In a file: a regular expression, or a list of which any may match. Letter case never counts.
# `{name}` stands for the entry of that name in the file's [parts].
Pattern = re.Pattern[str]
NEVER: Pattern = re.compile("(?!)")

_PART = re.compile(r"\{([a-z_]+)\}")

Read = TypeVar("Read")


class Words(frozenset[str]):
    """In a file: words with spaces between them."""


NO_WORDS = Words()


class Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A file, or a table in one."""


def read(path: Path, shape: type[Read]) -> Read:
    def expanded(pattern: str | list[str]) -> str:
        options = [pattern] if isinstance(pattern, str) else pattern
        either = "|".join(f"(?:{option})" for option in options)
        return _PART.sub(lambda name: f"(?:{expanded(parts[name[1]])})", either)

    def decoded(wanted: type, value: Any) -> Any:
        return Words(value.split()) if wanted is Words else re.compile(expanded(value), re.I)

    try:
        written = tomllib.loads(path.read_text(encoding="utf-8"))
        parts = written.pop("parts", {})
        return msgspec.convert(written, shape, dec_hook=decoded)
    except KeyError as error:
        raise InputError(f"{path}: [parts] has no {error}") from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, re.error) as error:
        raise InputError(f"{path}: {error}") from error

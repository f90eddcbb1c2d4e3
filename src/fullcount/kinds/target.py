"""What `fullcount eval` or `ask` was pointed at: a folder, a Feature, or a plain function."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from fullcount.core.errors import InputError
from fullcount.engine import imports
from fullcount.engine.declaration import Declaration
from fullcount.engine.feature import Feature, declaration_of
from fullcount.kinds.folder import declare
from fullcount.kinds.function.logic import FunctionLogic

Target = str | os.PathLike[str] | Callable[..., Any]


def resolve(target: Target) -> Declaration:
    if callable(target):
        return _of_object(target, getattr(target, "__name__", "function"), Path())
    name = os.fspath(target)
    if (
        Path(name).exists()
        or not all(part.isidentifier() for part in name.rpartition(":")[2].split("."))
        or ":" not in name
    ):
        return declare(Path(name))
    place = name.rpartition(":")[0]
    found = imports.find(name, Path())
    if not callable(found):
        raise InputError(f"{name} is a {type(found).__name__}, not a feature or a function")
    return _of_object(found, name, Path(place).parent if place.endswith(".py") else Path())


def _of_object(thing: Callable[..., Any], name: str, folder: Path) -> Declaration:
    if not isinstance(thing, Feature):
        return Declaration(
            logic=FunctionLogic(thing), name=name, folder=folder, model="none", has_own_model=True
        )
    declared = declaration_of(thing)
    has_folder = any((declared.folder / n).exists() for n in ("feature.toml", "scenario.json"))
    return declared if has_folder else replace(declared, folder=folder)

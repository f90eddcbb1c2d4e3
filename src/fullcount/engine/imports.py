"""Find a user's Python object from "module:name" or "file.py:name"."""

import functools
import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from fullcount.core.errors import FullcountError, InputError, suggest
from fullcount.core.fingerprint import fingerprint, short
from fullcount.engine import sources


def find(reference: str, folder: Path) -> Any:
    """Modules are looked for in `folder` first."""
    place, _, name = reference.rpartition(":")
    if not place or not name:
        raise InputError(f'"{reference}" must look like module:name or file.py:name')
    try:
        module = _module(place, folder.resolve())
    except FullcountError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {place}: {describe(error)}") from error
    try:
        thing = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        public = [known for known in vars(module) if not known.startswith("_")]
        raise InputError(f'{place} has no "{name}"{suggest(name, public)}') from None
    sources.named_in[id(thing)] = (thing, module)
    return thing


def describe(error: BaseException) -> str:
    """An exception from a user's code on one line, with the place that raised it."""
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith("<")
    ]
    ours = str(Path(__file__).parents[1])
    last = frames[-1] if frames else None
    theirs = last and not last.filename.startswith(ours) and "importlib" not in last.filename
    where = f" ({Path(last.filename).name}:{last.lineno})" if last and theirs else ""
    return f"{type(error).__name__}: {error}{where}"


def explained(error: Exception) -> str:
    """One of our own errors says it all, and any other is described."""
    return str(error) if isinstance(error, FullcountError) else describe(error)


def _module(place: str, folder: Path) -> ModuleType:
    path = (folder / place).resolve()
    home = path.parent if place.endswith(".py") else folder
    if str(home) not in sys.path:
        sys.path.insert(0, str(home))
    if not place.endswith(".py"):
        sources.refuse_namesake(place.partition(".")[0], folder)
        return importlib.import_module(place)
    if not path.is_file():
        raise InputError(f"{folder / place}: no such file")
    # Before it runs, as it could fail on the old code of a module that it imports.
    texts, source = sources.texts([path]), path.read_bytes()
    # Named by its path, so that two features can each have a tools.py; and by its text and its
    # imports', so that an edit of any of them runs it again.
    name = f"{path.stem}_{short(fingerprint([str(path), source.hex(), texts]), 8)}"
    spec = importlib.util.spec_from_file_location(name, path)
    if name not in sys.modules and spec:
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # Not by the loader, whose cached bytecode misses a quick edit of the same size.
            exec(compile(source, path, "exec", dont_inherit=True), vars(sys.modules[name]))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]

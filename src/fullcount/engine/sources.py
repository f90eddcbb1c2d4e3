"""Fingerprint a user's code, with every file of their own that it imports."""

import ast
import functools
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.engine import imports

_INSTALLED = {"site-packages", "dist-packages"}
_NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])
# Each of the user's Python files, as it was when it was last fingerprinted.
_last_read: dict[Path, bytes] = {}


def source_fingerprint(thing: Any) -> str:
    """Changes when the file that defines a function or class does, or one that it imports."""
    named_in = imports.found_in(thing)
    while isinstance(thing, functools.partial):
        thing = thing.func
    thing = inspect.unwrap(thing)
    named = thing if inspect.isroutine(thing) or inspect.isclass(thing) else type(thing)
    modules = (inspect.getmodule(named), named_in)
    return fingerprint([named.__qualname__, *(texts(filter(None, map(_file_of, modules))) or [""])])


def texts(paths: Iterable[Path]) -> list[str]:
    """The text of each file, and then of each of the user's files that those import."""
    found: dict[Path, str] = {}
    waiting = [path.resolve() for path in paths]
    for path in waiting:
        if path not in found:
            source = path.read_bytes()
            found[path] = source.decode(errors="replace")
            if path.suffix == ".py" and _is_own(path):
                _last_read[path] = source
                waiting += filter(_is_own, map(Path.resolve, _imported(source, path)))
    return list(found.values())


def refuse_edited_imports() -> None:
    """Python imports a module once, so its old code would run under the new fingerprint."""
    for path, source in [*_last_read.items()]:
        if path.is_file() and path.read_bytes() != source and _is_imported(path):
            raise InputError(f"{path}: was edited after Python imported it; restart to use it")


def _is_imported(path: Path) -> bool:
    """Under its own name. One that is named as "file.py:name" has another, and is read afresh."""
    name = path.parent.name if path.stem == "__init__" else path.stem
    namesakes = [one for known, one in [*sys.modules.items()] if known.split(".")[-1] == name]
    return any(file and file.resolve() == path for file in map(_file_of, namesakes))


def _file_of(module: object) -> Path | None:
    file = vars(module).get("__file__") if module else None
    return Path(file) if file and Path(file).is_file() else None


def _is_own(path: Path) -> bool:
    return _INSTALLED.isdisjoint(path.parts) and not any(map(path.is_relative_to, _NOT_THE_USERS))


def _imported(source: bytes, path: Path) -> Iterator[Path]:
    """Read from the source, as an import inside a function may not have run yet."""
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return
    for node in nodes:
        match node:
            case ast.Import(names):
                for alias in names:
                    yield from _absolute(alias.name, path.parent)
            case ast.ImportFrom(module, names, level):
                for name in (f"{module or ''}.{alias.name}".lstrip(".") for alias in names):
                    if level:
                        yield from _inside(
                            path.parents[min(level, len(path.parents)) - 1], name.split(".")
                        )
                    else:
                        yield from _absolute(name, path.parent)
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ):
                yield from _absolute(name, path.parent)


def _absolute(name: str, beside: Path) -> Iterator[Path]:
    """The files that importing a dotted name runs. Nothing is imported to find them."""
    top, *inner = name.split(".")
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(top) or PathFinder.find_spec(top, [str(beside)])
        if spec and spec.origin and Path(spec.origin).is_file():
            yield Path(spec.origin)
        for folder in (spec and spec.submodule_search_locations) or ():
            yield from _inside(Path(folder), inner)


def _inside(package: Path, names: list[str]) -> Iterator[Path]:
    """The files of a package and of the modules on the way down to `names`."""
    files = [package / "__init__.py"]
    for name in names:
        package /= name
        files += [package / "__init__.py", package.with_name(f"{name}.py")]
    return filter(Path.is_file, files)

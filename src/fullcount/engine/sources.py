"""Fingerprint a user's code, with every file of their own that it imports."""

import ast
import functools
import importlib.util
import inspect
import marshal
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint

_INSTALLED = {"site-packages", "dist-packages"}
_NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])
# The bytes before the code in a .pyc file, by PEP 552.
_BYTECODE_HEADER = 16
# Each of the user's Python files that has been read: its text when Python last imported it.
_imported_text: dict[Path, bytes] = {}
# What each file's module held, by name, before a reload took up an edit.
_superseded: list[tuple[Path, str, object]] = []
# By its id, each object that a user has named, and the module that has it. That may have built it
# from code defined elsewhere. The object is kept too, so that its id is never another's.
named_in: dict[int, tuple[object, object]] = {}


class _ImportWitness:
    """A finder that finds nothing. Python keeps no record of the text that a module was run from,
    so this notes it whenever a file that has been read here is imported or reloaded."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> None:
        if name.rpartition(".")[2] not in map(_module_name, list(_imported_text)):
            return
        spec = target.__spec__ if target else PathFinder.find_spec(name, path)
        file = Path(spec.origin).resolve() if spec and spec.origin else None
        if file not in _imported_text or not file.is_file():
            return
        if (source := file.read_bytes()) != _imported_text[file]:
            _imported_text[file] = source
            held = vars(target).items() if target else ()
            _superseded.extend((file, key, was) for key, was in held if not key.startswith("__"))


def source_fingerprint(thing: Any) -> str:
    """Changes when the file that defines a function or class does, or one that it imports."""
    _, owner = named_in.get(id(thing), (None, None))
    while isinstance(thing, functools.partial):
        thing = thing.func
    thing = inspect.unwrap(thing)
    named = thing if inspect.isroutine(thing) or inspect.isclass(thing) else type(thing)
    modules = (inspect.getmodule(named), owner)
    return fingerprint([named.__qualname__, *(texts(filter(None, map(_file_of, modules))) or [""])])


def texts(paths: Iterable[Path]) -> list[str]:
    """The text of each file, and then of each of the user's files that those import.

    A file is refused if Python would run other code in its place.
    """
    found: dict[Path, str] = {}
    waiting = [path.resolve() for path in paths]
    for path in waiting:
        if path not in found:
            source = path.read_bytes()
            found[path] = source.decode(errors="replace")
            if path.suffix == ".py" and _is_own(path):
                _refuse_if_stale(path, source)
                waiting += filter(_is_own, map(Path.resolve, _imported(source, path)))
    return list(found.values())


def refuse_namesake(name: str, folder: Path) -> None:
    """Python holds one module of each name, so another folder's would run in place of this one."""
    own, imported = PathFinder.find_spec(name, [str(folder)]), _file_of(sys.modules.get(name))
    if not (own and own.origin and imported and _is_own(imported.resolve())):
        return
    if not imported.samefile(own.origin) and _code(Path(own.origin)) != _code(imported):
        raise InputError(f"{own.origin}: Python has imported {imported} by that name; rename one")


def _code(module: Path) -> dict[Path, bytes]:
    """A package stands for every module in it."""
    files = module.parent.rglob("*.py") if module.stem == "__init__" else [module]
    return {file.relative_to(module.parent): file.read_bytes() for file in files}


def _refuse_if_stale(path: Path, source: bytes) -> None:
    """Python imports a module once, and a reload does not reach what others imported from it."""
    if _ImportWitness not in sys.meta_path:
        sys.meta_path.insert(0, _ImportWitness)
    if not (module := _module_of(path)):
        _imported_text[path] = source
        return
    if path not in _imported_text:
        is_edited = _ran_other_code(module, path, source)
        _imported_text[path] = b"(an earlier text)" if is_edited else source
    if _imported_text[path] != source:
        raise InputError(f"{path}: was edited after Python imported it; restart to use it")
    for origin, name, was in _superseded:
        is_held = origin != path and vars(module).get(name, module) is was
        if is_held and getattr(_module_of(origin), name, was) is not was:
            raise InputError(f'{path}: still has the "{name}" of an older {origin}; reload it too')


def _ran_other_code(module: ModuleType, path: Path, source: bytes) -> bool:
    """Of a module that was imported before it was first read here, going by its cached bytecode."""
    spec = module.__spec__
    if sys.dont_write_bytecode or not (spec and type(spec.loader) is SourceFileLoader):
        return False
    with suppress(OSError, EOFError, ValueError, SyntaxError):
        cached = Path(str(spec.cached))
        # Where Python could not write it, it may be left over from before this process.
        if os.access(cached.parent, os.W_OK) and cached.stat().st_mtime <= path.stat().st_mtime:
            ran = marshal.loads(cached.read_bytes()[_BYTECODE_HEADER:])
            return bool(ran != compile(source, path, "exec", dont_inherit=True))
    return False


def _module_name(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem


def _module_of(path: Path) -> ModuleType | None:
    """Under its own name. One that is named as "file.py:name" has another, and is read afresh."""
    name = _module_name(path)
    namesakes = (one for known, one in [*sys.modules.items()] if known.split(".")[-1] == name)
    own = (one for one in namesakes if (file := _file_of(one)) and file.resolve() == path)
    return next(own, None)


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
    if str(beside) in sys.path:
        refuse_namesake(top, beside)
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

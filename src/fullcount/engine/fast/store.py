"""Gives a fast stage its encoder, and keeps its fit on disk as arrays and JSON, never a pickle."""

import functools
import json
import sys
import threading
import weakref
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from fullcount.core.encoder import Encoder
from fullcount.core.fingerprint import fingerprint
from fullcount.core.forks import PerProcess
from fullcount.models import cache
from fullcount.models.encoder import source

Made = TypeVar("Made")

_KEPT_BYTES = 1_000_000_000
_FITTING_CODE = (
    "commands/*.py",
    "core/*.py",
    "engine/fast/*.py",
    "kinds/*/*.py",
    "language/**/*.py",
    "language/**/*.toml",
)
# Features that name the same encoder share it, as do a served feature and its next version.
_LOADED = weakref.WeakValueDictionary[tuple[Path, ...], Encoder]()
_PLAIN = (str, int, float, bool, type(None))


class FitStore:
    def __init__(self, encoders: Sequence[str], folder: Path) -> None:
        self.names = source.members(encoders, folder)
        self._encoder: Encoder | None = None
        self._loading = PerProcess(threading.Lock)
        # For a slow preset, the store of a quicker encoder that may answer what it is sure of.
        ahead = source.QUICKER.get(encoders[0]) if len(encoders) == 1 else None
        self.quick = FitStore([ahead], folder) if ahead else None

    def encoder(self) -> Encoder:
        """Loaded on first use, so that a feature that never needs it starts without it."""
        with self._loading.value:
            if self._encoder is None:
                folders = [source.locate(name) for name in self.names]
                from fullcount.models.encoder.session import OnnxEncoder

                self._encoder = _LOADED.get(tuple(folders)) or OnnxEncoder(folders)
                _LOADED[tuple(folders)] = self._encoder
            return self._encoder

    def remember(self, key: object, make: Callable[[], Made]) -> Made:
        """What `make` gave for this key before, or else gives now."""
        path = cache.entry("fits", [_code(), key], ".npz")
        try:
            with np.load(path, allow_pickle=False) as arrays:
                kept: Made = _unpacked(json.loads(arrays["tree"].tobytes()), arrays)
                return kept
        except FileNotFoundError:
            pass
        except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile):
            cache.drop(path)
        made = make()
        cache.keep(path, lambda partial: _save(made, partial), most_bytes=_KEPT_BYTES)
        return made


@functools.cache
def _code() -> str:
    """A fit holds for the code that made it, and no other."""
    package = Path(__file__).parents[2]
    sources = sorted(path for pattern in _FITTING_CODE for path in package.glob(pattern))
    return fingerprint([path.read_text(encoding="utf-8") for path in sources])


def _save(value: object, path: Path) -> None:
    arrays: dict[str, Any] = {}
    tree = json.dumps(_packed(value, arrays)).encode()
    with path.open("wb") as file:
        np.savez(file, tree=np.frombuffer(tree, np.uint8), **arrays)


def _packed(value: Any, arrays: dict[str, Any]) -> Any:
    """Anything but a plain value becomes a list that starts with what it is."""
    if isinstance(value, np.ndarray):
        arrays[f"a{len(arrays)}"] = value
        return ["array", f"a{len(arrays) - 1}"]
    if is_dataclass(value):
        parts = [_packed(getattr(value, field.name), arrays) for field in fields(value)]
        return ["object", type(value).__module__, type(value).__name__, parts]
    if isinstance(value, dict):
        if all(isinstance(item, _PLAIN) for item in value.values()):
            return ["plain", value]
        return ["dict", {key: _packed(item, arrays) for key, item in value.items()}]
    if isinstance(value, list | tuple):
        return [type(value).__name__, [_packed(item, arrays) for item in value]]
    return value


def _unpacked(tree: Any, arrays: Any) -> Any:
    if not isinstance(tree, list):
        return tree
    kind, body = tree[0], tree[-1]
    if kind == "plain":
        return body
    if kind == "array":
        return arrays[body]
    if kind == "dict":
        return {key: _unpacked(item, arrays) for key, item in body.items()}
    items = [_unpacked(item, arrays) for item in body]
    if kind != "object":
        return tuple(items) if kind == "tuple" else items
    made = getattr(sys.modules[tree[1]], tree[2], None)
    if not (tree[1].startswith("fullcount.") and isinstance(made, type) and is_dataclass(made)):
        raise ValueError("not one of a fit's own types")
    return made(*items)

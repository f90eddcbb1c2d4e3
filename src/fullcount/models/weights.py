"""Tensors from a folder of safetensors files, read one at a time to keep memory low."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (it teaches numpy bfloat16)
import numpy as np
from safetensors import SafetensorError, safe_open

from fullcount.core.encoder import Floats
from fullcount.core.errors import InputError


class Weights:
    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, dict[str, Path]()
        for path in sorted(folder.glob("*.safetensors")):
            with _opened(path) as file:
                self._files |= dict.fromkeys(file.keys(), path)
        if not self._files:
            raise InputError(f"{folder}: holds no .safetensors file")
        self.names = list(self._files)

    def shape(self, name: str) -> tuple[int, ...]:
        with _opened(self._file(name)) as file:
            return tuple(file.get_slice(name).get_shape())

    def read(self, name: str, rows: range | None = None) -> Floats:
        """A tensor, or a run of its rows, as float32."""
        with _opened(path := self._file(name)) as file:
            tensor = file.get_slice(name)
            if (kind := tensor.get_dtype()) not in ("F32", "F16", "BF16"):
                raise InputError(f"{path}: {name} is {kind}; only floats can be converted")
            return np.asarray(tensor[rows.start : rows.stop] if rows else tensor[:], np.float32)

    def _file(self, name: str) -> Path:
        if name not in self._files:
            raise InputError(f"{self._folder}: the weights have no tensor {name}")
        return self._files[name]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Opened for each read, as the pages of an open file would all stay in memory."""
    try:
        with safe_open(path, "numpy") as file:
            yield file
    except SafetensorError as error:
        raise InputError(f"{path}: is damaged ({error}); delete it and fetch it again") from error

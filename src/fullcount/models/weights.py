"""Tensors from a folder of safetensors files, read one at a time to keep memory low."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.errors import InputError

# bfloat16 is the top half of a float32, so it is read as an integer and shifted.
_DTYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
# The format's own bound on its header.
_MOST_HEADER_BYTES = 100_000_000


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


class Weights:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._places: dict[str, tuple[Path, int, dict[str, Any]]] = {}
        for path in sorted(folder.glob("*.safetensors")):
            with path.open("rb") as file:
                try:
                    (size,) = struct.unpack("<Q", file.read(8))
                    header = json.loads(file.read(min(size, _MOST_HEADER_BYTES)))
                except (ValueError, struct.error) as error:
                    raise InputError(f"{path}: not a safetensors file") from error
            header.pop("__metadata__", None)
            self._places |= {name: (path, 8 + size, place) for name, place in header.items()}
        if not self._places:
            raise InputError(f"{folder}: holds no .safetensors file")

    @property
    def names(self) -> list[str]:
        return list(self._places)

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(self._place(name)[2]["shape"])

    def read(self, name: str, rows: range | None = None) -> Floats:
        """A tensor, or a run of its rows, as float32."""
        path, base, place = self._place(name)
        if place["dtype"] not in _DTYPES:
            raise InputError(f"{path}: {name} is {place['dtype']}; only floats can be converted")
        dtype = np.dtype(_DTYPES[place["dtype"]])
        height, *rest = place["shape"]
        rows = range(height) if rows is None else rows
        width = int(np.prod(rest))
        offset = base + place["data_offsets"][0] + rows.start * width * dtype.itemsize
        raw = np.fromfile(path, dtype, len(rows) * width, offset=offset)
        if raw.size < len(rows) * width:
            raise InputError(f"{path}: the file is cut short; delete it and fetch it again")
        if place["dtype"] == "BF16":
            raw = (raw.astype("<u4") << 16).view("<f4")
        return raw.astype(np.float32, copy=False).reshape(len(rows), *rest)

    def _place(self, name: str) -> tuple[Path, int, dict[str, Any]]:
        if name not in self._places:
            raise InputError(f"{self._folder}: the weights have no tensor {name}")
        return self._places[name]

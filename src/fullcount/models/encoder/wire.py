"""The few messages of onnx.proto that a graph needs, as bytes. The onnx package is 21 MB.

Each number is a field's in that file. Field numbers never change, as stored models rely on them.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOAT, INT32, INT64 = 1, 6, 7
_TYPES = {"float32": FLOAT, "uint8": 2, "int8": 3, "int32": INT32, "int64": INT64, "float16": 10}
# The field that holds an attribute of each type, and the type's own number.
_ATTRIBUTES = {float: (2, 1), int: (3, 2), str: (4, 3), bytes: (4, 3)}
_IR_VERSION, _EXTERNAL, _INTS = 8, 1, 7

Value = int | float | str | bytes


def node(
    kind: str, inputs: Sequence[str], outputs: Sequence[str], domain: str, **attributes: Any
) -> bytes:
    given = [_attribute(name, value) for name, value in attributes.items()]
    return _message({1: inputs, 2: outputs, 4: [kind], 5: given, 7: [domain]})


def tensor(name: str, array: NDArray[Any]) -> bytes:
    return _message(
        {1: array.shape, 2: [_TYPES[array.dtype.name]], 8: [name], 9: [array.tobytes()]}
    )


def stored_tensor(
    name: str, shape: Sequence[int], dtype: np.dtype[Any], place: Mapping[str, object]
) -> bytes:
    """`place` has the location, offset and length of its data."""
    entries = [_message({1: [key], 2: [str(value)]}) for key, value in place.items()]
    return _message({1: shape, 2: [_TYPES[dtype.name]], 8: [name], 13: entries, 14: [_EXTERNAL]})


def port(name: str, kind: int, axes: Sequence[str] = ()) -> bytes:
    """An input or an output. Without `axes`, its shape is left open."""
    shape = [_message({1: [_message({2: [axis]}) for axis in axes]})] if axes else []
    return _message({1: [name], 2: [_message({1: [_message({1: [kind], 2: shape})]})]})


def model(
    nodes: Iterable[bytes],
    constants: Iterable[bytes],
    inputs: Iterable[bytes],
    outputs: Iterable[bytes],
    opsets: Mapping[str, int],
) -> bytes:
    graph = _message({1: nodes, 2: ["encoder"], 5: constants, 11: inputs, 12: outputs})
    sets = [_message({1: [domain], 2: [version]}) for domain, version in opsets.items()]
    return _message({1: [_IR_VERSION], 7: [graph], 8: sets})


def _attribute(name: str, value: Value | Sequence[int]) -> bytes:
    if isinstance(value, int | float | str | bytes):
        field, kind = next(pair for one, pair in _ATTRIBUTES.items() if isinstance(value, one))
        return _message({1: [name], field: [value], 20: [kind]})
    return _message({1: [name], 8: value, 20: [_INTS]})


def _message(fields: Mapping[int, Iterable[Value]]) -> bytes:
    return b"".join(_field(number, one) for number, values in fields.items() for one in values)


def _field(number: int, value: Value) -> bytes:
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value % 2**64)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)

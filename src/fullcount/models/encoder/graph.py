"""Write an ONNX graph of transformer layers, with 8-bit weights in a file beside it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Floats
from fullcount.models.encoder import wire

CONTRIB = "com.microsoft"
_PAGE = 4096
_INLINE_BYTES = 1024
# Seven bits: with eight, sums overflow on processors that lack VNNI.
_WEIGHT_LEVELS = 63
# Keeping this many channels in floats pays when it makes the scale this many times finer.
_FLOAT_CHANNELS = 16
_LOUD = 4


def quantised(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The weights in integers, with a column for each output, and each column's scale."""
    scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _WEIGHT_LEVELS
    return np.ascontiguousarray(np.rint(weight / scales[:, None]).astype(np.int8).T), scales


class Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, data: BinaryIO, peaks: Sequence[Floats] = ()) -> None:
        """`peaks` has, for each linear layer in turn, how large each input channel gets."""
        self.linear_inputs: list[str] = []
        self._data, self._peaks = data, peaks
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []
        # The operands of each node that multiplies in integers, by its place among the nodes.
        self._integer_layers: dict[int, tuple[str, ...]] = {}

    def op(
        self, kind: str, *inputs: str, domain: str = "", also: Sequence[str] = (), **attributes: Any
    ) -> str:
        """`also` names its results after the first."""
        name = f"n{len(self._nodes)}"
        self._nodes.append(wire.node(kind, inputs, [name, *also], domain, **attributes))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        if array.nbytes > _INLINE_BYTES:
            return self._stored([array], array.shape, array.dtype)
        name = f"c{len(self._constants)}"
        self._constants.append(wire.tensor(name, array))
        return name

    def numbers(self, values: int | list[int]) -> str:
        return self.constant(np.array(values, np.int64))

    def lookup(self, chunks: Iterable[Floats], shape: tuple[int, ...], ids: str) -> str:
        """Rows of a table. It stays on disk, and only the rows in use are ever read."""
        half = np.dtype(np.float16)
        table = self._stored((chunk.astype(half) for chunk in chunks), shape, half)
        return self.op("Cast", self.op("Gather", table, ids), to=wire.FLOAT)

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """x @ weight.T + bias, in integers but for the channels of `x` that reach huge values.

        All of `x` shares one scale, which those few channels would ruin.
        """
        index = len(self.linear_inputs)
        self.linear_inputs.append(x)
        peaks = self._peaks[index] if self._peaks else np.ones(weight.shape[1], np.float32)
        order = np.argsort(-peaks)
        loud = np.sort(order[:_FLOAT_CHANNELS])
        if peaks[order[0]] < _LOUD * peaks[order[_FLOAT_CHANNELS]]:
            return self._integer_linear(x, weight, bias)
        quiet = np.ones(len(peaks), np.float32)
        quiet[loud] = 0
        bulk = self._integer_linear(self.op("Mul", x, self.constant(quiet)), weight * quiet, bias)
        picked = self.op("Gather", x, self.constant(loud), axis=2)
        exact = self.op("MatMul", picked, self.constant(np.ascontiguousarray(weight[:, loud].T)))
        return self.op("Add", bulk, exact)

    def _integer_linear(self, x: str, weight: Floats, bias: Floats) -> str:
        levels, by_column = quantised(weight)
        packed, scales, shift = self.constant(levels), self.constant(by_column), self.constant(bias)
        self._integer_layers[len(self._nodes)] = (x, packed, scales, shift)
        return self.op("DynamicQuantizeMatMul", x, packed, scales, "", shift, domain=CONTRIB)

    def scale_each_token(self) -> None:
        """Rewrite the linear layers, so that the texts of a batch cannot affect one another.

        Each token gets a scale of its own. That takes more nodes, which slow a single text.
        """
        step, least = (self.constant(np.array(one, np.float32)) for one in (1 / 127, 1e-12))
        middle = self.constant(np.array(128, np.uint8))
        for at, (x, packed, scales, shift) in self._integer_layers.items():
            peak = self.op("Max", self.op("ReduceMax", self.op("Abs", x), axes=[2]), least)
            levels = self.op("QuantizeLinear", self.op("Div", x, peak), step, middle)
            product = self.op(
                "MatMulIntegerToFloat", levels, packed, step, scales, middle, domain=CONTRIB
            )
            rescaled = self.op("Mul", product, peak)
            self._nodes[at] = wire.node("Add", [rescaled, shift], [f"n{at}"], "")

    def norm(self, x: str, weight: Floats, bias: Floats, epsilon: float) -> str:
        scale, shift = self.constant(weight), self.constant(bias)
        return self.op("LayerNormalization", x, scale, shift, epsilon=epsilon)

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=CONTRIB)

    def attention(
        self, query: str, key: str, value: str, heads: int, bias: str = "", **scale: Any
    ) -> str:
        inputs = (query, key, value, "", "", bias) if bias else (query, key, value)
        return self.op("MultiHeadAttention", *inputs, domain=CONTRIB, num_heads=heads, **scale)

    def positions(self, ids: str) -> str:
        """0, 1, 2, ... for each token of `ids`."""
        zero, one = self.numbers(0), self.numbers(1)
        return self.op("Range", zero, self.op("Gather", self.op("Shape", ids), one), one)

    def save(self, path: Path, results: Iterable[str], inputs: Sequence[bytes] = ()) -> None:
        """Without `inputs`, the graph takes `input_ids`: unpadded texts of one length."""
        inputs = inputs or [wire.port("input_ids", wire.INT64, ["texts", "tokens"])]
        outputs = [wire.port(name, wire.FLOAT) for name in results]
        opsets = {"": 17, CONTRIB: 1}
        path.write_bytes(wire.model(self._nodes, self._constants, inputs, outputs, opsets))

    def _stored(
        self, chunks: Iterable[NDArray[Any]], shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> str:
        self._data.write(bytes(-self._data.tell() % _PAGE))
        offset = self._data.tell()
        for chunk in chunks:
            self._data.write(chunk.tobytes())
        name, file = f"c{len(self._constants)}", Path(self._data.name).name
        place = {"location": file, "offset": offset, "length": self._data.tell() - offset}
        self._constants.append(wire.stored_tensor(name, shape, dtype, place))
        return name

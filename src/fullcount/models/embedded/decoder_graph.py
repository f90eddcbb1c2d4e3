"""Write a GGUF model as an ONNX graph that multiplies in 8-bit integers.

A language model's activations have a few huge channels, which 8 bits cannot hold beside the rest.
So each input of a linear layer is first turned by a Hadamard matrix, which spreads those channels
over their neighbours, and the weights are turned likewise. Each token then gets a scale of its own.
"""

import functools
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from fullcount.core.encoder import Floats
from fullcount.models import progress
from fullcount.models.embedded.architecture import ARCHITECTURES
from fullcount.models.encoder import wire
from fullcount.models.encoder.graph import CONTRIB, Graph, quantised

# Turning more channels together gains little, and is paid for on every token.
_TURNED = 64
_ROWS_AT_ONCE = 4096
# The graph takes a byte for each weight, where a GGUF file takes about half of one.
_MOST_PARAMETERS = 4_500_000_000
# ONNX Runtime's attention rotates only heads whose size is a multiple of this.
_HEAD_MULTIPLE = 16
_OUTER_TENSORS = {"token_embd.weight", "output.weight", "output_norm.weight", "rope_freqs.weight"}
_LAYER_TENSORS = {
    *(f"attn_{name}.weight" for name in ("norm", "q", "k", "v", "output", "q_norm", "k_norm")),
    *(f"attn_{name}.bias" for name in "qkv"),
    *(f"ffn_{name}.weight" for name in ("norm", "gate", "up", "down")),
}


@dataclass(frozen=True)
class Shape:
    """What the engine has to know of a graph. It is saved beside it, as decoder.json."""

    parameters: int
    file_type: int
    context: int
    layers: int
    key_heads: int
    head_size: int
    # Radians a position, for each pair of a head's channels.
    frequencies: list[float]


class Source:
    """A GGUF model, in one file or in several."""

    def __init__(self, parts: Sequence[Path]) -> None:
        readers = [gguf.GGUFReader(part) for part in parts]
        self._fields = readers[0].fields
        self.tensors = {tensor.name: tensor for reader in readers for tensor in reader.tensors}
        self.family: str = self.field("general.architecture")
        self.parameters = sum(int(tensor.n_elements) for tensor in self.tensors.values())

    def field(self, name: str, default: Any = None) -> Any:
        """`{}` in the name stands for the model's family."""
        found = self._fields.get(name.format(self.family) if "{}" in name else name)
        return found.contents() if found else default

    @property
    def head_size(self) -> int:
        whole = self.field("{}.embedding_length") // self.field("{}.attention.head_count")
        return int(self.field("{}.attention.key_length", whole))

    def is_supported(self) -> bool:
        """Whether the graph would compute all that llama.cpp does for this file."""
        inner = {name.split(".", 2)[-1] for name in self.tensors.keys() - _OUTER_TENSORS}
        return (
            self.family in ARCHITECTURES
            and self.parameters <= _MOST_PARAMETERS
            and inner <= _LAYER_TENSORS
            and all(map(_is_readable, self.tensors.values()))
            and isinstance(self.field("{}.attention.head_count"), int)
            and isinstance(self.field("{}.attention.head_count_kv"), int)
            and self.head_size % _HEAD_MULTIPLE == 0
            and self.field("{}.attention.value_length", self.head_size) == self.head_size
            and self.field("{}.rope.dimension_count", self.head_size) == self.head_size
            and self.field("{}.rope.scaling.type", "none") == "none"
            and self.field("{}.rope.scaling.factor", self.field("{}.rope.scale_linear", 1)) == 1
        )

    def rows(self, name: str) -> Iterator[Floats]:
        """A matrix, a few rows at a time."""
        tensor = self.tensors[name]
        for start in range(0, len(tensor.data), _ROWS_AT_ONCE):
            yield gguf.dequantize(tensor.data[start : start + _ROWS_AT_ONCE], tensor.tensor_type)

    def vector(self, name: str) -> Floats:
        return np.asarray(self.tensors[name].data, np.float32)

    def shape(self) -> Shape:
        size = self.head_size
        frequencies = self.field("{}.rope.freq_base", 10_000.0) ** -(np.arange(0, size, 2) / size)
        if "rope_freqs.weight" in self.tensors:
            frequencies /= self.vector("rope_freqs.weight")
        return Shape(
            parameters=self.parameters,
            file_type=self.field("general.file_type", -1),
            context=self.field("{}.context_length"),
            layers=self.field("{}.block_count"),
            key_heads=self.field("{}.attention.head_count_kv"),
            head_size=size,
            frequencies=frequencies.tolist(),
        )


def _is_readable(tensor: gguf.ReaderTensor) -> bool:
    """llama.cpp gets new quantisations before its Python package does."""
    try:
        gguf.dequantize(tensor.data[:1], tensor.tensor_type)
    except NotImplementedError:
        return False
    return True


def convert(source: Source, target: Path) -> None:
    """The layers and the head are two graphs, as a choice among a few tokens needs no head."""
    target.mkdir()
    shape = source.shape()
    head = "output.weight" if "output.weight" in source.tensors else "token_embd.weight"
    for name in {"token_embd.weight", head}:
        table = np.concatenate([rows.astype(np.float16) for rows in source.rows(name)])
        np.save(target / f"{name}.npy", table)
    with (target / "layers.data").open("wb") as data:
        _Writer(Graph(data), source).layers(shape, target / "layers.onnx")
    with (target / "head.data").open("wb") as data:
        _Writer(Graph(data), source).head(head.removesuffix(".weight"), target / "head.onnx")
    (target / "decoder.json").write_text(json.dumps(asdict(shape)), encoding="utf-8")


@functools.cache
def _hadamard(width: int) -> Floats:
    """An orthogonal matrix for as many channels as divide `width` evenly."""
    matrix = np.ones((1, 1))
    while len(matrix) < math.gcd(width, _TURNED):
        matrix = np.kron(matrix, [[1, 1], [1, -1]]) / math.sqrt(2)
    return matrix.astype(np.float32)


class _Writer:
    """Every value in the graph is one text's: its shape is 1, tokens, channels."""

    def __init__(self, graph: Graph, source: Source) -> None:
        self._graph, self._source = graph, source

    def layers(self, shape: Shape, path: Path) -> None:
        """From tokens' vectors to their last states, from the token at `first` on."""
        graph, x = self._graph, "vectors"
        end, tokens = graph.numbers([2**31]), graph.numbers([1])
        for layer in progress.track(range(shape.layers), shape.layers, "Tuning the model, once"):
            attended = self._attention(x, layer, shape)
            if layer == shape.layers - 1:
                x, attended = (graph.op("Slice", v, "first", end, tokens) for v in (x, attended))
            x = graph.op("Add", x, *self._linears(attended, f"blk.{layer}.attn_output"))
            x = graph.op("Add", x, self._feed_forward(x, f"blk.{layer}.ffn_"))
        caches = [f"{kind}{layer}" for layer in range(shape.layers) for kind in ("keys", "values")]
        inputs = [
            wire.port("vectors", wire.FLOAT, ["one", "tokens", "channels"]),
            wire.port("first", wire.INT64),
            *(wire.port(name, wire.INT32) for name in ("last", "total")),
            *(wire.port(name, wire.FLOAT) for name in ("cosines", "sines", *caches)),
        ]
        graph.save(path, [self._norm(x, "output_norm"), *(f"new_{n}" for n in caches)], inputs)

    def head(self, name: str, path: Path) -> None:
        self._graph.save(path, self._linears("states", name), [wire.port("states", wire.FLOAT)])

    def _attention(self, x: str, layer: int, shape: Shape) -> str:
        graph, stem = self._graph, f"blk.{layer}.attn_"
        query, key, value = self._linears(self._norm(x, f"{stem}norm"), *(stem + n for n in "qkv"))
        if f"{stem}q_norm.weight" in self._source.tensors:
            query = self._norm_each_head(query, f"{stem}q_norm")
            key = self._norm_each_head(key, f"{stem}k_norm")
        family = ARCHITECTURES[self._source.family]
        unrotated_every = family.fixed.get("no_rope_layer_interval")
        rotates = not unrotated_every or (layer + 1) % unrotated_every != 0
        caches = (f"keys{layer}", f"values{layer}")
        return graph.op(
            "GroupQueryAttention",
            *(query, key, value, *caches, "last", "total"),
            *(("cosines", "sines") if rotates else ()),
            domain=CONTRIB,
            also=[f"new_{name}" for name in caches],
            num_heads=self._source.field("{}.attention.head_count"),
            kv_num_heads=shape.key_heads,
            do_rotary=int(rotates),
            rotary_interleaved=int(family.interleaves),
        )

    def _feed_forward(self, x: str, stem: str) -> str:
        graph = self._graph
        gate, up = self._linears(self._norm(x, f"{stem}norm"), f"{stem}gate", f"{stem}up")
        gated = graph.op("Mul", graph.op("QuickGelu", gate, domain=CONTRIB, alpha=1.0), up)
        return self._linears(gated, f"{stem}down")[0]

    def _norm(self, x: str, name: str) -> str:
        weight = self._graph.constant(self._source.vector(f"{name}.weight"))
        epsilon = self._source.field("{}.attention.layer_norm_rms_epsilon")
        return self._graph.op("SimplifiedLayerNormalization", x, weight, epsilon=epsilon)

    def _norm_each_head(self, x: str, name: str) -> str:
        graph = self._graph
        heads = graph.op("Reshape", x, graph.numbers([1, -1, self._source.head_size]))
        return graph.op("Reshape", self._norm(heads, name), graph.op("Shape", x))

    def _linears(self, x: str, *names: str) -> list[str]:
        """Linear layers that share one input."""
        graph, source = self._graph, self._source
        width = int(source.tensors[f"{names[0]}.weight"].shape[0])
        turn = _hadamard(width)
        blocks = graph.op("Reshape", x, graph.numbers([-1, len(turn)]))
        turned = graph.op("MatMul", blocks, graph.constant(turn))
        turned = graph.op("Reshape", turned, graph.numbers([1, -1, width]))
        peaks = graph.op("ReduceMax", graph.op("Abs", turned), axes=[2])
        peaks = graph.op("Max", peaks, graph.constant(np.array(1e-12, np.float32)))
        level = graph.constant(np.array(1 / 127, np.float32))
        zero = graph.constant(np.array(128, np.uint8))
        whole = graph.op("QuantizeLinear", graph.op("Div", turned, peaks), level, zero)
        results = []
        for name in names:
            parts = [
                quantised((rows.reshape(-1, len(turn)) @ turn).reshape(rows.shape))
                for rows in source.rows(f"{name}.weight")
            ]
            weight, scales = (graph.constant(np.hstack(one)) for one in zip(*parts, strict=True))
            operands = (whole, weight, level, scales, zero)
            y = graph.op("Mul", graph.op("MatMulIntegerToFloat", *operands, domain=CONTRIB), peaks)
            if f"{name}.bias" in source.tensors:
                y = graph.op("Add", y, graph.constant(source.vector(f"{name}.bias")))
            results.append(y)
        return results

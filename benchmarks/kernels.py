"""Reading 12 and 64 tokens, against ONNX Runtime's bare 4-bit multiplications."""

import math
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import MODEL, keep

from fullcount.core.model import Call
from fullcount.models import cores, onnx
from fullcount.models.embedded import decoder_graph, kernels, source
from fullcount.models.embedded.llama_engine import LlamaEngine
from fullcount.models.encoder import wire
from fullcount.models.encoder.graph import CONTRIB, Graph

COUNTS, ROUNDS, BLOCK = (1, 12, 64), 5, 32


def bare(path, folder):
    """A multiplication for each matrix of the model's layers, with random weights, and no more."""
    tensors = decoder_graph.Source([path]).tensors
    shapes = [tuple(map(int, t.shape)) for n, t in tensors.items() if n.startswith("blk.")]
    shapes, random = [shape for shape in shapes if len(shape) == 2], np.random.default_rng(0)
    with (folder / "bare.data").open("wb") as data:
        graph, results = Graph(data), []
        for inputs, outputs in shapes:
            packed = random.integers(0, 256, (outputs, inputs // BLOCK, BLOCK // 2), np.uint8)
            scales = np.full((outputs, inputs // BLOCK), 0.01, np.float32)
            operands = (f"x{inputs}", graph.constant(packed), graph.constant(scales))
            sizes = {"K": inputs, "N": outputs, "bits": 4, "block_size": BLOCK, "accuracy_level": 4}
            results.append(graph.op("MatMulNBits", *operands, domain=CONTRIB, **sizes))
        widths = {inputs for inputs, _ in shapes}
        graph.save(folder / "bare.onnx", results, [wire.port(f"x{w}", wire.FLOAT) for w in widths])
    session = onnx.session(folder / "bare.onnx", cores.available())
    given = {n: {f"x{w}": random.random((n, w), np.float32) for w in widths} for n in COUNTS}
    return lambda count: session.run(None, given[count])


def reading(engine):
    def read(count):
        engine.rewind(0)
        engine.read(list(range(100, 100 + count)), Call(math.inf))

    return read


def main():
    path, taken = source.locate(MODEL), {}
    with tempfile.TemporaryDirectory() as folder:
        ways = {
            "bare": bare(path, Path(folder)),
            "embedded": reading(kernels.open_engine(path, 512, repack=True)),
            "llama_cpp": reading(LlamaEngine(path, 512, repack=True)),
        }
        for _ in range(ROUNDS):
            for count in COUNTS:
                for name, work in ways.items():
                    began = time.perf_counter()
                    work(count)
                    taken.setdefault((count, name), []).append(time.perf_counter() - began)
    for count in COUNTS:
        ms = {f"{name}_ms": 1000 * statistics.median(taken[count, name]) for name in ways}
        keep(f"kernels-{count}", {**ms, "times_bare": ms["embedded_ms"] / ms["bare_ms"]})


if __name__ == "__main__":
    main()

"""Run a model's 8-bit graph on ONNX Runtime, which picks the kernels that the processor has."""

import functools
import mmap
import os
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnxruntime import OrtValue

from fullcount.core.encoder import Floats
from fullcount.core.threads import in_background, in_flight
from fullcount.models import cache, cores, onnx
from fullcount.models.embedded import native
from fullcount.models.embedded.engine import Engine, Tokens

# Up to this many tokens are scored from their own rows of the head, and more by all of it.
_FEW = 512


class OnnxEngine(Engine):
    kernels = "ONNX Runtime"
    step = 96
    # Fetching the weights from memory takes as long as multiplying about this many tokens.
    most_drafted = 7

    def __init__(self, path: Path, folder: Path, context: int, repack: bool) -> None:
        """`path` is the GGUF file, and `folder` holds the graph that was made from it."""
        lib, shape = native.library(), cache.read_json(folder / "decoder.json")
        wanted = lib.llama_model_default_params()
        wanted.vocab_only = True
        vocabulary = in_background(lambda: native.load_model(path, wanted))
        self.parameters, self.file_type = shape["parameters"], shape["file_type"]
        self.context, self.threads = min(context, shape["context"]), cores.available()
        self.tokens, self._folder, self._is_packed = [], folder, repack
        self._embeddings = self._outputs = np.load(folder / "token_embd.weight.npy", mmap_mode="r")
        if (untied := folder / "output.weight.npy").exists():
            self._outputs = np.load(untied, mmap_mode="r")
        angles = np.outer(np.arange(self.context), shape["frequencies"])
        self._rotation = {
            "cosines": np.cos(angles).astype(np.float32),
            "sines": np.sin(angles).astype(np.float32),
        }
        size = (2 * shape["layers"], shape["key_heads"], self.context, shape["head_size"])
        # Not NumPy's own memory, whose huge pages would be taken up by the first few tokens.
        memory = mmap.mmap(-1, 4 * int(np.prod(size)), mmap.MAP_PRIVATE)
        self._cache = np.frombuffer(memory, np.float32).reshape(size)
        self._states: Floats = np.zeros(0, np.float32)
        self._all_scores: Floats | None = None
        self._open()
        self.model = vocabulary.result()
        self._finalize = weakref.finalize(self, lib.llama_model_free, self.model)
        self._finalize.atexit = False

    def repack(self) -> None:
        if not self._is_packed:
            self._is_packed = True
            self._unload()
            self._open()

    def scores(self, among: Tokens, back: int = 0) -> Floats:
        state = self._states[-1 - back]
        if len(among) <= _FEW:
            rows = self._outputs.take(among, axis=0).astype(np.float32)
            return np.asarray(np.einsum("ij,j->i", rows, state))
        if self._all_scores is None:
            self._all_scores = self._head.run(None, {"states": self._states[None]})[0][0]
        return np.asarray(self._all_scores[-1 - back].take(among))

    def rewind(self, length: int) -> bool:
        del self.tokens[length:]
        return True

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            for part in self._used(len(self.tokens)):
                file.write(part.data)
            file.write(_mark(self.tokens))

    def restore(self, path: Path, tokens: Sequence[int]) -> bool:
        self.tokens, parts = [], self._used(len(tokens))
        size = parts[0].nbytes
        try:
            with path.open("rb", buffering=0) as file:

                def read(at: int) -> int:
                    return os.preadv(file.fileno(), [parts[at].data], at * size)

                # On every core, as most of the time goes on touching the memory for the first time.
                file.seek(sum(in_flight(read, range(len(parts)), self.threads)))
                is_whole = file.read() == _mark(tokens)
        except OSError:
            return False
        self.tokens = list(tokens) if is_whole else []
        return is_whole

    def close(self) -> None:
        self._finalize()
        self._unload()
        vars(self).pop("_cache", None)

    def _read_step(self, tokens: Sequence[int], drafted: int) -> None:
        total, binding = len(self.tokens) + len(tokens), self._binding
        given = {
            "vectors": self._embeddings.take(tokens, axis=0).astype(np.float32)[None],
            "first": np.array([len(tokens) - 1 - drafted], np.int64),
            "last": np.array([total - 1], np.int32),
            "total": np.array([total], np.int32),
        }
        for name, array in given.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output(self._result)
        self._layers.run_with_iobinding(binding)
        self._states = binding.get_outputs()[0].numpy()[0].copy()
        self._all_scores = None

    def _open(self) -> None:
        graph = self._folder / "layers.onnx"
        self._layers = onnx.session(graph, self.threads, packed=self._is_packed)
        self._binding = binding = self._layers.io_binding()
        self._result, *caches = (output.name for output in self._layers.get_outputs())
        binding.bind_output(self._result)
        for name, array in self._rotation.items():
            binding.bind_cpu_input(name, array)
        # Each layer's keys and values are read from, and added to, the same memory.
        for name, array in zip(caches, self._cache, strict=True):
            shared = OrtValue.ortvalue_from_numpy(array[None])
            binding.bind_ortvalue_input(name.removeprefix("new_"), shared)
            binding.bind_ortvalue_output(name, shared)

    def _unload(self) -> None:
        for name in ("_binding", "_layers", "_head"):
            vars(self).pop(name, None)

    @functools.cached_property
    def _head(self) -> Any:
        return onnx.session(self._folder / "head.onnx", self.threads, packed=self._is_packed)

    def _used(self, length: int) -> list[Floats]:
        """The keys and values of the first `length` tokens, head by head."""
        return [head[:length] for layer in self._cache for head in layer]


def _mark(tokens: Sequence[int]) -> bytes:
    """What ends a saved state, and shows that it is whole and of these tokens."""
    return np.array([len(tokens), *tokens], np.int32).tobytes()

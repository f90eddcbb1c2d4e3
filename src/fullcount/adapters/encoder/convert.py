"""Turn a BERT-, RoBERTa- or MPNet-type encoder's safetensors into 8-bit ONNX, without PyTorch."""

import json
import math
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from fullcount.adapters import progress
from fullcount.adapters.encoder.graph import Graph
from fullcount.adapters.weights import Weights, read_json
from fullcount.core.encoder import Floats
from fullcount.core.errors import InputError

# These encoders were trained on at most this many tokens, or little more.
MOST_TOKENS = 256
_TABLE_ROWS_AT_ONCE = 4096
# The same channels are large for any text, so a few of different shapes find them.
_PROBES = (
    "yes",
    "where did the river go after it left the valley",
    "Bring 12 apples, two loaves and a pen to the market on Tuesday. Don't be late!",
    "i think that we should wait and see what they say about it",
)


@dataclass(frozen=True)
class _Family:
    """How one family of encoders names the parts of its attention."""

    projections: tuple[str, str, str] = ("self.query", "self.key", "self.value")
    merge: str = "output.dense"
    norm: str = "output.LayerNorm"
    first_position: int = 0


_FAMILIES = {
    "bert": _Family(),
    "roberta": _Family(first_position=2),
    "xlm-roberta": _Family(first_position=2),
    "mpnet": _Family(("attn.q", "attn.k", "attn.v"), "attn.o", "LayerNorm", first_position=2),
}


def convert(source: Path, target: Path) -> None:
    """Write model.onnx, its weights, the tokenizer and the pooling into the folder `target`."""
    config = read_json(source / "config.json")
    family = _FAMILIES.get(config.get("model_type"))
    if family is None or config.get("hidden_act") != "gelu":
        raise InputError(
            f'{source}: an encoder of type "{config.get("model_type")}" cannot be converted; '
            f"these can: {', '.join(_FAMILIES)}"
        )
    target.mkdir()
    weights, model = Weights(source), target / "model.onnx"
    # A first draft is run once, to find the channels that integers cannot hold.
    with (target / "draft.data").open("wb") as data:
        draft = Graph(data)
        _Encoder(draft, weights, config, family).build()
        draft.save(model, dict.fromkeys(draft.linear_inputs))
    peaks = _peaks(model, source / "tokenizer.json", draft.linear_inputs)
    with (target / "model.data").open("wb") as data:
        graph = Graph(data, peaks)
        graph.save(model, [_Encoder(graph, weights, config, family).build()])
    (target / "draft.data").unlink()
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    pooling = source / "1_Pooling" / "config.json"
    first_token = pooling.exists() and read_json(pooling).get("pooling_mode_cls_token")
    settings = {"pooling": "first" if first_token else "mean", "most_tokens": MOST_TOKENS}
    (target / "encoder.json").write_text(json.dumps(settings), encoding="utf-8")


def _peaks(model: Path, tokenizer_file: Path, names: list[str]) -> list[Floats]:
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = False
    options.add_session_config_entry("session.disable_prepacking", "1")
    session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    peaks: dict[str, Any] = dict.fromkeys(names, np.float32(0))
    for text in _PROBES:
        states = session.run(list(peaks), {"input_ids": np.array([tokenizer.encode(text).ids])})
        for name, state in zip(list(peaks), states, strict=True):
            peaks[name] = np.maximum(peaks[name], np.abs(state[0]).max(axis=0))
    return [peaks[name] for name in names]


class _Encoder:
    def __init__(
        self, graph: Graph, weights: Weights, config: dict[str, Any], family: _Family
    ) -> None:
        self._graph, self._weights, self._config, self._family = graph, weights, config, family
        words = "embeddings.word_embeddings.weight"
        found = (name.removesuffix(words) for name in weights.names if name.endswith(words))
        self._root = next(found, "")

    def build(self) -> str:
        graph, family = self._graph, self._family
        positions = graph.positions("input_ids")
        x = self._norm(self._embed(positions), "embeddings.LayerNorm")
        bias = self._relative_bias(positions)
        layers = self._config["num_hidden_layers"]
        for index in progress.track(range(layers), layers, "Converting the encoder"):
            layer = f"encoder.layer.{index}"
            q, k, v = (self._linear(x, f"{layer}.attention.{name}") for name in family.projections)
            mixed = graph.attention(q, k, v, self._config["num_attention_heads"], bias)
            mixed = self._linear(mixed, f"{layer}.attention.{family.merge}")
            x = self._norm(graph.op("Add", x, mixed), f"{layer}.attention.{family.norm}")
            wide = graph.gelu(self._linear(x, f"{layer}.intermediate.dense"))
            narrow = self._linear(wide, f"{layer}.output.dense")
            x = self._norm(graph.op("Add", x, narrow), f"{layer}.output.LayerNorm")
        return x

    def _embed(self, positions: str) -> str:
        name = self._root + "embeddings.word_embeddings.weight"
        shape = self._weights.shape(name)
        chunks = (
            self._weights.read(name, range(start, min(start + _TABLE_ROWS_AT_ONCE, shape[0])))
            for start in range(0, shape[0], _TABLE_ROWS_AT_ONCE)
        )
        tokens = self._graph.lookup(chunks, shape, "input_ids")
        table = self._read("embeddings.position_embeddings.weight")[self._family.first_position :]
        if self._has("embeddings.token_type_embeddings.weight"):
            table = table + self._read("embeddings.token_type_embeddings.weight")[0]
        places = self._graph.op("Gather", self._graph.constant(table[:MOST_TOKENS]), positions)
        return self._graph.op("Add", tokens, places)

    def _relative_bias(self, positions: str) -> str:
        """MPNet's bias by distance: exact when near, in buckets that widen up to 128 tokens."""
        if not self._has("encoder.relative_attention_bias.weight"):
            return ""
        table = self._read("encoder.relative_attention_bias.weight")
        side = len(table) // 2
        exact = side // 2
        ahead = np.arange(MOST_TOKENS)[None, :] - np.arange(MOST_TOKENS)[:, None]
        distance = np.abs(ahead)
        growth = np.log(np.maximum(distance, 1) / exact) / math.log(128 / exact)
        far = np.minimum(exact + (growth * (side - exact)).astype(int), side - 1)
        buckets = (ahead > 0) * side + np.where(distance < exact, distance, far)
        graph = self._graph
        whole = graph.constant(np.ascontiguousarray(table[buckets].transpose(2, 0, 1)[None]))
        return graph.op("Gather", graph.op("Gather", whole, positions, axis=2), positions, axis=3)

    def _linear(self, x: str, name: str) -> str:
        return self._graph.linear(x, self._read(f"{name}.weight"), self._read(f"{name}.bias"))

    def _norm(self, x: str, name: str) -> str:
        weight, bias = self._read(f"{name}.weight"), self._read(f"{name}.bias")
        return self._graph.norm(x, weight, bias, self._config.get("layer_norm_eps", 1e-12))

    def _has(self, name: str) -> bool:
        return self._root + name in self._weights.names

    def _read(self, name: str) -> Floats:
        return self._weights.read(self._root + name)


if __name__ == "__main__":
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except (InputError, OSError) as error:
        print(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(1)

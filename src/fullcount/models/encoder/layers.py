"""The layers of each family of encoders, written into a graph."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.models import progress
from fullcount.models.encoder.graph import Graph
from fullcount.models.weights import Weights

# These encoders were trained on at most this many tokens, or little more.
MOST_TOKENS = 256
_TABLE_ROWS_AT_ONCE = 4096
# A classifier's last layers keep little but its answer. Those at this depth told a watcher most.
_INNER_DEPTH = 7 / 8
_WORDS = "embeddings.word_embeddings.weight"
_AHEAD = np.arange(MOST_TOKENS)[None, :] - np.arange(MOST_TOKENS)[:, None]


@dataclass(frozen=True)
class _Family:
    """How one family of encoders names its parts."""

    projections: tuple[str, str, str] = ("self.query", "self.key", "self.value")
    merge: str = "output.dense"
    norm: str = "output.LayerNorm"
    first_position: int = 0
    # A classifier's hidden layer, its activation, and its last layer.
    head: tuple[str, str, str] = ("classifier.dense", "Tanh", "classifier.out_proj")


FAMILIES = {
    "bert": _Family(),
    "roberta": _Family(first_position=2),
    "xlm-roberta": _Family(first_position=2),
    "mpnet": _Family(("attn.q", "attn.k", "attn.v"), "attn.o", "LayerNorm", first_position=2),
    "deberta-v2": _Family(
        ("self.query_proj", "self.key_proj", "self.value_proj"),
        head=("pooler.dense", "Gelu", "classifier"),
    ),
}


def is_known(config: dict[str, Any]) -> bool:
    if config.get("model_type") not in FAMILIES or config.get("hidden_act") != "gelu":
        return False
    # Of DeBERTa's many switches, only those that its third version sets.
    return config["model_type"] != "deberta-v2" or bool(
        config.get("share_att_key")
        and not config.get("position_biased_input")
        and not config.get("conv_kernel_size")
        and config.get("position_buckets") == MOST_TOKENS
    )


def build(graph: Graph, weights: Weights, config: dict[str, Any], *, classifies: bool) -> list[str]:
    """Returns the tokens' vectors; or a classifier's scores, and its inner tokens' vectors."""
    kind = _Disentangled if config["model_type"] == "deberta-v2" else _Layers
    layers = kind(graph, weights, config)
    *inner, last = layers.stack()
    return [layers.head(last), inner[int(len(inner) * _INNER_DEPTH)]] if classifies else [last]


class _Layers:
    def __init__(self, graph: Graph, weights: Weights, config: dict[str, Any]) -> None:
        self._graph, self._weights, self._config = graph, weights, config
        self._family, self._heads = FAMILIES[config["model_type"]], config["num_attention_heads"]
        found = (name.removesuffix(_WORDS) for name in weights.names if name.endswith(_WORDS))
        self._root = next(found, "")
        self._positions = graph.positions("input_ids")

    def stack(self) -> list[str]:
        """The tokens' vectors before each layer, and after the last."""
        graph, family = self._graph, self._family
        x = self._norm(self._embed(), "embeddings.LayerNorm")
        by_distance, depths = self._by_distance(), [x]
        layers = self._config["num_hidden_layers"]
        for index in progress.track(range(layers), layers, "Converting the encoder"):
            layer = f"encoder.layer.{index}"
            q, k, v = (self._linear(x, f"{layer}.attention.{name}") for name in family.projections)
            mixed = self._attend(q, k, v, by_distance, layer)
            mixed = self._linear(mixed, f"{layer}.attention.{family.merge}")
            x = self._norm(graph.op("Add", x, mixed), f"{layer}.attention.{family.norm}")
            wide = graph.gelu(self._linear(x, f"{layer}.intermediate.dense"))
            narrow = self._linear(wide, f"{layer}.output.dense")
            x = self._norm(graph.op("Add", x, narrow), f"{layer}.output.LayerNorm")
            depths.append(x)
        return depths

    def head(self, tokens: str) -> str:
        graph, (hidden, activation, last) = self._graph, self._family.head
        x = self._exact(graph.op("Gather", tokens, graph.numbers(0), axis=1), hidden)
        return self._exact(graph.gelu(x) if activation == "Gelu" else graph.op("Tanh", x), last)

    def _attend(self, q: str, k: str, v: str, by_distance: str, layer: str) -> str:
        return self._graph.attention(q, k, v, self._heads, by_distance)

    def _words(self) -> str:
        name = self._root + _WORDS
        shape = self._weights.shape(name)
        chunks = (
            self._weights.read(name, range(start, min(start + _TABLE_ROWS_AT_ONCE, shape[0])))
            for start in range(0, shape[0], _TABLE_ROWS_AT_ONCE)
        )
        return self._graph.lookup(chunks, shape, "input_ids")

    def _embed(self) -> str:
        graph, tokens = self._graph, self._words()
        table = self._read("embeddings.position_embeddings.weight")[self._family.first_position :]
        if self._has("embeddings.token_type_embeddings.weight"):
            table = table + self._read("embeddings.token_type_embeddings.weight")[0]
        places = graph.op("Gather", graph.constant(table[:MOST_TOKENS]), self._positions)
        return graph.op("Add", tokens, places)

    def _by_distance(self) -> str:
        """MPNet's bias by distance: exact when near, in buckets that widen up to 128 tokens."""
        if not self._has("encoder.relative_attention_bias.weight"):
            return ""
        table = self._read("encoder.relative_attention_bias.weight")
        side = len(table) // 2
        exact, distance = side // 2, np.abs(_AHEAD)
        growth = np.log(np.maximum(distance, 1) / exact) / math.log(128 / exact)
        far = np.minimum(exact + (growth * (side - exact)).astype(int), side - 1)
        buckets = (_AHEAD > 0) * side + np.where(distance < exact, distance, far)
        return self._corner(np.ascontiguousarray(table[buckets].transpose(2, 0, 1)[None]))

    def _corner(self, table: Any) -> str:
        """Of a table for every pair of positions, the part for the text's own."""
        graph, positions = self._graph, self._positions
        rows = graph.op("Gather", graph.constant(table), positions, axis=2)
        return graph.op("Gather", rows, positions, axis=3)

    def _linear(self, x: str, name: str) -> str:
        return self._graph.linear(x, self._read(f"{name}.weight"), self._read(f"{name}.bias"))

    def _exact(self, x: str, name: str) -> str:
        weight, bias = (self._graph.constant(self._read(f"{name}.{n}")) for n in ("weight", "bias"))
        return self._graph.op("Gemm", x, weight, bias, transB=1)

    def _norm(self, x: str, name: str) -> str:
        weight, bias = self._read(f"{name}.weight"), self._read(f"{name}.bias")
        return self._graph.norm(x, weight, bias, self._config.get("layer_norm_eps", 1e-12))

    def _has(self, name: str) -> bool:
        return self._root + name in self._weights.names

    def _read(self, name: str) -> Floats:
        return self._weights.read(self._root + name if self._has(name) else name)


class _Disentangled(_Layers):
    """DeBERTa: tokens carry no position, but each attends to the others' distance too."""

    def _embed(self) -> str:
        return self._words()

    def _by_distance(self) -> str:
        """For each pair of tokens, where their distance stands among those that the text has."""
        graph, exact, distance = self._graph, MOST_TOKENS // 2, np.abs(_AHEAD)
        widest = (self._config["max_position_embeddings"] - 1) / exact
        growth = np.log(np.maximum(distance, 1) / exact) / math.log(widest)
        far = np.ceil(growth * (exact - 1)).astype(np.int64) + exact
        buckets = -np.sign(_AHEAD) * np.where(distance <= exact, distance, far)
        count = graph.op("Size", self._positions)
        places = graph.op("Add", self._corner(buckets[None, None].astype(np.int64)), count)
        middle = graph.numbers([MOST_TOKENS])
        self._reach = (graph.op("Sub", middle, count), graph.op("Add", middle, count))
        return graph.op("Expand", places, graph.numbers([1, self._heads, 1, 1]))

    def _attend(self, q: str, k: str, v: str, by_distance: str, layer: str) -> str:
        graph, heads = self._graph, self._heads
        # Three scores are summed, so the usual scale takes a factor of three.
        scale = 1 / math.sqrt(3 * self._config["hidden_size"] / heads)
        query, key, _ = (f"{layer}.attention.{name}" for name in self._family.projections)
        split = graph.numbers([0, 0, heads, -1])
        queries = graph.op("Transpose", graph.op("Reshape", q, split), perm=[0, 2, 1, 3])
        keys = graph.op("Transpose", graph.op("Reshape", k, split), perm=[0, 2, 3, 1])
        to_places = graph.op("MatMul", queries, self._distances(key, scale, (1, 2, 0)))
        from_places = graph.op("MatMul", self._distances(query, scale, (1, 0, 2)), keys)
        bias = graph.op(
            "Add",
            graph.op("GatherElements", to_places, by_distance, axis=3),
            graph.op("GatherElements", from_places, by_distance, axis=2),
        )
        return graph.attention(q, k, v, heads, bias, scale=scale)

    def _distances(self, projection: str, scale: float, order: tuple[int, int, int]) -> str:
        """The distances' vectors after a projection, which no text changes, cut to the text."""
        graph, table = self._graph, self._read("encoder.rel_embeddings.weight")
        if self._has("encoder.LayerNorm.weight"):
            spread = np.sqrt(table.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
            table = (table - table.mean(axis=1, keepdims=True)) / spread
            table = table * self._read("encoder.LayerNorm.weight")
            table = table + self._read("encoder.LayerNorm.bias")
        table = table @ self._read(f"{projection}.weight").T + self._read(f"{projection}.bias")
        by_head = (table * scale).reshape(len(table), self._heads, -1).transpose(order)
        whole = graph.constant(np.ascontiguousarray(by_head, np.float32))
        return graph.op("Slice", whole, *self._reach, graph.numbers([order.index(0)]))

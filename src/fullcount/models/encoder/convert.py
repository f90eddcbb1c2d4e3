"""Turn a BERT-type encoder's safetensors into 8-bit ONNX, without PyTorch."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from fullcount.core.encoder import Floats
from fullcount.core.errors import InputError
from fullcount.models.cache import read_json
from fullcount.models.encoder import layers
from fullcount.models.encoder.graph import Graph
from fullcount.models.encoder.recipe import Recipe
from fullcount.models.weights import Weights

# The same channels are large for any text, so a few of different shapes find them.
_PROBES = (
    "yes",
    "where did the river go after it left the valley",
    "Bring 12 apples, two loaves and a pen to the market on Tuesday. Don't be late!",
    "i think that we should wait and see what they say about it",
)


def convert(source: Path, target: Path, steps: Recipe, *, classifies: bool = False) -> None:
    """Write model.onnx, its weights, the tokenizer and the `steps` into the folder `target`.

    With `classifies`, the model ends in its classifier's scores. Without, batch.onnx is written
    too, which reads many texts at once with the same weights.
    """
    config = read_json(source / "config.json")
    if not layers.is_known(config):
        raise InputError(
            f'{source}: an encoder of type "{config.get("model_type")}" cannot be converted; '
            f"these can: {', '.join(layers.FAMILIES)}"
        )
    if classifies and ("id2label" not in config or config.get("type_vocab_size", 0) > 1):
        raise InputError(f"{source}: must be a classifier of the DeBERTa or RoBERTa type")
    target.mkdir()
    weights, model = Weights(source), target / "model.onnx"
    # A first draft is run once, to find the channels that integers cannot hold.
    with (target / "draft.data").open("wb") as data:
        draft = Graph(data)
        layers.build(draft, weights, config, classifies=False)
        draft.save(model, dict.fromkeys(draft.linear_inputs))
    peaks = _peaks(model, source / "tokenizer.json", draft.linear_inputs)
    with (target / "model.data").open("wb") as data:
        graph = Graph(data, peaks)
        results = layers.build(graph, weights, config, classifies=classifies)
    graph.save(model, results)
    if not classifies:
        graph.scale_each_token()
        graph.save(target / "batch.onnx", results)
    (target / "draft.data").unlink()
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    settings: dict[str, object] = {"pooling": steps.pooling, "most_tokens": layers.MOST_TOKENS}
    if steps.prefix:
        settings["prefix"] = steps.prefix
    if steps.dense:
        settings["tanh"] = [has_tanh for _, has_tanh in steps.dense]
        arrays: dict[str, Any] = {}
        for at, (folder, _) in enumerate(steps.dense):
            layer = Weights(source / folder)
            weight = arrays[f"weight{at}"] = layer.read("linear.weight")
            has_bias = "linear.bias" in layer.names
            arrays[f"bias{at}"] = layer.read("linear.bias") if has_bias else weight[:, 0] * 0
        np.savez(target / "dense.npz", **arrays)
    if classifies:
        settings["labels"] = [name for _, name in sorted(config["id2label"].items())]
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


if __name__ == "__main__":
    try:
        origin, place, role, recipe = sys.argv[1:]
        convert(
            Path(origin), Path(place), Recipe(*json.loads(recipe)), classifies=role == "entailment"
        )
    except (InputError, OSError) as error:
        print(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(1)

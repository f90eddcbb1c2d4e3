"""Turn Whisper's safetensors into an 8-bit CTranslate2 model, without PyTorch."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer

from fullcount.core.errors import InputError
from fullcount.models.cache import read_json
from fullcount.models.weights import Weights


def convert(source: Path, target: Path) -> None:
    config = read_json(source / "config.json")
    if config.get("model_type") != "whisper":
        raise InputError(f'{source}: is of type "{config.get("model_type")}", not Whisper')
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    filler = _Filler(Weights(source))
    filler.encoder(spec.encoder)
    filler.decoder(spec.decoder)
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    names = {n: name for name, n in tokenizer.get_vocab().items()}
    spec.register_vocabulary([names.get(n, f"<|unused{n}|>") for n in range(config["vocab_size"])])
    generation = read_json(source / "generation_config.json")
    spec.config.suppress_ids = generation.get("suppress_tokens", [])
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens", [])
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


class _Filler:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    def encoder(self, spec: Any) -> None:
        self._linear(spec.conv1, "encoder.conv1")
        self._linear(spec.conv2, "encoder.conv2")
        self._stack(spec, "encoder")

    def decoder(self, spec: Any) -> None:
        spec.embeddings.weight = spec.projection.weight = self._read("decoder.embed_tokens.weight")
        self._stack(spec, "decoder")
        for index, layer in enumerate(spec.layer):
            name = f"decoder.layers.{index}.encoder_attn"
            self._attention(layer.attention, name, [["q"], ["k", "v"], ["out"]])

    def _stack(self, spec: Any, side: str) -> None:
        spec.position_encodings.encodings = self._read(f"{side}.embed_positions.weight")
        self._norm(spec.layer_norm, f"{side}.layer_norm")
        for index, layer in enumerate(spec.layer):
            name = f"{side}.layers.{index}"
            self._attention(layer.self_attention, f"{name}.self_attn", [["q", "k", "v"], ["out"]])
            self._linear(layer.ffn.linear_0, f"{name}.fc1")
            self._linear(layer.ffn.linear_1, f"{name}.fc2")
            self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")

    def _attention(self, spec: Any, name: str, groups: list[list[str]]) -> None:
        for linear, group in zip(spec.linear, groups, strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in group))
        self._norm(spec.layer_norm, f"{name}_layer_norm")

    def _linear(self, spec: Any, *names: str) -> None:
        """Several layers become one. The keys' layer has no bias."""
        weights = [self._read(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(weight), np.float32) if "k_proj" in name else self._read(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        spec.weight, spec.bias = np.concatenate(weights), np.concatenate(biases)

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _read(self, name: str) -> Any:
        return self._weights.read(f"model.{name}")

"""What a model's own files say of its layers, positions and tokenizer, in llama.cpp's terms."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fullcount.core.encoder import Floats

Config = Mapping[str, Any]


@dataclass(frozen=True)
class Architecture:
    """`model_type` in config.json is also llama.cpp's name for each of these."""

    # llama.cpp rotates neighbouring channels in these, where the weights pair a head's halves.
    interleaves: bool = False
    # Whether llama.cpp's graph takes a divisor for each frequency.
    takes_divisors: bool = False
    # Settings that llama.cpp has fixed, so that a model with another value would run wrongly.
    fixed: Config = field(default_factory=dict)


ARCHITECTURES = {
    "llama": Architecture(interleaves=True, takes_divisors=True),
    "qwen2": Architecture(),
    "qwen3": Architecture(),
    "smollm3": Architecture(interleaves=True, fixed={"no_rope_layer_interval": 4}),
}
_FIXED_IN_ALL = {
    "hidden_act": "silu", "use_sliding_window": False, "partial_rotary_factor": 1,
    "quantization_config": None,
}  # fmt: skip
_SIZES = (
    "vocab_size", "max_position_embeddings", "hidden_size", "num_hidden_layers",
    "intermediate_size", "num_attention_heads", "rms_norm_eps",
)  # fmt: skip
_ORIGINAL = "original_max_position_embeddings"
# Each way of scaling positions that is honoured, and its settings.
_SCALINGS = {
    "default": set[str](),
    "linear": {"factor"},
    "yarn": {"factor", _ORIGINAL},
    "llama3": {"factor", "low_freq_factor", "high_freq_factor", _ORIGINAL},
}


@dataclass(frozen=True)
class Positions:
    """The rotary embedding: its base, and how it is scaled."""

    base: float
    scaling: str
    settings: Config

    @classmethod
    def of(cls, config: Config) -> "Positions":
        """transformers 5 saves it all under `rope_parameters`, and 4 under two other keys."""
        given = {**(config.get("rope_scaling") or {}), **(config.get("rope_parameters") or {})}
        base = given.pop("rope_theta", config.get("rope_theta", 10_000.0))
        scaling = given.pop("rope_type", given.pop("type", "default"))
        if given.get("partial_rotary_factor") == 1:
            del given["partial_rotary_factor"]
        return cls(base, scaling, {key: one for key, one in given.items() if one is not None})

    def divisors(self, head_size: int) -> Floats | None:
        """Llama 3 slows the long waves by the factor, and the middle ones by some of it."""
        if self.scaling != "llama3":
            return None
        low, high = self.settings["low_freq_factor"], self.settings["high_freq_factor"]
        waves = 2 * np.pi * self.base ** (np.arange(0, head_size, 2) / head_size)
        turns = self.settings[_ORIGINAL] / waves
        kept = np.clip((turns - low) / max(high - low, 1e-9), 0, 1)
        return np.asarray(1 / (kept + (1 - kept) / self.settings["factor"]), np.float32)


def obstacle(config: Config) -> str | None:
    """Why a model cannot be converted, which is known before its weights are downloaded."""
    kind = config.get("model_type") if isinstance(config, Mapping) else None
    if kind not in ARCHITECTURES:
        return f'its type is "{kind}", not one of {", ".join(ARCHITECTURES)}'
    if absent := [key for key in _SIZES if key not in config]:
        return f"its config.json has no {absent[0]}"
    for key, value in {**_FIXED_IN_ALL, **ARCHITECTURES[kind].fixed}.items():
        if config.get(key) not in (value, None):
            return f"its {key} is {json.dumps(config[key])}"
    positions = Positions.of(config)
    is_honoured = set(positions.settings) == _SCALINGS.get(positions.scaling)
    if not is_honoured or (
        positions.scaling == "llama3" and not ARCHITECTURES[kind].takes_divisors
    ):
        return f'its positions are scaled by "{positions.scaling}" {json.dumps(positions.settings)}'
    return None


def tokenizer_obstacle(tokenizer: Config) -> str | None:
    steps = json.dumps(tokenizer.get("pre_tokenizer"))
    if tokenizer.get("model", {}).get("type") != "BPE" or "ByteLevel" not in steps:
        return "its tokenizer is not byte-level"
    return None


def splitter(tokenizer: Config) -> str:
    """llama.cpp's name for the way that this tokenizer splits text before merging bytes."""
    steps = json.dumps(tokenizer.get("pre_tokenizer"))
    if '"Digits"' in steps:
        return "smollm"
    if '"Split"' in steps:
        return "llama-bpe" if "{1,3}" in steps else "qwen2"
    return "gpt-2"


def wants_begin(tokenizer: Config, settings: Config) -> bool:
    """Llama 3 asks for a first token in its tokenizer's template, without `add_bos_token`."""
    last = tokenizer.get("post_processor") or {}
    templates = (step.get("single") or [{}] for step in last.get("processors", [last]))
    return bool(settings.get("add_bos_token")) or any("SpecialToken" in t[0] for t in templates)

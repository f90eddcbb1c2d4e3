"""Turn a Llama- or Qwen-type model's safetensors into a quantised GGUF file, without PyTorch."""

import json
import math
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant
from numpy.typing import NDArray

from fullcount.core.errors import InputError
from fullcount.models import cores, progress
from fullcount.models.cache import read_json
from fullcount.models.embedded import native
from fullcount.models.weights import Weights

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
}
# Smaller models lose too much at four bits, and are quick enough at eight.
_FOUR_BITS_FROM = 1_000_000_000
_ROWS_AT_ONCE = 1024
_EMBEDDINGS = ("token_embd.weight", "output.weight")


def check(config: dict[str, Any], name: str) -> None:
    """Refuse a model that cannot be converted. Call it before downloading the weights."""
    if config.get("model_type") not in _ARCHITECTURES or config.get("rope_scaling"):
        scaled = " with scaled positions" if config.get("rope_scaling") else ""
        raise InputError(
            f'{name}: a model of type "{config.get("model_type")}"{scaled} cannot be converted '
            f"(these can: {', '.join(_ARCHITECTURES)}). Name a GGUF file instead."
        )


def convert(source: Path, target: Path) -> None:
    config = read_json(source / "config.json")
    check(config, str(source))
    weights, architecture = Weights(source), _ARCHITECTURES[config["model_type"]]
    name_map = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    names = {
        name: mapped
        for name in weights.names
        if (mapped := name_map.get_name(name, try_suffixes=(".weight", ".bias")))
    }
    four_bits = sum(math.prod(weights.shape(name)) for name in names) >= _FOUR_BITS_FROM

    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_file_type(gguf.LlamaFileType["MOSTLY_Q4_0" if four_bits else "MOSTLY_Q8_0"])
    _describe(writer, config)
    _add_tokenizer(writer, source, config)
    kinds = {}
    for name, mapped in names.items():
        shape = weights.shape(name)
        kinds[name] = kind = _kind(shape, four_bits and mapped not in _EMBEDDINGS)
        size = math.prod(gguf.quant_shape_to_byte_shape(shape, kind))
        writer.add_tensor_info(mapped, shape, np.dtype(np.float32), size, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    with ThreadPoolExecutor(cores.available()) as pool:
        for name in progress.track(names, len(names), "Converting the model"):
            data = _quantised(weights, name, kinds[name], pool)
            writer.write_tensor_data(_interleaved(data, names[name], config))
    writer.close()


def _kind(shape: tuple[int, ...], four_bits: bool) -> Quant:
    if len(shape) == 1 or shape[1] % gguf.GGML_QUANT_SIZES[Quant.Q8_0][0]:
        return Quant.F32
    return Quant.Q4_0 if four_bits else Quant.Q8_0


def _quantised(weights: Weights, name: str, kind: Quant, pool: ThreadPoolExecutor) -> NDArray[Any]:
    if kind == Quant.F32:
        return weights.read(name)
    height, width = weights.shape(name)
    packed = np.empty(gguf.quant_shape_to_byte_shape((height, width), kind), np.uint8)
    quantize = native.library().ggml_quantize_chunk

    def fill(start: int) -> None:
        rows = weights.read(name, range(start, min(start + _ROWS_AT_ONCE, height)))
        quantize(kind, rows.ctypes.data, packed[start:].ctypes.data, 0, len(rows), width, None)

    list(pool.map(fill, range(0, height, _ROWS_AT_ONCE)))
    return packed


def _interleaved(data: NDArray[Any], name: str, config: dict[str, Any]) -> NDArray[Any]:
    """llama.cpp rotates neighbouring channels, where a Llama's weights pair a head's halves."""
    if config["model_type"] != "llama" or not re.search(r"attn_[qk]\.", name):
        return data
    heads = config["num_attention_heads"]
    if "attn_k" in name:
        heads = config.get("num_key_value_heads", heads)
    return data.reshape(heads, 2, -1, *data.shape[1:]).swapaxes(1, 2).reshape(data.shape)


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    rope = config.get("rope_parameters") or config
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(rope.get("rope_theta", 10_000.0))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(source / "tokenizer.json")
    settings = read_json(source / "tokenizer_config.json")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitter(tokenizer, source))
    tokens = [f"[PAD{index}]" for index in range(config["vocab_size"])]
    types = [gguf.TokenType.UNUSED] * len(tokens)
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], types[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        types[added["id"]] = gguf.TokenType["CONTROL" if added["special"] else "USER_DEFINED"]
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    for key, add in (("bos", writer.add_bos_token_id), ("eos", writer.add_eos_token_id)):
        token = settings.get(f"{key}_token")
        if token is not None:
            add(tokens.index(token["content"] if isinstance(token, dict) else token))
    writer.add_add_bos_token(bool(settings.get("add_bos_token")))
    beside = source / "chat_template.jinja"
    if template := beside.read_text("utf-8") if beside.exists() else settings.get("chat_template"):
        writer.add_chat_template(template)


def _splitter(tokenizer: dict[str, Any], source: Path) -> str:
    """llama.cpp's name for the way that this tokenizer splits text before merging bytes."""
    steps = json.dumps(tokenizer.get("pre_tokenizer"))
    if tokenizer["model"].get("type") != "BPE" or "ByteLevel" not in steps:
        raise InputError(f"{source}: only byte-level tokenizers convert. Name a GGUF file instead.")
    if '"Digits"' in steps:
        return "smollm"
    if '"Split"' in steps:
        return "llama-bpe" if "{1,3}" in steps else "qwen2"
    return "gpt-2"

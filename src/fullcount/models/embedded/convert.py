"""Turn a language model's safetensors into a quantised GGUF file, without PyTorch."""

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
from fullcount.models.embedded import architecture, native
from fullcount.models.embedded.architecture import ARCHITECTURES, Positions
from fullcount.models.weights import Weights

# Smaller models lose too much at four bits, and are quick enough at eight.
_FOUR_BITS_FROM = 1_000_000_000
_ROWS_AT_ONCE = 1024
_EMBEDDINGS = ("token_embd.weight", "output.weight")


def convert(source: Path, target: Path, quantisation: str | None = None) -> None:
    """`quantisation` is Q4_0 or Q8_0; without it, the model's size decides."""
    config = read_json(source / "config.json")
    if obstacle := architecture.obstacle(config) or architecture.tokenizer_obstacle(
        read_json(source / "tokenizer.json")
    ):
        raise InputError(f"{source} cannot be converted: {obstacle}. Name a GGUF file instead.")
    weights, family = Weights(source), config["model_type"]
    known = next(key for key, name in gguf.MODEL_ARCH_NAMES.items() if name == family)
    name_map = gguf.get_tensor_name_map(known, config["num_hidden_layers"])
    names = {
        name: mapped
        for name in weights.names
        if (mapped := name_map.get_name(name, try_suffixes=(".weight", ".bias")))
    }
    if config.get("tie_word_embeddings") and "token_embd.weight" in names.values():
        # Some publishers store a tied head too. Without one, the embeddings serve.
        names = {name: mapped for name, mapped in names.items() if mapped != "output.weight"}
    is_large = sum(math.prod(weights.shape(name)) for name in names) >= _FOUR_BITS_FROM
    four_bits = quantisation == "Q4_0" if quantisation else is_large

    writer = gguf.GGUFWriter(target, family)
    writer.add_file_type(gguf.LlamaFileType["MOSTLY_Q4_0" if four_bits else "MOSTLY_Q8_0"])
    _describe(writer, config)
    _add_tokenizer(writer, source, config)
    kinds = {}
    for name, mapped in names.items():
        shape = weights.shape(name)
        kinds[name] = kind = _kind(shape, four_bits and mapped not in _EMBEDDINGS)
        size = math.prod(gguf.quant_shape_to_byte_shape(shape, kind))
        writer.add_tensor_info(mapped, shape, np.dtype(np.float32), size, raw_dtype=kind)
    divisors = Positions.of(config).divisors(_head_size(config))
    if divisors is not None:
        writer.add_tensor_info("rope_freqs.weight", divisors.shape, divisors.dtype, divisors.nbytes)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    with ThreadPoolExecutor(cores.available()) as pool:
        for name in progress.track(names, len(names), "Converting the model"):
            data = _quantised(weights, name, kinds[name], pool)
            writer.write_tensor_data(_interleaved(data, names[name], config))
    if divisors is not None:
        writer.write_tensor_data(divisors)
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
    if not ARCHITECTURES[config["model_type"]].interleaves or not re.search(r"attn_[qk]\.", name):
        return data
    heads = config["num_attention_heads"]
    if "attn_k" in name:
        heads = config.get("num_key_value_heads", heads)
    return data.reshape(heads, 2, -1, *data.shape[1:]).swapaxes(1, 2).reshape(data.shape)


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads, head_size = config["num_attention_heads"], _head_size(config)
    positions = Positions.of(config)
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
    writer.add_rope_freq_base(positions.base)
    if positions.scaling in ("linear", "yarn"):
        writer.add_rope_scaling_type(gguf.RopeScalingType(positions.scaling))
        writer.add_rope_scaling_factor(positions.settings["factor"])
    if positions.scaling == "yarn":
        writer.add_rope_scaling_orig_ctx_len(positions.settings["original_max_position_embeddings"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(source / "tokenizer.json")
    settings = read_json(source / "tokenizer_config.json")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(architecture.splitter(tokenizer))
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
    writer.add_add_bos_token(architecture.wants_begin(tokenizer, settings))
    beside = source / "chat_template.jinja"
    if template := beside.read_text("utf-8") if beside.exists() else settings.get("chat_template"):
        writer.add_chat_template(template)

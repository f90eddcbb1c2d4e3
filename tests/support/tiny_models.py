"""Language models with random weights, too narrow to be quantised, and a plain reading of them."""

import json
from pathlib import Path

import gguf
import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WIDTH, HEADS, HEAD, INNER, LAYERS = 48, 4, 12, 80, 4
# Every byte, then a space and a newline that merge with a newline after them.
TOKENS = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "ĊĊ", "<s>", "</s>"]
TEMPLATE = "{% for m in messages %}{{ m.content }}{{ '\\n' }}{% endfor %}"


def _random(shapes):
    draw = np.random.default_rng(0).normal
    return {
        name: (draw(len(shape) == 1 and "bias" not in name, 0.2, shape)).astype(np.float32)
        for name, shape in shapes.items()
    }


def safetensors_folder(folder, model_type="llama", *, begins=False, **settings):
    """As transformers saves a model. Gives the folder and the weights."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    layer = {
        "input_layernorm.weight": (WIDTH,),
        "post_attention_layernorm.weight": (WIDTH,),
        "self_attn.o_proj.weight": (WIDTH, WIDTH),
        "mlp.gate_proj.weight": (INNER, WIDTH),
        "mlp.up_proj.weight": (INNER, WIDTH),
        "mlp.down_proj.weight": (WIDTH, INNER),
    }
    for part, rows in (("q", WIDTH), ("k", 2 * HEAD), ("v", 2 * HEAD)):
        layer[f"self_attn.{part}_proj.weight"] = (rows, WIDTH)
        if model_type == "qwen2":
            layer[f"self_attn.{part}_proj.bias"] = (rows,)
        if model_type == "qwen3" and part != "v":
            layer[f"self_attn.{part}_norm.weight"] = (HEAD,)
    shapes = {f"model.layers.{at}.{k}": v for at in range(LAYERS) for k, v in layer.items()}
    shapes |= {"model.embed_tokens.weight": (len(TOKENS), WIDTH), "model.norm.weight": (WIDTH,)}
    weights = _random(shapes)
    save_file(weights, folder / "model.safetensors")
    config = {
        "model_type": model_type, "vocab_size": len(TOKENS), "max_position_embeddings": 256,
        "hidden_size": WIDTH, "num_hidden_layers": LAYERS, "intermediate_size": INNER,
        "num_attention_heads": HEADS, "num_key_value_heads": 2, "rms_norm_eps": 1e-6, **settings,
    }  # fmt: skip
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer(models.BPE({t: at for at, t in enumerate(TOKENS[:-2])}, [("Ċ", "Ċ")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.add_special_tokens(TOKENS[-2:])
    if begins:
        first = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", len(TOKENS) - 2)])
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), first])
    tokenizer.save(str(folder / "tokenizer.json"))
    named = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(named))
    return folder, weights


def scores(weights, tokens, frequencies, gain=1.0, unrotated=()):
    """The next token's scores, as the papers give them. `gain` scales each rotation."""

    def norm(x, weight):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * weight

    angles = np.tile(np.outer(np.arange(len(tokens)), frequencies), 2)
    x = weights["model.embed_tokens.weight"][tokens]
    for at in range(LAYERS):
        own = {name.removeprefix(f"model.layers.{at}."): one for name, one in weights.items()}
        h, parts = norm(x, own["input_layernorm.weight"]), []
        for part in "qkv":
            name = f"self_attn.{part}"
            y = h @ own[f"{name}_proj.weight"].T + own.get(f"{name}_proj.bias", 0)
            y = y.reshape(len(tokens), -1, HEAD).swapaxes(0, 1)
            y = norm(y, own[f"{name}_norm.weight"]) if f"{name}_norm.weight" in own else y
            if part != "v" and at not in unrotated:
                turned = np.concatenate([-y[..., HEAD // 2 :], y[..., : HEAD // 2]], -1)
                y = gain * (y * np.cos(angles) + turned * np.sin(angles))
            parts.append(y.repeat(HEADS // len(y), axis=0))
        shares = np.tril(np.exp(parts[0] @ parts[1].swapaxes(1, 2) / HEAD**0.5))
        mixed = shares / shares.sum(-1, keepdims=True) @ parts[2]
        x = x + mixed.swapaxes(0, 1).reshape(x.shape) @ own["self_attn.o_proj.weight"].T
        h = norm(x, own["post_attention_layernorm.weight"])
        gate, up = (h @ own[f"mlp.{part}_proj.weight"].T for part in ("gate", "up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ own["mlp.down_proj.weight"].T
    return norm(x[-1], weights["model.norm.weight"]) @ weights["model.embed_tokens.weight"].T


def gguf_file(path, architecture, template=TEMPLATE, most_tensors=0):
    """A "llama", a "gemma3" with a window of 8, or an "lfm2", whose odd layers are recurrent."""
    writer = gguf.GGUFWriter(path, architecture, split_max_tensors=most_tensors)
    writer.add_context_length(512)
    writer.add_embedding_length(WIDTH)
    writer.add_block_count(LAYERS)
    writer.add_feed_forward_length(INNER)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv([HEADS, 0] * 2 if architecture == "lfm2" else HEADS)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_shortconv_l_cache(3)
    if architecture == "gemma3":
        writer.add_sliding_window(8)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(TOKENS)
    writer.add_token_types([1] * (len(TOKENS) - 2) + [3, 3])
    writer.add_token_merges(["Ċ Ċ"])
    writer.add_bos_token_id(len(TOKENS) - 2)
    writer.add_eos_token_id(len(TOKENS) - 1)
    writer.add_chat_template(template)
    last = "token_embd_norm" if architecture == "lfm2" else "output_norm"
    shapes = {"token_embd": (len(TOKENS), WIDTH), last: (WIDTH,)}
    for at in range(LAYERS):
        layer = {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,), "ffn_down": (WIDTH, INNER)}
        layer |= dict.fromkeys(("ffn_gate", "ffn_up"), (INNER, WIDTH))
        if architecture == "lfm2" and at % 2:
            layer |= {"shortconv.conv": (WIDTH, 3), "shortconv.in_proj": (3 * WIDTH, WIDTH)}
            layer["shortconv.out_proj"] = (WIDTH, WIDTH)
        else:
            layer |= {f"attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")}
            if architecture != "llama":
                layer |= dict.fromkeys(("attn_q_norm", "attn_k_norm"), (HEAD,))
        if architecture == "gemma3":
            layer |= dict.fromkeys(("post_attention_norm", "post_ffw_norm"), (WIDTH,))
        shapes |= {f"blk.{at}.{name}": shape for name, shape in layer.items()}
    for name, tensor in _random(shapes).items():
        writer.add_tensor(f"{name}.weight", tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return str(path)

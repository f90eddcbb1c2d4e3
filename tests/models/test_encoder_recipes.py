"""An encoder's prefix, pooling and Dense layers are honoured or refused."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from fullcount.core.errors import InputError
from fullcount.models import hub
from fullcount.models.encoder import source
from fullcount.models.encoder.session import OnnxEncoder

TEXT = "is the ferry on time"
POOLING = "1_Pooling/config.json"


def modules(*kinds):
    return [{"type": f"st.models.{kind}", "path": f"{at}_{kind}"} for at, kind in enumerate(kinds)]


def encoder(name):
    return OnnxEncoder([source.locate(str(name))])


def folder_with(files):
    for name, content in files.items():
        Path("e", name).parent.mkdir(parents=True, exist_ok=True)
        Path("e", name).write_text(json.dumps(content))
    return Path("e").resolve()


@pytest.mark.real
def test_pooling_a_prefix_and_a_dense_layer_are_all_applied(monkeypatch, tmp_path):
    plain = encoder(source.PRESETS["small"][0])
    first_token = plain.encode(f"say: {TEXT}").tokens[0]
    folder = folder_with({
        "modules.json": modules("Transformer", "Pooling", "Dense", "Normalize"),
        POOLING: {"pooling_mode": "cls"},
        "2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
        "config_sentence_transformers.json": {"prompts": {"": "say: "}, "default_prompt_name": ""},
    })  # fmt: skip
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (folder / name).symlink_to(hub.download("sentence-transformers/all-MiniLM-L6-v2", name))
    weight, bias = np.random.default_rng(0).normal(0, 0.1, (8, 384)), np.arange(8) / 8
    save_file(
        {"linear.weight": weight.astype("f4"), "linear.bias": bias.astype("f4")},
        folder / "2_Dense/model.safetensors",
    )
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "cache"))
    own, expected = encoder(folder), np.tanh(weight @ first_token + bias)
    assert own.encode(TEXT).sentence == pytest.approx(expected / np.linalg.norm(expected), abs=1e-4)
    assert [TEXT[a:b] for a, b in own.encode(TEXT).spans if b > a] == TEXT.split()
    assert own.fingerprint != plain.fingerprint


@pytest.mark.real
def test_e5_gets_the_prefix_of_its_model_card():
    named, bare = (encoder(f"hf:intfloat/e5-small-v2{end}") for end in ("", ":bare"))
    assert named.encode(TEXT).sentence == pytest.approx(bare.encode(f"query: {TEXT}").sentence)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({POOLING: {"pooling_mode": "weightedmean"}}, "pools by weightedmean"),
        (
            {POOLING: {"pooling_mode_cls_token": True, "pooling_mode_max_tokens": True}},
            "pools by cls_token and max_tokens",
        ),
        ({"modules.json": modules("Transformer", "LSTM")}, "modules are Transformer, LSTM"),
        ({"modules.json": {"a": 1}}, "malformed"),
        (
            {
                "modules.json": modules("Transformer", "Pooling", "Dense"),
                "2_Dense/config.json": {"activation_function": "torch.nn.GELU"},
            },
            "Dense layer 2_Dense",
        ),
    ],
)
def test_a_step_that_cannot_be_honoured_is_refused(files, said):
    with pytest.raises(InputError, match=said):
        encoder(folder_with(files))

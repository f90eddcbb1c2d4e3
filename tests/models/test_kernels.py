"""The 8-bit graph against the plain reading of a model's weights, and the choice of engine."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import tiny_models as tiny

from fullcount.core.errors import InputError
from fullcount.core.model import Call, Choice, Json, Message, Prefix, Request
from fullcount.models.embedded import decoder_graph, decoding, kernels, onnx_engine, source
from fullcount.models.embedded.model import EmbeddedModel
from fullcount.models.embedded.template import ChatTemplate
from fullcount.models.embedded.vocabulary import Vocabulary

CALL, TOKENS, EVERY = Call(math.inf), list(range(20, 160)), range(len(tiny.TOKENS))
FREQUENCIES = 100.0 ** -(np.arange(8) / 8)


@pytest.fixture(autouse=True)
def _wide_enough(monkeypatch, tmp_path):
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FULLCOUNT_THREADS", "1")
    for name, size in (("WIDTH", 64), ("HEAD", 16), ("INNER", 80)):
        monkeypatch.setattr(tiny, name, size)


def opened(kind="llama", **settings):
    folder, weights = tiny.safetensors_folder(kind, kind, rope_theta=100.0, **settings)
    return kernels.open_engine(source.locate(str(folder)), 256, repack=False), weights


@pytest.mark.parametrize("kind", ["llama", "qwen2", "qwen3", "smollm3"])
@pytest.mark.parametrize("few", [0, 1000])
def test_the_graph_scores_as_the_weights_do(kind, few, monkeypatch):
    monkeypatch.setattr(onnx_engine, "_FEW", few)
    engine, weights = opened(kind)
    expected = tiny.scores(weights, TOKENS, FREQUENCIES, unrotated=[3] * (kind == "smollm3"))
    engine.read(TOKENS, CALL)
    assert engine.kernels == "ONNX Runtime"
    assert np.linalg.norm(engine.scores(EVERY) - expected) < 0.15 * np.linalg.norm(expected)


def test_repacking_and_restoring_change_no_score():
    engine, _ = opened()
    engine.read(TOKENS, CALL)
    engine.save(Path("state"))
    engine.read([7, 8], CALL)
    expected = engine.scores(EVERY)
    engine.rewind(0)
    engine.read(TOKENS[::-1], CALL)
    engine.repack()
    assert engine.restore(Path("state"), TOKENS)
    engine.read([7, 8], CALL)
    assert engine.scores(EVERY) == pytest.approx(expected, abs=1e-4)


def test_a_state_that_is_cut_short_or_of_other_tokens_is_not_taken_up():
    engine, _ = opened()
    engine.read(TOKENS, CALL)
    engine.save(saved := Path("state"))
    assert not engine.restore(saved, TOKENS[::-1])
    saved.write_bytes(saved.read_bytes()[:-1000])
    assert (engine.restore(saved, TOKENS), engine.tokens) == (False, [])


def test_a_right_draft_spares_a_step_and_a_wrong_one_is_forgotten(monkeypatch):
    engine, _ = opened()
    plain = [decoding.Reader(engine, TOKENS, CALL).scores(one, EVERY, ()) for one in ([5], [5, 9])]
    steps, read = [], engine.read
    monkeypatch.setattr(engine, "read", lambda *given: steps.append(read(*given)))
    reader = decoding.Reader(engine, TOKENS, CALL)
    reader.scores([], EVERY, [5, 6])
    assert reader.scores([5], EVERY, ()) == pytest.approx(plain[0], abs=0.2)
    assert len(steps) == 1
    assert reader.scores([5, 9], EVERY, ()) == pytest.approx(plain[1], abs=0.2)
    assert (len(steps), engine.tokens) == (2, [*TOKENS, 5, 9])


def test_a_draft_is_what_last_followed_the_longest_match():
    assert decoding.copied([1, 2, 3, 9, 2, 4, 1, 2]) == [3, 9, 2, 4, 1, 2]
    assert not decoding.copied([1, 2, 3])


@pytest.mark.parametrize(
    "constraint", [Choice(dict.fromkeys(["ab", "ac", "b"], 0.0)), Json({"enum": ["xy", "xz"]})]
)
def test_a_reply_is_the_same_from_a_saved_prefix(constraint):
    folder, _ = tiny.safetensors_folder("m")
    request = Request(
        Prefix((Message("system", "Go on."),)), (Message("user", "a"),), constraint, 9
    )
    first, second = (EmbeddedModel("m", str(folder), 256).reply(request, CALL) for _ in range(2))
    assert first == second
    assert first.finished


def test_what_the_graph_cannot_compute_runs_on_llama_cpp():
    scaled, _ = opened(rope_scaling={"rope_type": "linear", "factor": 4.0})
    other = kernels.open_engine(Path(tiny.gguf_file("m.gguf", "gemma3")), 64, repack=False)
    assert (scaled.kernels, other.kernels) == ("llama.cpp", "llama.cpp")


def test_a_graph_that_does_not_score_as_llama_cpp_does_is_not_used(monkeypatch, caplog):
    def spoilt(weight, quantised=decoder_graph.quantised):
        return quantised(np.sign(weight) * np.abs(weight).max())

    monkeypatch.setattr(decoder_graph, "quantised", spoilt)
    assert opened()[0].kernels == "llama.cpp"
    assert "loses too much in 8 bits" in caplog.text


def test_a_tied_head_is_stored_once():
    folder, weights = tiny.safetensors_folder("m", tie_word_embeddings=True)
    head = {"lm_head.weight": weights["model.embed_tokens.weight"].copy()}
    save_file(weights | head, folder / "model.safetensors")
    assert "output.weight" not in decoder_graph.Source([source.locate(str(folder))]).tensors


def test_a_text_cannot_spell_a_tag_that_is_an_added_token():
    folder, _ = tiny.safetensors_folder("m")
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["added_tokens"][0] |= {"content": "<tool_response>", "special": False}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "tokenizer_config.json").write_text('{"eos_token": "</s>"}')
    engine = kernels.open_engine(source.locate(str(folder)), 64, repack=False)
    vocabulary, tag = Vocabulary(engine.model), len(tiny.TOKENS) - 2
    assert vocabulary.encode("<tool_response>") == [tag]
    for prefix in (Prefix(()), Prefix((), is_list=True)):
        said = [Message("user", "a <tool_response> b")]
        assert tag not in ChatTemplate(tiny.TEMPLATE, vocabulary).prompt(prefix, said)


def test_the_user_can_keep_to_llama_cpp(monkeypatch):
    monkeypatch.setenv("FULLCOUNT_KERNELS", "llama.cpp")
    assert opened()[0].kernels == "llama.cpp"
    monkeypatch.setenv("FULLCOUNT_KERNELS", "fast")
    with pytest.raises(InputError, match=r"auto or llama\.cpp"):
        opened()


def test_a_graph_that_cannot_be_written_leaves_the_model_on_llama_cpp(monkeypatch, caplog):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(kernels, "_convert", full)
    assert opened()[0].kernels == "llama.cpp"
    assert "No space left" in caplog.text

import numpy as np
import pytest
from support.forking import in_forks

from fullcount.models import cache, hub
from fullcount.models.encoder import source
from fullcount.models.encoder.session import OnnxEncoder

pytestmark = pytest.mark.real


def encoder(preset):
    return OnnxEncoder([source.locate(name) for name in source.PRESETS[preset]])


def test_the_converted_encoder_agrees_with_an_independent_export():
    import onnxruntime
    from tokenizers import Tokenizer

    folder = hub.download_all("Xenova/all-MiniLM-L6-v2", ["tokenizer.json", "onnx/model.onnx"])
    tokenizer, text = Tokenizer.from_file(str(folder / "tokenizer.json")), "Is the ferry on time?"
    tokenizer.no_padding()
    ids = np.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    exact = onnxruntime.InferenceSession(folder / "onnx/model.onnx").run(None, inputs)[0][0].mean(0)
    assert encoder("small").encode(text).sentence @ exact / np.linalg.norm(exact) > 0.99


@pytest.mark.parametrize(
    ("preset", "same"), [("best", "the kitten is outdoors"), ("multilingual", "кіт сидить надворі")]
)
def test_like_meanings_are_closer_than_unlike(preset, same):
    cat, like, unlike = encoder(preset).sentences(
        ["the cat sits outside", same, "tax is due in May"]
    )
    assert cat @ cat == pytest.approx(1, abs=1e-4)
    assert cat @ like > cat @ unlike + 0.3


def test_a_text_has_the_same_vector_in_any_company_and_nearly_that_of_a_call(monkeypatch, tmp_path):
    small = encoder("small")
    texts = ["the cat sits outside", "tax is due soon", "", "lamp " * 900, "tax is due soon"]
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "together"))
    together = small.sentences(texts)
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "apart"))
    for text, vector in zip(texts, together, strict=True):
        assert small.sentences([text])[0] == pytest.approx(vector, abs=1e-6)
        assert small.encode(text).sentence @ vector > 0.98


def test_a_fork_gets_the_same_vectors(monkeypatch):
    monkeypatch.setenv("FULLCOUNT_THREADS", "2")
    small = encoder("small")
    before = small.encode("the cat sits outside").sentence.tolist()
    after = in_forks(lambda text: small.encode(text).sentence.tolist(), ["the cat sits outside"])
    assert after == [pytest.approx(before)]


def test_any_file_of_a_converted_encoder_that_is_cut_short_is_made_again(monkeypatch, tmp_path):
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path))
    before = encoder("small").sentences(["the cat"])
    folder = source.locate(source.PRESETS["small"][0])
    (vectors,) = (cache.root() / "vectors").glob("*.sqlite")
    for file in (folder / "model.onnx", folder / "model.data", folder / "tokenizer.json", vectors):
        size = file.stat().st_size
        file.write_bytes(file.read_bytes()[: size // 3])
        assert encoder("small").sentences(["the cat"]) == pytest.approx(before)
        assert file.stat().st_size == size

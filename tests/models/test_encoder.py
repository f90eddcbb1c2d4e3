import numpy as np
import pytest

from fullcount.models import hub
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

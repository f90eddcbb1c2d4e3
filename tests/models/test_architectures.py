"""Conversion, saved state and chat templates, on tiny models in the real engine."""

import json
import math
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from pydantic import BaseModel
from support import tiny_models as tiny

import fullcount
from fullcount.core.errors import InputError, ModelError
from fullcount.core.model import Call, Choice, Message, Prefix, Request
from fullcount.models import hub
from fullcount.models.embedded import source
from fullcount.models.embedded.llama_engine import LlamaEngine
from fullcount.models.embedded.model import EmbeddedModel
from fullcount.models.embedded.template import ChatTemplate
from fullcount.models.embedded.vocabulary import Vocabulary

PLAIN = 100.0 ** -(np.arange(6) / 6)
ORIGINAL = {"original_max_position_embeddings": 64}
# Over 64 positions the six waves turn 10.2, 4.7, 2.2, 1.02, 0.47 and 0.22 times.
LLAMA3 = {"rope_type": "llama3", "factor": 4, "low_freq_factor": 1, "high_freq_factor": 4}
LLAMA3_KEPT = np.array([1, 1, 0.398, 0.006, 0, 0])


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FULLCOUNT_THREADS", "1")


def loaded(path):
    return LlamaEngine(source.locate(str(path)), 256, repack=False)


@pytest.mark.parametrize(
    ("kind", "scaling", "kept", "more"),
    [
        ("llama", {}, 1, {}),
        ("qwen2", {}, 1, {}),
        ("qwen3", {}, 1, {}),
        ("smollm3", {}, 1, {"unrotated": [3]}),
        ("llama", {"rope_type": "linear", "factor": 4.0}, 0, {}),
        ("llama", LLAMA3 | ORIGINAL, LLAMA3_KEPT, {}),
        (
            "qwen3",
            {"rope_type": "yarn", "factor": 4.0} | ORIGINAL,
            np.array([1, 0.75, 0.5, 0.25, 0, 0]),
            {"gain": 1 + 0.1 * math.log(4)},
        ),
    ],
)
@pytest.mark.parametrize("transformers", [4, 5])
def test_a_converted_model_scores_as_its_weights_do(kind, scaling, kept, more, transformers):
    saved = {"rope_theta": 100.0, "rope_scaling": scaling or None}
    if transformers == 5:
        saved = {"rope_parameters": {"rope_type": "default", "rope_theta": 100.0, **scaling}}
    folder, weights = tiny.safetensors_folder("m", kind, **saved)
    tokens = list(range(20, 60))
    expected = tiny.scores(weights, tokens, PLAIN * (kept + (1 - kept) / 4), **more)
    engine = loaded(folder)
    engine.read(tokens, Call(math.inf))
    assert engine.scores(range(len(expected))) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("kind", "settings", "said"),
    [
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2}}, '"dynamic"'),
        ("qwen2", {"rope_scaling": LLAMA3 | ORIGINAL}, '"llama3"'),
        (
            "qwen2",
            {"rope_scaling": {"type": "yarn", "factor": 2, "mscale": 3} | ORIGINAL},
            "mscale",
        ),
        ("qwen2", {"use_sliding_window": True}, "use_sliding_window is true"),
        ("smollm3", {"no_rope_layer_interval": 3}, "no_rope_layer_interval is 3"),
        ("mamba", {}, 'its type is "mamba"'),
    ],
)
def test_what_would_run_wrongly_is_refused(kind, settings, said):
    with pytest.raises(InputError, match=said):
        loaded(tiny.safetensors_folder("m", kind, **settings)[0])


@pytest.mark.parametrize("begins", [False, True])
def test_a_first_token_is_added_where_the_tokenizers_template_has_one(begins):
    engine = loaded(tiny.safetensors_folder("m", begins=begins)[0])
    assert Vocabulary(engine.model).wants_begin is begins


def answer(model, prefix, text):
    options = Choice(dict.fromkeys("abcdefgh", 0.0))
    request = Request(Prefix((Message("system", prefix),)), (Message("user", text),), options, 4)
    reply = model.reply(request, Call(math.inf))
    return reply.text, reply.probability


@pytest.mark.parametrize("architecture", ["llama", "gemma3", "lfm2"])
def test_no_answer_depends_on_what_was_read_or_saved_before(architecture):
    path = tiny.gguf_file("m.gguf", architecture)
    start = "The same opening words, longer than a window"
    asked = [(f"{start}, and then many more of them", "x"), (f"{start} too", "x")]
    asked += [(f"{start} too", text) for text in ("\nx", "y", "y", "\n\n")]
    engine = loaded(path)
    vocabulary, expected = Vocabulary(engine.model), []
    for prefix, text in asked:
        engine.rewind(0)
        engine.read(vocabulary.encode(f"{prefix}\n{text}\n"), Call(math.inf))
        shares = np.exp(engine.scores(vocabulary.encode("abcdefgh")))
        best = pytest.approx(shares.max() / shares.sum(), abs=0.003)
        expected.append(("abcdefgh"[shares.argmax()], best))
    answer(EmbeddedModel("m", path, 256), *asked[0])
    for _ in range(2):
        model = EmbeddedModel("m", path, 256)
        assert [answer(model, *one) for one in asked] == expected


def test_a_sharded_models_digest_and_size_cover_every_shard():
    tiny.gguf_file("m.gguf", "llama", most_tensors=20)
    first, last = sorted(Path().glob("m-*.gguf"))
    before = EmbeddedModel("m", str(last), 64).describe()
    assert before.size_bytes == first.stat().st_size + last.stat().st_size
    last.write_bytes(last.read_bytes()[:-4] + bytes(4))
    assert EmbeddedModel("m", str(first), 64).describe().digest != before.digest
    last.unlink()
    with pytest.raises(InputError, match="shard of the model is missing"):
        source.locate(str(first))


def rendered(template):
    engine = loaded(tiny.gguf_file("m.gguf", "llama"))
    vocabulary = Vocabulary(engine.model)
    prefix = Prefix((Message("system", "Go."), Message("user", "a"), Message("assistant", "b")))
    return vocabulary.decode(
        ChatTemplate(template, vocabulary).prompt(prefix, [Message("user", "c")])
    )


def test_a_template_may_mark_generations_and_ask_the_date_which_never_changes():
    marked = "{% for m in messages %}{% generation %}{{ m.content }}{% endgeneration %}{% endfor %}"
    assert rendered("{{ strftime_now('%d %B %Y') }} " + marked) == "01 January 2026 Go.abc"


@pytest.mark.real
def test_smollm3s_own_template_turns_thinking_off():
    text = rendered(hub.download("HuggingFaceTB/SmolLM3-3B", "chat_template.jinja").read_text())
    assert "Reasoning Mode: /no_think" in text
    assert text.endswith("<|im_start|>assistant\n<think>\n\n</think>\n")


@pytest.mark.parametrize("template", ["{% nonsense %}", "{{ 1 + messages }}", "no turns"])
def test_a_broken_template_stops_only_the_features_that_use_it(template):
    model = EmbeddedModel("m", tiny.gguf_file("m.gguf", "llama", template), 256)
    listed = Prefix((Message("system", "Go."),), is_list=True)
    request = Request(listed, (Message("user", "x"),), Choice({"a": 0.0, "b": 0.0}), 4)
    assert model.reply(request, Call(math.inf)).text in ("a", "b")
    with pytest.raises(ModelError, match="chat template"):
        answer(model, "Go.", "x")


def test_a_set_of_known_values_is_written_without_a_repeat():
    class Tags(BaseModel):
        tags: set[Literal["red", "green", "blue"]]

    schema = Tags.model_json_schema()
    schema["properties"]["tags"]["minItems"] = 3
    path = tiny.gguf_file("m.gguf", "llama")
    with fullcount.structured(schema, "Go.", model=path, max_tokens=60) as feature:
        outcome = feature("x")
    assert (sorted(outcome.output["tags"]), outcome.attempts) == (["blue", "green", "red"], 1)
    with fullcount.structured(Tags, "Go.", model=path, max_tokens=60) as feature:
        assert isinstance(feature("x").output.tags, set)


def test_a_repeat_in_any_other_set_is_rejected():
    items = {"type": "integer", "minimum": 7, "maximum": 7}
    field = {"type": "array", "items": items, "uniqueItems": True, "minItems": 2, "maxItems": 2}
    schema = {"type": "object", "properties": {"n": field}, "required": ["n"]}
    path = tiny.gguf_file("m.gguf", "llama")
    with fullcount.structured(schema, "Go.", model=path, max_tokens=30) as feature:
        outcome = feature("x")
    assert json.loads(outcome.exchanges[0].reply.text) == {"n": [7, 7]}
    assert (outcome.cause, "non-unique" in outcome.reason) == ("invalid", True)

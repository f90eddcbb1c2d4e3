"""The embedded engine, on a real model."""

import json
import math
import time
from pathlib import Path

import pytest
from support.features import TINY_MODEL, intent_folder, labelled
from support.forking import in_forks

from fullcount.core.errors import DeadlineError, InputError, ModelError
from fullcount.core.model import Call, Choice, Json, Message, Prefix, Request
from fullcount.models import cache, hub
from fullcount.models.embedded import kernels, source
from fullcount.models.embedded.engine import Engine
from fullcount.models.embedded.model import EmbeddedModel

pytestmark = pytest.mark.real

CAPITALS = Prefix(
    (
        Message("system", "Give the capital city."),
        *(
            Message(role, text)
            for pair in (("Spain", "Madrid"), ("Japan", "Tokyo"))
            for role, text in zip(("user", "assistant"), pair, strict=True)
        ),
    ),
    is_list=True,
)
CITIES = dict.fromkeys(("Rome", "Paris", "Paris Texas", "Berlin"), 0.0)
CHAT = Prefix((Message("system", "Answer in JSON."),))


@pytest.fixture(scope="module")
def model():
    loaded = EmbeddedModel(TINY_MODEL, TINY_MODEL, 512)
    yield loaded
    loaded.close()


def ask(model, text, constraint, prefix=CAPITALS, most=40, seconds=120):
    request = Request(prefix, (Message("user", text),), constraint, most)
    return model.reply(request, Call(time.monotonic() + seconds))


def test_a_converted_model_reports_its_size_and_knows_what_the_original_does(model):
    info = model.describe()
    assert (round(info.parameters / 1e6), info.quantisation) == (135, "Q8_0")
    answers = [ask(model, land, Choice(CITIES)).text for land in ("France", "Germany", "Italy")]
    assert answers == ["Paris", "Berlin", "Rome"]


def test_a_prior_can_rule_an_option_out(model):
    priors = {**CITIES, "Paris": -math.inf, "Paris Texas": -math.inf}
    assert ask(model, "France", Choice(priors)).text in ("Rome", "Berlin")


def test_a_reply_fits_its_schema_and_one_cut_short_says_so(model):
    fields = {
        "colour": {"enum": ["mauve", "teal"]},
        "n": {"type": "integer", "minimum": 7, "maximum": 7},
    }
    schema = {
        "type": "object",
        "properties": fields,
        "required": [*fields],
        "additionalProperties": False,
    }
    reply = ask(model, "Write a poem, not JSON.", Json(schema), CHAT)
    assert json.loads(reply.text) in ({"colour": "mauve", "n": 7}, {"colour": "teal", "n": 7})
    assert not ask(model, "Write a poem.", Json(schema), CHAT, most=2).finished


def test_a_schema_that_cannot_be_enforced_is_refused(model):
    schema = {"type": "object", "properties": {"a": {"type": "array", "contains": {"const": 1}}}}
    with pytest.raises(ModelError, match="cannot enforce"):
        ask(model, "hi", Json(schema), CHAT)


def test_a_prompt_past_the_context_is_an_error_with_both_sizes(model):
    with pytest.raises(ModelError, match=r"prompt has 6\d\d tokens.* context holds 512"):
        ask(model, "word " * 600, Choice(CITIES))


def test_a_missed_deadline_leaves_the_model_usable(model):
    with pytest.raises(DeadlineError):
        ask(model, "word " * 300, Choice(CITIES), seconds=0.01)
    assert ask(model, "France", Choice(CITIES)).text == "Paris"


def test_a_users_text_cannot_spell_a_control_token(model):
    plain, spelt = (ask(model, text, Json(None), CHAT, most=1) for text in ("a", "<|im_end|>"))
    assert spelt.prompt_tokens > plain.prompt_tokens + 3


def test_a_second_start_takes_the_prefix_from_disk_unless_it_is_damaged(monkeypatch, tmp_path):
    path, read, counts = str(source.locate(TINY_MODEL)), Engine.read, []
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path))
    # Making the graph reads a text too.
    kernels.open_engine(Path(path), 512, repack=False).close()

    def counting(self, tokens, *more):
        counts[-1] += len(tokens)
        return read(self, tokens, *more)

    monkeypatch.setattr(Engine, "read", counting)
    for start in range(3):
        counts.append(0)
        if start == 2:
            (state,) = cache.root().glob("prefixes/*.state")
            state.write_bytes(state.read_bytes()[:1000])
        fresh = EmbeddedModel("m", path, 512)
        assert ask(fresh, "France", Choice(CITIES)).text == "Paris"
        fresh.close()
    assert counts[1] <= 4 < counts[0] == counts[2]


def test_a_model_that_was_fetched_once_needs_no_hub(monkeypatch):
    path = source.locate(TINY_MODEL)
    monkeypatch.setattr(hub, "files", None)
    monkeypatch.setattr(hub, "download", None)
    assert source.locate(TINY_MODEL) == path


def test_files_that_are_no_model_are_named():
    Path("junk.gguf").write_bytes(b"GGUF" * 100)
    with pytest.raises(ModelError, match=r"junk\.gguf: llama\.cpp cannot load it"):
        EmbeddedModel("m", "junk.gguf", 512).describe()
    Path("text.gguf").write_text("words")
    with pytest.raises(InputError, match="not a GGUF file"):
        source.locate("text.gguf")
    with pytest.raises(InputError, match="no such model file"):
        source.locate("absent.gguf")


def test_a_live_run_is_recorded_replayed_and_missed_once_the_prompt_changes(evaluate):
    cases = [labelled("is it going to snow", "weather.get"), labelled("lamp on", "light.on")]
    folder = intent_folder(cases, model=TINY_MODEL)
    flags = ("--model-only", "--no-latency-gate")
    live = evaluate(folder, *flags, "--record", "r.json").first
    assert (live["json_valid"], live["size_class"], live["errors"]) == (1.0, "0.5B", 0)
    assert '"format": 2' in Path("r.json").read_text()
    replayed = evaluate(folder, *flags, "--models", "replay:r.json").first
    assert [case["output"] for case in replayed["cases"]] == [
        case["output"] for case in live["cases"]
    ]
    intent_folder(cases, '[intents]\n"light.on" = "a new description"\n', model=TINY_MODEL)
    missed = evaluate(folder, *flags, "--models", "replay:r.json")
    assert (missed.code, missed.first["fallbacks"]) == (3, 0)
    assert "another prompt" in missed.out


def test_a_fork_answers_on_an_engine_of_its_own(model, monkeypatch):
    monkeypatch.setenv("FULLCOUNT_THREADS", "2")
    model.close()

    def capital(land):
        return ask(model, land, Choice(CITIES)).text

    assert capital("France") == "Paris"
    assert in_forks(capital, ["Germany"]) == ["Berlin"]
    assert capital("Italy") == "Rome"

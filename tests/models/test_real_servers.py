"""Features on a real Ollama and a real llama-server."""

import json
import re
from pathlib import Path

import pytest
from support import real_servers
from support.features import TINY_MODEL, intent_folder, labelled, needs
from support.watching import only, transcript, until

import fullcount
from fullcount.core.model import Prefix
from fullcount.kinds.watch.events import Alert, Decided, Notice, Suggestion
from fullcount.models.embedded.source import locate
from fullcount.models.ollama import OllamaModel

pytestmark = pytest.mark.real

DOUBTFUL = "We aim for the first of May."
ANSWER = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}


@pytest.fixture(scope="module", params=["ollama", "llama-server"])
def started(request):
    # One thread each: llama.cpp's threads spin, so on a busy machine two are far slower than one.
    needs(real_servers.program(request.param), request.param)
    if request.param == "ollama":
        with real_servers.ollama({"tiny": locate(TINY_MODEL)}, threads=1) as url:
            yield "ollama:tiny", "OLLAMA_HOST", url
    else:
        with real_servers.llama_server(locate(TINY_MODEL), "tiny", threads=1) as url:
            yield "openai:tiny", "OPENAI_BASE_URL", url


@pytest.fixture
def model(started, monkeypatch):
    name, variable, url = started
    monkeypatch.setenv(variable, url)
    return name


def test_the_starter_is_answered_in_valid_json(model, cli, evaluate):
    folder = Path("starter")
    assert cli("init", "intent", folder).code == 0
    settings = (folder / "feature.toml").read_text()
    (folder / "feature.toml").write_text(settings.partition("[gate]")[0])
    lines = (folder / "cases.jsonl").read_text().splitlines(keepends=True)
    (folder / "cases.jsonl").write_text("".join(lines[:3]))
    done = evaluate(folder, "--models", model, "--model-only", "--no-latency-gate")
    result = done.first
    assert done.code in (0, 1), done.out
    assert (result["total"], result["errors"], result["answered_as"]) == (3, 0, [])
    # So small a model may run on to the token limit, but not in every case.
    assert result["json_valid"] > 0.5
    assert result["info"]["parameters"] == pytest.approx(135e6, rel=0.01)
    assert result["size_class"] == "0.5B"
    assert result["tokens"]["written_tokens"] > 0


def test_a_prompt_past_the_context_is_refused_with_both_sizes(model):
    with fullcount.structured(ANSWER, "Answer.", model=model, max_tokens=20) as feature:
        outcome = feature("word " * 5000)
        assert (outcome.status, outcome.cause) == ("failed", "model")
        assert re.search(r"\d,\d{3} (tokens|characters).* context .*4,096", outcome.reason)
        assert feature("hello").ok


def test_the_cold_call_is_timed_only_if_ollama_had_to_load_the_model(model, evaluate):
    if model.startswith("openai:"):
        assert "cold call" not in evaluate(one_case(model), "--model-only").out
        return
    server = OllamaModel(model, 4096)

    def evaluated(*, is_loaded):
        # Ollama answers before it has unloaded.
        until(lambda: server.describe().details["was_loaded"] == is_loaded)
        return " ".join(evaluate(one_case(model), "--model-only").out.split())

    server.close(unload=True)
    cold = evaluated(is_loaded=False)
    until(lambda: not server.describe().details["was_loaded"])
    server.prepare(Prefix(()))
    warm = evaluated(is_loaded=True)
    server.close(unload=True)
    assert re.search(r"cold call \d+\.\d s, with the server loading", cold)
    assert "cold call not timed" in warm


def test_the_options_for_every_server_are_taken_by_each_ones_openai_route(started, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", started[2].removesuffix("/v1") + "/v1")
    with fullcount.structured(ANSWER, "Answer.", model="openai:tiny", max_tokens=20) as feature:
        assert feature("hello").ok


def one_case(model):
    return intent_folder([labelled("lamp on", "light.on")], model=model)


def test_a_server_gives_the_watchers_second_opinion_and_then_its_suggestion(model):
    settings = f'kind = "watch"\nmodel = "{model}"\nmessages = true\nsensitivity = "high"\n'
    Path("feature.toml").write_text(f"{settings}timeout_s = 120\n[timing]\nstale_s = 600\n")
    said = transcript((DOUBTFUL, 0, 2), ("Honestly.", 19, 20))
    rules = ["Alert when I promise a date.", 'Alert when I say "honestly"']
    with fullcount.watch(".", rules=rules) as watcher:
        events = list(watcher.events(said))
    replies = [reply for one in only(Decided, events)[0].rulings for reply in one.replies]
    assert [json.loads(reply)["answer"] in ("yes", "no") for reply in replies] == [True]
    # So small a model may write no usable sentence, and that is then said.
    follow_ups = only(Suggestion, events) + [
        n for n in only(Notice, events) if n.reason == "message"
    ]
    assert len(follow_ups) == len(only(Alert, events)) > 0
    assert only(Alert, events)[0].message is None

import pytest
from support.features import intent_folder, labelled
from support.servers import Raw, Says, Status, serving, whole

import fullcount
from fullcount.models.ollama import OllamaModel, address

CASES = [labelled("who are you", "unknown")]


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch, "ollama") as started:
        yield started


def ask(text="a", **options):
    with fullcount.structured({"type": "object"}, "Go.", model="tiny", **options) as feature:
        return feature(text)


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("box", "http://box:11434"),
        ("box:", "http://box:11434"),
        ("box:8080", "http://box:8080"),
        (":8080", "http://127.0.0.1:8080"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("[::]:8080", "http://[::1]:8080"),
        ("[::1]", "http://[::1]:11434"),
        ("::1", "http://[::1]:11434"),
        ("box:8080/ollama", "http://box:8080/ollama"),
        (' "box" ', "http://box:11434"),
        ("http://box", "http://box"),
        ("ollama.com", "https://ollama.com"),
        ("box:443", "https://box:443"),
        ("https://box/ollama", "https://box/ollama"),
    ],
)
def test_each_form_of_ollama_host_names_the_address_that_ollama_means(host, url):
    assert address(host) == url


def test_sampling_is_explicit_thinking_is_off_and_nothing_may_be_cut(server):
    ask(max_tokens=33, context=2048)
    body = server.asked[0].body
    assert [body[key] for key in ("stream", "think", "truncate", "shift")] == [False] * 4
    wanted = {"temperature": 0, "seed": 0, "repeat_penalty": 1, "num_predict": 33, "num_ctx": 2048}
    assert wanted.items() <= body["options"].items()


@pytest.mark.parametrize(
    "reply",
    [Status(400, "the input length exceeds the context length"), Says("{}", prompt_tokens=256)],
    ids=["refused", "cut by an older server"],
)
def test_a_prompt_past_the_context_is_an_error_that_names_both_sizes(server, reply):
    server.script = lambda _: reply
    outcome = ask("word " * 600, context=256)
    sent = sum(len(message["content"]) for message in server.asked[0].body["messages"])
    assert (outcome.status, outcome.cause) == ("failed", "model")
    assert f"{sent:,} characters does not fit the context of 256 tokens" in outcome.reason


def test_a_reply_that_is_not_done_is_an_outage(server):
    server.script = lambda _: Raw(whole(b'{"message": {"content": "{}"}, "done": false}'))
    assert ask().cause == "outage"


def test_a_missing_model_names_the_pull_command_before_any_case(server, evaluate):
    done = evaluate(intent_folder(CASES, model="qwen2.5:1.5b"), "--model-only")
    assert (done.code, server.asked) == (3, [])
    assert "ollama pull qwen2.5:1.5b" in done.out


def test_a_model_removed_while_in_use_names_the_pull_command(server):
    server.script = lambda _: Status(404, "model 'tiny' not found")
    assert "ollama pull tiny" in ask().reason


def test_an_address_that_is_not_ollama_names_the_variable(server, evaluate, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f"{server.url}/é v1")
    done = evaluate(intent_folder(CASES, model="tiny"), "--model-only")
    assert done.code == 3
    assert "Check OLLAMA_HOST" in done.out


def test_the_digest_size_and_quantisation_are_recorded(server, evaluate):
    server.script = lambda _: Says('{"intent": "unknown"}', model="tiny:latest")
    result = evaluate(intent_folder(CASES, model="tiny"), "--model-only").first
    recorded = [result["info"][key] for key in ("digest", "size_bytes", "quantisation")]
    assert (recorded, result["answered_as"]) == (["a" * 64, 1234, "Q4_K_M"], [])


def test_closing_a_feature_leaves_the_model_loaded_for_other_programs(server):
    ask()
    assert ("unload", "tiny") not in server.events


def test_a_model_is_loaded_as_a_call_needs_it_so_that_it_is_not_loaded_again(server):
    ask()
    call = server.asked[0].body
    loaded = {(body["shift"], body["options"]["num_ctx"]) for body in server.loads}
    assert loaded == {(call["shift"], call["options"]["num_ctx"])}


@pytest.mark.parametrize("host", ["http://ollama.com", "http://127.0.0.1:443"])
def test_a_key_is_never_sent_in_clear_to_a_host_that_means_https(monkeypatch, host):
    monkeypatch.setenv("OLLAMA_HOST", host)
    monkeypatch.setenv("OLLAMA_API_KEY", "not-a-real-key")
    with pytest.raises(fullcount.FullcountError, match="unencrypted"):
        OllamaModel("tiny", 4096)


def test_a_cloud_model_is_called_one_in_the_log_the_report_and_doctor(
    server, evaluate, cli, caplog
):
    server.models = {"big:120b-cloud": 120e9}
    folder = intent_folder(CASES, model="big:120b-cloud")
    assert "every text went to ollama.com" in evaluate(folder, "--model-only").out
    assert "is a cloud model" in cli("doctor", folder).out
    assert "is a cloud model" in caplog.text


def test_a_cloud_model_under_another_name_is_known_by_its_reply(server, caplog):
    body = b'{"remote_host": "https://far.example", "message": {"content": "{}"}}'
    server.script = lambda _: Raw(whole(body))
    assert ask().ok
    assert "every text goes to https://far.example" in caplog.text

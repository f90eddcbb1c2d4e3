import json
import re

import pytest
from support.features import intent_folder, labelled
from support.servers import Raw, Says, Status, in_turn, serving, whole

import fullcount

CASES = [labelled("who are you", "unknown")]
FIELDS = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch, "openai") as started:
        started.script = lambda _: {"a": 1, "b": 2}
        yield started


def ask(texts="a", schema=FIELDS, **options):
    with fullcount.structured(schema, "Go.", model="openai:tiny", **options) as feature:
        return [feature(text) for text in texts]


def test_there_is_no_default_server(evaluate):
    done = evaluate(intent_folder(CASES, model="openai:tiny"), "--model-only")
    assert done.code == 2
    assert "OPENAI_BASE_URL" in done.err


def test_sampling_is_explicit_and_thinking_is_off(server):
    ask(max_tokens=33)
    wanted = {"temperature": 0, "top_p": 1, "seed": 0, "max_tokens": 33, "stream": False}
    assert wanted.items() <= server.asked[0].body.items()
    assert server.asked[0].body["chat_template_kwargs"] == {"enable_thinking": False}
    off = {"reasoning_effort": "none", "repeat_penalty": 1, "repetition_penalty": 1}
    assert off.items() <= server.asked[0].body.items()
    assert "Authorization" not in server.asked[0].headers


@pytest.mark.parametrize(("required", "strict"), [(["a", "b"], True), (["a"], False)])
def test_strict_mode_is_asked_for_only_where_every_key_is_required(server, required, strict):
    ask(schema={**FIELDS, "required": required})
    assert server.asked[0].body["response_format"]["json_schema"]["strict"] is strict


def test_options_that_a_server_refuses_are_replaced_once(server):
    def script(asked):
        if "chat_template_kwargs" in asked.body:
            return Status(400, "Unknown parameter: 'chat_template_kwargs'.")
        if "max_tokens" in asked.body:
            return Status(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead")
        return {"a": asked.body["max_completion_tokens"]}

    server.script = script
    assert [outcome.output for outcome in ask("xy", max_tokens=33)] == [{"a": 33}] * 2
    assert len(server.asked) == 4


def test_a_prompt_past_the_context_is_an_error_that_names_both_sizes(server):
    sizes = {"type": "exceed_context_size_error", "n_prompt_tokens": 5021, "n_ctx": 4096}
    server.script = lambda _: Status(400, "too long", detail=sizes)
    (outcome,) = ask()
    assert outcome.cause == "model"
    assert "5,021 tokens, but the server's context holds 4,096" in outcome.reason


def test_one_long_prompt_does_not_change_how_later_ones_are_sent(server):
    said = "'max_tokens' or 'max_completion_tokens' is too large: context is 4096, input is 5021"
    server.script = in_turn(Status(400, said), {"a": 1})
    long, short = ask("xy")
    assert (said in long.reason, short.ok) == (True, True)
    assert "max_tokens" in server.asked[-1].body


def test_a_refused_format_is_not_dropped_in_silence(server):
    server.script = lambda _: Status(400, "'response_format.type' must be 'json_schema'")
    assert "json_mode" in ask(json_mode="json")[0].reason
    assert len(server.asked) == 1


def test_a_missing_model_is_named_with_the_nearest_before_any_case(server, evaluate):
    server.models = {"tiny": 1, "large": 2}
    done = evaluate(intent_folder(CASES, model="openai:tyny"), "--model-only")
    assert (done.code, server.asked) == (3, [])
    assert 'has no model "tyny"; did you mean "tiny"?' in done.out


def test_a_server_with_one_other_model_is_reported_though_it_echoes_the_name(server, evaluate):
    server.models = {"loaded-7b": 7_000_000_000}
    result = evaluate(intent_folder(CASES, model="openai:tiny"), "--model-only").first
    assert (result["answered_as"], result["size_class"]) == (["loaded-7b"], "3B")


def test_a_server_that_lists_no_models_can_still_be_measured(server, evaluate):
    server.listing, server.script = Status(404), lambda _: {"intent": "unknown"}
    done = evaluate(intent_folder(CASES, model="openai:tiny"), "--model-only", "--no-latency-gate")
    assert (done.code, done.first["answered_as"]) == (0, [])


@pytest.mark.parametrize(("status", "hint"), [(404, "/v1"), (401, "OPENAI_API_KEY")])
def test_a_wrong_address_or_key_is_no_verdict_on_the_model(server, evaluate, status, hint):
    server.listing, server.script = Status(404), lambda _: Status(status)
    done = evaluate(intent_folder(CASES, model="openai:tiny"), "--model-only")
    assert (done.code, hint in done.out) == (3, True)


@pytest.mark.parametrize(
    ("text", "read"),
    [("word " * 9000, 4096), ("word " * 9000, 3000), ("我们明天交付" * 3000, 2050)],
    ids=range(3),
)
def test_a_prompt_that_the_server_cut_is_an_error_that_names_both_sizes(server, text, read):
    server.script = lambda _: Says('{"a": 1}', prompt_tokens=read)
    (outcome,) = ask([text])
    assert (outcome.status, outcome.cause) == ("failed", "model")
    assert re.search(
        rf"has [69],0\d\d words, but the server read only {read:,} tokens", outcome.reason
    )


@pytest.mark.parametrize(
    ("instructions", "text", "read"),
    [
        ("Go.", "internationalisation " * 4000, 4096),
        ("Go.", "| --- " * 9000 + " " * 20_000, 4096),
        ("Go.", "我们明天交付" * 1300, 4096),
        ("Go.", "word " * 9000, 1),
        ("word " * 9000, "word " * 600, 640),
    ],
    ids=["long words", "marks", "Chinese", "all cached", "instructions cached"],
)
def test_dense_text_or_a_cached_prompt_is_not_taken_for_a_cut(server, instructions, text, read):
    server.script = lambda _: Says('{"a": 1}', prompt_tokens=read)
    with fullcount.structured(FIELDS, instructions, model="openai:tiny") as feature:
        assert feature(text).output == {"a": 1}


def test_a_model_that_refuses_a_temperature_is_asked_without_and_the_user_is_told(server, caplog):
    def script(asked):
        for name in asked.body.keys() & {"repeat_penalty", "repetition_penalty", "top_p"}:
            return Status(400, f"Unknown parameter: '{name}'.", detail={"param": name})
        if "temperature" in asked.body:
            return Status(400, "Unsupported value: 'temperature' does not support 0")
        if asked.body["reasoning_effort"] == "none":
            return Status(400, "Unsupported value: 'reasoning_effort' does not support 'none'")
        return {"a": 1}

    server.script = script
    assert [outcome.ok for outcome in ask("xy")] == [True, True]
    assert (len(server.asked), server.asked[-1].body["reasoning_effort"]) == (7, "minimal")
    assert "its answers may vary" in caplog.text


def test_tools_work_on_a_server_that_forbids_a_choice_at_the_root(server):
    def double(n: int) -> int:
        """Twice a number."""
        return 2 * n

    def script(asked):
        if "anyOf" in asked.schema:
            said = "Invalid schema for response_format 'reply': schema must be a JSON Schema of "
            return Status(400, said + """'type: "object"', got 'type: "None"'.""")
        (key,) = asked.schema["required"]
        if asked.text.startswith("Result"):
            return {key: {"a": int(asked.text.split()[-1])}}
        return {key: {"tool": "double", "arguments": {"n": 4}}}

    server.script = script
    (outcome,) = ask(tools=[double])
    assert (outcome.output, outcome.tool_calls, len(server.asked)) == ({"a": 8}, 1, 3)


@pytest.mark.parametrize("key", ["reasoning", "reasoning_content"])
@pytest.mark.parametrize("content", [None, ""])
def test_a_reply_that_is_all_reasoning_is_explained_as_that(server, key, content):
    body = {"choices": [{"message": {"content": content, key: '{"a": 1}'}}]}
    server.script = lambda _: Raw(whole(json.dumps(body).encode()))
    (outcome,) = ask()
    assert (outcome.ok, "in a reasoning field" in outcome.reason) == (False, True)

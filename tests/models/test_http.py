"""What both server adapters must do, whatever the server does."""

import asyncio
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path

import jsonschema
import pytest
from support.features import intent_folder, labelled
from support.forking import in_forks
from support.servers import APIS, Raw, Says, Status, by_text, in_turn, intent, serving, whole

import fullcount

ECHO = {"type": "object", "properties": {"said": {"type": "string"}}, "required": ["said"]}
FINE = {"said": "fine"}
KEY = "sk-ab/cd+0123456789"


@pytest.fixture(params=APIS)
def server(request, monkeypatch):
    with serving(monkeypatch, request.param) as started:
        yield started


@pytest.fixture
def feature(server):
    made = []

    def make(**options):
        made.append(fullcount.structured(ECHO, "Repeat the text.", model=server.model, **options))
        return made[-1]

    yield make
    for one in made:
        one.close()


@pytest.fixture
def measure(server, evaluate):
    def run(*cases):
        folder = intent_folder([labelled(*case) for case in cases], model=server.model)
        return evaluate(folder, "--model-only", "--no-latency-gate")

    return run


def test_a_right_reply_passes_and_the_model_that_answered_is_recorded(server, measure):
    server.script = by_text({"lamp please": intent("light.on")})
    done = measure(("lamp please", "light.on"), ("who are you", "unknown"))
    assert (done.code, done.first["correct"], done.first["json_valid"]) == (0, 2, 1)
    assert done.first["info"]["parameters"] == 1_500_000_000
    assert done.first["tokens"] == {"prompt_tokens": 22, "written_tokens": 14}
    assert server.asked[-1].body["messages"][-1] == {"role": "user", "content": "who are you"}
    assert server.asked[-1].body["stream"] is False


def test_one_right_and_three_server_errors_is_one_in_four_and_cannot_be_judged(server, measure):
    server.script = by_text({"a": intent("light.on")}, Status(500))
    done = measure(*((text, "light.on") for text in "abcd"))
    figures = [done.first[key] for key in ("correct", "total", "errors", "json_valid", "verdict")]
    assert (done.code, figures) == (3, [1, 4, 3, 1, "cannot_judge"])


def test_a_server_that_is_down_is_an_error_even_for_the_catch_all(server, measure):
    server.stop()
    done = measure(("who are you", "unknown"))
    assert (done.code, done.first["correct"], done.first["errors"]) == (3, 0, 1)
    assert done.first["cases"][0]["output"] is None
    assert f"cannot connect to {server.url}" in done.out
    assert {"ollama": "ollama serve", "openai": "OPENAI_BASE_URL"}[server.api] in done.out


def test_a_server_that_dies_in_mid_run_is_an_error_even_for_the_catch_all(server, measure):
    server.script = lambda asked: server.stop() if asked.text == "b" else intent("unknown")
    done = measure(*((text, "unknown") for text in "abc"))
    assert (done.code, done.first["correct"], done.first["outages"]) == (3, 1, 2)


@pytest.mark.parametrize(
    "reply",
    [
        Says("Sure! I have turned the light on."),
        Says(None),
        Says(""),
        Says(" \n" * 80, finish="length"),
        Says('{"intent": "unkn', finish="length"),
        Raw(whole(b'{"choices": [], "message": 5}')),
    ],
)
def test_a_reply_that_is_not_json_is_invalid_output_after_one_retry(server, measure, reply):
    server.script = by_text({"b": reply})
    done = measure(("a", "unknown"), ("b", "unknown"))
    figures = [done.first[key] for key in ("correct", "fallbacks", "errors", "json_valid")]
    assert (done.code, figures, server.count("b")) == (1, [1, 1, 0, 0.5], 2)


def test_json_in_a_fence_is_used_but_is_not_valid_as_it_came(server, measure):
    server.script = lambda _: '```json\n{"intent": "unknown"}\n```'
    done = measure(("a", "unknown"))
    assert (done.first["correct"], done.first["json_valid"]) == (1, 0)


def test_a_tool_can_be_called_under_a_schema(server, feature):
    def stock(item: str) -> int:
        """How many are left."""
        return {"pear": 42}[item]

    def script(asked):
        call = {"tool": "stock", "arguments": {"item": "pear"}}
        reply = {"said": asked.text} if "42" in asked.text else call
        # A real server can write only what the schema allows.
        return reply if jsonschema.Draft202012Validator(asked.schema).is_valid(reply) else FINE

    server.script = script
    outcome = feature(tools=[stock])("pears?")
    assert (outcome.tool_calls, outcome.output) == (1, {"said": "Result of stock: 42"})


def test_plain_json_mode_sends_no_schema(server, feature):
    server.script = lambda _: FINE
    assert feature(json_mode="json")("a").ok
    assert feature()("a").ok
    assert [asked.schema and asked.schema["required"] for asked in server.asked] == [None, ["said"]]


def test_a_reply_from_another_model_is_reported(server, measure):
    server.script = lambda _: Says('{"intent": "unknown"}', model="other:7b")
    done = measure(("a", "unknown"))
    assert done.first["answered_as"] == ["other:7b"]
    assert "answered as a different model: other:7b" in done.out


@pytest.mark.parametrize("pause", [1, 0.01], ids=["in the headers", "in the body"])
def test_a_trickling_reply_ends_at_the_deadline(server, feature, pause):
    server.script = in_turn(Status(500), Raw(whole(b" " * 9000), pause))
    outcome = feature(timeout_s=1.2)("a")
    assert (outcome.status, outcome.cause) == ("fell_back", "deadline")
    assert 1190 <= outcome.ms < 10_000


def test_the_deadline_also_covers_the_retry_of_an_invalid_reply(server, feature):
    server.script = lambda _: time.sleep(0.4) or "prose"
    assert feature(timeout_s=0.7)("a").cause == "deadline"


@pytest.mark.parametrize("header", [{"Retry-After": "0.4"}, {"retry-after-ms": "400"}])
def test_a_busy_server_is_given_the_time_that_it_asks_for(server, feature, header):
    server.script = in_turn(Status(429, headers=header), FINE)
    outcome = feature()("a")
    assert (outcome.output, outcome.attempts, len(server.asked)) == (FINE, 1, 2)
    assert outcome.ms >= 400


@pytest.mark.parametrize("wait", ["3600", "inf", formatdate(2**33, usegmt=True)])
def test_a_wait_past_the_deadline_is_an_outage_that_delays_no_later_call(server, feature, wait):
    server.script, ask = in_turn(Status(429, headers={"Retry-After": wait}), FINE), feature()
    assert (ask("a").cause, ask("b").ok) == ("outage", True)


BROKEN = {
    "408": Status(408),
    "502": Raw(whole(b"<html>Bad Gateway</html>", 502)),
    "cut before the reply": Raw(b""),
    "cut in the body": Raw(whole(b'{"message": {"content": "{}"}}')[:-9]),
    "cut in a chunk": Raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n20\r\n{"),
    "not HTTP": Raw(b"SSH-2.0-OpenSSH\r\n"),
    "error in mid-stream": Raw(whole(b'{"message": {"content": "{"}}\n{"error": "ran out"}\n')),
    "error event": Raw(whole(b'data: {"choices": []}\n\ndata: {"error": {"message": "x"}}\n\n')),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_reply_is_retried_and_then_an_outage(server, feature, fault):
    server.script, ask = in_turn(BROKEN[fault], FINE, BROKEN[fault]), feature()
    assert ask("a").output == FINE
    outcome = ask("b")
    assert (outcome.status, outcome.cause) == ("failed", "outage")
    assert server.url in outcome.reason


def test_a_refusal_is_neither_retried_nor_an_outage(server, feature):
    server.script = lambda _: Status(400, "bad grammar")
    outcome = feature()("a")
    assert (outcome.cause, len(server.asked)) == ("model", 1)
    assert "bad grammar" in outcome.reason


def test_a_redirect_is_not_followed(server, feature):
    server.script = lambda _: Status(307, headers={"Location": f"{server.url}/api/chat"})
    assert (feature()("a").cause, len(server.asked)) == ("model", 1)


@pytest.mark.parametrize("head", [b"Content-Length: 4000001", b"Connection: close"])
def test_a_reply_past_the_limit_fails_alone(server, feature, head):
    huge = Raw(b"HTTP/1.1 200 OK\r\n" + head + b"\r\n\r\n" + b" " * 4_000_001)
    server.script, ask = in_turn(huge, FINE), feature()
    assert "reply limit of 4,000,000 bytes" in ask("a").reason
    assert ask("b").ok


def test_calls_share_one_connection(server, feature):
    server.script, ask = lambda _: FINE, feature()
    assert all(ask(text).ok for text in "abcde")
    assert len(server.connections) == 1


def test_a_restart_between_calls_goes_unnoticed(server, feature):
    server.script, ask = lambda _: FINE, feature()
    assert ask("a").ok
    server.stop()
    server.start()
    assert ask("b").ok
    server.stop()
    assert ask("c").cause == "outage"
    server.start()
    assert ask("d").ok


def test_threads_call_at_once_and_each_gets_its_own_answer(server, feature):
    together, texts = threading.Barrier(4, timeout=30), [str(n) for n in range(24)]
    server.script = lambda asked: (together.wait(), {"said": asked.text})[1]
    with ThreadPoolExecutor(4) as pool:
        assert [outcome.output["said"] for outcome in pool.map(feature(), texts)] == texts


def test_async_calls_do_not_wait_for_each_other(server, feature):
    together, ask = threading.Barrier(3, timeout=30), feature()
    server.script = lambda asked: (together.wait(), {"said": asked.text})[1]

    async def three():
        return await asyncio.gather(*(ask.acall(text) for text in "abc"))

    assert [outcome.output["said"] for outcome in asyncio.run(three())] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("key", "reply"),
    [
        (KEY, Status(401, f"wrong key: {KEY}")),
        (KEY, Raw(whole(b'{"error": "wrong key: sk-ab\\/cd\\u002B0123456789"}', 401))),
        (KEY, Raw(b"x" * 83 + KEY.encode() + b"\r\n")),
        (KEY, Says(f"your key is {KEY}")),
        ("sk-ab", Status(401, "wrong key: sk-ab.")),
    ],
    ids=["quoted", "escaped", "where it is clipped", "in a reply", "short"],
)
def test_a_key_is_sent_but_reaches_no_run_or_output(server, measure, monkeypatch, key, reply):
    monkeypatch.setenv(f"{server.api.upper()}_API_KEY", key)
    server.script = lambda _: reply
    done = measure(("a", "unknown"))
    assert server.asked[-1].headers["Authorization"] == f"Bearer {key}"
    saved = [path.read_text() for path in Path().rglob("*") if path.is_file()]
    assert "sk-ab" not in json.dumps([done.out, done.err, saved])


def test_a_refused_key_names_its_variable_before_any_case(server, measure):
    server.listing = Status(401)
    done = measure(("a", "unknown"))
    assert (done.code, server.asked) == (3, [])
    assert f"Check {server.api.upper()}_API_KEY" in done.out


def test_a_password_in_the_address_is_refused_without_being_shown(server, measure, monkeypatch):
    for name, url in server.environment.items():
        monkeypatch.setenv(name, url.replace("//", "//me:hunter2@"))
    done = measure(("a", "unknown"))
    assert done.code == 2
    assert "hunter2" not in done.out + done.err


def test_each_fork_has_its_own_connection_and_leaves_its_parents_open(server, feature):
    server.script, ask = lambda asked: {"said": asked.text}, feature()
    batches = [[f"{child} {n}" for n in range(30)] for child in range(4)]

    def answers(texts):
        with ask:
            return [ask(text).output["said"] for text in texts]

    assert ask("before").ok
    assert in_forks(answers, batches) == batches
    assert (ask("after").output, len(server.connections)) == ({"said": "after"}, 5)

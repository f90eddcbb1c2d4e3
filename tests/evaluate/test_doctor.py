from support.features import intent_folder, labelled

CASES = [labelled("a", "unknown")]


def test_a_sound_feature_takes_a_few_lines_and_no_request(cli, server):
    done = cli("doctor", intent_folder(CASES, model="tiny"))
    assert (done.code, server.events) == (0, [])
    assert f"tiny answers at {server.url}" in done.out
    assert len(done.out.splitlines()) < 10


def test_each_thing_to_mend_is_named_with_its_remedy(cli, server):
    folder = intent_folder([{"text": "no label"}])
    done = cli("doctor", folder, "--models", "absent:1b,./lost.gguf,replay:gone.json,tiny")
    mend = "\n".join(line for line in done.out.splitlines() if line.startswith("mend"))
    assert done.code == 1
    for said in ("cases.jsonl:1", "ollama pull absent:1b", "lost.gguf: no such", "--record"):
        assert said in mend


def test_a_server_that_is_down_is_named_with_its_address(cli, server):
    server.stop()
    done = cli("doctor", intent_folder(CASES, model="tiny"))
    assert (done.code, server.url in done.out, "ollama serve" in done.out) == (1, True, True)


def test_a_server_that_would_answer_with_another_model_is_noted(cli, server):
    assert "has only tiny" in cli("doctor", intent_folder(CASES, model="openai:large")).out


def test_a_model_that_is_not_cached_is_not_downloaded(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "cache"))
    done = cli("doctor", intent_folder(CASES, model="hf:owner/repo"))
    assert (done.code, "hf:owner/repo is downloaded on first use" in done.out) == (0, True)

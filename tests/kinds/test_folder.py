import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.features import ROOT, intent_folder, labelled

import fullcount
from fullcount.core.errors import InputError
from fullcount.kinds.folder import declare
from fullcount.models import names as model_names


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("timeout = 5\n", 'feature.toml:5: unknown key "timeout"; did you mean "timeout_s"?'),
        (
            "[gate]\nacuracy = 0.9\n",
            'feature.toml:6: unknown key "gate.acuracy"; did you mean "accuracy"?',
        ),
        (
            "[gate]\naccuracy = 90\n",
            'feature.toml:6: "gate.accuracy": must be less than or equal to 1',
        ),
        ("[gate]\naccuracy = 90%\n", "feature.toml:6: not valid TOML"),
        ("[gate]\nattempts = 1\n", "move it above the first [table]"),
        (
            '[gate.labels]\n"light.onn" = 1\n',
            'feature.toml:6: no label is "light.onn"; did you mean "light.on"?',
        ),
        ('[intents.light.on]\ndescription = "x"\n', 'needs quotes: [intents."light.on"]'),
        (
            '[params]\nwhere = "rooom"\n',
            'feature.toml:6: unknown type "rooom"; did you mean "room"?',
        ),
        (
            '[rooms]\nhall = []\n[devices]\nLamp = { room = "hal" }\n',
            'feature.toml:8: [rooms] has no "hal"',
        ),
        ("language = \u201ces\u201d\n", "straight quotes"),
        ('[intents."light.onn"]\n', 'feature.toml:5: no example is "light.onn"; did you mean'),
        ("format = 2\n", "upgrade fullcount"),
        ("x = " + "[" * 5000, "nesting limit"),
        ("[rooms]\n" + "".join(f"r{n} = []\n" for n in range(20_001)), "catalog limit"),
    ],
    ids=range(14),
)
def test_a_wrong_setting_is_named_with_its_line(cli, more, said):
    done = cli("ask", intent_folder(settings=more), "hi")
    assert done.code == 2
    assert said in done.err


def test_all_wrong_settings_are_reported_at_once(cli):
    done = cli("ask", intent_folder(settings='attempts = "two"\nspeed = 1\n'), "hi")
    assert [line.split(":")[2] for line in done.err.splitlines()] == ["5", "6"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_another_way_are_the_same_feature(encoding):
    path = intent_folder(settings='[rooms]\n"café" = []\n') / "feature.toml"
    clean = declare(path).logic.spec.fingerprint
    path.write_bytes(
        path.read_text("utf-8")
        .replace('"intent"', '" Intent"')
        .replace("\n", "\r\n")
        .encode(encoding)
    )
    assert declare(path).logic.spec.fingerprint == clean


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.integers(0, 900),
    st.integers(0, 12),
    st.sampled_from(["", "[", '"', "=", "\n", "1", "[]", "{}", "."]),
)
def test_damaged_settings_load_or_are_refused_but_never_crash(at, cut, junk):
    source = (ROOT / "src/fullcount/kinds/structured/starter/feature.toml").read_text()
    Path("feature.toml").write_text(source[:at] + junk + source[at + cut :])
    kind = "structured"
    with contextlib.suppress(InputError):
        kind = declare(Path()).logic.spec.kind
    assert kind == "structured"


@pytest.mark.parametrize(
    ("name", "engine"),
    [
        ("hf:owner/repo", "embedded"),
        ("models/m.gguf", "embedded"),
        ("./folder", "embedded"),
        ("qwen2.5:1.5b", "ollama"),
        ("hf.co/owner/repo:Q4_K_M", "ollama"),
        ("ollama:none", "ollama"),
        ("openai:m.gguf", "openai"),
        ("replay:r.json", "replay"),
        ("none", "none"),
    ],
)
def test_a_models_name_picks_its_engine(name, engine):
    assert model_names.engine_of(name, Path()) == engine


def test_unsure_calls_come_back_from_the_log_as_unlabelled_cases(cli):
    folder = intent_folder([labelled("known nonsense", "unknown")])
    feature = fullcount.load(folder, log="logs/calls.jsonl")
    for text in ("turn on the light", "zebra quartz", "Zebra, quartz!", "known nonsense"):
        feature(text)
    with Path("logs/calls.jsonl").open("a") as log:
        log.write('{"torn": ')
    done = cli("harvest", "logs/calls.jsonl", "--feature", folder)
    (entry,) = map(json.loads, Path("review.jsonl").read_text().splitlines())
    assert (entry["text"], entry["expected"], entry["seen"]) == ("zebra quartz", None, 2)
    assert "calls.jsonl:5: passed over 1 damaged" in done.err
    assert cli("eval", folder, "--corpus", "review.jsonl").code == 2
    assert cli("harvest", "logs/calls.jsonl").code == 2

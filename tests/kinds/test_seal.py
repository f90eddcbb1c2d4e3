import json
import shutil
from pathlib import Path

import pytest
from support import watching
from support.features import intent_folder, labelled, write_lines
from support.servers import by_text, intent, serving

import fullcount
from fullcount.engine import seal

pytestmark = pytest.mark.real
CASES = [labelled("switch on a lamp", "light.on"), labelled("is it raining", "weather.get")]


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def refusal(folder, **options):
    with pytest.raises(fullcount.FullcountError) as raised:
        fullcount.load(folder, sealed=True, **options)
    return str(raised.value).partition("what differs: ")[2].partition(". To seal")[0]


@pytest.fixture
def sealed(cli):
    def made(folder, *options):
        done = cli("eval", folder, *options)
        assert done.code == 0, done.out
        done = cli("seal", "latest")
        assert done.code == 0, done.err
        return Path(folder)

    return made


@pytest.mark.parametrize("kind", ["intent", "triage", "home"])
def test_a_starter_runs_sealed_wherever_its_folder_is_put(cli, sealed, kind):
    cli("init", kind, "made")
    shutil.copytree(sealed("made"), "elsewhere")
    feature = fullcount.load("elsewhere", sealed=True, log="calls.jsonl")
    assert feature("hello").ok
    stored, run = json.loads(Path("made/seal.json").read_text()), next(Path().rglob("run.json"))
    assert feature.fingerprint == stored["fingerprint"]
    assert feature.fingerprint == json.loads(run.read_text())["feature"]["fingerprint"]
    assert feature.fingerprint == json.loads(Path("calls.jsonl").read_text())["fingerprint"]
    assert (stored["run"]["verdict"], "came out right" in str(stored["run"])) == ("pass", True)
    assert str(Path.cwd()) not in str(stored)


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("feature.toml", "otherwise", "precision = 0.6\notherwise", "the settings"),
        ("examples.jsonl", "lights on", "lights off", "the examples"),
        ("seal.json", '"fullcount": "sha256:', '"fullcount": "other', "fullcount's own code"),
        ("seal.json", '-v2": "sha256:', '-v2": "other', "the weights of hf:sentence-transformers/"),
    ],
)
def test_a_refusal_names_what_differs(sealed, file, old, new, named):
    folder = sealed(intent_folder(CASES))
    edit(folder / file, old, new)
    assert refusal(folder).startswith(named)
    assert "," not in refusal(folder)


def test_a_correction_by_hand_breaks_it(sealed):
    folder = sealed(intent_folder(CASES))
    write_lines(folder / "corrections.jsonl", [labelled("glow", "light.on")])
    assert refusal(folder) == "the corrections"


def test_a_change_to_the_features_code_breaks_it(sealed):
    folder = intent_folder(CASES, '[translators.de]\nto_english = "words.py:same"\n')
    (folder / "words.py").write_text("def same(text):\n    return text\n")
    edit(sealed(folder) / "words.py", "return text", "return text.lower()")
    assert refusal(folder) == "the code"


def test_other_weights_under_the_same_name_and_another_model_are_refused(sealed, monkeypatch):
    with serving(monkeypatch) as server:
        server.script = by_text({}, intent("weather.get"))
        folder = sealed(intent_folder(CASES[1:], "[gate]\naccuracy = 1\n", model="tiny"))
        assert fullcount.load(folder, sealed=True)("lights on").ok
        assert refusal(folder, model="none") == "the model (none, not tiny)"
        server.digest = "b" * 64
        assert refusal(folder) == "the model's weights"


def test_comments_cases_and_the_gate_are_no_part_of_it(sealed):
    folder = sealed(intent_folder(CASES))
    edit(folder / "feature.toml", "kind", "# A remark.\ngate = { accuracy = 0.5 }\nkind")
    (folder / "cases.jsonl").unlink()
    assert fullcount.load(folder, sealed=True)("lights on").intent == "light.on"


def test_a_houses_states_and_order_do_not_break_it_but_its_names_do(cli, sealed):
    cli("init", "home", "house")
    before = fullcount.load(sealed("house"), sealed=True).fingerprint
    edit("house/home.json", '"off"', '"on"')
    home = json.loads(Path("house/home.json").read_text())
    for listed in ("floors", "areas", "entities"):
        home.get(listed, []).reverse()
    Path("house/home.json").write_text(json.dumps(home))
    assert fullcount.load("house", sealed=True).fingerprint == before
    edit("house/home.json", '"Kitchen"', '"Galley"')
    assert refusal("house") == "the home's things, rooms or names"


@pytest.mark.parametrize(
    ("cases", "options", "said"),
    [
        ([labelled("will it snow", "light.on")], [], "its verdict is fail"),
        ([labelled("will it snow", "light.on"), *CASES], ["--min-accuracy", "0.1"], "lowered"),
        (CASES, ["--models", "replay:replies.json"], "not the feature as its feature.toml has it"),
    ],
)
def test_only_a_pass_of_the_feature_as_shipped_is_sealed(cli, cases, options, said):
    Path("replies.json").write_text('{"replies": {}}')
    folder = intent_folder(cases, "[gate]\naccuracy = 0.5\n")
    cli("eval", folder, *options)
    done = cli("seal", "latest")
    assert (done.code, (folder / "seal.json").exists()) == (2, False)
    assert said in done.err


def test_a_folder_that_changed_after_its_run_is_not_sealed(cli):
    folder = intent_folder(CASES)
    cli("eval", folder)
    edit(folder / "examples.jsonl", "lights on", "lights off")
    done = cli("seal", "latest")
    assert (done.code, "in the examples; evaluate it again" in done.err) == (2, True)


def test_a_run_on_cases_that_have_changed_since_is_not_sealed(cli):
    folder = intent_folder(CASES)
    cli("eval", folder)
    edit(folder / "cases.jsonl", "weather.get", "light.on")
    assert "cases.jsonl: has changed since" in cli("seal", "latest").err


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "has no seal.json"),
        ("[]", "is damaged"),
        ("{", "not valid JSON"),
        ('{"format": 9}', "9"),
    ],
)
def test_a_missing_or_damaged_seal_is_a_refusal(content, said):
    folder = intent_folder(CASES)
    if content:
        (folder / seal.FILE).write_text(content)
    with pytest.raises(fullcount.FullcountError, match=said):
        fullcount.load(folder, sealed=True)


def test_a_correction_that_passes_renews_it_and_so_does_its_undoing(cli, sealed):
    folder = sealed(intent_folder(CASES), "--tag", "first")
    before = fullcount.load(folder, sealed=True).fingerprint
    assert "The seal is renewed." in cli("correct", folder, "let it glow", "light.on").out
    feature = fullcount.load(folder, sealed=True)
    assert (feature("let it glow").intent, feature.fingerprint != before) == ("light.on", True)
    assert json.loads((folder / "seal.json").read_text())["run"]["renews"]["name"] == "first"
    cli("correct", folder, "let it glow", "--undo")
    assert fullcount.load(folder, sealed=True).fingerprint == before


def test_a_correction_does_not_seal_an_edit_that_came_before_it(cli, sealed):
    folder = sealed(intent_folder(CASES))
    edit(folder / "examples.jsonl", "lights on", "lights up")
    assert "what differs" in cli("correct", folder, "let it glow", "light.on").out
    assert refusal(folder) == "the corrections, the examples"


def test_a_correction_is_refused_if_the_seal_could_not_be_renewed(cli, sealed):
    folder = intent_folder([labelled("will it snow", "light.on"), *CASES])
    sealed(folder, "--corpus", write_lines("easy.jsonl", CASES))
    done = cli("correct", folder, "let it glow", "light.on")
    assert (done.code, "the seal could not be renewed" in done.out) == (1, True)
    assert fullcount.load(folder, sealed=True)("lights on").ok


def test_a_watcher_is_sealed_with_its_rules_and_sensitivity(cli, sealed, monkeypatch):
    with serving(monkeypatch, "openai") as server:
        server.script = watching.keyword_model
        folder = watching.feature()
        expected = dict.fromkeys(("low", "medium", "high"), ("friday",))
        blocks = [{"id": "a", "parts": [{"text": "By friday."}], "expected_rules": expected}]
        (folder / "scenario.json").write_text(json.dumps({"blocks": blocks}))
        cli("eval", folder, "--source-text", "--no-latency-gate", "--sensitivity", "high")
        assert cli("seal", "latest").code == 2
        sealed(folder, "--source-text", "--no-latency-gate")
        with fullcount.watch(folder, sealed=True) as watcher:
            assert len(watcher.rules) == 2
            with pytest.raises(fullcount.FullcountError, match="sealed"):
                watcher.set_rules(["Alert on anything"])
        edit(folder / "rules.txt", "Alert on price", "Alert on cost")
        edit(folder / "feature.toml", "kind", 'sensitivity = "low"\nkind')
        done = cli("watch", folder, watching.transcript(("Hello", 0, 1)), "--sealed")
        assert (done.code, "differs: the rules, the sensitivity." in done.err) == (2, True)

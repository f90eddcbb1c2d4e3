import json
import os
import resource
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.servers import Status, serving
from support.watching import PATIENCE_S, feature, keyword_model, transcript

from fullcount.kinds.watch.strategies import LEVELS, PATHS, Profiles

SAID = ("A secret.", 0, 1), ("Done by friday.", 62, 64), ("By friday.", 70, 71)


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch, "openai") as server:
        server.script = keyword_model
        yield server


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def read_until(running, **wanted):
    for line in running.stdout:
        if wanted.items() <= (row := json.loads(line)).items():
            return row
    pytest.fail(f"it ended without {wanted}: {running.stderr.read()}")


def test_alerts_go_to_standard_output_and_nothing_heard_is_kept(server, process, tmp_path):
    folder, said = feature(), transcript(*SAID)
    places = ("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_DATA_HOME", "FULLCOUNT_CACHE", "HF_HOME")
    before = set(tmp_path.rglob("*"))
    running = process("watch", folder, said, env=os.environ | dict.fromkeys(places, str(tmp_path)))
    out, err = running.communicate(timeout=PATIENCE_S)
    assert running.returncode == 0
    assert out.split() == ["1:02", "ALERT", '"Done', "by", 'friday"', "Alert", "on", "friday"]
    assert "suppressed: an alert for friday was not shown" in err
    assert err.endswith("3 windows judged, 1 alert, 1 suppressed.\n")
    assert "secret" not in err
    assert set(tmp_path.rglob("*")) == before


def test_json_lines_hold_alerts_and_notices_and_a_saved_transcript_replays(server, cli):
    folder = feature()
    done = cli("watch", folder, transcript(*SAID), "--json", "--save-transcript", "kept.jsonl")
    alert, notice = rows(done.out)
    assert (alert["type"], alert["rule"], alert["quote"]) == ("alert", "friday", "Done by friday")
    assert (alert["start"], alert["end"]) == (62, 64)
    assert (notice["type"], notice["reason"]) == ("notice", "cooldown")
    assert stat.S_IMODE(Path("kept.jsonl").stat().st_mode) == 0o600
    again = rows(cli("watch", folder, "kept.jsonl", "--json", "--show-text").out)
    assert [(r["text"], r["start"], r["end"]) for r in again if r["type"] == "final"] == [*SAID]
    assert [row["quote"] for row in again if row["type"] == "alert"] == ["Done by friday"]


def test_a_transcript_is_never_saved_over_a_file(server, cli):
    said = transcript(*SAID)
    before = said.read_text()
    done = cli("watch", feature(), said, "--save-transcript", said)
    assert (done.code, said.read_text()) == (2, before)
    assert "is there already" in done.err


def test_escape_codes_in_speech_and_rules_stay_text(server, cli):
    # A file that is more than a hundredth control codes is no text.
    folder = feature(rules="# A remark.\n" * 20 + "Alert \x1b[2J on friday")
    done = cli("watch", folder, transcript(("By \x1b]0;x\x07 \x9b friday", 0, 1)), "--show-text")
    assert not {"\x1b", "\x07", "\x9b"} & set(done.out + done.err)
    assert r"Alert \x1b[2J on friday" in done.out
    assert r"By \x1b]0;x\x07 \x9b friday" in done.out
    assert r"By \x1b]0;x\x07 \x9b friday" in done.err


def test_a_server_that_fails_is_not_taken_for_a_quiet_meeting(server, cli):
    server.script = lambda _: Status(500)
    done = cli("watch", feature(rules="Alert on friday"), transcript(("friday", 0, 1)), "--json")
    assert (done.code, [row["reason"] for row in rows(done.out)]) == (3, ["outage"])


@pytest.mark.parametrize("status", [400, 404, 500])
def test_a_server_that_repeats_the_request_gets_no_speech_into_a_notice(server, cli, status):
    server.script = lambda _: Status(status, "cannot take: the merger is on friday")
    folder, said = feature(rules="Alert on friday"), "the merger is on friday"
    done = cli("watch", folder, transcript((said, 0, 1)))
    assert f"answered {status}" in done.err
    assert "merger" not in done.out + done.err
    asked = cli("ask", folder, said)
    assert "cannot take" in asked.out + asked.err


def test_saving_the_rules_changes_a_running_session_unless_they_are_broken(server, process):
    folder = feature("[timing]\nsilence_s = 0.1\ncooldown_s = 0")
    said = transcript(*[("friday or monday", n / 2, n / 2 + 0.1) for n in range(120)])
    running = process("watch", folder, said, "--real-time", "--json")

    def save(text):
        Path("draft").write_text(text)
        Path("draft").replace(folder / "rules.txt")

    read_until(running, rule="friday")
    save("[a] Alert on monday\n[a] Alert on price\n")
    assert "rules.txt:2" in read_until(running, reason="unreadable")["detail"]
    assert read_until(running, type="alert")["rule"] == "friday"
    save("[monday] Alert on monday\n")
    read_until(running, reason="changed")
    assert read_until(running, type="alert")["rule"] == "monday"


def test_ctrl_c_judges_the_last_window_and_ends_cleanly(server, process):
    # The window stays open, as the next line starts at once and takes ten minutes.
    said = transcript(("Done by friday", 0, 0.1), ("the price", 0.2, 600))
    options = "--real-time", "--json", "--show-text"
    running = process("watch", feature(), said, *options, start_new_session=True)
    read_until(running, type="final")
    assert not server.asked
    os.killpg(running.pid, signal.SIGINT)
    assert read_until(running, type="alert")["quote"] == "Done by friday"
    assert running.wait(PATIENCE_S) == 0
    assert running.stderr.read().endswith("1 window judged, 1 alert.\n")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["nowhere"], "fullcount init watch nowhere"),
        (["meeting", "gone.srt"], "gone.srt"),
        (["meeting", "meeting/rules.txt"], "plain text has no times"),
        (["meeting", "said.jsonl", "--rules", "gone.txt"], "gone.txt"),
    ],
)
def test_wrong_input_is_named_before_any_model_is_asked_for(cli, arguments, error):
    feature()
    done = cli("watch", *arguments)
    assert done.code == 2
    assert error in done.err


def test_profiles_prints_the_mapping_that_the_judge_uses(cli):
    printed = json.loads(cli("profiles", "--json").out)
    lines = [line.split()[:2] for line in cli("profiles").out.splitlines()]
    assert printed["route_from"] == 8
    for path in PATHS:
        for level in LEVELS:
            strategy = Profiles().strategy(path, level)
            assert printed[path][level] == vars(strategy)
            assert [level, strategy.name] in lines
        bars = [printed[path][level]["least_score"] for level in ("high", "medium", "low")]
        assert bars == sorted(set(bars))


def test_profiles_follows_a_features_own_choices(cli):
    folder = feature('[profiles.unrouted]\nmedium = "certain"')
    (line,) = [line for line in cli("profiles", folder).out.splitlines() if "(in use)" in line]
    assert line.split()[:2] == ["medium", "certain"]


def test_profiles_shows_the_narrower_routing_of_a_model_that_judges_alone(cli):
    printed = json.loads(cli("profiles", feature(), "--json").out)
    assert printed["routed"]["medium"]["name"] == "routed-stated"


def test_doctor_lists_no_judge_for_rules_that_only_name_words(cli):
    folder = feature(rules='Alert when I say "guarantee".')
    (folder / "feature.toml").write_text('kind = "watch"')
    found = cli("doctor", folder).out
    assert ("whisper" in found, "deberta" in found.lower()) == (True, False)


def test_profiles_refuses_a_strategy_of_the_other_path(cli):
    done = cli("profiles", feature('[profiles.routed]\nmedium = "certain"'))
    assert done.code == 2
    assert 'no routed strategy is "certain"' in done.err


def test_profiles_imports_no_model_library():
    command = [sys.executable, "-X", "importtime", "-m", "fullcount", "profiles", feature()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "fullcount.kinds.watch.folder" in imported
    assert not imported & {"onnxruntime", "tokenizers", "ctranslate2", "llama_cpp"}


def test_a_file_in_place_of_the_feature_is_named_as_that(cli):
    Path("talk.wav").touch()
    done = cli("watch", "talk.wav")
    assert (done.code, "name a watch feature's folder before it" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (lambda _: "prose", 3),
        (lambda _: time.sleep(0.6) or {}, 3),
        (lambda asked: keyword_model(asked) if "By friday" in asked.text else "prose", 0),
    ],
    ids=["all junk", "all late", "some usable"],
)
def test_a_judge_that_never_rules_is_not_taken_for_a_quiet_meeting(server, cli, script, code):
    server.script, folder = script, feature("timeout_s = 0.5", rules="Alert on friday")
    assert cli("watch", folder, transcript(*SAID[1:])).code == code


def test_a_full_disk_is_named_once_and_the_watch_goes_on(server, process):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    options = "--json", "--save-transcript", "kept.jsonl"
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    said = transcript(*SAID)
    running = process("watch", feature(), said, *options, preexec_fn=fill_up, env=environment)
    out, err = running.communicate(timeout=PATIENCE_S)
    assert (running.returncode, rows(out)[0]["quote"]) == (3, "Done by friday")
    assert err.count("error: kept.jsonl: File too large; what is said from 62.0 s on") == 1

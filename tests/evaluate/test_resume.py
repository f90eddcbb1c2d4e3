import json
import os
import random
import resource
import signal
import threading
import time
from pathlib import Path

import pytest
from support.features import TINY_MODEL, intent_folder, labelled, write_lines
from support.servers import intent

RUNS = Path(".fullcount/runs")
RESULTS = RUNS / "run/results.jsonl"
ON = intent("light.on")
ALONE = ("--model-only", "--no-latency-gate")
COUNT = 300
SLOW = """
import os, time

def parity(text):
    with open("calls", "a") as calls:
        calls.write(text + "\\n")
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return "even" if int(text) % 2 == 0 or int(text) % 7 == 0 else "odd"
"""
# The odd multiples of 7 are called even.
RIGHT = [number % 14 != 7 for number in range(COUNT)]


@pytest.fixture
def slow():
    Path("slow.py").write_text(SLOW)
    cases = [{"text": str(n), "expected": ["even", "odd"][n % 2]} for n in range(COUNT)]
    write_lines("cases.jsonl", cases)
    return "slow.py:parity"


def paused(seconds):
    return {**os.environ, "PAUSE": str(seconds)}


def saved():
    return RESULTS.read_text().count('"type":"call"') if RESULTS.exists() else 0


def wait_for(running, calls):
    deadline = time.monotonic() + 240
    while saved() < calls:
        assert running.poll() is None, running.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.003)


def cut_to(lines):
    RESULTS.write_text("".join(RESULTS.read_text().splitlines(keepends=True)[:lines]))


def assert_whole(done):
    assert done.code == 0, done.out + done.err
    assert [case["correct"] for case in done.first["cases"]] == RIGHT
    assert saved() == COUNT


@pytest.mark.parametrize(("seed", "jobs"), [(1, 1), (2, 3)])
def test_a_run_killed_at_random_resumes_to_the_same_results(
    process, cli, evaluate, slow, seed, jobs
):
    arguments, chance = (slow, "--tag", "run"), random.Random(seed)
    for _ in range(4):
        goal = saved() + chance.randint(1, 30)
        running = process("eval", *arguments, "--jobs", jobs, env=paused(0.01 * jobs))
        wait_for(running, goal)
        time.sleep(chance.random() / 100)
        running.kill()
        running.wait()
        assert "cannot_judge" in cli("runs").out
        arguments = ("--resume", "run")
    done = evaluate("--resume", "run")
    assert_whole(done)
    assert len(Path("calls").read_text().split()) <= COUNT + 4 * jobs
    unbroken = evaluate(slow)
    timeless = [[{**case, "ms": 0} for case in one.first["cases"]] for one in (done, unbroken)]
    assert timeless[0] == timeless[1]


@pytest.mark.parametrize("jobs", [1, 3])
def test_ctrl_c_keeps_finished_cases_and_says_how_to_go_on(process, evaluate, slow, jobs):
    running = process(
        "eval", slow, "--tag", "run", "--jobs", jobs, "--out", "cut.json", env=paused(0.05),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )  # fmt: skip
    wait_for(running, 3)
    running.send_signal(signal.SIGINT)
    out, err = running.communicate(timeout=60)
    assert (running.returncode, "--resume" in out, "Traceback" in err) == (3, True, False)
    result = json.loads(Path("cut.json").read_text())["results"][0]
    assert (result["total"], result["not_run"]) == (COUNT, COUNT - saved())
    assert_whole(evaluate("--resume", "latest"))


def test_a_full_disk_keeps_finished_cases(process, cli, evaluate, slow):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (25_000, 25_000))

    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    running = process("eval", slow, "--tag", "run", preexec_fn=limit, env=environment)
    _, err = running.communicate(timeout=60)
    assert (running.returncode, "--resume" in err, "Traceback" in err) == (3, True, False)
    assert 0 < saved() < COUNT
    assert "unfinished" in cli("runs").out
    assert_whole(evaluate("--resume", "run"))


@pytest.mark.parametrize("tail", [b'{"type":"call","pass":0,"ca', b"\0" * 70_000], ids=len)
def test_a_torn_last_line_is_done_again(cli, evaluate, slow, tail):
    cli("eval", slow, "--tag", "run")
    cut_to(101)
    RESULTS.write_bytes(RESULTS.read_bytes() + tail)
    Path("calls").unlink()
    assert "200 of 300 cases not run" in cli("rescore", "run").out
    assert_whole(evaluate("--resume", "run"))
    assert Path("calls").read_text().split() == [str(n) for n in range(100, COUNT)]


def test_a_run_without_its_end_is_unfinished_until_resumed(cli, marked):
    cli("eval", marked("++"), "--tag", "run")
    whole = RESULTS.read_text()
    assert (cli("eval", "--resume", "run").code, RESULTS.read_text()) == (0, whole)
    cut_to(-1)
    assert cli("rescore", "run").code == 3
    assert cli("eval", "--resume", "run").code == 0


def test_a_damaged_line_in_the_middle_is_named(cli, marked):
    cli("eval", marked("++"), "--tag", "run")
    RESULTS.write_text(RESULTS.read_text().replace('{"type":"call"', "{oops", 1))
    done = cli("eval", "--resume", "run")
    assert (done.code, "results.jsonl:2: the line is damaged" in done.err) == (2, True)


def test_a_run_is_resumed_from_another_folder(cli, marked, tmp_path, monkeypatch):
    cli("eval", marked("++"), "--tag", "run")
    cut_to(2)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("eval", "--resume", tmp_path / RESULTS.parent).code == 0


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("cases.jsonl", "case 1", "case one", "cases"),
        ("cases.jsonl", "light.on", "timer.set", "cases"),
        ("examples.jsonl", "lights on", "lamps on", "examples"),
        ("feature.toml", "kind", "attempts = 3\nkind", "settings"),
        ("feature.toml", "tiny", "large", "model"),
    ],
)
def test_resuming_refuses_a_changed_file(cli, scripted, name, old, new, said):
    path = scripted([ON, ON]) / name
    cli("eval", path.parent, *ALONE, "--tag", "run")
    cut_to(3)
    path.write_text(path.read_text().replace(old, new))
    done = cli("eval", "--resume", "run")
    assert (done.code, f"its {said}" in done.err, saved()) == (2, True, 1)


def test_resuming_refuses_other_weights_under_the_same_name(cli, scripted, server):
    cli("eval", scripted([ON, ON]), *ALONE, "--tag", "run")
    cut_to(3)
    server.digest = "b" * 64
    done = cli("eval", "--resume", "run")
    assert (done.code, "the model tiny changed" in done.err, saved()) == (2, True, 1)


@pytest.mark.parametrize(
    "option", ["--runs=2", "--models=large", "--tag=new", "--baseline=run", "--only-failed"]
)
def test_resuming_takes_the_first_command_again_but_no_other_option(cli, scripted, option):
    first = ("eval", scripted([ON, ON]), *ALONE, "--tag", "run")
    cli(*first)
    cut_to(3)
    assert cli(*first, "--resume", "run", option).code == 2
    assert cli(*first, "--resume", "run").code == 0


def test_a_run_that_met_a_stopped_server_is_resumed_once_it_is_back(cli, scripted, server):
    folder = scripted([ON, ON])
    server.stop()
    assert cli("eval", folder, *ALONE).code == 3
    server.start()
    assert cli("eval", "--resume", "latest").code == 0


def test_runs_started_at_once_share_no_folder_and_no_tag(process, slow):
    started = [process("eval", slow, *tag) for tag in ([], [], ["--tag=run"], ["--tag=run"])]
    assert sorted(one.wait(120) for one in started) == [0, 0, 0, 2]
    counts = [path.read_text().count('"type":"call"') for path in RUNS.glob("*/results.jsonl")]
    assert counts == [COUNT] * 3


def test_a_run_that_is_still_going_is_not_resumed(process, cli, slow):
    running = process("eval", slow, "--tag", "run", env=paused(0.2))
    wait_for(running, 1)
    done = cli("eval", "--resume", "run")
    assert (done.code, "still running" in done.err) == (2, True)


@pytest.mark.real
def test_a_crash_of_the_embedded_engine_costs_one_case(evaluate, monkeypatch):
    from fullcount.evaluate.cases.measurer import ChildMeasurer

    measure, timers = ChildMeasurer.measure, []

    def killing(self, planned, task):
        if task.case.id == "2":
            # Stopped first, so that it cannot answer before it is killed.
            self._child._process.value.send_signal(signal.SIGSTOP)
            timers.append(threading.Timer(0.1, self._child._process.value.kill))
            timers[0].start()
        return measure(self, planned, task)

    monkeypatch.setattr(ChildMeasurer, "measure", killing)
    # A user's file with a module's name must not be imported in its place.
    Path("numpy.py").write_text("raise SystemExit(9)")
    cases = [labelled(text, "light.on") for text in ("lamp on", "light up", "more light")]
    done = evaluate(intent_folder(cases, model=TINY_MODEL), *ALONE)
    assert done.results, done.err
    result = done.first
    assert [case["status"] for case in result["cases"]] == ["answered", "failed", "answered"]
    assert "SIGKILL" in result["cases"][1]["reason"]
    assert (result["errors"], result["not_run"]) == (1, 0)

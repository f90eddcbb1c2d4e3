"""A real scheduler and workers, on loopback."""

import importlib.util
import io
import logging
import socket
import zipfile
from pathlib import Path

import pytest
from support.features import needs, write_lines
from support.real_servers import free_port
from support.servers import intent

from fullcount.core.context import Context
from fullcount.core.errors import InputError
from fullcount.core.outcome import Outcome
from fullcount.engine.call_log import CallLog
from fullcount.evaluate.cases import cluster
from fullcount.evaluate.cases.measurer import Recipe
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.evaluation import Subject
from fullcount.kinds.target import resolve

ON, OTHER = intent("light.on"), intent("timer.set")
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    # Without a dashboard, the scheduler still serves a few pages at this address.
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": logging.CRITICAL,
}
DYING = """
import os, pathlib, signal

def echo(text):
    marker = pathlib.Path(__file__).with_name("died")
    if text == "always" or (text == "once" and not marker.exists()):
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return text
"""


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    needs(importlib.util.find_spec("distributed"), "dask.distributed")
    import dask
    import distributed

    folder = str(tmp_path_factory.mktemp("dask"))
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, local_directory=folder, **LOOPBACK
        ) as started,
    ):
        yield started


def echoing(texts):
    Path("dying.py").write_text(DYING)
    write_lines("cases.jsonl", [{"text": text, "expected": text} for text in texts])
    return "dying.py:echo"


def calls():
    (results,) = Path(".fullcount/runs").glob("*/results.jsonl")
    return results.read_text().count('"type":"call"')


@pytest.mark.real
def test_a_cluster_gives_a_local_runs_results_and_latency_by_machine(
    evaluate, scripted, server, workers
):
    from distributed import Client

    environment = server.environment
    with Client(workers, set_as_default=False) as client:
        client.run(lambda: __import__("os").environ.update(environment))
    server.models = {"tiny": 1e9, "other": 3e9}
    folder = scripted([ON, OTHER, "prose", ON] * 5)
    arguments = (folder, "--model-only", "--no-latency-gate", "--models", "tiny,other")
    spread = evaluate(*arguments, "--cluster", workers.scheduler_address)
    assert server.count("case 0") == 2
    # Each worker warms each model up once at most.
    assert server.count("hello there") <= 4
    local = evaluate(*arguments)
    for there, here in zip(spread.results, local.results, strict=True):
        for key in ("verdict", "correct", "fallbacks", "json_valid", "tokens", "info"):
            assert there[key] == here[key]
        assert [c | {"ms": 0} for c in there["cases"]] == [c | {"ms": 0} for c in here["cases"]]
    assert spread.first["machines"][socket.gethostname()]["calls"] == 20
    assert f"on {socket.gethostname()}" in spread.out


@pytest.mark.real
def test_a_killed_worker_loses_no_case(evaluate, workers):
    target = echoing([*map(str, range(30)), "once", *map(str, range(30, 60))])
    done = evaluate(target, "--cluster", workers.scheduler_address)
    assert Path("died").exists()
    assert (done.code, done.first["correct"], calls()) == (0, 61, 61)


@pytest.mark.real
def test_a_case_that_kills_every_worker_fails_alone(evaluate, workers):
    done = evaluate(echoing(["a", "always", *"bcdef"]), "--cluster", workers.scheduler_address)
    assert [case["text"] for case in done.first["cases"] if not case["correct"]] == ["always"]
    assert (done.first["errors"], calls()) == (1, 7)


def test_a_worker_without_the_features_files_is_sent_them(scripted, tmp_path, monkeypatch):
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "cache"))
    for name, place in ((str(scripted([ON])), "tiny"), (echoing("a"), "none")):
        declared = resolve(name)
        target, folder, files = cluster._packed(name, declared)
        Path(name.partition(":")[0]).rename(f"moved-{place}")
        with pytest.raises(InputError):
            resolve(target)
        recipe = Recipe.of(target, Subject(declared, name, resolve), Scoring(), place)
        cluster._measurer(cluster._Setup(recipe, str(folder)), files).close()


def test_a_log_of_calls_in_the_features_folder_is_not_sent(scripted):
    name = str(scripted([ON]))
    before = {path.name for path in Path(name).iterdir()}
    log = CallLog(Path(name, "calls.jsonl.1"))
    log.add("something private", Context(), Outcome("answered", None, "fast"), "sha256:0", "none")
    _, _, files = cluster._packed(name, resolve(name))
    assert set(zipfile.ZipFile(io.BytesIO(files)).namelist()) == before


def test_a_scheduler_that_is_down_cannot_be_judged(evaluate, marked, monkeypatch):
    needs(importlib.util.find_spec("distributed"), "dask.distributed")
    monkeypatch.setattr(cluster, "_CONNECT_S", 0.3)
    address = f"tcp://127.0.0.1:{free_port()}"
    done = evaluate(marked("+"), "--cluster", address)
    assert (done.code, f"no Dask scheduler answers at {address}" in done.out) == (3, True)


@pytest.mark.real
def test_a_lost_scheduler_ends_the_run_with_its_finished_cases(
    evaluate, server, scripted, monkeypatch
):
    needs(importlib.util.find_spec("distributed"), "dask.distributed")
    import dask
    import distributed

    folder = scripted([ON] * 40)
    monkeypatch.setattr(cluster, "_CONNECT_S", 3)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **LOOPBACK
        ) as small,
    ):

        def script(asked):
            if asked.text == "case 20":
                small.sync(small.scheduler.close)
            return ON

        server.script = script
        done = evaluate(folder, "--model-only", "--cluster", small.scheduler_address)
    assert (done.code, "the cluster was lost" in done.out) == (3, True)
    assert 0 < done.first["correct"] <= 20

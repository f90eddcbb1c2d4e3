"""The embedded engine.

engine.py peers    against llama.cpp's server, on the same weights, prompts and cases
engine.py models   each model that has been run: alone on commands, and on the triage example
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock

import httpx
from measuring import DATA, EXAMPLE, MODEL, TRIAGE, evaluate, keep, picked, run_mode

from fullcount.core.model import Call, Reply, Request
from fullcount.engine.driver import Driver
from fullcount.kinds.folder import declare
from fullcount.models import cores
from fullcount.models.embedded.source import locate

COMMANDS = DATA / "intents" / "smart-home" / "cases.jsonl"
MODELS = ("SmolLM2-135M-Instruct", "SmolLM2-360M-Instruct", "SmolLM2-1.7B-Instruct", "SmolLM3-3B")
# A server takes several seconds a ticket, so it gets one of every so many.
TICKET_STEP = 11
# llama.cpp's server as the xllamacpp wheel builds it, which repacks its weights. Flash attention is
# off, being slower on a processor.
SERVER = """
import sys, xllamacpp
wanted = xllamacpp.CommonParams()
wanted.model.path, wanted.port, wanted.hostnames = sys.argv[1], 0, ["127.0.0.1"]
wanted.n_ctx, wanted.n_parallel, wanted.verbosity = 4096, 1, 0
wanted.cpuparams.n_threads = wanted.cpuparams_batch.n_threads = int(sys.argv[2])
wanted.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
server = xllamacpp.Server(wanted)
print(server.listening_address, flush=True)
sys.stdin.read()
"""


@contextmanager
def served() -> Iterator[str]:
    command = [sys.executable, "-c", SERVER, locate(MODEL), str(cores.available())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        try:
            yield next(line for line in run.stdout if line.startswith("http")).strip()
        finally:
            run.kill()


def label_from_server(url: str, driver: Driver) -> Any:
    """Has the server read the embedded engine's own tokens, and write one of the same labels."""
    client, loaded = httpx.Client(timeout=600, trust_env=False), driver.model._load()

    def reply(request: Request, _: Call) -> Reply:
        space = "" if request.start else " "
        labels = (json.dumps(space + label) for label in request.constraint.options)
        body = {
            "prompt": loaded._template.prompt(request.prefix, request.messages, request.start),
            "grammar": f"root ::= {' | '.join(labels)}",
            "temperature": 0,
            "cache_prompt": True,
        }
        written = client.post(f"{url}/completion", json=body).raise_for_status().json()
        read = written["timings"]["prompt_n"]
        return Reply(written["content"].removeprefix(space), True, read, 0, probability=1)

    return mock.patch.object(driver.model, "reply", reply)


def on_commands(driver: Driver) -> dict[str, Any]:
    cases, times, right = list(map(json.loads, COMMANDS.read_text().splitlines())), [], 0
    driver.warm(fast=False)
    driver.warm_up()
    for case in cases:
        began = time.perf_counter()
        outcome = driver.run(case["text"], fast=False)
        times.append((time.perf_counter() - began) * 1000)
        right += outcome.intent == case["expected"]["intent"]
    return {"total": len(cases), "correct": right, "p50_ms": statistics.median(times)}


def named_rightly(result: dict[str, Any]) -> dict[str, Any]:
    """A peer is right if it names the right intent, even where the feature refused its params."""
    right = 0
    for case, call in zip(result["cases"], result["calls"], strict=True):
        with suppress(LookupError, TypeError, ValueError):
            reply = json.loads(call["exchanges"][0]["reply"]["text"])
            right += reply["intent"] == case["expected"]["intent"]
    return {**result, "correct": right, "accuracy": right / result["total"]}


def copied(example: Path, into: Path, settings: str) -> Path:
    folder = shutil.copytree(example, into / example.name)
    (folder / "feature.toml").write_text(settings + (folder / "feature.toml").read_text())
    return folder


def peers() -> None:
    with tempfile.TemporaryDirectory() as name, served() as url:
        server = ("--models", "openai:peer")
        env = {"OPENAI_BASE_URL": f"{url}/v1"}
        driver = Driver(declare(EXAMPLE), MODEL, Path())
        keep("commands-embedded", on_commands(driver))
        with label_from_server(url, driver):
            keep("commands-label", on_commands(driver))
        driver.close()
        # Plain JSON mode is a server's quickest, and a second attempt would count against it.
        home = copied(EXAMPLE, Path(name), 'json_mode = "json"\nattempts = 1\ntimeout_s = 120\n')
        result = evaluate(home, "--corpus", COMMANDS, "--model-only", *server, env=env)
        keep("commands-json", picked(named_rightly(result)))
        triage = copied(TRIAGE, Path(name), "timeout_s = 120\n")
        lines = (triage / "cases.jsonl").read_text().splitlines()
        (triage / "cases.jsonl").write_text("\n".join(lines[::TICKET_STEP]))
        keep("tickets-embedded", picked(evaluate(triage, "--models", MODEL)))
        keep("tickets-json", picked(evaluate(triage, *server, env=env)))


def models() -> None:
    for name in MODELS:
        model = ("--models", f"hf:HuggingFaceTB/{name}")
        alone = evaluate(EXAMPLE, "--corpus", COMMANDS, "--model-only", *model)
        keep(f"{name}-commands", picked(alone))
        keep(f"{name}-tickets", picked(evaluate(TRIAGE, *model)))


if __name__ == "__main__":
    run_mode(__doc__, peers=peers, models=models)

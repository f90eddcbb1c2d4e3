"""The embedded model against real servers, on the same weights, prompts and cases."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import httpx
from measuring import EXAMPLE, MODEL, TRIAGE, evaluate, keep, picked, python
from support import real_servers

import fullcount
from fullcount.models import cores
from fullcount.models.embedded.source import locate

# llama.cpp's server as the xllamacpp wheel builds it, which repacks its weights.
WHEEL_SERVER = """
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
def served(name: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The model's name and its environment. Flash attention is off, being slower on a processor."""
    gguf, threads = locate(MODEL), cores.available()
    if name == "ollama":
        with (
            mock.patch.dict("os.environ", OLLAMA_FLASH_ATTENTION="0"),
            real_servers.ollama({"peer": gguf}, threads) as url,
        ):
            yield "peer", {"OLLAMA_HOST": url}
        return
    command = [sys.executable, "-c", WHEEL_SERVER, gguf, str(threads)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        url = next(line for line in run.stdout if line.startswith("http")).strip()
        try:
            yield "openai:peer", {"OPENAI_BASE_URL": f"{url}/v1"}
        finally:
            run.kill()


def cache_gain(model: str, env: dict[str, str]) -> float:
    """How much sooner a server reads a long prompt for the second time."""
    url = env.get("OPENAI_BASE_URL") or f"{env['OLLAMA_HOST']}/v1"
    seconds = []
    for system, text in (("", "Load."), ("Be brief. " * 40, "One."), ("Be brief. " * 40, "Two.")):
        turns = [{"role": "system", "content": system}, {"role": "user", "content": text}]
        body = {"model": model.removeprefix("openai:"), "messages": turns, "max_tokens": 1}
        reply = httpx.post(f"{url}/chat/completions", json=body, timeout=600, trust_env=False)
        seconds.append(reply.raise_for_status().elapsed.total_seconds())
    return seconds[1] / seconds[2]


def named_rightly(result: dict) -> dict:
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


def second_start() -> dict[str, float]:
    """Whole processes, from launch to exit; the median of three after a first."""
    ask = ("-m", "fullcount", "ask", EXAMPLE, "--model", MODEL, "--json")
    # Both stages are loaded for a text that the fast stage is unsure of.
    with fullcount.load(EXAMPLE, model="none") as alone:
        cases = map(json.loads, (EXAMPLE / "tricky-dev.jsonl").read_text().splitlines())
        unsure = next(case["text"] for case in cases if not alone(case["text"]).sure)
    texts = {"model_only_s": ("hall lamp on", "--model-only"), "both_stages_s": (unsure,)}
    found = {}
    for name, text in texts.items():
        python(*ask, *text)
        found[name] = statistics.median(python(*ask, *text, watch=False).seconds for _ in range(3))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds smart-home/cases.jsonl")
    parser.add_argument("--every", type=int, default=1, help="take every Nth ticket, to save time")
    options = parser.parse_args()
    commands = ("--corpus", options.data.resolve() / "smart-home" / "cases.jsonl", "--model-only")
    with tempfile.TemporaryDirectory() as name:
        # Plain JSON mode is a server's quickest, and a second attempt would count against it.
        home = copied(EXAMPLE, Path(name), 'json_mode = "json"\nattempts = 1\ntimeout_s = 120\n')
        triage = copied(TRIAGE, Path(name), "timeout_s = 120\n")
        lines = (triage / "cases.jsonl").read_text().splitlines()
        (triage / "cases.jsonl").write_text("\n".join(lines[:: options.every]))
        ours = {
            "commands": evaluate(EXAMPLE, *commands, "--models", MODEL),
            "triage": evaluate(triage, "--models", MODEL),
        }
        for task, result in ours.items():
            keep(f"speed-{task}-embedded", picked(result))
        keep("speed-start", second_start())
        for server in ("llama-server", "ollama"):
            with served(server) as (model, env):
                keep(f"speed-{server}", {"cache_gain": cache_gain(model, env)})
                theirs = {
                    "commands": named_rightly(
                        evaluate(home, *commands, "--models", model, env=env)
                    ),
                    "triage": evaluate(triage, "--models", model, env=env),
                }
            for task, result in theirs.items():
                ratio = {"times_slower_p50": result["p50_ms"] / ours[task]["p50_ms"]}
                keep(f"speed-{task}-{server}", picked(result) | ratio)


if __name__ == "__main__":
    main()

"""The example against a real Ollama and a real llama-server, on the same weights and catalog."""

import argparse
import json
import shutil
import statistics
import tempfile
from contextlib import suppress
from pathlib import Path

from measuring import EXAMPLE, evaluate, keep, picked, python
from support import real_servers

from fullcount.models.embedded.source import locate

MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
# The fast stage is unsure of this, so the language model has to answer.
UNSURE = "leave the fan as it is"


def as_peer(result: dict) -> dict:
    """A peer is right if it names the right intent, even where the feature refused its params."""
    right = 0
    for case, call in zip(result["cases"], result["calls"], strict=True):
        with suppress(LookupError, TypeError, ValueError):
            reply = json.loads(call["exchanges"][0]["reply"]["text"])
            right += reply["intent"] == case["expected"]["intent"]
    return {**result, "correct": right, "accuracy": right / result["total"]}


def servers(cases: Path) -> dict[str, dict]:
    """One request a case in plain JSON mode, on each server in turn."""
    gguf, found = locate(MODEL), {}
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(EXAMPLE, Path(name, "feature"))
        settings = folder / "feature.toml"
        plain = 'json_mode = "json"\nattempts = 1\ntimeout_s = 120\n'
        settings.write_text(plain + settings.read_text())
        alone = (folder, "--corpus", cases, "--model-only", "--models")
        with real_servers.ollama({"peer": gguf}) as url:
            found["ollama"] = as_peer(evaluate(*alone, "peer", env={"OLLAMA_HOST": url}))
        keep("speed-ollama", picked(found["ollama"], "fallbacks", "json_valid"))
        with real_servers.llama_server(gguf) as url:
            result = evaluate(*alone, "openai:peer", env={"OPENAI_BASE_URL": url})
            found["llama-server"] = as_peer(result)
        keep("speed-llama-server", picked(found["llama-server"], "fallbacks", "json_valid"))
    return found


def starts() -> dict[str, float]:
    """Whole processes, from launch to exit; the median of three."""
    ask = ("-m", "fullcount", "ask", EXAMPLE, UNSURE, "--json")
    if json.loads(python(*ask).output)["stage"] != "model":
        raise SystemExit(f'the fast stage now answers "{UNSURE}"; choose another text')
    commands = {
        "second_start_s": ask,
        "help_s": ("-m", "fullcount", "--help"),
        "python_s": ("-c", ""),
    }
    return {
        name: statistics.median(python(*command, watch=False).seconds for _ in range(3))
        for name, command in commands.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds smart-home/cases.jsonl")
    parser.add_argument("--every", type=int, default=1, help="take every Nth case, to save time")
    options = parser.parse_args()
    lines = (options.data / "smart-home" / "cases.jsonl").read_text().splitlines()
    with tempfile.TemporaryDirectory() as name:
        cases = Path(name, "cases.jsonl")
        cases.write_text("\n".join(lines[:: options.every]))
        compare(cases)


def compare(cases: Path) -> None:
    shipped = evaluate(EXAMPLE, "--corpus", cases)
    keep("speed-shipped", picked(shipped, "params_acc"))
    alone = evaluate(EXAMPLE, "--corpus", cases, "--model-only")
    keep("speed-embedded", picked(alone, "params_acc", "json_valid"))
    keep("speed-start", starts())
    for name, peer in servers(cases).items():
        ratios = {
            "alone_p50": peer["p50_ms"] / alone["p50_ms"],
            "shipped_mean": peer["mean_ms"] / shipped["mean_ms"],
        }
        keep(f"times-faster-than-{name}", ratios)


if __name__ == "__main__":
    main()

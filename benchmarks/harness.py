"""What evaluation itself costs, beside pydantic-evals; and what the server adapters add."""

import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measuring import EXAMPLE, keep, python

from fullcount.engine.driver import Driver
from fullcount.kinds.folder import declare

HERE = Path(__file__).parent
PEER_CASES = 2000


def write_cases(path: Path, count: int) -> Path:
    rows = ({"text": f"turn on lamp {n}", "expected": {"intent": "on"}} for n in range(count))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def cost(folder: Path, count: int, *arguments: object) -> dict[str, float]:
    """The whole command: reading, running, storing, scoring. Start-up is measured and taken off."""
    usages = [
        python(
            "-m", "fullcount", "eval", *arguments, "--runs-dir", folder / "runs",
            "--corpus", write_cases(folder / "cases.jsonl", size), watch=size > PEER_CASES * 5,
        )
        for size in (1, 1, count)
    ]  # fmt: skip
    assert f"correct={count}/{count}" in usages[2].output
    seconds = usages[2].seconds - usages[1].seconds
    return {"seconds": seconds, "a_second": count / seconds, "peak_mb": usages[2].peak_mb}


def peer(folder: Path, *url: str) -> float:
    cases = write_cases(folder / "peer.jsonl", PEER_CASES)
    return float(python(HERE / "peer.py", cases, *url, watch=False).output)


def median_ms(call: Callable[[], object]) -> float:
    times = []
    for _ in range(1000):
        began = time.perf_counter()
        call()
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def adapters(port: int) -> dict[str, float]:
    """A whole call of the example, prompt and checks included, less a bare request's time."""
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def bare() -> None:
        connection.request("POST", "/", b"{}")
        connection.getresponse().read()

    found = {"bare_ms": median_ms(bare)}
    with tempfile.TemporaryDirectory() as name:
        # The example, with the one intent that the server gives.
        for file in ("feature.toml", "examples.jsonl"):
            Path(name, file).write_text((EXAMPLE / file).read_text().replace('"device.on"', '"on"'))
        for engine in ("ollama", "openai"):
            driver = Driver(declare(Path(name)), f"{engine}:instant", Path())
            assert driver.run("lamp on", fast=False).ok
            whole = median_ms(lambda driver=driver: driver.run("lamp on", fast=False))
            found[f"{engine}_adds_ms"] = whole - found["bare_ms"]
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.py").write_text('def instant(text):\n    return {"intent": "on"}\n')
        theirs = peer(folder)
        for count in (20_000, 200_000):
            ours = cost(folder, count, f"{folder / 'model.py'}:instant")
            keep(f"harness-{count}", {**ours, "peer": theirs, "ratio": ours["a_second"] / theirs})

        (folder / "feature.toml").write_text(
            'kind = "intent"\nmodel = "openai:instant"\n[intents]\non = ""\noff = ""\n'
        )
        server = subprocess.Popen([sys.executable, HERE / "instant.py"], stdout=subprocess.PIPE)
        try:
            assert server.stdout
            port = int(server.stdout.readline())
            url = os.environ["OLLAMA_HOST"] = os.environ["OPENAI_BASE_URL"] = (
                f"http://127.0.0.1:{port}"
            )
            theirs, ours = peer(folder, url), cost(folder, 10_000, folder, "--model-only")
            ratio = ours["a_second"] / theirs
            keep("harness-server", {"a_second": ours["a_second"], "peer": theirs, "ratio": ratio})
            keep("adapters", adapters(port))
        finally:
            server.kill()


if __name__ == "__main__":
    main()

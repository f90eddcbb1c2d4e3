"""What evaluation itself costs, beside pydantic-evals."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import keep, python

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
    return {"cases": count, "a_second": count / seconds, "peak_mb": usages[2].peak_mb}


def peer(folder: Path, *url: str) -> float:
    cases = write_cases(folder / "peer.jsonl", PEER_CASES)
    return float(python(HERE / "harness_peer.py", cases, *url, watch=False).output)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.py").write_text('def instant(text):\n    return {"intent": "on"}\n')
        theirs = peer(folder)
        for count in (20_000, 200_000):
            ours = cost(folder, count, f"{folder / 'model.py'}:instant")
            keep(f"harness-{count}", {**ours, "peer": theirs})

        (folder / "feature.toml").write_text(
            'kind = "intent"\nmodel = "openai:instant"\n[intents]\non = ""\noff = ""\n'
        )
        server = subprocess.Popen(
            [sys.executable, HERE / "harness_server.py"], stdout=subprocess.PIPE
        )
        try:
            assert server.stdout
            port = int(server.stdout.readline())
            url = os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{port}"
            theirs, ours = peer(folder, url), cost(folder, 10_000, folder, "--model-only")
            keep("harness-server", {**ours, "peer": theirs})
        finally:
            server.kill()


if __name__ == "__main__":
    main()

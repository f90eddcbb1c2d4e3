"""How long a start takes.

start.py first    the README's first command, in a new clone with empty caches
start.py second   a whole process that asks a language model once, with everything on disk
"""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from measuring import EXAMPLE, MODEL, ROOT, keep, python, run_mode

import fullcount


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6


def first() -> None:
    with tempfile.TemporaryDirectory() as name:
        clone, caches = Path(name, "clone"), Path(name, "caches")
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        env = {"XDG_CACHE_HOME": str(caches), "HF_HOME": str(caches / "hub"), "PYTHONPATH": ""}
        env["FULLCOUNT_CACHE"] = str(caches / "fullcount")
        example, runs = clone / "examples" / EXAMPLE.name, ("--runs-dir", Path(name, "runs"))
        installing = python(clone / "run.py", "--version", env=env, watch=False)
        running = python(clone / "run.py", "eval", example, *runs, env=env, watch=False)
        times = {"install_s": installing.seconds, "run_s": running.seconds}
        sizes = {"models_mb": megabytes(caches / "hub"), "packages_mb": megabytes(clone / ".venv")}
        keep("first", times | sizes)


def second() -> None:
    """The median of five, after a first."""
    ask = ("-m", "fullcount", "ask", EXAMPLE, "--model", MODEL, "--json")
    # Both stages are loaded for a text that the fast stage is unsure of.
    with fullcount.load(EXAMPLE, model="none") as alone:
        cases = map(json.loads, (EXAMPLE / "dev.jsonl").read_text().splitlines())
        unsure = next(case["text"] for case in cases if not alone(case["text"]).sure)
    texts = {"model_only_s": ("hall lamp on", "--model-only"), "both_stages_s": (unsure,)}
    found = {}
    for name, text in texts.items():
        python(*ask, *text)
        found[name] = statistics.median(python(*ask, *text, watch=False).seconds for _ in range(5))
    keep("second", found)


if __name__ == "__main__":
    run_mode(__doc__, first=first, second=second)

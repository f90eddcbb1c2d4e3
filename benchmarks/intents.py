"""The intent kind with no language model.

intents.py public [valid|test]   clinc150 and snips, with a three-line feature.toml; tune on valid
intents.py example               the smart-home example, on its own sets and on public commands
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from measuring import DATA, EXAMPLE, evaluate, keep, picked, python, run_mode

from fullcount.models import cache

INTENTS = DATA / "intents"


def measure(data: Path, files: list[str], settings: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "feature.toml").write_text(f'kind = "intent"\nmodel = "none"\n{settings}\n')
        shutil.copy(data / "examples.jsonl", folder)
        lines = [line for file in files for line in (data / file).read_text().splitlines()]
        (folder / "cases.jsonl").write_text("\n".join(lines))
        return evaluate(folder)


def out_of_scope(result: dict[str, Any]) -> dict[str, float]:
    groups: dict[bool, list[bool]] = {False: [], True: []}
    for case in result["cases"]:
        groups[case["expected"]["intent"] == "unknown"].append(case["correct"])
    in_scope, refused = (sum(right) / len(right) for right in groups.values())
    return {"in_scope": in_scope, "refused": refused}


def params_f1(result: dict[str, Any]) -> dict[str, float]:
    """Over exact pairs of key and value, on the intent that the feature chose itself."""
    right = wanted = given = 0
    for case in result["cases"]:
        expected, got = case["expected"].get("params", {}), case["output"]["params"]
        right += sum(got.get(key) == value for key, value in expected.items())
        wanted, given = wanted + len(expected), given + len(got)
    return {
        "f1": 2 * right / (wanted + given),
        "precision": right / given,
        "recall": right / wanted,
    }


def fit_seconds(data: Path) -> float:
    """From nothing but the converted encoders: no vector or fit is taken from the cache."""
    with tempfile.TemporaryDirectory() as name:
        folder, kept = Path(name), cache.root()
        (folder / "feature.toml").write_text('kind = "intent"\nmodel = "none"\n')
        shutil.copy(data / "examples.jsonl", folder)
        (folder / "cache").mkdir()
        for shelf in ("encoders", "notes"):
            (folder / "cache" / shelf).symlink_to(kept / shelf)
        asked = ("-m", "fullcount", "ask", folder, "hello")
        return python(*asked, env={"FULLCOUNT_CACHE": str(folder / "cache")}).seconds


def public(split: str = "test") -> None:
    clinc, cases = INTENTS / "clinc150", [f"{split}.jsonl"]
    keep("clinc150", picked(measure(clinc, cases, "")) | {"fit_s": fit_seconds(clinc)})
    keep("clinc150-small", picked(measure(clinc, cases, 'encoder = "small"')))
    result = measure(clinc, [*cases, f"{split}-out-of-scope.jsonl"], 'otherwise = "unknown"')
    keep("clinc150-out-of-scope", picked(result) | out_of_scope(result))
    result = measure(INTENTS / "snips", cases, "")
    keep("snips", picked(result) | params_f1(result))


def example() -> None:
    own = {name: EXAMPLE / f"{name}.jsonl" for name in ("cases", "tricky", "dev")}
    for name, path in {"public": INTENTS / "smart-home" / "cases.jsonl", **own}.items():
        result = evaluate(EXAMPLE, "--corpus", path, "--models", "none")
        rates = ("exact_acc", "wrong_action_rate", "wrong_sensitive_rate")
        keep(f"smart-home-{name}", picked(result, *rates))


if __name__ == "__main__":
    run_mode(__doc__, public=public, example=example)

"""Accuracy of the fast stage alone, with no setting but those of a three-line feature.toml."""

import argparse
import shutil
import tempfile
from pathlib import Path
from typing import Any

from measuring import evaluate, keep, picked, python

from fullcount.models import cache


def measure(data: Path, files: list[str], settings: str, every: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "feature.toml").write_text(f'kind = "intent"\nmodel = "none"\n{settings}\n')
        shutil.copy(data / "examples.jsonl", folder)
        lines = [line for file in files for line in (data / file).read_text().splitlines()]
        (folder / "cases.jsonl").write_text("\n".join(lines[::every]))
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds clinc150/ and snips/")
    parser.add_argument("--split", default="test", choices=["valid", "test"], help="tune on valid")
    parser.add_argument("--every", type=int, default=1, help="take every Nth case, to time quickly")
    options = parser.parse_args()
    clinc, cases = options.data / "clinc150", [f"{options.split}.jsonl"]
    part = "" if options.every == 1 else "-sample"

    default, small = (measure(clinc, cases, s, options.every) for s in ("", 'encoder = "small"'))
    keep(f"clinc150-small{part}", picked(small))
    figures = {"times_small": default["mean_ms"] / small["mean_ms"], "fit_s": fit_seconds(clinc)}
    keep(f"clinc150-default{part}", picked(default) | figures)
    mixed = [*cases, f"{options.split}-out-of-scope.jsonl"]
    result = measure(clinc, mixed, 'otherwise = "unknown"', options.every)
    keep(f"clinc150-out-of-scope{part}", out_of_scope(result))
    result = measure(options.data / "snips", cases, "", options.every)
    keep(f"snips{part}", {**picked(result), **params_f1(result)})


if __name__ == "__main__":
    main()

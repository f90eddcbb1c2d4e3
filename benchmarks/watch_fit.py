"""Fit the entailment judge's weights on the development scenarios, and write them to weights.json.

Each block is judged as one window. The figures are by leaving out one scenario at a time.
"""

import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from fullcount.kinds.watch import entailment, quotes, strategies
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.routing import Router

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples" / "meeting-watch"
SCENARIOS = [
    *sorted((ROOT / "benchmarks" / "watch").glob("dev-*.json")),
    EXAMPLE / "english.json",
    EXAMPLE / "scenario.json",
]
ROUTED = [one for one in strategies.STRATEGIES.values() if one.candidates]
RIDGE = 0.3


def pairs(router, verifier):
    """One for each block and rule; only those that some strategy verifies have evidence."""
    reach = max(one.candidates for one in ROUTED)
    for path in SCENARIOS:
        read = scenario.read(path, ())
        is_mixed = any(quotes.has_chinese(block.text) for block in read.blocks)
        for block in read.blocks:
            sentences, expected = quotes.sentences(block.text), read.expected[block.id]
            for rule, match in zip(read.rules, router.match(sentences, read.rules), strict=True):
                pair = {"file": path, "mixed": is_mixed, "rank": match.rank, "weights": None}
                pair |= {level: rule.id in names for level, names in expected.items()}
                if match.rank < reach:
                    context = entailment.around(sentences, match.sentence)
                    pair["x"], pair["weights"], _ = verifier.evidence(rule, context, match)
                yield pair


def fitted(chosen, used):
    """What is only implied is neither a positive nor a negative here."""
    clear = [pair for pair in chosen if pair["medium"] == pair["high"]]
    x = np.array([pair["x"] for pair in clear]) * used
    sign = np.array([1 if pair["medium"] else -1 for pair in clear])

    def loss(weights):
        spread = weights * x.std(axis=0)
        return np.logaddexp(0, -sign * (x @ weights)).sum() + RIDGE / 2 * spread @ spread

    weights = minimize(loss, np.zeros(len(used))).x
    # So that one bar suits both sets: at a score of a half, there are as many alerts as positives.
    weights[0] -= np.sort(x @ weights)[-(sign > 0).sum()]
    return weights


def main(folder):
    before = entailment.fitted_weights()
    verifier = entailment.EntailmentVerifier(*folder.verifiers, before)
    found = list(pairs(Router(folder.fits.encoder), verifier))
    models = folder.settings.judge.model_dump(include=set(before.models))
    written = {"fitted_on": before.fitted_on, "models": models}
    for name, weights in (("english", before.english), ("bilingual", before.bilingual)):
        used, chosen = np.array(weights) != 0, [p for p in found if p["weights"] is weights]
        evidence = entailment.Evidence(*fitted(chosen, used).round(2).tolist())
        written[name] = {part: weight for part, weight in evidence._asdict().items() if weight}
        for path in SCENARIOS:
            apart = fitted([pair for pair in chosen if pair["file"] != path], used)
            for pair in (pair for pair in chosen if pair["file"] == path):
                pair["score"] = 1 / (1 + np.exp(-apart @ pair["x"]))
    entailment.WEIGHTS_FILE.write_text(json.dumps(written, indent=2) + "\n", encoding="utf-8")
    for is_mixed, language in enumerate(("English", "bilingual")):
        own = [pair for pair in found if pair["mixed"] == is_mixed]
        for one in ROUTED:
            fired = [p for p in own if one.verifies(p["rank"]) and p["score"] >= one.least_score]
            true, wanted = (sum(pair["medium"] for pair in group) for group in (fired, own))
            print(
                f"{language:10}{one.name:16}precision {true / len(fired):.1%} "
                f"recall {true / wanted:.1%} of {wanted}"
            )
    return found


if __name__ == "__main__":
    main(open_folder(EXAMPLE))

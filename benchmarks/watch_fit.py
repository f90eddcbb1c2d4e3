"""Fit the judge's weights on the development scenarios, and write them to weights.json.

Arguments name the scenarios to use in place of all. The models' scores are kept between runs. Each
block is one window, and the figures are by leaving out one scenario at a time.
"""

import functools
import json
import sqlite3
import sys
from pathlib import Path

import numpy as np
from measuring import RESULTS, ROOT, WATCHER
from scipy.optimize import minimize

from fullcount.core.speech import Final
from fullcount.engine.driver import Driver
from fullcount.kinds.watch import exact, glosses, opinion, quotes, strategies, weights
from fullcount.kinds.watch.cascade import Cascade
from fullcount.kinds.watch.entailment import HOPELESS, Proposer
from fullcount.kinds.watch.events import Job
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.windows import Window

SCENARIOS = [
    *sorted((ROOT / "benchmarks" / "watch").glob("dev-*.json")),
    WATCHER / "english.json",
    WATCHER / "scenario.json",
]
LEVELS = [strategies.Profiles().strategy("routed", level) for level in strategies.LEVELS]
RIDGE = 1.0
# An exception that no true alert happened to meet would otherwise get a weight without end.
STRONGEST_VETO = 1.2
FOLDER, BEFORE = open_folder(WATCHER), weights.fitted()
DRIVER = Driver(FOLDER.declare(()), BEFORE.second_opinion, Path())
RESULTS.mkdir(parents=True, exist_ok=True)
SCORES = sqlite3.connect(RESULTS / "watch-scores.sqlite", timeout=60, isolation_level=None)
SCORES.execute("CREATE TABLE IF NOT EXISTS scores (asked TEXT PRIMARY KEY, score TEXT)")


def kept(name, score, *arguments):
    asked = repr((name, *arguments))
    if not (row := SCORES.execute("SELECT score FROM scores WHERE asked = ?", [asked]).fetchone()):
        row = [json.dumps(score(*arguments))]
        SCORES.execute("INSERT OR REPLACE INTO scores VALUES (?, ?)", [asked, row[0]])
    return json.loads(row[0])


def second_opinion(rule, said):
    return opinion.odds(DRIVER.perform(opinion.asked(rule, said, compact=True), None))


def pairs(path, has_model):
    """One for each block and rule. Only those that were proposed have evidence, as `x`."""
    read, judge, model = scenario.read(path, ()), DRIVER.declared.logic.judge, BEFORE.second_opinion
    english = (
        {p: glosses.english(p, DRIVER) for p in glosses.wanted(read.rules)} if has_model else None
    )
    models = (functools.partial(kept, one.name, one) for one in FOLDER.verifiers)
    proposer = Proposer(*models, BEFORE, english)
    cascade, is_mixed = Cascade(proposer), any(quotes.has_chinese(b.text) for b in read.blocks)
    for block in read.blocks:
        job = Job(window=Window(1, [Final(block.text, 0, 0)]), rules=read.rules)
        settled = {rule.id: exact.ruling(rule, job.pieces(rule.id)) for rule in read.rules}
        found = judge.candidates(job, LEVELS[1], cascade, {k for k, v in settled.items() if v})
        best = {
            one.rule.id: proposer.propose(one) for one in cascade.shortlist(found, is_routed=True)
        }
        for rule in read.rules:
            pair = {level: rule.id in names for level, names in read.expected[block.id].items()}
            is_said = bool(settled[rule.id]) and settled[rule.id].decision == "alert"
            pair |= {"file": path, "mixed": is_mixed, "score": float(is_said)}
            if (proposal := best.get(rule.id)) and proposer.odds(proposal) > HOPELESS:
                said = quotes.joined(proposal.candidate.sentences)
                stated = kept(model, second_opinion, rule, said) if has_model else 0.0
                pair |= {"proposal": proposal, "x": proposal.evidence._replace(opinion=stated)}
            yield pair


def fitted(chosen, signs):
    """Each weight keeps its sign. What is only implied is neither a positive nor a negative."""
    clear = [pair for pair in chosen if pair["medium"] == pair["high"]]
    x = np.array([pair["x"] for pair in clear])
    truth = np.array([1 if pair["medium"] else -1 for pair in clear])

    def loss(found):
        spread = found * x.std(axis=0)
        return np.logaddexp(0, -truth * (x @ found)).sum() + RIDGE / 2 * spread @ spread

    bounds = [
        {1: (0.01, None), -1: (-STRONGEST_VETO, -0.01), 0: (0, 0)}[sign] for sign in signs[1:]
    ]
    return minimize(loss, np.zeros(len(signs)), bounds=[(None, None), *bounds]).x


def main(paths):
    written = BEFORE.model_dump(include={"fitted_on", "models", "second_opinion"})
    for has_model, judge in ((False, "entailment"), (True, "with opinion")):
        found = [pair for path in paths for pair in pairs(path, has_model)]
        for is_bilingual, language in enumerate(("english", "bilingual")):
            chosen = [p for p in found if "x" in p and p["proposal"].is_bilingual == is_bilingual]
            signs = np.sign(BEFORE.of(is_bilingual=is_bilingual, has_opinion=has_model))
            evidence = weights.Evidence(*fitted(chosen, signs).round(2).tolist())
            parts = {part: weight for part, weight in evidence._asdict().items() if weight}
            written[language + "_with_opinion" * has_model] = parts
            for path in paths:
                apart = fitted([pair for pair in chosen if pair["file"] != path], signs)
                for pair in (pair for pair in chosen if pair["file"] == path):
                    pair["score"] = 1 / (1 + np.exp(-apart @ pair["x"]))
        for is_mixed, language in enumerate(("English", "bilingual")):
            own = [pair for pair in found if pair["mixed"] == is_mixed]
            for one in LEVELS:
                fired = [pair for pair in own if pair["score"] >= one.least_score]
                true, wanted = (sum(pair["medium"] for pair in group) for group in (fired, own))
                print(
                    f"{judge:14}{language:10}{one.name:14}precision {true / len(fired):.1%} "
                    f"recall {true / wanted:.1%} of {wanted}"
                )
    weights.FILE.write_text(json.dumps(written, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main([path for path in SCENARIOS if path.stem in sys.argv[1:] or not sys.argv[1:]])

"""Triage on real complaints, with default settings, beside TF-IDF with logistic regression.

Usage: tickets.py MODE.
  cases   fitted on the examples and scored on the cases, with time and memory
  splits  whether the promised precision holds, over ten random halvings of all the tickets
  audit   how many of 40 changed labels are among the first 80 suspects, beside cleanlab
"""

import csv
import json
import random
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from measuring import DATA, evaluate, keep, picked, python, run_mode
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import fullcount
from fullcount.engine.fast import promise
from fullcount.models.encoder.session import remembering

PRECISIONS = (0.9, 0.95)


class Ticket(NamedTuple):
    text: str
    category: str


def read(name: str) -> list[Ticket]:
    with (DATA / "tickets" / name).open(newline="", encoding="utf-8") as file:
        rows = csv.DictReader(file)
        return [Ticket(row["Consumer complaint narrative"], row["Product"]) for row in rows]


def feature(folder: Path, examples: list[Ticket], cases: list[Ticket], more: str = "") -> Path:
    (folder / "feature.toml").write_text(f'kind = "triage"\nmodel = "none"\n{more}')
    for name, tickets in (("examples", examples), ("cases", cases)):
        rows = ({"text": one.text, "expected": {"category": one.category}} for one in tickets)
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


class Peer:
    """With the settings that did best on the examples, of eight. Its bar is set as ours is."""

    def __init__(self, examples: list[Ticket]) -> None:
        words = TfidfVectorizer(sublinear_tf=True)
        self.model = make_pipeline(
            words, LogisticRegression(C=100, class_weight="balanced", max_iter=1000)
        )
        texts, self.labels = [one.text for one in examples], [one.category for one in examples]
        folds = KFold(10, shuffle=True, random_state=0)
        self.tried = cross_val_predict(
            self.model, texts, self.labels, cv=folds, method="predict_proba"
        )
        self.classes = self.model.fit(texts, self.labels).classes_

    def answers(self, cases: list[Ticket]) -> tuple[np.ndarray, np.ndarray]:
        chances = self.model.predict_proba([one.text for one in cases])
        return self.classes[chances.argmax(axis=1)], chances.max(axis=1)

    def bar(self, precision: float) -> float:
        is_right = self.classes[self.tried.argmax(axis=1)] == self.labels
        return promise.bar(self.tried.max(axis=1), is_right, precision)


def calibration_error(confidence: np.ndarray, is_right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins))


def on_cases(folder: Path) -> None:
    examples, cases = read("examples.csv"), read("cases.csv")
    fullcount.load(feature(folder, examples, cases))
    ours = evaluate(folder)
    confidence, is_right = (
        np.array([c[k] for c in ours["cases"]]) for k in ("confidence", "correct")
    )
    figures = picked(ours, "macro_f1", "automated_rate", "automated_precision", "leaked")
    keep("tickets", figures | {"calibration_error": calibration_error(confidence, is_right)})
    peer, truth = Peer(examples), np.array([one.category for one in cases])
    given, confidence = peer.answers(cases)
    is_right, is_kept = given == truth, confidence >= peer.bar(0.95)
    keep("tickets-tfidf", {
        "accuracy": is_right.mean(), "macro_f1": f1_score(truth, given, average="macro"),
        "automated_rate": is_kept.mean(),
        "calibration_error": calibration_error(confidence, is_right),
    })  # fmt: skip


def on_splits(folder: Path) -> None:
    tickets, vectors = read("examples.csv") + read("cases.csv"), dict[Any, Any]()
    # For each side and precision, whether each split's automated tickets were right.
    found: dict[tuple[str, float], list[np.ndarray]] = {}
    for seed in range(10):
        shuffled = random.Random(seed).sample(tickets, len(tickets))
        examples, cases = shuffled[::2], shuffled[1::2]
        peer, truth = Peer(examples), np.array([one.category for one in cases])
        given, confidence = peer.answers(cases)
        for precision in PRECISIONS:
            with remembering(vectors):
                ours = fullcount.load(feature(folder, examples, [], f"precision = {precision}"))
                outputs = [ours(one.text).output for one in cases]
            is_kept = np.array([not one["needs_human"] for one in outputs])
            is_right = np.array([one["category"] for one in outputs]) == truth
            found.setdefault(("fullcount", precision), []).append(is_right[is_kept])
            theirs = (given == truth)[confidence >= peer.bar(precision)]
            found.setdefault(("tfidf", precision), []).append(theirs)
    for (side, precision), splits in found.items():
        shares = [one.mean() for one in splits if len(one)]
        keep(f"tickets-{side}-{precision}", {
            "broken": sum(int(share < precision) for share in shares),
            "none_automated": len(splits) - len(shares), "lowest": min(shares, default=None),
            "automated_rate": np.mean([len(one) for one in splits]) / len(cases),
        })  # fmt: skip


def on_audit(folder: Path) -> None:
    from cleanlab.rank import get_label_quality_scores

    examples, ours, theirs = read("examples.csv"), [], []
    names = sorted({one.category for one in examples})
    for seed in range(5):
        chance, noisy = random.Random(seed), list(examples)
        changed = set(chance.sample(range(len(noisy)), 40))
        for at in sorted(changed):
            others = [name for name in names if name != noisy[at].category]
            noisy[at] = Ticket(noisy[at].text, chance.choice(others))
        out = folder / f"{seed}.jsonl"
        python("-m", "fullcount", "audit", feature(folder, noisy, []), "--out", out)
        first = map(json.loads, out.read_text().splitlines()[:80])
        ours.append(len(changed & {int(one["id"]) - 1 for one in first}))
        labels = [names.index(one.category) for one in noisy]
        quality = get_label_quality_scores(np.array(labels), Peer(noisy).tried)
        theirs.append(len(changed & set(np.argsort(quality)[:80].tolist())))
    keep("tickets-audit", {"fullcount": ours, "cleanlab": theirs})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        modes = {"cases": on_cases, "splits": on_splits, "audit": on_audit}
        run_mode(__doc__, **{name: partial(mode, Path(place)) for name, mode in modes.items()})

"""The watcher on the `valid` meetings, against people's labels. Run training/fit_watch.py first.

watch_meetings.py acts     eight rules, each judged by a fit that left its act out; or add `shipped`
watch_meetings.py hours    the alerts that twelve everyday rules raise in two hours, to be read
watch_meetings.py talk     how well the written talk stands in for the meetings'
"""

import json
import pickle
import random
import sys
import tempfile
from collections import Counter
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
from measuring import ROOT, keep, python

from fullcount.core.speech import Final
from fullcount.engine.loop import Mode
from fullcount.evaluate.stats import Rate
from fullcount.kinds.watch import weights
from fullcount.kinds.watch.background import tail
from fullcount.kinds.watch.cascade import Cascade
from fullcount.kinds.watch.events import Job
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.judge import Judge
from fullcount.kinds.watch.strategies import Profiles
from fullcount.kinds.watch.windows import Window

sys.path.insert(0, str(ROOT / "training"))
import watch_samples as data

# Acts that can be told from one utterance's words. A joke or a self-correction cannot.
RULES = ("cc-1", "cs-1", "co-1", "fa-1", "ft-1", "ar-1", "aa-1", "br-2")
MET, UNMET = 150, 450
# "Yeah" is labelled as agreement or as mere listening by how it sounds.
LEAST_WORDS = 3


def acts(fit="left-out"):
    rules = [rule for rule in data.act_rules() if rule.id in RULES]
    rows = [row for row in data.utterances("valid") if len(row["text"].split()) >= LEAST_WORDS]
    rows = list({row["text"]: row for row in rows if data.is_clear(row)}.values())
    random.Random(0).shuffle(rows)
    by_act = [[row for row in rows if data.act_of(rule) in row["acts"]] for rule in rules]
    in_turn = {row["text"]: row for row in chain(*zip_longest(*by_act)) if row}
    unmet = [row for row in rows if row["text"] not in in_turn]
    chosen = [*islice(in_turn.values(), MET), *unmet[:UNMET]]
    left_out, total = pickle.loads((data.KEPT / "left-out.pickle").read_bytes()), Counter()
    shipped = weights.fitted(), np.load(weights.HEAD_FILE)
    for rule in rules:
        fitted = shipped if fit == "shipped" else left_out[data.act_of(rule)]
        verifier, counts = Cascade(data.proposer(*fitted)), Counter()
        judge = Judge(data.FOLDER.fits.encoder, lambda _, one=verifier: one, Profiles())
        judge.router = data.JUDGE.router
        for row in chosen:
            job = Job(window=Window(1, [Final(row["text"], 0, 0)]), rules=rules)
            rulings = data.DRIVER.perform(
                judge.judge(job, "medium", Mode(True, False, False)), None
            )
            fired = any(one.rule == rule.id and one.decision == "alert" for one in rulings)
            is_met = data.act_of(rule) in row["acts"]
            where = "false_on_other_acts" if row["text"] in in_turn else "false_on_none"
            counts.update({"met": is_met, "true" if is_met else where: fired})
        print(rule.text, dict(counts))
        total += counts
    alerts = total.total() - total["met"]
    rates = {"recall": Rate(total["true"], total["met"]), "precision": Rate(total["true"], alerts)}
    keep(f"watch-acts-{fit}", {**total, **{name: rate.value for name, rate in rates.items()}})


def hours(split="valid", minutes="120"):
    """The first 20 minutes of one meeting after another. No window is dropped for being late."""
    rules = scenario.read(ROOT / "benchmarks" / "watch" / "test-ordinary.json", ()).rules
    said = []
    for at, path in enumerate(sorted((data.MEETINGS / split).iterdir())[::2][: int(minutes) // 20]):
        rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        said += [
            {**row, "start": row["start"] + 1300 * at, "end": row["end"] + 1300 * at}
            for row in rows
            if row["start"] < rows[0]["start"] + 1200
        ]
    with tempfile.TemporaryDirectory() as folder:
        settings = 'kind = "watch"\n[timing]\nstale_s = 86400\nqueue = 10000\n'
        Path(folder, "feature.toml").write_text(settings)
        Path(folder, "rules.txt").write_text("\n".join(f"[{r.id}] {r.text}" for r in rules))
        (path := Path(folder, "said.jsonl")).write_text("\n".join(map(json.dumps, said)))
        output = python("-m", "fullcount", "watch", folder, path, "--json").output
    alerts = [one for one in map(json.loads, output.splitlines()) if one["type"] == "alert"]
    for one in alerts:
        print(f"{one['rule']:10}{one['score']:6.2f}  {one['quote']}")
    keep("watch-hours", {"utterances": len(said), "alerts": len(alerts)})


def talk():
    """Each act rule's tail in the written talk, against its tail in `train` utterances."""
    judging, real = data.proposer(weights.fitted(), None), {}
    for sample in (one for one in data.of_acts() if not one.is_met):
        (claim,) = judging.claims([sample.candidates[0].rule])
        real.setdefault(claim, []).append(judging.english(sample.candidates[0].text, claim).odds)
    judging.background.measure(real)
    written = np.array([tail(judging.background.of(claim).odds) for claim in real])
    theirs = np.array([tail(np.array(odds)) for odds in real.values()])
    figures = {"correlation": np.corrcoef(written, theirs)[0, 1], "gap": (written - theirs).mean()}
    keep("watch-talk", {"rules": len(real), **{k: float(v) for k, v in figures.items()}})


if __name__ == "__main__":
    {"acts": acts, "hours": hours, "talk": talk}[sys.argv[1]](*sys.argv[2:])

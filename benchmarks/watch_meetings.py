"""The watcher on the `valid` meetings, against people's labels.

watch_meetings.py acts [left-out]   eight rules, as shipped or by fits that left their act out
watch_meetings.py hours             the alerts of twelve everyday rules in two hours, to be read
watch_meetings.py talk              how well the written talk stands in for the meetings'

`acts left-out` needs what training/fit_watch.py leaves on disk.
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
from measuring import ROOT, keep, python, run_mode

from fullcount.core.speech import Final
from fullcount.kinds.watch import weights
from fullcount.kinds.watch.background import tail
from fullcount.kinds.watch.cascade import Cascade
from fullcount.kinds.watch.events import Job
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.judge import Judge
from fullcount.kinds.watch.windows import Window

sys.path.insert(0, str(ROOT / "training"))
import watch_samples as data

# Acts that can be told from one utterance's words. A joke or a self-correction cannot.
RULES = ("cc-1", "cs-1", "co-1", "fa-1", "ft-1", "ar-1", "aa-1", "br-2")
MET, UNMET = 150, 450
# "Yeah" is labelled as agreement or as mere listening by how it sounds.
LEAST_WORDS = 3


def acts(fit="shipped"):
    rules = [rule for rule in data.act_rules() if rule.id in RULES]
    rows = [row for row in data.utterances("valid") if len(row["text"].split()) >= LEAST_WORDS]
    rows = list({row["text"]: row for row in rows if data.is_clear(row)}.values())
    random.Random(0).shuffle(rows)
    by_act = [[row for row in rows if data.act_of(rule) in row["acts"]] for rule in rules]
    in_turn = {row["text"]: row for row in chain(*zip_longest(*by_act)) if row}
    unmet = [row for row in rows if row["text"] not in in_turn]
    chosen = [*islice(in_turn.values(), MET), *unmet[:UNMET]]
    left_out = fit == "left-out" and pickle.loads((data.KEPT / "left-out.pickle").read_bytes())
    shipped = weights.fitted(), np.load(weights.HEAD_FILE)
    for rule in rules:
        fitted = left_out[data.act_of(rule)] if left_out else shipped
        judge, counts = Judge(data.ROUTER, Cascade(data.proposer(*fitted))), Counter()
        judge.measure([rule])
        for row in chosen:
            job = Job(window=Window(1, [Final(row["text"], 0, 0)]), rules=rules)
            rulings = data.DRIVER.perform(judge.judge(job, "medium"), None)
            fired = any(one.rule == rule.id and one.decision == "alert" for one in rulings)
            is_met = data.act_of(rule) in row["acts"]
            counts.update({"met": is_met, "true" if is_met else "false": fired})
        keep(f"acts-{rule.id}", {"rule": rule.text, **counts})


def hours(split="valid", minutes="120"):
    """The first 20 minutes of one meeting after another."""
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
        Path(folder, "feature.toml").write_text('kind = "watch"\n')
        Path(folder, "rules.txt").write_text("\n".join(f"[{r.id}] {r.text}" for r in rules))
        (path := Path(folder, "said.jsonl")).write_text("\n".join(map(json.dumps, said)))
        output = python("-m", "fullcount", "watch", folder, path, "--json").output
    alerts = [one for one in map(json.loads, output.splitlines()) if one["type"] == "alert"]
    quotes = [f"{one['rule']}: {one['quote']}" for one in alerts]
    print(*quotes, sep="\n", file=sys.stderr)
    by_rule = Counter(one["rule"] for one in alerts)
    keep("hours", {"hours": int(minutes) / 60, "utterances": len(said), "alerts": dict(by_rule)})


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
    run_mode(__doc__, acts=acts, hours=hours, talk=talk)

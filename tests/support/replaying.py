"""Small watch features, and a judge with set verdicts and set times in place of the worker."""

import json
from pathlib import Path

from fullcount.core.errors import FullcountError
from fullcount.kinds.watch.events import Judged, JudgeLost, Ruling
from fullcount.kinds.watch.quotes import joined, sentences
from fullcount.kinds.watch.replay import runner
from fullcount.kinds.watch.strategies import LEVELS
from support.watching import alone

RULES = {"date": "Alert when I promise a date.", "pay": "Alert when I reveal a salary."}
DATE, PAY, CHAT = "It ships on Friday.", "Ann earns ninety thousand.", "The weather is fine."
# A word a second, so that each of the sentences above takes four seconds.
SCRIPT = ("--source-text", "--speaking-rate", "60")


def block(id_, text, *expected, pause=40.0, **more):
    """The pause outlasts the default cool-down. `text` may be a list of (text, pause)."""
    parts = [(text, pause)] if isinstance(text, str) else text
    return {
        "id": id_,
        "expected_rules": {level: more.pop(level, list(expected)) for level in LEVELS},
        "parts": [{"text": said, "pause_after": after} for said, after in parts],
        **more,
    }


def talk(*blocks, settings="", model="none", rules=RULES, name="talk"):
    """A watch feature in the current folder. `settings` is more of feature.toml."""
    folder = Path(name)
    folder.mkdir(exist_ok=True)
    tables = "".join(
        f"[[rules]]\nid = {json.dumps(id_)}\ntext = {json.dumps(text)}\n"
        for id_, text in rules.items()
    )
    head = f'kind = "watch"\nmodel = "{model}"\n'
    settings = settings if model == "none" else alone(settings)
    (folder / "feature.toml").write_text(f"{head}{settings}\n{tables}", encoding="utf-8")
    (folder / "scenario.json").write_text(json.dumps({"blocks": blocks}), encoding="utf-8")
    return folder


def by_words(text, rule, level):
    return "alert" if {"date": "Friday", "pay": "earns"}[rule] in text else "no_alert"


def saying(answers):
    """Decisions by a sentence and a rule, and for anything else those of `by_words`."""
    return lambda text, rule, level: answers.get((text, rule), by_words(text, rule, level))


class SetJudge:
    """`decide` takes a sentence, a rule's id and the level.

    It gives a decision, a (decision, score), or None for a rule that is not routed. A window's
    verdict is that of its first sentence with anything but "no_alert".
    """

    def __init__(self, monkeypatch):
        self.decide = by_words
        self.seconds = lambda window, level: 1.0
        # The window on which a level's worker dies, or 0 for one that cannot start.
        self.dies = {}
        # Each ("start" or "close", level), in order.
        self.events = []
        monkeypatch.setattr(runner, "Worker", lambda _, orders, alone: _Worker(self, orders.level))


class _Worker:
    def __init__(self, own, level):
        self.own, self.level = own, level

    def start(self, rules):
        self.own.events.append(("start", self.level))
        if self.own.dies.get(self.level) == 0:
            raise FullcountError("the worker would not start")
        return {"name": "none", "engine": "entailment", "digest": "d", "details": {"set": "d"}}

    def judge(self, job):
        seconds = self.own.seconds(job.window.number, self.level)
        if self.own.dies.get(self.level) == job.window.number:
            return JudgeLost("the worker was killed"), seconds
        verdicts = (self._verdict(job, rule.id) for rule in job.rules)
        return Judged([one for one in verdicts if one]), seconds

    def _verdict(self, job, rule):
        found = None
        for text in sentences(joined([piece.text for piece in job.window.pieces])):
            if said := self.own.decide(text, rule, self.level):
                decision, score = (said, float(said == "alert")) if isinstance(said, str) else said
                found = Ruling(rule=rule, decision=decision, score=score, quote=text * bool(score))
                if decision != "no_alert":
                    break
        return found

    def close(self):
        self.own.events.append(("close", self.level))


def lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def saved(tag, name):
    return Path(".fullcount", "runs", tag, name)


def counts(result):
    return result["true_alerts"], result["false_alerts"], result["misses"]


def causes(result):
    return {cause: number for cause, number in result["miss_causes"].items() if number}


def row(out, name):
    """The words after `name`, in the first row of a terminal's table that starts with it."""
    found = next(line.strip() for line in out.splitlines() if line.strip().startswith(f"{name}  "))
    return found.removeprefix(name).split()

"""Rules and remarks for fitting the watcher's score, and the models' scores, kept on disk."""

import functools
import json
import random
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fullcount.core.speech import Final
from fullcount.engine.driver import Driver
from fullcount.kinds.watch import cascade, claims, exact, glosses, opinion, quotes, weights, wording
from fullcount.kinds.watch.background import Background
from fullcount.kinds.watch.entailment import Proposer
from fullcount.kinds.watch.events import Job
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.judge import Judge
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.strategies import Profiles
from fullcount.kinds.watch.verifier import Candidate
from fullcount.kinds.watch.windows import Window
from fullcount.models.encoder.entailment import Entailment, Reading

ROOT = Path(__file__).resolve().parents[1]
MEETINGS = ROOT.parent / "shared" / "data" / "meetings"
KEPT = ROOT / ".fullcount" / "training"
_OWN, _TALKS = ROOT / "training" / "watch", ROOT / "benchmarks" / "watch"
_EXAMPLE = ROOT / "examples" / "meeting-watch"
_ENGLISH_TALKS = [*sorted(_TALKS.glob("dev-en-*.json")), _EXAMPLE / "english.json"]
# A bilingual talk takes the models five times as long, so these stand for all.
_MIXED_TALKS = [*(_TALKS / f"dev-mixed-{n}.json" for n in (14, 16, 17)), _EXAMPLE / "scenario.json"]
# MRDA's tags for what was broken off or not labelled, and for what does nothing special.
_UNCLEAR = {"z", "%", "%-", "%--", "x", ""}
_PLAIN = {"s", "rt", "e", "fh", "fg", "b", "bk", "d", "df", "qy", "qw", "f", "na", "m", "r"}
# The sources that are real talk under rules which it does not meet.
IDLE = ("meetings", "windows")
_QUESTIONS = ("qy", "qw", "qr", "bu", "br")

FOLDER = open_folder(_EXAMPLE)
DRIVER = Driver(FOLDER.declare(()), weights.fitted().second_opinion, Path())
ROUTER = DRIVER.declared.logic.router
KEPT.mkdir(parents=True, exist_ok=True)
_SCORES = sqlite3.connect(KEPT / "watch.sqlite", timeout=60, isolation_level=None)
_SCORES.execute("PRAGMA journal_mode = WAL")
_SCORES.execute(
    "CREATE TABLE IF NOT EXISTS scores (asked TEXT PRIMARY KEY, odds REAL, states BLOB)"
)


@dataclass(frozen=True)
class Sample:
    """Whether a remark meets a rule. Samples of one `group` are left out of a fit together."""

    source: str
    group: str
    is_met: bool
    candidates: Sequence[Candidate]
    # Whether a language model puts the rule into English, and whether it gives its opinion.
    is_glossed: bool = False
    has_opinion: bool = False


class KeptModel:
    """An entailment model that is asked each question once, ever."""

    def __init__(self, model: Entailment) -> None:
        self._model = model

    @property
    def digest(self) -> str:
        return self._model.digest

    def __call__(self, text: str, claim: str) -> Reading:
        return _kept([self._model.name, text, claim], lambda: self._model(text, claim))


def _kept(question: list[str], ask: Any) -> Reading:
    asked = json.dumps(question)
    row = _SCORES.execute("SELECT odds, states FROM scores WHERE asked = ?", [asked]).fetchone()
    if not row:
        odds, states = ask()
        row = (odds, states.astype(np.float16).tobytes())
        _SCORES.execute("INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", [asked, *row])
    return Reading(row[0], np.frombuffer(row[1], np.float16).astype(np.float32).reshape(2, -1))


def second_opinion(candidate: Candidate) -> float:
    def ask() -> Reading:
        asked = opinion.asked(candidate.rule, candidate.text, compact=True)
        return Reading(opinion.odds(DRIVER.perform(asked, None)), np.zeros(2))

    return _kept([DRIVER.declared.name, repr(candidate.rule), candidate.text], ask).odds


def proposer(fitted: weights.Weights, head: Any) -> Proposer:
    english, multilingual = map(KeptModel, FOLDER.verifiers)
    return Proposer(english, multilingual, Background(english), fitted, head)


def utterances(split: str) -> list[dict[str, Any]]:
    files = sorted((MEETINGS / split).iterdir())
    return [json.loads(line) for path in files for line in path.read_text("utf-8").splitlines()]


def is_clear(row: dict[str, Any]) -> bool:
    return not _UNCLEAR & set(row["acts"]) and len(row["text"].split()) < 40


@functools.cache
def act_rules() -> Sequence[Rule]:
    return rule_files.read(_OWN / "acts.txt")


def act_of(rule: Rule) -> str:
    return rule.id.partition("-")[0]


@functools.cache
def own_rules() -> Sequence[Rule]:
    return rule_files.read(_OWN / "rules.txt")


def everyday_rules() -> list[Rule]:
    """The English rules of the development talks, and those in training/watch."""
    talks = [rule for path in _ENGLISH_TALKS[:-1] for rule in scenario.read(path, ()).rules]
    return talks + [rule for rule in own_rules() if "zh" not in rule.id]


def all_rules() -> list[Rule]:
    talks = (scenario.read(path, ()) for path in (*_ENGLISH_TALKS, *_MIXED_TALKS))
    return [*act_rules(), *own_rules(), *(rule for talk in talks for rule in talk.rules)]


@functools.cache
def all_glosses() -> glosses.Glosses:
    known = glosses.Glosses()
    glosses.complete(known, all_rules(), DRIVER)
    return known


def alone(rule: Rule, text: str) -> Candidate:
    return Candidate(rule, (), [text], ROUTER.match([text], [rule])[0])


def of_acts() -> Iterator[Sample]:
    """For each rule, 40 utterances with its act and 90 plain ones, few of them very short."""
    rng, rows = random.Random(2), list(filter(is_clear, utterances("train")))
    plain = [row for row in rows if set(row["acts"]) <= _PLAIN]
    for rule in act_rules():
        act = act_of(rule)
        met = list({row["text"]: row for row in rows if act in row["acts"]}.values())
        unmet = [
            row
            for row in plain
            if act not in row["acts"]
            and (len(row["text"].split()) > 2 or rng.random() < 0.15)
            and not (act in _QUESTIONS and row["text"].endswith("?"))
        ]
        for row in rng.sample(met, min(len(met), 40)) + rng.sample(unmet, 90):
            yield Sample("acts", act, act in row["acts"], [alone(rule, row["text"])])


def of_meetings() -> Iterator[Sample]:
    """For each everyday rule, real talk that does not meet it: mostly what is nearest to it."""
    rng = random.Random(3)
    texts = rng.sample(sorted({row["text"] for row in utterances("train")}), 16_000)
    if not (path := KEPT / "meetings.npy").exists():
        np.save(path, ROUTER.telling(texts))
    vectors = np.load(path)
    for rule in everyday_rules():
        trigger, *_ = wording.read(rule.text).triggers or [None]
        if trigger and not trigger.words and not trigger.limit:
            order = list(np.argsort(-(vectors @ ROUTER.telling([trigger.text])[0])))
            chosen = [*order[:10], *rng.sample(order[10:800], 8), *rng.sample(order[800:], 4)]
            for at in chosen if _is_foreign(rule) else ():
                yield Sample("meetings", rule.text, False, [alone(rule, texts[at])])


def of_windows(judging: Proposer) -> Iterator[Sample]:
    """Real talk as it comes, two utterances at a time, under a dozen everyday rules at a time."""
    rng, rows = random.Random(5), utterances("train")
    windows = [
        f"{a['text']} {b['text']}" for a, b in pairwise(rows) if a["speaker"] == b["speaker"]
    ]
    foreign = {rule.text: Rule(rule.text) for rule in everyday_rules() if _is_foreign(rule)}
    rules = rng.sample(list(foreign.values()), len(foreign))
    for some in (rules[at : at + 12] for at in range(0, len(rules), 12)):
        for text in rng.sample(windows, 45):
            for found in filter(None, _candidates(judging, some, text).values()):
                yield Sample("windows", found[0].rule.text, False, found)


def _is_foreign(rule: Rule) -> bool:
    """Whether the `train` meetings never meet it."""
    met = (_OWN / "met-in-meetings.txt").read_text("utf-8").splitlines()
    return not any(claims.plain(one) in met for one in wording.read(rule.text).triggers)


def of_own(judging: Proposer, *, is_mixed: bool) -> Iterator[Sample]:
    for labelled in own_rules():
        rule, source = Rule(labelled.text, id="own"), labelled.id.partition("-")[0]
        for text in (*labelled.fires, *labelled.quiet) if is_mixed == ("zh" in labelled.id) else ():
            found = _candidates(judging, [rule], text)[rule.id] or ()
            yield Sample(source, rule.text, text in labelled.fires, found, is_mixed, is_mixed)


def of_answers() -> Iterator[Sample]:
    for labelled in rule_files.read(_OWN / "answers.txt"):
        for text in (*labelled.fires, *labelled.quiet):
            question, answer = quotes.sentences(text)
            found = alone(Rule(labelled.text), answer)._replace(question=question)
            yield Sample("answers", labelled.text, text in labelled.fires, [found])


def of_talks(judging: Proposer, *, is_mixed: bool) -> Iterator[Sample]:
    """What is only implied counts neither way. The last two talks get the model's opinion too."""
    paths = _MIXED_TALKS if is_mixed else _ENGLISH_TALKS
    for path in paths:
        talk, has_opinion = scenario.read(path, ()), is_mixed or path in paths[-2:]
        for block in talk.blocks:
            expected = talk.expected[block.id]
            for name, found in _candidates(judging, talk.rules, block.text).items():
                is_met = name in expected["medium"]
                if found is not None and is_met == (name in expected["high"]):
                    source = "mixed talks" if is_mixed else "talks"
                    yield Sample(source, path.stem, is_met, found, is_mixed, has_opinion)


def with_examples(samples: Sequence[Sample], odds: Sequence[float]) -> Iterator[tuple[int, Rule]]:
    """The places of samples, each with its rule and a few of the rule's other samples as examples.

    As a user's would be, the quiet ones are among the likeliest false alerts.
    """
    rng, by_rule = random.Random(4), defaultdict(list)
    for at, one in enumerate(samples):
        is_used = one.source not in ("talks", *IDLE) and not one.is_glossed
        if is_used and len(one.candidates) == 1 and np.isfinite(odds[at]):
            by_rule[one.candidates[0].rule].append(at)
    for rule, places in by_rule.items():
        met = [at for at in places if samples[at].is_met]
        unmet = sorted(set(places) - set(met), key=lambda at: -odds[at])[:12]
        for counts in ((4, 0), (1, 0), (0, 1), (0, 2), (4, 4), (1, 1)):
            sorts = zip((met, unmet), counts, strict=True)
            given = [rng.sample(some, min(count, len(some))) for some, count in sorts]
            fires, quiet = ([samples[at].candidates[0].text for at in some] for some in given)
            for at in places:
                if samples[at].candidates[0].text not in fires + quiet:
                    yield at, replace(rule, fires=fires, quiet=quiet)
        # Whoever teaches a remark that was judged wrongly means it with a word more or less, too.
        for at in places:
            said, is_met = samples[at].candidates[0].text.split(), samples[at].is_met
            if len(said) > 4 and is_met != (odds[at] > 0):
                del said[rng.randrange(len(said))]
                yield at, replace(rule, **{"fires" if is_met else "quiet": [" ".join(said)]})


def _candidates(
    judging: Proposer, rules: Sequence[Rule], text: str
) -> dict[str, list[Candidate] | None]:
    """For each rule, what the judge would check; None where words alone decide."""
    job = Job(window=Window(1, [Final(text, 0, 0)]), rules=rules)
    settled = {rule.id for rule in rules if exact.ruling(rule, job.pieces(rule.id))}
    strategy = Profiles().strategy(Profiles().path(len(rules)), "medium")
    if quotes.has_chinese("".join(rule.text for rule in rules)):
        judging = replace(judging, glosses=all_glosses())
    found = Judge(ROUTER, cascade.Cascade(judging)).candidates(job, strategy, settled)
    worth = [one for one in found if cascade.is_worth_checking(one, strategy.path == "routed")]
    return {
        rule.id: None if rule.id in settled else [one for one in worth if one.rule == rule]
        for rule in rules
    }

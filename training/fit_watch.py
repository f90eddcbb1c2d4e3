"""Fit the watcher's score, and write weights.json and head.npy. training/README.md has the method.

The figures that it prints are each from a fit that left out the sample's own rule or talk.
"""

import json
import pickle
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import watch_samples as data
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logit
from watch_samples import Sample

from fullcount.kinds.watch import strategies, weights
from fullcount.kinds.watch.background import tail
from fullcount.kinds.watch.entailment import HOPELESS, Proposal, Proposer
from fullcount.kinds.watch.quotes import has_chinese
from fullcount.kinds.watch.weights import Check, ExceptionOdds, FirstLook, Likeness, Weights

FOLDS = 5
# How hard the head's weights, and the others, are pulled to zero.
HEAD_RIDGE, RIDGE = 700.0, 1.0
# The share of everyday rules that are checked on every sentence, and that a cautious bar is below.
BROAD, BELOW_CAUTIOUS = 0.25, 0.1
# What a sample counts for, by its source and whether it is met. Acts are common in their samples
# and rare in talk, and the meetings' samples stand for hours of it.
WORTH = {("acts", False): 3.0, ("meetings", False): 2.0, ("windows", False): 20.0}
# What an utterance without the act counts for in `common`. It makes the act one utterance in 25.
RARITY = 11.0
# What a remark that meets a claim in Chinese counts for. It makes recall about equal to precision.
BALANCING = 1.5
# A quiet remark from these sources may well meet the trigger, and be excused.
EXCUSED = ("exception", "without")
BASIC = len(FirstLook._fields)
# Each weight keeps the sign that it has a reason for, whatever the samples happen to favour.
SIGNS = {"usual": -1, "multilingual": 1, "lead": 1, "another": -1, "opinion": 1}
SIGNS |= {"alone": 1, "around": 1}

Mask = Any


def logistic(x: Any, y: Any, worth: Any, ridge: Any) -> Any:
    def loss(found: Any) -> tuple[float, Any]:
        odds = x @ found.astype(x.dtype)
        misfit = worth @ (np.logaddexp(0, odds) - y * odds) + ridge * found @ found / 2
        return misfit, (worth * (expit(odds) - y)).astype(x.dtype) @ x + ridge * found

    return minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B").x


def _for(sample: Sample, judging: Proposer) -> Proposer:
    return replace(judging, glosses=data.all_glosses() if sample.is_glossed else None)


def _with(judging: Proposer, **fitted: Any) -> Proposer:
    return replace(judging, weights=judging.weights.model_copy(update=fitted))


def _with_looks(judging: Proposer, **fitted: FirstLook) -> Proposer:
    return _with(judging, first_looks=judging.weights.first_looks | fitted)


class Fit:
    """Every sample's evidence, from which weights are fitted on any part of them."""

    def __init__(self, judging: Proposer, samples: Sequence[Sample]) -> None:
        self.samples, self._judging = samples, judging
        self.met = np.array([one.is_met for one in samples])
        self.sources = np.array([one.source for one in samples])
        self.worth = np.array([WORTH.get((one.source, one.is_met), 1.0) for one in samples])
        proposals = [
            (at, found)
            for at, one in enumerate(samples)
            for found in map(_for(one, judging).first_look, one.candidates)
            if found.look
        ]
        self._owner = np.array([at for at, _ in proposals])
        self._proposals = [found for _, found in proposals]
        self._looks = np.array([found.look for found in self._proposals], np.float32)
        self._states = np.array([found.states.ravel() for found in self._proposals])

    def best(self, odds: Any) -> dict[int, int]:
        """For each sample that has any, the place of its likeliest proposal."""
        return {int(self._owner[at]): int(at) for at in np.argsort(odds)}

    def look(self, chosen: Mask, *, has_head: bool) -> tuple[Any, Any]:
        """A remark that meets its rule is stood for by the sentence that entails it most."""
        met = self.met[self._owner]
        used = ~met & ~np.isin(self.sources, EXCUSED)[self._owner]
        entailed = self._looks @ FirstLook(english=1.0, multilingual=1.0)
        used[[at for at in self.best(entailed).values() if met[at]]] = True
        used &= chosen[self._owner]
        middle, spread = self._states.mean(axis=0), self._states.std(axis=0)
        states = (self._states[used] - middle) / spread
        x = np.hstack([self._looks[used], states[:, : None if has_head else 0]])
        ridge = np.array([RIDGE] * BASIC + [HEAD_RIDGE] * (x.shape[1] - BASIC))
        found = logistic(x, met[used], self.worth[self._owner][used], ridge)
        head = found[BASIC:] / spread if has_head else np.zeros(len(spread))
        found[0] -= head @ middle
        return found[:BASIC], head

    def first(self, look: Any, head: Any) -> Any:
        return self._looks @ look + self._states @ head

    def held_out(self, folds: Any, fits: Sequence[tuple[Any, Any]]) -> Any:
        """Each proposal's first log-odds, by the fit that left out its sample."""
        return np.choose(folds[self._owner], [self.first(*one) for one in fits])

    def checked(self, first: Any, judges: Sequence[Proposer]) -> dict[int, tuple[Proposal, float]]:
        """Each sample's likeliest proposal, if it has any hope, and the opinion of it."""
        found = {}
        for owner, at in self.best(first).items():
            sample, proposal = self.samples[owner], self._proposals[at]._replace(first=first[at])
            if expit(first[at]) > HOPELESS:
                opinion = data.second_opinion(proposal.candidate) if sample.has_opinion else 0.0
                found[owner] = _for(sample, judges[owner]).checked(proposal), opinion
        return found

    def taught(self, first: Any) -> tuple[Any, Any, Any]:
        """For samples under rules with examples: their places, likenesses and log-odds without."""
        best, odds = self.best(first), np.full(len(self.samples), -np.inf)
        odds[list(best)] = first[list(best.values())]
        places, likenesses = [], []
        for at, rule in data.with_examples(self.samples, odds):
            proposal = self._proposals[best[at]]
            taught = data.alone(rule, proposal.candidate.text)
            places.append(at)
            likenesses.append(self._judging.likenesses(proposal._replace(candidate=taught)))
        return np.array(places), np.array(likenesses), odds[places]

    def examples(self, taught: tuple[Any, Any, Any], chosen: Mask) -> dict[str, Likeness]:
        places, likenesses, odds = (one[chosen[taught[0]]] for one in taught)

        def loss(found: Any) -> float:
            fires, quiet = (likenesses * found.reshape(2, -1)).sum(axis=2).T
            leaned = odds + np.maximum(fires, 0) + np.minimum(quiet, 0)
            misfit = np.logaddexp(0, leaned) - self.met[places] * leaned
            return float(self.worth[places] @ misfit + RIDGE * found @ found / 2)

        start = np.array([*Likeness(inner=1.0, near=1.0), *Likeness(inner=-1.0, near=-1.0)])
        bounds = [{1: (0, None), -1: (None, 0), 0: (None, None)}[sign] for sign in start]
        fires, quiet = minimize(loss, start, bounds=bounds).x.round(3).reshape(2, -1).tolist()
        return {"fires": Likeness(*fires), "quiet": Likeness(*quiet)}

    def checks(self, checked: dict[int, tuple[Proposal, float]], chosen: Mask) -> dict[str, Any]:
        """The exceptions' weights are fitted with the English ones, and then held for the rest."""
        found: dict[str, Any] = {}
        for is_bilingual, has_opinion in product((False, True), repeat=2):
            own = {
                at: proposal._replace(check=proposal.check._replace(opinion=opinion * has_opinion))
                for at, (proposal, opinion) in checked.items()
                if chosen[at]
                and proposal.check
                and proposal.is_bilingual == is_bilingual
                and self.samples[at].has_opinion >= has_opinion
            }
            name = ("bilingual" if is_bilingual else "english") + "_with_opinion" * has_opinion
            # Opinions are slow to get, so few English samples have one. They start from the rest.
            prior = found["english"] if has_opinion and not is_bilingual else None
            found[name], found["exception"] = self._check(own, found.get("exception"), prior)
        return found

    def _check(
        self, own: dict[int, Proposal], exception: Any, prior: Any
    ) -> tuple[Check, ExceptionOdds]:
        x, y = np.array([one.check for one in own.values()]), self.met[list(own)]
        owners = np.array([at for at, one in enumerate(own.values()) for _ in one.exceptions])
        exceptions = np.array([each for one in own.values() for each in one.exceptions])
        worth, width = self.worth[list(own)], x.shape[1]
        start = np.array([*(prior or Check(first=1.0)), *(exception or ExceptionOdds(around=1.0))])

        def loss(found: Any) -> float:
            against = np.bincount(owners, np.logaddexp(0, exceptions @ found[width:]), len(y))
            log = np.minimum(-np.logaddexp(0, -x @ found[:width]) - against, -1e-9)
            misfit = -np.where(y, np.maximum(log, -10), np.log(-np.expm1(log)))
            return float(worth @ misfit + RIDGE * (found - start) @ (found - start) / 2)

        free = [not prior or name in ("bias", "opinion") for name in Check._fields]
        free += [not exception] * len(ExceptionOdds._fields)
        signs = [SIGNS.get(name, 0) for name in (*Check._fields, *ExceptionOdds._fields)]
        bounds = [
            {1: (0, None), -1: (None, 0), 0: (None, None)}[sign] if is_free else (at, at)
            for is_free, sign, at in zip(free, signs, start, strict=True)
        ]
        found = minimize(loss, start, bounds=bounds).x.round(3).tolist()
        return Check(*found[:width]), ExceptionOdds(*found[width:])


def measured() -> Proposer:
    judging = data.proposer(weights.fitted(), None)
    judging.background.measure(
        replace(judging, glosses=data.all_glosses()).claims(data.all_rules())
    )
    everyday = map(judging.background.of, judging.claims(data.everyday_rules()))
    broad = np.quantile([tail(usual.odds) for usual in everyday], 1 - BROAD)
    return _with(judging, broad_tail=round(float(broad), 2), common=0.0)


def at_chinese(judging: Proposer, samples: Sequence[Sample]) -> FirstLook:
    """From the samples whose rule is in Chinese, judged as if there were no language model."""
    own = [
        replace(one, is_glossed=False)
        for one in samples
        if one.candidates and has_chinese(one.candidates[0].rule.text)
    ]
    fit = Fit(judging, own)
    fit.worth[fit.met] = BALANCING
    look, _ = fit.look(np.ones(len(own), bool), has_head=False)
    return FirstLook(*look.round(3).tolist())


def at_answer(judging: Proposer) -> FirstLook:
    fit = Fit(judging, list(data.of_answers()))
    look, _ = fit.look(np.ones(len(fit.samples), bool), has_head=False)
    return FirstLook(*look.round(3).tolist())


def common(proposals: Sequence[tuple[Sample, Proposal, Proposer]]) -> float:
    """Fitted last, on the samples of acts, with an act about as rare as it is in talk."""
    own = [(s.is_met, p, j) for s, p, j in proposals if s.source == "acts" and p.check]
    met = np.array([is_met for is_met, _, _ in own])
    odds = logit([min(judge.score(proposal), 1 - 1e-9) for _, proposal, judge in own])
    past = np.array([judge.commonness(proposal.check) for _, proposal, judge in own])

    def loss(found: float) -> float:
        lowered = odds - found * past
        return float(np.where(met, 1, RARITY) @ (np.logaddexp(0, lowered) - met * lowered))

    return round(float(minimize_scalar(loss, bounds=(0, 5)).x), 2)


def folds_of(samples: Sequence[Sample]) -> Any:
    """The meetings' samples for a rule go with the talk that the rule is from."""
    groups = dict.fromkeys(one.group for one in samples if one.source not in data.IDLE)
    folds = {group: at % FOLDS for at, group in enumerate(groups)}
    for one in samples:
        if one.source == "talks" and one.candidates:
            folds.setdefault(one.candidates[0].rule.text, folds[one.group])
    return np.array([folds.get(one.group, 0) for one in samples])


def report(fit: Fit, scores: Any) -> None:
    bars = [strategies.Profiles().strategy("routed", one).least_score for one in strategies.LEVELS]
    for source in dict.fromkeys(fit.sources):
        own, cells = fit.sources == source, []
        for fired in (own & (scores >= bar) for bar in bars):
            cells.append(f"{(fired & fit.met).sum():4} true {(fired & ~fit.met).sum():4} false")
        print(f"{source:12}{(own & fit.met).sum():5} of {own.sum():5} |", " | ".join(cells))


def main() -> None:
    judging = measured()
    samples = [*data.of_acts(), *data.of_meetings(), *data.of_windows(judging)]
    for of, is_mixed in product((data.of_own, data.of_talks), (False, True)):
        samples += of(judging, is_mixed=is_mixed)
    judging = _with_looks(judging, chinese=at_chinese(judging, samples))
    judging = _with_looks(judging, answer=at_answer(judging))
    fit, folds = Fit(judging, samples), folds_of(samples)
    # Each fold is left out in turn, and then none is.
    parts = [folds != fold for fold in range(FOLDS + 1)]
    looks = [fit.look(part, has_head=True) for part in parts]
    first = fit.held_out(folds, looks[:FOLDS])
    taught, judges = fit.taught(first), []
    for part, (look, head) in zip(parts, looks, strict=True):
        headless, _ = fit.look(part, has_head=False)
        look, headless = (FirstLook(*one.round(3).tolist()) for one in (look, headless))
        judge = _with_looks(judging, usual=look, without_head=headless)
        judge = _with(judge, **fit.examples(taught, part))
        judge = replace(judge, head=head.reshape(2, -1).astype(np.float32))
        tails = list(map(judge.usual, judge.claims(data.everyday_rules())))
        cautious = round(float(np.quantile(tails, 1 - BELOW_CAUTIOUS)), 2)
        judges.append(_with(judge, cautious_tail=cautious))
    checked = fit.checked(first, [judges[fold] for fold in folds])
    judges = [_with(one, **fit.checks(checked, p)) for one, p in zip(judges, parts, strict=True)]
    lowering = common([(samples[at], p, judges[folds[at]]) for at, (p, _) in checked.items()])
    judges, scores = [_with(one, common=lowering) for one in judges], np.zeros(len(samples))
    for at, (proposal, opinion) in checked.items():
        scores[at] = _for(samples[at], judges[folds[at]]).score(proposal, opinion)
    report(fit, scores)
    left_out = {
        one.group: (judges[fold].weights, judges[fold].head)
        for one, fold in zip(samples, folds, strict=True)
    }
    (data.KEPT / "left-out.pickle").write_bytes(pickle.dumps(left_out))
    write(judges[-1].weights, judges[-1].head)


def _stated(value: Any) -> Any:
    """As JSON, without the weights that are zero."""
    if isinstance(value, dict):
        return {name: _stated(one) for name, one in value.items()}
    return {k: v for k, v in value._asdict().items() if v} if isinstance(value, tuple) else value


def write(fitted: Weights, head: Any) -> None:
    written = _stated(dict(fitted))
    written["fitted_on"] = (
        "the ICSI Meeting Corpus with MRDA's labels (Janin et al. 2003; Shriberg et al. 2004; "
        "CC BY 4.0), and model-written talks, by training/fit_watch.py"
    )
    weights.FILE.write_text(json.dumps(written, indent=2) + "\n", encoding="utf-8")
    np.save(weights.HEAD_FILE, head)


if __name__ == "__main__":
    main()

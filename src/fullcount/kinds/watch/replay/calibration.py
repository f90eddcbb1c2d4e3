"""Try every strategy on the scores that runs recorded, and propose one for each sensitivity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

from fullcount.core.errors import InputError
from fullcount.core.speech import Final
from fullcount.evaluate.stats import Rate
from fullcount.kinds.watch import quotes
from fullcount.kinds.watch.replay.labels import Span
from fullcount.kinds.watch.replay.records import Window
from fullcount.kinds.watch.replay.scored import ScoredPass, ScoredRun
from fullcount.kinds.watch.strategies import LEVELS, STRATEGIES, Level, Path, Strategy

# How many times recall counts for more than precision, at each level.
_BETA = {"low": 0.5, "medium": 1.0, "high": 2.0}

# A run's number, a block and a rule.
_Hits = set[tuple[int, str, str]]


@dataclass(frozen=True)
class Tried:
    strategy: Strategy
    # Both against the common positives: whatever any level expects.
    recall: Rate
    precision: Rate
    # How well it fits each level's own labels, as an F-score.
    fit: dict[Level, float]


@dataclass(frozen=True)
class Calibration:
    development: Sequence[ScoredRun]
    fresh: Sequence[ScoredRun]
    path: Path
    # From the lowest recall to the highest.
    tried: Sequence[Tried]
    # Those that verify rules which the runs did not.
    untried: Sequence[Strategy]
    proposal: dict[str, Strategy]
    # Windows that were dropped and rulings that failed, which every strategy misses alike.
    gaps: int


def calibrate(development: Sequence[ScoredRun], fresh: Sequence[ScoredRun]) -> Calibration:
    _check_fresh(development, fresh)
    widest = [_widest(run) for run in development]
    used = [STRATEGIES[result.planned.strategy] for result in widest]
    if len({(one.path, result.model) for one, result in zip(used, widest, strict=True)}) > 1:
        raise InputError("these runs differ in their model or in routing; calibrate each apart")
    expected: dict[str, _Hits] = {level: _expected(development, level) for level in LEVELS}
    if not any(expected.values()):
        raise InputError("these runs expect no alert, so there is no recall to order by")
    reach = min(one.candidates or 0 for one in used)
    alike = [one for one in STRATEGIES.values() if one.path == used[0].path]
    tried = [
        _tried(one, zip(development, widest, strict=True), expected)
        for one in alike
        if (one.candidates or 0) <= reach
    ]
    tried.sort(key=lambda one: (one.recall.hits, -one.strategy.least_score))
    untried = [one for one in alike if (one.candidates or 0) > reach]
    gaps = sum(map(_gaps, widest))
    return Calibration(development, fresh, used[0].path, tried, untried, _proposal(tried), gaps)


def _check_fresh(development: Sequence[ScoredRun], fresh: Sequence[ScoredRun]) -> None:
    scripts = {one.header.watch.timeline.script: one.run.name for one in development}
    for one in fresh:
        if same := scripts.get(one.header.watch.timeline.script):
            raise InputError(f"{one.run.name} is no fresh check: it has the script of {same}")


def _expected(runs: Sequence[ScoredRun], level: Level) -> _Hits:
    return {
        (number, block, rule)
        for number, run in enumerate(runs)
        for block, by_level in run.source.expected.items()
        for rule in by_level[level]
    }


def _tried(
    strategy: Strategy, runs: Iterable[tuple[ScoredRun, ScoredPass]], expected: dict[str, _Hits]
) -> Tried:
    hits = {(at, *hit) for at, run in enumerate(runs) for hit in _reclassified(*run, strategy)}
    common = set().union(*expected.values())
    true = len(hits & common)
    fit = {level: _f_score(hits, expected[level], _BETA[level]) for level in LEVELS}
    return Tried(strategy, Rate(true, len(common)), Rate(true, len(hits)), fit)


def _widest(run: ScoredRun) -> ScoredPass:
    """The pass that verified the most rules, and then lost the least."""
    whole = [r for r in run.passes if r.model == run.headline.model and not r.not_run]
    if not whole:
        raise InputError(f"{run.run.name} finished no level, so it cannot be used")
    if unknown := {one.planned.strategy for one in whole} - STRATEGIES.keys():
        raise InputError(f'{run.run.name} used "{min(unknown)}", which is no strategy here')
    return max(
        whole, key=lambda one: (STRATEGIES[one.planned.strategy].candidates or 0, -_gaps(one))
    )


def _gaps(result: ScoredPass) -> int:
    return result.drops.total() + result.failures.total()


def _reclassified(run: ScoredRun, result: ScoredPass, strategy: Strategy) -> set[tuple[str, str]]:
    windows, hits = {one.window: one for one in run.source.windows}, set()
    for number, decision in result.played.decisions.items():
        spans: dict[str, Span] = {alert.rule: alert for alert in decision.alerts}
        for ruling in decision.rulings:
            is_valid = ruling.quote and ruling.decision != "invalid"
            if is_valid and ruling.score >= strategy.least_score and strategy.verifies(ruling.rank):
                span = spans.get(ruling.rule) or _span(ruling.quote, windows[number])
                hits.add((run.source.block_of(span).id, ruling.rule))
    return hits


def _span(quote: str, window: Window) -> Span:
    found = quotes.locate(quote, [Final(window.text, window.start, window.end)])
    return found or window


def _f_score(hits: _Hits, expected: _Hits, beta: float) -> float:
    whole = beta**2 * len(expected) + len(hits)
    return (1 + beta**2) * len(hits & expected) / whole if whole else 0.0


def _proposal(tried: Sequence[Tried]) -> dict[str, Strategy]:
    """The best fit among the choices whose recall does not fall from low to high."""
    choose = combinations if len(tried) >= len(LEVELS) else combinations_with_replacement
    best = max(
        choose(tried, len(LEVELS)),
        key=lambda three: sum(one.fit[level] for one, level in zip(three, LEVELS, strict=True)),
    )
    return {level: one.strategy for level, one in zip(LEVELS, best, strict=True)}

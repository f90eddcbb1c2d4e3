"""Try every strategy on the scores that runs recorded, and propose one for each sensitivity."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

from fullcount.core.console import aligned
from fullcount.core.errors import InputError
from fullcount.core.speech import Final
from fullcount.core.text import visible
from fullcount.evaluate.stats import Rate
from fullcount.kinds.watch import quotes
from fullcount.kinds.watch.replay.labels import Span
from fullcount.kinds.watch.replay.records import Window
from fullcount.kinds.watch.replay.scored import ScoredPass, ScoredRun
from fullcount.kinds.watch.strategies import LEVELS, STRATEGIES, Level, Strategy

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


def calibrate(development: Sequence[ScoredRun], fresh: Sequence[ScoredRun]) -> Iterator[str]:
    """The lines to print."""
    _check_fresh(development, fresh)
    widest = [_widest(run) for run in development]
    used = [STRATEGIES[result.planned.strategy] for result in widest]
    if len({(one.path, result.model) for one, result in zip(used, widest, strict=True)}) > 1:
        raise InputError("these runs differ in their model or in routing; calibrate each apart")
    tried, untried = _tried_in_reach(list(zip(development, widest, strict=True)))
    proposal, names = _proposal(tried), ", ".join(one.run.name for one in development)
    yield visible(f"Reclassified the recorded output of {names}. No model was run.")
    yield "This is development data: the figures show the fit, not how the proposal will do."
    yield from ("", *_table(tried, proposal))
    if gaps := sum(map(_gaps, widest)):
        yield f"  Dropped windows and failed rulings, which count as quiet: {gaps:,}."
    if wider := ", ".join(untried):
        yield f"  Not tried, as no run verified enough rules: {wider}. Use --sensitivity all."
    yield from ("", "To use it, put this in feature.toml:", "", f"[profiles.{used[0].path}]")
    yield from (f'{level} = "{strategy.name}"' for level, strategy in proposal.items())
    yield from ("", *_fresh_checks(fresh, proposal))


def _table(tried: Sequence[Tried], proposal: dict[str, Strategy]) -> Iterator[str]:
    cells = [("strategy", "recall", "precision", "proposed for")]
    for one in tried:
        levels = ", ".join(level for level, chosen in proposal.items() if chosen == one.strategy)
        cells.append((one.strategy.name, str(one.recall), str(one.precision), levels))
    yield from aligned(cells)
    yield "  Both are against the common positives, which are what any level expects."


def _fresh_checks(fresh: Sequence[ScoredRun], proposal: dict[str, Strategy]) -> Iterator[str]:
    if not fresh:
        yield "Fresh checks: none. Evaluate a new scenario, and name that run with --fresh."
        return
    cells = [("run", "level", "strategy", "recall", "precision", "")]
    for name, one in ((scored.run.name, one) for scored in fresh for one in scored.passes):
        used, counts = one.planned.strategy, one.counts
        remark = (
            "unfinished" if one.not_run else "not proposed" * (used != proposal[one.level].name)
        )
        cells.append((name, one.level, used, str(counts.recall), str(counts.precision), remark))
    yield "Fresh checks, as they ran. They had no part in the proposal:"
    yield from (*aligned(cells), "  These are against each level's own labels.")


def _check_fresh(development: Sequence[ScoredRun], fresh: Sequence[ScoredRun]) -> None:
    scripts = {one.header.watch.timeline.script: one.run.name for one in development}
    for one in fresh:
        if same := scripts.get(one.header.watch.timeline.script):
            raise InputError(f"{one.run.name} is no fresh check: it has the script of {same}")


def _expected(runs: Sequence[ScoredRun]) -> dict[str, _Hits]:
    found: dict[str, _Hits] = {level: set() for level in LEVELS}
    for number, run in enumerate(runs):
        for block, by_level in run.source.expected.items():
            for level in LEVELS:
                found[level] |= {(number, block, rule) for rule in by_level[level]}
    if not any(found.values()):
        raise InputError("these runs expect no alert, so there is no recall to order by")
    return found


def _tried_in_reach(runs: Sequence[tuple[ScoredRun, ScoredPass]]) -> tuple[list[Tried], list[str]]:
    """From the lowest recall up; and the strategies that verify rules which the runs did not."""
    used = [STRATEGIES[result.planned.strategy] for _, result in runs]
    expected = _expected([run for run, _ in runs])
    reach = min(one.candidates or 0 for one in used)
    alike = [one for one in STRATEGIES.values() if one.path == used[0].path]
    tried = [_tried(one, runs, expected) for one in alike if (one.candidates or 0) <= reach]
    tried.sort(key=lambda one: (one.recall.hits, -one.strategy.least_score))
    return tried, [one.name for one in alike if (one.candidates or 0) > reach]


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
    return result.played.drops.total() + result.played.failures.total()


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

"""Which of a run's models to ship."""

from collections import Counter
from dataclasses import dataclass

from fullcount.evaluate import stats
from fullcount.evaluate.summary import Result, Summary
from fullcount.evaluate.tally import WRONG

_USABLE_JSON = 0.8


@dataclass(frozen=True)
class Standing:
    """A model as shipped and alone. Each judgement rests on `basis`, the model alone."""

    shipped: Result | None
    basis: Result
    # "production", "keep", "drop", "not recommended" or "not judged".
    word: str
    detail: str = ""


@dataclass(frozen=True)
class Ranking:
    standings: list[Standing]
    recommended: str | None
    advice: str


def changes(before: Result, after: Result) -> tuple[int, int]:
    """How many cases only `after` got right, and how many only `before` did."""
    pairs = Counter(
        (not a & WRONG, not b & WRONG)
        for a, b in zip(before.tally.flags, after.tally.flags, strict=True)
    )
    return pairs[False, True], pairs[True, False]


def rank(summary: Summary) -> Ranking | None:
    """None for a run of one model."""
    direct = [result for result in summary.results if not result.round_trip]
    shipped = {r.model: r for r in direct if r.subject == "feature"}
    bases = {r.model: r for r in direct}
    if len(bases) < 2:
        return None
    incumbent = bases[summary.headline.model]
    standings = [
        Standing(shipped.get(name), r, *_judgement(r, incumbent)) for name, r in bases.items()
    ]
    passing = [
        s.basis for s in standings if s.basis.verdict == "pass" and s.word != "not recommended"
    ]
    if not passing:
        return Ranking(
            standings, None, "No model passes its gate by itself, so none is recommended."
        )
    best = min(passing, key=lambda r: (_size(r), -r.figures.accuracy.hits))
    why = (
        "the smallest model that passes"
        if _size(best) < float("inf")
        else "it passes; sizes are unknown"
    )
    return Ranking(standings, best.model, f"Recommended: {best.model}, {why}.")


def _size(result: Result) -> float:
    return (
        0 if result.info.get("engine") == "none" else result.info.get("parameters") or float("inf")
    )


def _judgement(result: Result, incumbent: Result) -> tuple[str, str]:
    valid = result.figures.json_valid.value
    if result.figures.unrun:
        return "not judged", ""
    if valid is not None and valid < _USABLE_JSON:
        return "not recommended", f"json_valid is under {_USABLE_JSON:.0%}"
    if result is incumbent:
        return (
            ("production", "")
            if result.tally.planned["production"]
            else ("stands in", "for production")
        )
    if incumbent.figures.unrun:
        return "not judged", f"{incumbent.model} did not run"
    fixed, broken = changes(incumbent, result)
    # The side that is behind may be so only through outages.
    behind = incumbent if fixed > broken else result
    if behind.figures.outages and behind.figures.outages >= abs(fixed - broken):
        return "not judged", "outages decide the comparison"
    p = stats.paired_p(fixed, broken)
    noise = ", within noise" if p >= stats.SIGNIFICANT else ""
    return "keep" if fixed > broken else "drop", f"+{fixed} -{broken} cases{noise} (p={p:.2g})"

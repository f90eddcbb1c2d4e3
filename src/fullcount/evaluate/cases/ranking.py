"""Which of a run's models to ship."""

import math
from dataclasses import dataclass

from fullcount.core.numbers import milliseconds, percent
from fullcount.evaluate.cases.scored import ScoredPass, ScoredRun
from fullcount.evaluate.report import Table
from fullcount.evaluate.stats import Paired

_USABLE_JSON = 0.8


@dataclass(frozen=True)
class Standing:
    """A model as shipped and alone. What is said of it rests on `basis`, the model alone."""

    shipped: ScoredPass | None
    basis: ScoredPass
    # "production", "keep", "drop", "not recommended" or "not judged".
    word: str
    detail: str = ""


@dataclass(frozen=True)
class Ranking:
    standings: list[Standing]
    recommended: str | None
    advice: str

    def entries(self) -> list[tuple[ScoredPass, str]]:
        """Each pass with what is said of its model, which is nothing for a model as shipped."""
        found = []
        for standing in self.standings:
            if standing.shipped and standing.shipped is not standing.basis:
                found.append((standing.shipped, ""))
            found.append((standing.basis, f"{standing.word}: {standing.detail}".strip(": ")))
        return found

    def table(self) -> Table:
        entries = self.entries()
        has_classes = any(one.verdict.applied.size_class for one, _ in entries)
        rows = [
            {
                "model": one.planned.model,
                "size": size(one),
                **({"class": one.verdict.applied.size_class or "own"} if has_classes else {}),
                "subject": "alone" if one.planned.subject == "model" else "shipped",
                "accuracy": percent(one.accuracy.value),
                "95% interval": one.metrics["accuracy"].span,
                **{name: percent(value) for name, value in own_rates(one).items()},
                "json_valid": percent(one.json_valid.value),
                "p50": milliseconds(one.latency.p50),
                "p95": milliseconds(one.latency.p95),
                "verdict": one.verdict.word,
                "judgement": said,
            }
            for one, said in entries
        ]
        return Table(tuple(rows[0]), [tuple(row.values()) for row in rows])


def own_rates(scored: ScoredPass) -> dict[str, float | None]:
    """The kind's metrics that stand beside accuracy: those where higher is better."""
    shares = scored.cases.shares.values()
    return {one.name: scored.rates[one.name].value for one in shares if not one.is_ceiling}


def size(scored: ScoredPass) -> str:
    if not (count := scored.parameters):
        return "-" if scored.tally.engine == "none" else "unknown"
    return f"{count / 1e9:.1f}B" if count >= 1e9 else f"{count / 1e6:.0f}M"


def changes(before: ScoredPass, after: ScoredPass) -> Paired:
    return Paired.of(zip(before.right, after.right, strict=True))


def rank(run: ScoredRun) -> Ranking | None:
    """None for a run of one model."""
    direct = [one for one in run.passes if not one.planned.round_trip]
    shipped = {one.planned.model: one for one in direct if one.planned.subject == "feature"}
    bases = {one.planned.model: one for one in direct}
    if len(bases) < 2:
        return None
    incumbent = bases[run.headline.planned.model]
    standings = [
        Standing(shipped.get(name), one, *_against(incumbent, one)) for name, one in bases.items()
    ]
    passing = [
        s.basis for s in standings if s.basis.verdict.word == "pass" and s.word != "not recommended"
    ]
    if not passing:
        advice = "No model passes its gate by itself, so none is recommended."
        return Ranking(standings, None, advice)
    best = min(passing, key=lambda one: (_weight(one), -one.accuracy.hits))
    is_known = _weight(best) < math.inf
    why = "the smallest model that passes" if is_known else "it passes; sizes are unknown"
    return Ranking(standings, best.planned.model, f"Recommended: {best.planned.model}, {why}.")


def _weight(scored: ScoredPass) -> float:
    return 0 if scored.tally.engine == "none" else scored.parameters or math.inf


def _against(incumbent: ScoredPass, scored: ScoredPass) -> tuple[str, str]:
    """A standing's word and detail."""
    valid = scored.json_valid.value
    if scored.unrun:
        return "not judged", ""
    if valid is not None and valid < _USABLE_JSON:
        return "not recommended", f"json_valid is under {_USABLE_JSON:.0%}"
    if scored is incumbent:
        return ("production", "") if scored.planned.production else ("stands in", "for production")
    if incumbent.unrun:
        return "not judged", f"{incumbent.planned.model} did not run"
    paired = changes(incumbent, scored)
    lead = paired.fixed - paired.broken
    # The side that is behind may be so only through outages.
    outages = (incumbent if lead > 0 else scored).outages
    if outages and outages >= abs(lead):
        return "not judged", "outages decide the comparison"
    noise = "" if paired.is_real else ", within noise"
    detail = f"+{paired.fixed} -{paired.broken} cases{noise} (p={paired.p_value:.2g})"
    return "keep" if lead > 0 else "drop", detail

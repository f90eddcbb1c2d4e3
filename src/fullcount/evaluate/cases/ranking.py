"""Which of a run's models to ship."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fullcount.core.numbers import milliseconds, percent
from fullcount.evaluate.cases.scored import ScoredPass
from fullcount.evaluate.report import Table
from fullcount.evaluate.stats import Paired

_USABLE_JSON = 0.8


@dataclass(frozen=True)
class Standing:
    """A pass, and what is said of its model. That rests on the model alone, where it ran alone."""

    scored: ScoredPass
    # "production", "keep", "drop", "not recommended" or "not judged". Empty for any other pass.
    word: str = ""
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.word}: {self.detail}".strip(": ")


@dataclass(frozen=True)
class Ranking:
    standings: list[Standing]
    recommended: str | None
    advice: str

    def table(self) -> Table:
        has_classes = any(one.scored.verdict.applied.size_class for one in self.standings)
        rows = [_cells(one.scored, has_classes) | {"judgement": str(one)} for one in self.standings]
        return Table(tuple(rows[0]), [tuple(row.values()) for row in rows])


def _cells(scored: ScoredPass, has_classes: bool) -> dict[str, str]:
    return {
        "model": scored.planned.model,
        "size": size(scored),
        **({"class": scored.verdict.applied.size_class or "own"} if has_classes else {}),
        "subject": "alone" if scored.planned.subject == "model" else "shipped",
        "accuracy": percent(scored.accuracy.value),
        "95% interval": scored.metrics["accuracy"].span,
        **{m.name: percent(m.value) for m in scored.shares.values() if not m.is_ceiling},
        "json_valid": percent(scored.json_valid.value),
        "p50": milliseconds(scored.latency.p50),
        "p95": milliseconds(scored.latency.p95),
        "verdict": scored.verdict.word,
    }


def size(scored: ScoredPass) -> str:
    if (count := _weight(scored)) in (0, math.inf):
        return "unknown" if count else "-"
    return f"{count / 1e9:.1f}B" if count >= 1e9 else f"{count / 1e6:.0f}M"


def changes(before: ScoredPass, after: ScoredPass) -> Paired:
    pairs = zip(before.tally.grades, after.tally.grades, strict=True)
    return Paired.of((was.is_right, now.is_right) for was, now in pairs)


def rank(passes: Sequence[ScoredPass], headline: ScoredPass) -> Ranking | None:
    """None for a run of one model."""
    by_model: dict[str, list[ScoredPass]] = {}
    for one in passes:
        if not one.planned.round_trip:
            by_model.setdefault(one.planned.model, []).append(one)
    if len(by_model) < 2:
        return None
    incumbent, standings = by_model[headline.planned.model][-1], list[Standing]()
    for *shipped, basis in by_model.values():
        standings += [*map(Standing, shipped), Standing(basis, *_against(incumbent, basis))]
    fit = (one.scored for one in standings if one.word not in ("", "not recommended"))
    if not (passing := [one for one in fit if one.verdict.word == "pass"]):
        advice = "No model passes its gate by itself, so none is recommended."
        return Ranking(standings, None, advice)
    best = min(passing, key=lambda one: (_weight(one), -one.accuracy.hits))
    is_known = _weight(best) < math.inf
    why = "the smallest model that passes" if is_known else "it passes; sizes are unknown"
    return Ranking(standings, best.planned.model, f"Recommended: {best.planned.model}, {why}.")


def _weight(scored: ScoredPass) -> float:
    return (
        0 if scored.tally.engine == "none" else (scored.info and scored.info.parameters) or math.inf
    )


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

"""A calibration as lines of text."""

from collections.abc import Iterator

from fullcount.core.text import visible
from fullcount.kinds.watch.replay.calibration import Calibration
from fullcount.report.terminal import aligned


def lines(found: Calibration) -> Iterator[str]:
    names = ", ".join(one.run.name for one in found.development)
    yield visible(f"Reclassified the recorded output of {names}. No model was run.")
    yield "This is development data: the figures show the fit, not how the proposal will do."
    cells = [
        (one.strategy.name, str(one.recall), str(one.precision),
         ", ".join(level for level, chosen in found.proposal.items() if chosen == one.strategy))
        for one in found.tried
    ]  # fmt: skip
    yield from ("", *aligned([("strategy", "recall", "precision", "proposed for"), *cells]))
    yield "  Both are against the common positives, which are what any level expects."
    if found.gaps:
        yield f"  Dropped windows and failed rulings, which count as quiet: {found.gaps:,}."
    if found.untried:
        wider = ", ".join(strategy.name for strategy in found.untried)
        yield f"  Not tried, as no run verified enough rules: {wider}. Use --sensitivity all."
    yield from ("", "To use it, put this in feature.toml:", "", f"[profiles.{found.path}]")
    yield from (f'{level} = "{strategy.name}"' for level, strategy in found.proposal.items())
    if not found.fresh:
        yield from (
            "",
            "Fresh checks: none. Evaluate a new scenario, and name that run with --fresh.",
        )
        return
    checks = [
        (
            summary.run.name, result.level, result.planned.strategy,
            str(result.counts.recall), str(result.counts.precision),
            "unfinished" if result.not_run else
            "not proposed" * (result.planned.strategy != found.proposal[result.level].name),
        )
        for summary in found.fresh
        for result in summary.passes
    ]  # fmt: skip
    yield from ("", "Fresh checks, as they ran. They had no part in the proposal:")
    yield from aligned([("run", "level", "strategy", "recall", "precision", ""), *checks])
    yield "  These are against each level's own labels."

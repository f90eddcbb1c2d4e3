"""A watch run, a comparison of two, or a calibration, as lines of text."""

from collections.abc import Iterator, Sequence

from fullcount.core.text import clip, visible
from fullcount.evaluate import stats
from fullcount.evaluate.verdict import seconds
from fullcount.kinds.watch.replay import evidence
from fullcount.kinds.watch.replay.calibration import Calibration
from fullcount.kinds.watch.replay.compare import WatchComparison
from fullcount.kinds.watch.replay.scoring import Marked
from fullcount.kinds.watch.replay.summary import Result, WatchSummary
from fullcount.kinds.watch.views import tables
from fullcount.report import rows
from fullcount.report.terminal import aligned, changed, painted

_MOST_LISTED = 50


def run(summary: WatchSummary, colour: bool = False) -> Iterator[str]:
    result = summary.headline
    yield f"{painted(rows.WORDS[summary.verdict], colour)}  {visible(tables.verdict_line(summary))}"
    yield from (f"  {visible(reason)}" for reason in result.reasons)
    for other in summary.results:
        if other is not result and other.verdict == "cannot_judge":
            yield visible(f"  {summary.title(other)}: {other.reasons[0]}")
    if any(one.played.decisions for one in summary.results):
        gate, sections = tables.gate(result), tables.sections(summary)
        yield from ("", *aligned([gate.head, *gate.body], colour))
        blank = ("",) * len(sections[0].head)
        yield from aligned([row for t in sections for row in (blank, t.head, *t.body)], colour)
        yield from ("", *aligned(tables.facts(summary)))
        yield from ("", *map(tables.score_line, summary.results))
        yield from _listed([one for one in result.blocks if not one.correct])
    yield from ("", visible(f"Saved in {summary.run.folder}"))
    yield from (visible(f"{name}: {text}") for name, text in evidence.of(summary, result).lines())


def comparison(found: WatchComparison, colour: bool = False) -> Iterator[str]:
    def column(summary: WatchSummary, result: Result) -> tuple[str, ...]:
        return (
            summary.run.name, result.model, result.level, result.verdict,
            tables.rate(result.counts.precision), tables.rate(result.counts.recall),
            *(seconds(stats.percentile(result.delays(), share)) for share in (0.5, 0.95)),
        )  # fmt: skip

    names = (
        "run",
        "model",
        "sensitivity",
        "verdict",
        "precision",
        "recall",
        "delay p50",
        "delay p95",
    )
    columns = (names, column(found.before, found.old), column(found.after, found.new))
    return changed(found, "block", columns, _listed, colour)


def calibration(found: Calibration) -> Iterator[str]:
    names = ", ".join(one.run.name for one in found.development)
    yield visible(f"Reclassified the recorded output of {names}. No model was run.")
    yield "This is development data: the figures show the fit, not how the proposal will do."
    cells = [
        (one.strategy.name, tables.rate(one.recall), tables.rate(one.precision),
         ", ".join(level for level, chosen in found.proposal.items() if chosen == one.strategy))
        for one in found.tried
    ]  # fmt: skip
    yield from ("", *aligned([("strategy", "recall", "precision", "proposed for"), *cells]))
    yield "  Both are against the common positives, which are what any level expects."
    if found.gaps:
        yield f"  Dropped windows and failed verdicts, which count as quiet: {found.gaps:,}."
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
            summary.run.name, result.level, result.planned["strategy"],
            tables.rate(result.counts.recall), tables.rate(result.counts.precision),
            "unfinished" if result.not_run else
            "not proposed" * (result.planned["strategy"] != found.proposal[result.level].name),
        )
        for summary in found.fresh
        for result in summary.results
    ]  # fmt: skip
    yield from ("", "Fresh checks, as they ran. They had no part in the proposal:")
    yield from aligned([("run", "level", "strategy", "recall", "precision", ""), *checks])
    yield "  These are against each level's own labels."


def _listed(blocks: Sequence[Marked]) -> Iterator[str]:
    yield from aligned(
        [(clip(b.id, 24), clip(b.why or "", 120), clip(b.text, 48)) for b in blocks[:_MOST_LISTED]]
    )
    if len(blocks) > _MOST_LISTED:
        yield f"  ... and {len(blocks) - _MOST_LISTED:,} more; see: fullcount report RUN"

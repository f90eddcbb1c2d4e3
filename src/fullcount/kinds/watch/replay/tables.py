"""A watch run's passes side by side, and its facts."""

from collections import Counter
from collections.abc import Callable, Sequence

from fullcount.core.numbers import seconds
from fullcount.evaluate.report import Table
from fullcount.evaluate.stats import Latency
from fullcount.kinds.watch.replay import evidence
from fullcount.kinds.watch.replay.scored import ScoredPass, ScoredRun
from fullcount.kinds.watch.replay.scoring import Counts


def sections(run: ScoredRun) -> list[Table]:
    """A column for each pass. The first cell of each head names its table."""
    results, titles = run.passes, tuple(map(run.title, run.passes))

    def row(name: str, cell: Callable[[ScoredPass], object]) -> tuple[str, ...]:
        return (name, *(str(cell(result)) for result in results))

    by_block = [
        row("verdict", lambda r: r.verdict.word),
        row("strategy", lambda r: r.planned.strategy),
        *_counted([result.counts for result in results]),
        row("lost in transcription", lambda r: r.counts.causes["transcription"]),
        row("recall of common positives", lambda r: r.common_recall),
    ]
    found = [Table(("by block", *titles), by_block)]
    if len(results[0].languages) > 1:
        body = [
            (f"{language} {name}", *(str(getattr(r.languages[language], name)) for r in results))
            for language in results[0].languages
            for name in ("precision", "recall")
        ]
        found.append(Table(("by language", *titles), body))
    if by_window := [r.window_counts for r in results if r.window_counts]:
        found.append(Table(("by window", *titles), _counted(by_window)))
    chain = [
        row("windows judged", lambda r: f"{len(r.played.decisions)}/{len(run.source.windows)}"),
        row("dropped", lambda r: _itemised(r.played.drops)),
        row("never run", lambda r: r.not_run),
        row("invalid outputs", lambda r: r.played.failures["invalid"]),
        row("time-outs", lambda r: r.played.failures["timeout"]),
        row("outages", lambda r: r.played.failures["outage"]),
        row("decided, never shown", lambda r: _itemised(r.played.unshown)),
        row("queue wait p50, p95", lambda r: _spread(r, r.times.waits)),
        row("inference p50, p95", lambda r: _spread(r, r.times.inference)),
        row("alert delay p50, p95", lambda r: _spread(r, r.times.delays)),
    ]
    return [*found, Table(("the chain", *titles), chain)]


def facts(run: ScoredRun) -> list[tuple[str, str]]:
    header, result = run.header, run.headline
    about = header.watch.timeline
    length = round(max((block.end for block in run.source.blocks), default=0))
    found = [("speech", f"{length // 60} min {length % 60} s of {evidence.speech(run)}")]
    if about.recognisers and about.recognition_s and about.audio_s:
        share = about.recognition_s / about.audio_s
        found.append(("recogniser", f"{', '.join(about.recognisers)}, in {share:.2f} of real time"))
    if info := result.info:
        names = info.details if info.engine == "entailment" else [result.model]
        found.append(("judge", ", ".join(names)))
    return [*found, ("machine", str(header.machine))]


def _counted(counts: Sequence[Counts]) -> list[tuple[str, ...]]:
    cells: dict[str, Callable[[Counts], object]] = {
        "true alerts (shown)": lambda c: f"{c.true_alerts} ({c.true_shown})",
        "false alerts (shown)": lambda c: f"{c.false_alerts} ({c.false_shown})",
        "misses": lambda c: c.misses,
        "precision": lambda c: c.precision,
        "recall": lambda c: c.recall,
        "rightly quiet": lambda c: c.rightly_quiet,
        "early alerts": lambda c: c.early,
        "routing misses": lambda c: c.causes["routing"],
    }
    return [(name, *(str(cell(one)) for one in counts)) for name, cell in cells.items()]


def _itemised(reasons: Counter[str]) -> str:
    return ", ".join(f"{n} {why.replace('_', ' ')}" for why, n in reasons.most_common()) or "0"


def _spread(result: ScoredPass, times: Latency) -> str:
    if not times.calls:
        return "-" if result.is_timed else "not measured"
    return f"{seconds(times.p50)}, {seconds(times.p95)}"

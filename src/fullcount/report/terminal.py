"""A run, or a comparison of two, as lines of text."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from fullcount.core.console import aligned, painted
from fullcount.core.numbers import counted
from fullcount.core.text import clip, visible
from fullcount.evaluate.compare import Comparison
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.report import Report, Row
from fullcount.report import tables

_MOST_LISTED = 50


def run(report: Report, colour: bool = False) -> Iterator[str]:
    result, folder = report.headline, report.run.folder
    word = painted(report.verdict.upper(), colour)
    main, *rest = tables.opening(report, result)
    yield f"{word}  {visible(main)}"
    yield from (f"  {visible(line)}" for line in rest)
    if result.has_figures:
        figures = tables.figures(result)
        yield from ("", *aligned([figures.head, *figures.body], colour))
        if result.breakdown and result.breakdown.body:
            yield from ("", *aligned([result.breakdown.head, *result.breakdown.body]))
    yield from aligned([row for t in report.tables for row in ((), t.head, *t.body)], colour)
    if report.remarks:
        yield from ("", *(f"  {visible(remark)}" for remark in report.remarks))
    if result.has_figures:
        yield from ("", *aligned(result.facts))
    yield from ("", *(one.score for one in (report.results if report.scores_all else [result])))
    failures = (row for row in result.failures() if row.was_run)
    yield from _listed(failures, f"fullcount report {folder}")
    for heading, rows in report.asides:
        yield from ("", visible(heading), *_listed(rows(), "--out"))
    yield from ("", visible(f"Saved in {folder}"))
    if report.can_resume:
        yield visible(f"To finish it, run: fullcount eval --resume {folder}")
    yield from (visible(f"{name}: {text}") for name, text in result.evidence.lines())


def comparison(found: Comparison, colour: bool = False) -> Iterator[str]:
    old, new, paired = found.old, found.new, found.paired
    yield (
        f"{paired.fixed:,} fixed and {paired.broken:,} broken, of "
        f"{counted(paired.total, f'paired {found.after.unit}')}: "
        f"{found.conclusion} (McNemar p={paired.p_value:.2g})"
    )
    cells: list[Sequence[str]] = [
        ("run", found.before.run.name, found.after.run.name),
        ("model", old.short_title, new.short_title),
        ("verdict", old.verdict.word, new.verdict.word),
    ]
    for heading, key in found.after.compared.items():
        was, now = old.metrics.get(key), new.metrics[key]
        cells.append((heading, str(was or ""), str(now), _change(was, now)))
    yield from ("", *aligned(cells, colour), "")
    yield visible(f"What differed: {'; '.join(found.differences) or 'nothing'}")
    yield from (visible(f"Warning: {warning}") for warning in found.warnings)
    for title, rows in (("Broken", found.broken), ("Fixed", found.fixed)):
        if rows:
            yield from ("", f"{title}:", *_listed(rows, "fullcount compare --json"))


def _change(was: Metric | None, now: Metric) -> str:
    """How much longer or shorter a call has become."""
    if now.unit == "ms" and was and was.value and now.value:
        return f"{now.value / was.value - 1:+.0%}"
    return ""


def _listed(rows: Iterable[Row], fuller: str) -> Iterator[str]:
    """`fuller` is the command that shows those past the limit."""
    rest = iter(rows)
    first = itertools.islice(rest, _MOST_LISTED)
    yield from aligned([(clip(r.id, 24), clip(r.text, 56), clip(r.why or "", 300)) for r in first])
    if more := sum(1 for _ in rest):
        yield visible(f"  ... and {more:,} more; see: {fuller}")

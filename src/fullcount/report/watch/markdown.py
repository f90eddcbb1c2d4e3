"""A watch run as a short Markdown summary."""

from collections.abc import Iterator

from fullcount.evaluate.watch import evidence
from fullcount.evaluate.watch.summary import WatchSummary
from fullcount.report import markdown
from fullcount.report.watch import tables


def chunks(summary: WatchSummary) -> Iterator[str]:
    result = summary.headline
    yield from markdown.opening(
        summary.verdict, tables.verdict_line(summary), result.reasons, tables.score_line(result)
    )
    for table in (tables.gate(result), *tables.sections(summary)):
        yield from markdown.table(table)
    yield from markdown.closing(
        evidence.of(summary, result),
        ((one.id, one.text, one.why) for one in result.blocks if not one.correct),
    )

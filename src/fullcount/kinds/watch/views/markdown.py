"""A watch run as a short Markdown summary."""

from collections.abc import Iterator

from fullcount.kinds.watch.replay import evidence
from fullcount.kinds.watch.replay.summary import WatchSummary
from fullcount.kinds.watch.views import tables
from fullcount.report import markdown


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

"""A watch run as one HTML file that works offline."""

from collections.abc import Iterator

from fullcount.evaluate.watch import evidence
from fullcount.evaluate.watch.summary import WatchSummary
from fullcount.report import html
from fullcount.report.watch import tables, timeline


def chunks(summary: WatchSummary) -> Iterator[str]:
    return html.rendered(
        "watch",
        summary=summary,
        header=summary.run.header,
        evidence=evidence.of(summary, summary.headline),
        tables=tables,
        strips=timeline.strips(summary),
        clock=timeline.clock,
    )

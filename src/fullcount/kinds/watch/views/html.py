"""A watch run as one HTML file that works offline."""

from collections.abc import Iterator

from fullcount.kinds.watch.replay import evidence
from fullcount.kinds.watch.replay.summary import WatchSummary
from fullcount.kinds.watch.views import tables, timeline
from fullcount.report import html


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

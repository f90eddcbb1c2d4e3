"""A watch run's blocks as CSV."""

from collections.abc import Iterator

from fullcount.kinds.watch.replay.summary import WatchSummary
from fullcount.report.spreadsheet import heading, row


def chunks(summary: WatchSummary) -> Iterator[str]:
    yield heading(
        [
            "model",
            "sensitivity",
            "id",
            "language",
            "text",
            "correct",
            "expected",
            "alerted",
            "quotes",
            "reason",
        ]
    )
    for result in summary.results:
        for one in result.blocks:
            quotes = [alert["quote"] for alert in one.alerts]
            about = (result.model, result.level, one.id, one.language, one.text)
            yield row([*about, one.correct, one.expected, one.alerted, quotes, one.why])

"""Open a watcher's recording with the judge that it was made by.

A recording holds each window's replies in the order of asking, and does not name their rules. So
an earlier one cannot be rewritten: it has to be asked in its own order.
"""

from fullcount.kinds.watch.events import Job, Ruling
from fullcount.kinds.watch.judge import Judge
from fullcount.models import recorded


class _AsksEveryRule(Judge):
    """Until recordings named their job, no rule was settled without the model."""

    def settled(self, job: Job) -> dict[str, Ruling]:
        return {}


def judge_type(recorded_job: str | None) -> type[Judge]:
    return _AsksEveryRule if recorded_job == recorded.ONLY_JOB else Judge

"""Score or compare saved runs of any kind."""

from typing import TYPE_CHECKING, Any

from fullcount.core.errors import InputError
from fullcount.evaluate import compare, summary
from fullcount.evaluate.store import Run

if TYPE_CHECKING:
    from fullcount.kinds.watch.replay.summary import WatchSummary


def score(run: Run) -> "summary.Summary | WatchSummary":
    return score_watch(run) if run.is_watch else summary.score(run)


def score_watch(run: Run) -> "WatchSummary":
    from fullcount.kinds.watch.replay import summary as watched

    if not run.is_watch:
        raise InputError(f"{run.name} is a run of kind {run.header['feature']['kind']}, not watch")
    return watched.score(run)


def compared(before: Run, after: Run) -> compare.Changes[Any]:
    if not before.is_watch and not after.is_watch:
        return compare.compare(summary.score(before), summary.score(after))
    from fullcount.kinds.watch.replay import compare as watched

    return watched.compare(score_watch(before), score_watch(after))

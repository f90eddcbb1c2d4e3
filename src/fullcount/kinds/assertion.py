"""A gate as one line of a test."""

import os
from pathlib import Path

from fullcount.core.places import DEFAULT_RUNS
from fullcount.evaluate import evaluation, plan, runner
from fullcount.evaluate.scored import score
from fullcount.kinds.target import Target
from fullcount.kinds.watch.replay.options import WatchOptions
from fullcount.report import views


def assert_passes(
    feature: Target,
    *,
    corpus: str | os.PathLike[str] | None = None,
    model: str | None = None,
    min_accuracy: float | None = None,
    latency_gate: bool = True,
    runs_dir: str | os.PathLike[str] = DEFAULT_RUNS,
) -> None:
    """Evaluate as `fullcount eval` does, and raise AssertionError with its report unless it passes.

    `feature` is a folder, "module:object", a Feature, or a function of a text.
    """
    __tracebackhide__ = True
    options = plan.Options(
        corpus=Path(corpus) if corpus else None,
        models=[model] if model else [],
        min_accuracy=min_accuracy,
        no_latency_gate=not latency_gate,
        runs_dir=Path(runs_dir),
    )
    run, execute = evaluation.begin(feature, options, runner.Spread(), WatchOptions())
    execute()
    summary = score(run)
    if summary.exit_code:
        raise AssertionError("\n".join(views.of(run, "terminal").run(summary)))

"""A gate as one line of a test."""

import os
from pathlib import Path

from fullcount.evaluate import plan, runner, store
from fullcount.evaluate.summary import score
from fullcount.report import terminal
from fullcount.runtime.target import Target


def assert_passes(
    feature: Target,
    *,
    corpus: str | os.PathLike[str] | None = None,
    model: str | None = None,
    min_accuracy: float | None = None,
    latency_gate: bool = True,
    runs_dir: str | os.PathLike[str] = store.DEFAULT_RUNS,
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
    prepared = runner.prepare(feature, options, runner.Spread())
    runner.execute(prepared, runner.Spread())
    summary = score(prepared.run)
    if summary.exit_code:
        raise AssertionError("\n".join(terminal.run(summary)))

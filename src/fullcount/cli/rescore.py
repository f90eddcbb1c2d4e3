"""fullcount rescore"""

from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared


def command(
    run: shared.RunName,
    gate: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A TOML file with the gate. By default, the feature's own."
        ),
    ] = None,
    labels: shared.Labels = None,
    min_accuracy: shared.MinAccuracy = None,
    no_latency_gate: shared.NoLatencyGate = False,
    out: shared.Out = None,
    tag: shared.Tag = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Hold a saved run against a new gate, without a model."""
    from fullcount.cli.outputs import Outputs
    from fullcount.evaluate import store
    from fullcount.evaluate.evaluation import Options
    from fullcount.kinds.evaluating import score_again

    outputs = Outputs(out=out)
    options = Options(
        min_accuracy=min_accuracy, no_latency_gate=no_latency_gate, tag=tag, runs_dir=runs_dir
    )
    report = score_again(store.find(run, runs_dir), gate, labels, options)
    outputs.show(report)
    raise typer.Exit(report.exit_code)

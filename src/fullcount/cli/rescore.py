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
    """Judge a saved run under a new gate, without a model."""
    from fullcount.cli.outputs import Outputs
    from fullcount.evaluate import store
    from fullcount.evaluate.rescore import rescore
    from fullcount.evaluate.scored import score

    outputs = Outputs(out=out)
    again = rescore(
        store.find(run, runs_dir),
        gate_file=gate,
        label_file=labels,
        min_accuracy=min_accuracy,
        no_latency_gate=no_latency_gate,
        tag=tag,
        runs_dir=runs_dir,
    )
    summary = score(again)
    outputs.show(summary)
    raise typer.Exit(summary.exit_code)

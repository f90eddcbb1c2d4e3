"""The arguments and options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer

from fullcount.core.places import DEFAULT_RUNS as DEFAULT_RUNS


def model_names(models: str | None) -> list[str]:
    return [name.strip() for name in (models or "").split(",") if name.strip()]


def _a_rate(value: float | None) -> float | None:
    if value is not None and (math.isnan(value) or not 0 <= value <= 1):
        raise typer.BadParameter("it is a fraction from 0 to 1, such as 0.85")
    return value


FeatureName = Annotated[
    str, typer.Argument(metavar="FEATURE", help="A feature's folder, or module:object.")
]
WatchFolder = Annotated[str, typer.Argument(metavar="FEATURE", help="A watch feature's folder.")]
Model = Annotated[
    str | None, typer.Option(metavar="NAME", help="A model in place of the feature's.")
]
Labels = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Watch: score each window by these labels.")
]
RunName = Annotated[str, typer.Argument(metavar="RUN", help='A tag, a path, or "latest".')]
RunsDir = Annotated[
    Path, typer.Option(metavar="DIR", envvar="FULLCOUNT_RUNS", help="Where runs are kept.")
]
Tag = Annotated[
    str | None, typer.Option(metavar="NAME", help="A name for the new run. It is never reused.")
]
MinAccuracy = Annotated[
    float | None,
    typer.Option(
        metavar="X", callback=_a_rate, help="Replace the gate's accuracy. Lowering it is reported."
    ),
]
NoLatencyGate = Annotated[
    bool, typer.Option("--no-latency-gate", help="Waive the latency gate. The verdict says so.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Columns = Annotated[
    str | None,
    typer.Option(
        metavar="ROLE=NAME,...", help="Which columns hold what, as text=Phrase,intent=Class."
    ),
]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the results as JSON.")]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")]
Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Append a Markdown summary.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the cases as CSV.")]
Record = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the model's replies, for replay:FILE.")
]

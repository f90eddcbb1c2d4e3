"""fullcount report"""

from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared
from fullcount.core.text import visible


def command(
    run: shared.RunName,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default, report.html in the run's folder."),
    ] = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Write a run as one HTML file that works offline."""
    from fullcount.cli.outputs import Outputs
    from fullcount.evaluate import store
    from fullcount.kinds.evaluating import score

    found = store.find(run, runs_dir)
    path = out or found.folder / "report.html"
    Outputs(html=path).write(score(found))
    if str(path) != "-":
        print(visible(str(path)))

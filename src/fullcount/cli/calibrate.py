"""fullcount calibrate"""

from typing import Annotated

import typer

from fullcount.cli import options as shared


def command(
    runs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RUN]...", help="Watch runs on development data, or the latest."),
    ] = None,
    fresh: Annotated[
        list[str] | None,
        typer.Option(metavar="RUN", help="A run on other speech, listed apart. Repeat for more."),
    ] = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Order the strategies by recall on recorded output, and propose one for each sensitivity."""
    from fullcount.cli.outputs import say
    from fullcount.evaluate import store
    from fullcount.kinds.watch.replay import calibration, calibration_text, scored

    development, checks = (
        [scored.score(store.find(name, runs_dir)) for name in names]
        for names in (runs or ["latest"], fresh or [])
    )
    say(calibration_text.lines(calibration.calibrate(development, checks)))

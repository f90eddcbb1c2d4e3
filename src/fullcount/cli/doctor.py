"""fullcount doctor"""

from typing import Annotated

import typer

from fullcount.cli import options as shared


def command(
    feature: shared.FeatureName,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="Models to check in place of the feature's.")
    ] = None,
) -> None:
    """Say what is installed, cached and reachable. Exits 1 if something needs mending."""
    from fullcount.cli.outputs import say
    from fullcount.evaluate.health import examine
    from fullcount.report import terminal

    findings = list(examine(feature, shared.model_names(models)))
    say(terminal.aligned(findings, indent=""))
    raise typer.Exit(any(finding.state == "mend" for finding in findings))

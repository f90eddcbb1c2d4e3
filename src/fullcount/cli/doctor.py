"""fullcount doctor"""

import typer

from fullcount.cli import options as shared


def command(
    feature: shared.FeatureName,
    models: shared.Models = None,
) -> None:
    """Say what is installed, cached and reachable. Exits 1 if something needs mending."""
    from fullcount.cli.outputs import say
    from fullcount.evaluate import health
    from fullcount.kinds import kind
    from fullcount.kinds.target import resolve
    from fullcount.report import terminal

    declared = resolve(feature)
    findings = [
        *health.of_installation(),
        *kind.named(declared.logic.spec.kind).evaluation().examine(declared),
        *health.of_models(declared, shared.model_names(models)),
    ]
    say(terminal.aligned(findings, indent=""))
    raise typer.Exit(any(finding.state == "mend" for finding in findings))

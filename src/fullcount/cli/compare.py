"""fullcount compare"""

import json
from typing import Annotated

import typer

from fullcount.cli import options as shared


def command(
    before: Annotated[str, typer.Argument(metavar="RUN", help="The earlier run.")],
    after: Annotated[str, typer.Argument(metavar="RUN", help="The later run.")],
    as_json: shared.AsJson = False,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """List the cases that were fixed and broken between two runs, and what differed."""
    from fullcount.cli.outputs import say
    from fullcount.evaluate import scored, store
    from fullcount.report import terminal, views

    later = store.find(after, runs_dir)
    found = scored.compared(store.find(before, runs_dir), later)
    say(
        [json.dumps(views.of(later, "out").comparison(found))]
        if as_json
        else views.of(later, "terminal").comparison(found, terminal.wants_colour())
    )

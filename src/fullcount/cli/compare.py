"""fullcount compare"""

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
    from fullcount.evaluate import store
    from fullcount.evaluate.compare import compare
    from fullcount.kinds.evaluating import score
    from fullcount.report import out, terminal

    found = compare(*(score(store.find(name, runs_dir)) for name in (before, after)))
    if as_json:
        print(out.comparison(found))
    else:
        say(terminal.comparison(found, terminal.wants_colour()))

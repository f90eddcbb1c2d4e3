"""fullcount init"""

from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared
from fullcount.core.text import visible


def command(
    kind: Annotated[
        str, typer.Argument(metavar="KIND", help="intent, triage, structured or watch.")
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the feature goes.")],
    source: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FILE", help="A labelled file to split into examples and cases."
        ),
    ] = None,
    columns: shared.Columns = None,
) -> None:
    """Start a feature folder that runs as it is."""
    import shlex

    from fullcount.cli.outputs import note
    from fullcount.files.columns import parse_columns
    from fullcount.runtime import starter

    notes: list[str] = []
    names = starter.create(
        kind.strip().lower(), folder, source, parse_columns(columns or ""), notes
    )
    note(notes)
    print(visible(f"Wrote {', '.join(names)} in {folder}. Next, run:"))
    named, is_watch = shlex.quote(str(folder)), kind.strip().lower() == "watch"
    print(visible(f"  fullcount eval {named}{' --source-text' * is_watch}"))
    if is_watch:
        print(visible(f"  fullcount watch {named}"))

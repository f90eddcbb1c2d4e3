"""fullcount init"""

from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared
from fullcount.core.text import visible


def command(
    kind: Annotated[
        str,
        typer.Argument(metavar="KIND", help="Such as home, intent, triage, structured or watch."),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the feature goes.")],
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            help="For intent: a labelled file to split into examples and cases. "
            "For triage: a help desk's export. "
            "For home: Home Assistant's address, with a token in HASS_TOKEN.",
        ),
    ] = None,
    columns: shared.Columns = None,
) -> None:
    """Start a feature folder that runs as it is."""
    import shlex

    from fullcount.cli.outputs import note
    from fullcount.files.columns import parse_columns
    from fullcount.kinds import starter
    from fullcount.kinds.kind import named

    chosen, notes, roles = named(kind.strip().lower()), list[str](), parse_columns(columns or "")
    files = chosen.starter_from(source, roles, notes) if source else chosen.starter()
    starter.write(folder, files)
    note(notes)
    print(visible(f"Wrote {', '.join(sorted(files))} in {folder}. Next, run:"))
    for step in chosen.next_steps:
        print(visible(f"  {step.format(shlex.quote(str(folder)))}"))

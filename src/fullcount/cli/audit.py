"""fullcount audit"""

from pathlib import Path
from typing import Annotated

import typer

from fullcount.core.errors import InputError


def command(
    feature: Annotated[Path, typer.Argument(metavar="FEATURE", help="A feature's folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write them to a new .jsonl or .csv.")
    ] = None,
) -> None:
    """List the examples and cases whose labels are probably wrong, worst first."""
    from fullcount.cli.outputs import note, say
    from fullcount.core.numbers import counted, percent
    from fullcount.core.text import clip
    from fullcount.kinds import labelled
    from fullcount.kinds.folder import declare
    from fullcount.report import review, terminal, writing

    if out and out.exists():
        raise InputError(f"{out}: exists; name another with --out")
    notes: list[str] = []
    found, total = labelled.audited(declare(feature), notes)
    note(notes)
    entries = [
        {
            "where": one.case.where, "id": one.case.id, "field": one.field, "given": one.given,
            "chance": round(one.chance, 4), "likelier": one.likelier, "text": one.case.text,
        }
        for one in found
    ]  # fmt: skip
    if out:
        writing.write(out, review.chunks(entries, as_csv=out.suffix.lower() == ".csv"))
    rows = [
        (
            Path(one.case.where).name, clip(one.case.id, 24), percent(one.chance),
            clip(str(one.given), 24), clip(str(one.likelier), 24),
            clip(" ".join(one.case.text.split()), 60),
        )
        for one in found
    ]  # fmt: skip
    head = ("where", "id", "chance", "label", "likelier", "text")
    say(
        [
            f"{counted(len(found), 'label')} in doubt, of {counted(total, 'labelled text')}.",
            *(terminal.aligned([head, *rows]) if rows else ()),
        ],
        to_stderr=str(out) == "-",
    )

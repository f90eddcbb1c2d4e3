"""fullcount harvest"""

from pathlib import Path
from typing import Annotated

import typer

from fullcount.core.errors import InputError


def command(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="A log from fullcount.load(..., log=).")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .jsonl or .csv file.")] = Path(
        "review.jsonl"
    ),
    feature: Annotated[
        str | None,
        typer.Option(metavar="FEATURE", help="Leave out texts that are its examples or cases."),
    ] = None,
) -> None:
    """Turn a log's declined, unsure and fallen-back calls into unlabelled cases to review."""
    from fullcount.cli.outputs import note, say
    from fullcount.evaluate import harvest
    from fullcount.kinds.target import resolve
    from fullcount.report import review, writing

    if out.exists():
        raise InputError(f"{out}: exists, and may hold your labels; name another with --out")
    notes: list[str] = []
    found = harvest.doubtful(
        log, harvest.known_texts(resolve(feature)) if feature else set(), notes
    )
    writing.write(out, review.chunks(found, as_csv=out.suffix.lower() == ".csv"))
    note(notes)
    say(
        [
            f'Wrote {len(found):,} texts to {out}. Fill in "expected" '
            "for each; then teach them with: fullcount correct FEATURE --from FILE"
        ],
        to_stderr=str(out) == "-",
    )

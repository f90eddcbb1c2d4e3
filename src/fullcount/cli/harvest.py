"""fullcount harvest"""

from pathlib import Path
from typing import Annotated

import typer

from fullcount.core.errors import InputError

_COLUMNS = ("text", "expected", "lang", "why", "answer", "seen")


def command(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="A log from fullcount.load(..., log=).")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .jsonl or .csv file.")] = Path(
        "review.jsonl"
    ),
    feature: Annotated[
        str | None,
        typer.Option(
            metavar="FEATURE",
            help="Leave out its examples and cases, and look for new sorts of text.",
        ),
    ] = None,
) -> None:
    """Turn a log of calls into unlabelled cases to review, those that would teach most first."""
    from fullcount.cli.outputs import note, say
    from fullcount.evaluate import harvest
    from fullcount.kinds import labelled
    from fullcount.kinds.target import resolve
    from fullcount.report import review, writing

    if out.exists():
        raise InputError(f"{out}: exists, and may hold your labels; name another with --out")
    notes: list[str] = []
    if feature:
        found, has_drifted = labelled.harvested(resolve(feature), log, notes)
    else:
        found, has_drifted = harvest.by_doubt(harvest.read(log, (), notes)), False
    entries, as_csv = [one.to_json() for one in found], out.suffix.lower() == ".csv"
    writing.write(out, review.chunks(entries, as_csv=as_csv, first=_COLUMNS))
    new = sum(one.is_new for one in found)
    drifted = (
        f"The log has drifted from the cases, so the last evaluation may not hold for it. "
        f"Of a new sort: {new:,}."
    )
    note(notes)
    say(
        [
            *([drifted] if has_drifted else []),
            f'Wrote {len(found):,} texts to {out}. Fill in "expected" '
            "for each; then teach them with: fullcount correct FEATURE --from FILE",
        ],
        to_stderr=str(out) == "-",
    )

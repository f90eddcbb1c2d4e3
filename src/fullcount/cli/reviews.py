"""The commands that pick texts for a person to look at, from a log or among the labels."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fullcount.cli import options as shared
from fullcount.core.console import aligned, note, say
from fullcount.core.errors import InputError
from fullcount.core.numbers import counted, percent
from fullcount.core.text import clip, visible

_REVIEW = Path("review.jsonl")
_COLUMNS = ("text", "expected", "lang", "why", "answer", "seen")


def harvest(
    log: Annotated[Path, Argument(metavar="LOG", help="A log from fullcount.load(..., log=).")],
    out: Annotated[Path, Option(metavar="FILE", help="A new .jsonl or .csv file.")] = _REVIEW,
    feature: Annotated[
        str | None,
        Option(
            metavar="FEATURE",
            help="Leave out its examples and cases, and look for new sorts of text.",
        ),
    ] = None,
) -> None:
    """Turn a log of calls into unlabelled cases to review, those that would teach most first."""
    from fullcount.evaluate.harvest import by_doubt, read
    from fullcount.kinds import labelled
    from fullcount.kinds.target import resolve

    if out.exists():
        raise InputError(f"{out}: exists, and may hold your labels; name another with --out")
    notes: list[str] = []
    if feature:
        found, has_drifted = labelled.harvested(resolve(feature), log, notes)
    else:
        found, has_drifted = by_doubt(read(log, (), notes)), False
    _write(out, [one.to_json() for one in found], first=_COLUMNS)
    note(notes)
    drifted = (
        "The log has drifted from the cases, so the last evaluation may not hold for it. "
        f"Of a new sort: {sum(one.is_new for one in found):,}."
    )
    wrote = (
        f'Wrote {counted(len(found), "text")} to {out}. Fill in "expected" for each; '
        "then teach them with: fullcount correct FEATURE --from FILE"
    )
    say([drifted, wrote] if has_drifted else [wrote], to_stderr=str(out) == "-")


def audit(
    feature: shared.Folder,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write them to a new .jsonl or .csv.")
    ] = None,
) -> None:
    """List the examples and cases whose labels are probably wrong, worst first."""
    from fullcount.kinds import labelled
    from fullcount.kinds.folder import declare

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
        _write(out, entries)
    rows = [
        (
            Path(one.case.where).name, clip(one.case.id, 24), percent(one.chance),
            clip(str(one.given), 24), clip(str(one.likelier), 24),
            clip(" ".join(one.case.text.split()), 60),
        )
        for one in found
    ]  # fmt: skip
    head = ("where", "id", "chance", "label", "likelier", "text")
    said = f"{counted(len(found), 'label')} in doubt, of {counted(total, 'labelled text')}."
    say([said, *(aligned([head, *rows]) if rows else ())], to_stderr=str(out) == "-")


def _write(path: Path, entries: Sequence[dict[str, Any]], first: Sequence[str] = ()) -> None:
    """As JSON lines, or as a table, which has the `first` columns even if no entry has."""
    from fullcount.report import spreadsheet, writing

    if path.suffix.lower() == ".csv":
        columns = list(dict.fromkeys([*first, *(key for entry in entries for key in entry)]))
        rows = (spreadsheet.row(map(entry.get, columns), is_read_back=True) for entry in entries)
        writing.write_new(path, [spreadsheet.heading(columns), *rows])
    else:
        writing.write_new(path, map(_json_line, entries))


def _json_line(entry: dict[str, Any]) -> str:
    readable = json.dumps(entry, ensure_ascii=False)
    return (readable if visible(readable) == readable else json.dumps(entry)) + "\n"

"""fullcount label"""

from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared
from fullcount.core.text import visible


def command(
    run: shared.RunName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new file.")] = Path("labels.jsonl"),
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Draft labels for a watch run's windows, from its scenario and never from its alerts."""
    import shlex

    from fullcount.core.numbers import counted
    from fullcount.evaluate import records, store
    from fullcount.kinds.watch.replay import labels, scored
    from fullcount.report import writing

    found = store.find(run, runs_dir)
    replayed = scored.score(found)
    source, rules = replayed.source, replayed.header.rules
    lines = list(labels.draft(source.windows, source.blocks, source.expected, rules))
    text = records.readable(lines).decode()
    if str(out) == "-":
        writing.write(out, [text])
        return
    with writing.private(out) as file:
        file.write(text)
    doubts = sum("review" in line for line in lines)
    print(
        visible(f'Wrote {counted(len(lines) - 1, "label")} in {out}; {doubts} have a "review" key.')
    )
    print("Check those against the window's text, remove the key, and then run:")
    print(visible(shlex.join(["fullcount", "rescore", str(found.folder), "--labels", str(out)])))

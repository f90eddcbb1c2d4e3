"""fullcount runs"""

from typing import Annotated

import typer

from fullcount.cli import options as shared
from fullcount.core.errors import InputError


def command(
    last: Annotated[int, typer.Option(metavar="N", min=1, help="How many to list.")] = 30,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """List the saved runs, newest last."""
    from fullcount.cli.outputs import note, say
    from fullcount.core.numbers import milliseconds, percent
    from fullcount.evaluate import store
    from fullcount.kinds.evaluating import score
    from fullcount.report import terminal

    folders = store.folders(runs_dir)
    cells = [
        ("run", "made (UTC)", "feature", "model", "verdict", "accuracy", "cases", "", "p95", "")
    ]
    for folder in folders[-last:]:
        try:
            report = score(store.load(folder))
        except InputError as error:
            note([str(error)])
            continue
        header, result = report.run.header, report.headline
        right, p95 = result.metrics["accuracy"], result.metrics["p95_ms"]
        remarks = [caveat.partition(":")[0].partition(" (")[0] for caveat in result.caveats]
        remarks += [] if report.finished else ["unfinished"]
        leading = [f"{m.name} {percent(m.value)}" for m in result.metrics.values() if m.is_leading]
        cells.append((
            folder.name, header.created[:16].replace("T", " "), header.feature.name,
            result.short_title, report.verdict, percent(right.value), right.share,
            ", ".join(leading), milliseconds(p95.value), "; ".join(remarks),
        ))  # fmt: skip
    say(
        terminal.aligned(cells, terminal.wants_colour(), "")
        if folders
        else [f"No runs under {runs_dir}."]
    )
    if len(folders) > last:
        note([f"{len(folders) - last:,} older runs are not listed; see --last"])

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
    from fullcount.evaluate import store
    from fullcount.evaluate.scored import score
    from fullcount.evaluate.stats import percentile
    from fullcount.evaluate.summary import Summary
    from fullcount.evaluate.verdict import milliseconds, percent
    from fullcount.report import rows, terminal

    folders = store.folders(runs_dir)
    cells = [("run", "made (UTC)", "feature", "model", "verdict", "accuracy", "cases", "p95", "")]
    for folder in folders[-last:]:
        try:
            summary = score(store.load(folder))
        except InputError as error:
            note([str(error)])
            continue
        header = summary.run.header
        if isinstance(summary, Summary):
            own, caveats = summary.headline, summary.headline.caveats
            verdict = own.verdict
            title, right, p95 = own.title, own.figures.accuracy, own.figures.latency.p95
        else:
            watched, caveats = summary.headline, summary.caveats
            verdict = summary.verdict
            title, right = f"{watched.model}, {watched.level}", watched.counts.right
            p95 = percentile([1000 * seconds for seconds in watched.inference], 0.95)
        remarks = [caveat.partition(":")[0].partition(" (")[0] for caveat in caveats]
        remarks += [] if summary.finished else ["unfinished"]
        cells.append((
            folder.name, header["created"][:16].replace("T", " "), header["feature"]["name"],
            title, verdict, percent(right.value), rows.share(right), milliseconds(p95),
            "; ".join(remarks),
        ))  # fmt: skip
    say(
        terminal.aligned(cells, terminal.wants_colour(), "")
        if folders
        else [f"No runs under {runs_dir}."]
    )
    if len(folders) > last:
        note([f"{len(folders) - last:,} older runs are not listed; see --last"])

"""The commands that list, show, compare, rescore and seal saved runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from fullcount.cli import options as shared
from fullcount.core.console import aligned, note, say, wants_colour
from fullcount.core.errors import InputError
from fullcount.core.numbers import milliseconds, percent
from fullcount.core.text import visible

if TYPE_CHECKING:
    from fullcount.cli.outputs import Outputs
    from fullcount.evaluate.records import Header
    from fullcount.evaluate.report import Report
    from fullcount.evaluate.store import Run


def runs(
    last: Annotated[int, Option(metavar="N", min=1, help="How many to list.")] = 30,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """List the saved runs, newest last."""
    from fullcount.evaluate import store
    from fullcount.kinds.evaluating import score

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
            ", ".join(leading), milliseconds(p95.value), "; ".join(dict.fromkeys(remarks)),
        ))  # fmt: skip
    say(aligned(cells, wants_colour(), "") if folders else [f"No runs under {runs_dir}."])
    if len(folders) > last:
        note([f"{len(folders) - last:,} older runs are not listed; see --last"])


def report(
    run: shared.RunName,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default, report.html in the run's folder.")
    ] = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Write a run as one HTML file that works offline."""
    found = _scored(run, runs_dir)
    path = out or found.run.folder / "report.html"
    _outputs(found.run, html=path).write(found)
    if str(path) != "-":
        print(visible(str(path)))


def export(
    run: shared.RunName,
    out: shared.Out = None,
    junit: shared.Junit = None,
    markdown: shared.Markdown = None,
    csv: shared.Csv = None,
    record: shared.Record = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Write a saved run in another form. With no file named, print it again."""
    report = _scored(run, runs_dir)
    outputs = _outputs(report.run, out=out, junit=junit, markdown=markdown, csv=csv, record=record)
    if outputs.paths:
        outputs.write(report)
    else:
        outputs.show(report)


def compare(
    before: Annotated[str, Argument(metavar="RUN", help="The earlier run.")],
    after: Annotated[str, Argument(metavar="RUN", help="The later run.")],
    as_json: shared.AsJson = False,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """List the cases that were fixed and broken between two runs, and what differed."""
    from fullcount.evaluate.compare import compare as paired
    from fullcount.report import out, terminal

    found = paired(_scored(before, runs_dir), _scored(after, runs_dir))
    if as_json:
        print(out.comparison(found))
    else:
        say(terminal.comparison(found, wants_colour()))


def rescore(
    run: shared.RunName,
    gate: Annotated[
        Path | None,
        Option(metavar="FILE", help="A TOML file with the gate. By default, the feature's own."),
    ] = None,
    labels: shared.Labels = None,
    min_accuracy: shared.MinAccuracy = None,
    no_latency_gate: shared.NoLatencyGate = False,
    out: shared.Out = None,
    tag: shared.Tag = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Hold a saved run against a new gate, without a model."""
    from fullcount.evaluate import store
    from fullcount.evaluate.evaluation import Options
    from fullcount.kinds.evaluating import score_again

    found = store.find(run, runs_dir)
    outputs = _outputs(found, out=out)
    options = Options(
        min_accuracy=min_accuracy, no_latency_gate=no_latency_gate, tag=tag, runs_dir=runs_dir
    )
    report = score_again(found, gate, labels, options)
    outputs.show(report)
    raise typer.Exit(report.exit_code)


def seal(run: shared.RunName, runs_dir: shared.RunsDir = shared.DEFAULT_RUNS) -> None:
    """Record in a feature's folder what passed in this run, for `sealed=True` and `--sealed`."""
    from fullcount.kinds import sealing
    from fullcount.kinds.evaluating import folder_of
    from fullcount.kinds.folder import declare

    report = _scored(run, runs_dir)
    if (folder := folder_of(report.run)) is None:
        raise InputError(
            f"{report.run.name} did not measure a feature's folder that is still there"
        )
    declared = declare(folder)
    path = sealing.write(report, declared)
    said = f"Sealed {declared.logic.spec.fingerprint} in {path}"
    say(map(visible, [said, *(f"  {caveat}" for caveat in report.headline.caveats)]))


def _scored(name: str, runs_dir: Path) -> "Report":
    from fullcount.evaluate import store
    from fullcount.kinds.evaluating import score

    return score(store.find(name, runs_dir))


def _outputs(run: "Run[Header]", **paths: Path | None) -> "Outputs":
    """None of them may replace a file of the run, of its feature or of its cases."""
    from fullcount.cli.outputs import Outputs
    from fullcount.evaluate.planning import spare
    from fullcount.kinds.evaluating import folder_of

    outputs, feature = Outputs(**paths), folder_of(run)
    folder = feature.parent if feature and feature.is_file() else feature
    saved = run.folder / "run.json", *run.folder.glob("*.jsonl")
    spare(outputs.paths.values(), folder, Path(run.header.cases.source), *saved)
    return outputs

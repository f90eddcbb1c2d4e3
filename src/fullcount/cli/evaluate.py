"""fullcount eval"""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from fullcount.cli import options as shared
from fullcount.core.errors import InputError

_What = partial(typer.Option, rich_help_panel=shared.WHAT)
_Gate = partial(typer.Option, rich_help_panel=shared.GATE)
_Long = partial(typer.Option, rich_help_panel="Long runs")
_Watch = partial(typer.Option, rich_help_panel=shared.WATCH)


def command(
    feature: Annotated[
        str | None, typer.Argument(metavar="FEATURE", help="A feature's folder, or module:object.")
    ] = None,
    corpus: Annotated[
        Path | None, _What(metavar="FILE", help="Cases to use in place of the folder's.")
    ] = None,
    columns: shared.Columns = None,
    models: shared.Models = None,
    model_only: Annotated[bool, _What("--model-only", help="Turn the fast stage off.")] = False,
    stress: Annotated[
        bool,
        _What("--stress", help="Reword the commands in tricky ways, and look for wrong actions."),
    ] = False,
    runs: Annotated[int, _What(metavar="N", min=1, max=1000, help="Call each case N times.")] = 1,
    only_failed: Annotated[
        bool, _What("--only-failed", help="Rerun what failed in the latest run, or in --baseline.")
    ] = False,
    round_trip: Annotated[
        str | None, _What(metavar="LANG", help="Also send the cases through a translator.")
    ] = None,
    min_accuracy: shared.MinAccuracy = None,
    no_latency_gate: shared.NoLatencyGate = False,
    baseline: Annotated[
        str | None, _Gate(metavar="RUN", help="Fail on a real regression from this run.")
    ] = None,
    tag: shared.Tag = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
    out: shared.Out = None,
    junit: shared.Junit = None,
    markdown: shared.Markdown = None,
    csv: shared.Csv = None,
    record: shared.Record = None,
    resume: Annotated[
        str | None, _Long(metavar="RUN", help="Do what is left of an unfinished run.")
    ] = None,
    jobs: Annotated[
        int, _Long(metavar="N", min=1, max=512, help="Keep N requests to a server in flight.")
    ] = 1,
    cluster: Annotated[
        str | None, _Long(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    sensitivity: Annotated[
        str | None, _Watch(metavar="LEVEL", help="low, medium, high or all.")
    ] = None,
    source_text: Annotated[
        bool, _Watch("--source-text", help="Feed the script's text, with no audio.")
    ] = False,
    speaking_rate: Annotated[
        int | None, _Watch(metavar="WPM", min=20, max=2_000, help="Its pace; 160 by default.")
    ] = None,
    audio: Annotated[
        Path | None, _Watch(metavar="FILE", help="Your own recording of the scenario.")
    ] = None,
    transcript: Annotated[
        Path | None, _Watch(metavar="FILE", help="A recorded timeline, in place of audio.")
    ] = None,
    me: shared.Me = None,
    labels: shared.Labels = None,
) -> None:
    """Measure a feature on every case, and say whether it may ship."""
    from fullcount.cli.outputs import Outputs, note
    from fullcount.evaluate import store
    from fullcount.evaluate.evaluation import Options
    from fullcount.files.columns import parse_columns
    from fullcount.kinds import evaluating

    outputs = Outputs(out=out, junit=junit, markdown=markdown, csv=csv, record=record)
    earlier = None
    if baseline or only_failed:
        earlier = evaluating.score(store.find(baseline or "latest", runs_dir))
    # Each kind takes some of these, and refuses any other that was given.
    own: dict[str, Any] = {
        "columns": parse_columns(columns or ""),
        "runs": runs if runs > 1 else None,
        "only_failed": earlier if only_failed else None,
        "round_trip": round_trip,
        "stress": stress,
        "jobs": jobs if jobs > 1 else None,
        "cluster": cluster,
        "sensitivity": sensitivity,
        "source_text": source_text,
        "speaking_rate": speaking_rate,
        "audio": audio,
        "transcript": transcript,
        "me": me,
        "labels": labels,
    }
    options = Options(
        corpus=corpus,
        models=shared.model_names(models),
        model_only=model_only,
        min_accuracy=min_accuracy,
        no_latency_gate=no_latency_gate,
        baseline=None if only_failed else earlier,
        tag=tag,
        runs_dir=runs_dir,
        outputs=list(outputs.paths.values()),
        own={name: value for name, value in own.items() if value},
    )
    # What a user's code prints stays out of the results.
    with redirect_stdout(sys.stderr):
        if resume:
            plan = evaluating.resume(store.find(resume, runs_dir), feature, options)
        elif feature:
            plan = evaluating.plan(feature, options)
        else:
            raise InputError("name a FEATURE to measure, or a run to --resume")
        note(plan.run.header.notes)
        try:
            plan.measure()
        except KeyboardInterrupt:
            note(["interrupted; all that had finished is saved"])
    report = evaluating.score(plan.run)
    outputs.show(report)
    raise typer.Exit(report.exit_code)

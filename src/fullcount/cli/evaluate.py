"""fullcount eval"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from fullcount.cli import options as shared
from fullcount.core.console import note
from fullcount.core.errors import InputError

# The headings of its help, each by the first option that stands under it.
_HEADINGS = {
    "feature": "Arguments",
    "corpus": "What to measure",
    "min_accuracy": "The gate",
    "tag": "Results",
    "resume": "Long runs",
    "sensitivity": "Watch features",
    "help": "Other",
}


class GroupedOptions(TyperCommand):
    """Help with each option under its heading. Typer does that only through rich, which is slow."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: list[tuple[str, list[Any]]] = []
        for param in self.get_params(ctx):
            if param.name in _HEADINGS:
                groups.append((_HEADINGS[param.name], []))
            groups[-1][1].append(param.get_help_record(ctx))
        for heading, records in groups:
            with formatter.section(heading):
                formatter.write_dl(records)


def evaluate(
    feature: Annotated[
        str | None, Argument(metavar="FEATURE", help="A feature's folder, or module:object.")
    ] = None,
    corpus: Annotated[
        Path | None, Option(metavar="FILE", help="Cases to use in place of the folder's.")
    ] = None,
    columns: shared.Columns = None,
    models: shared.Models = None,
    model_only: Annotated[bool, Option("--model-only", help="Turn the fast stage off.")] = False,
    stress: Annotated[
        bool,
        Option("--stress", help="Reword the commands in tricky ways, and look for wrong actions."),
    ] = False,
    runs: Annotated[int, Option(metavar="N", min=1, max=1000, help="Call each case N times.")] = 1,
    only_failed: Annotated[
        bool, Option("--only-failed", help="Rerun what failed in the latest run, or in --baseline.")
    ] = False,
    round_trip: Annotated[
        str | None, Option(metavar="LANG", help="Also send the cases through a translator.")
    ] = None,
    min_accuracy: shared.MinAccuracy = None,
    no_latency_gate: shared.NoLatencyGate = False,
    baseline: Annotated[
        str | None, Option(metavar="RUN", help="Fail on a real regression from this run.")
    ] = None,
    tag: shared.Tag = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
    out: shared.Out = None,
    junit: shared.Junit = None,
    markdown: shared.Markdown = None,
    csv: shared.Csv = None,
    record: shared.Record = None,
    resume: Annotated[
        str | None, Option(metavar="RUN", help="Do what is left of an unfinished run.")
    ] = None,
    jobs: Annotated[
        int, Option(metavar="N", min=1, max=512, help="Keep N requests to a server in flight.")
    ] = 1,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    sensitivity: Annotated[
        str | None, Option(metavar="LEVEL", help="low, medium, high or all.")
    ] = None,
    source_text: Annotated[
        bool, Option("--source-text", help="Feed the script's text, with no audio.")
    ] = False,
    speaking_rate: Annotated[
        int | None, Option(metavar="WPM", min=20, max=2_000, help="Its pace; 160 by default.")
    ] = None,
    audio: Annotated[
        Path | None, Option(metavar="FILE", help="Your own recording of the scenario.")
    ] = None,
    transcript: Annotated[
        Path | None, Option(metavar="FILE", help="A recorded timeline, in place of audio.")
    ] = None,
    me: shared.Me = None,
    labels: shared.Labels = None,
) -> None:
    """Measure a feature on every case, and say whether it may ship."""
    from fullcount.cli.outputs import Outputs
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

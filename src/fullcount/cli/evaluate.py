"""fullcount eval"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared
from fullcount.core.errors import InputError

_Option = typer.Option


def command(
    feature: Annotated[
        str | None, typer.Argument(metavar="FEATURE", help="A feature's folder, or module:object.")
    ] = None,
    corpus: Annotated[
        Path | None, _Option(metavar="FILE", help="Cases to use in place of the folder's.")
    ] = None,
    models: Annotated[
        str | None, _Option(metavar="A,B", help="Models to measure, one after another.")
    ] = None,
    runs: Annotated[int, _Option(metavar="N", min=1, max=1000, help="Call each case N times.")] = 1,
    out: shared.Out = None,
    tag: shared.Tag = None,
    min_accuracy: shared.MinAccuracy = None,
    model_only: Annotated[bool, _Option("--model-only", help="Turn the fast stage off.")] = False,
    no_latency_gate: shared.NoLatencyGate = False,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
    columns: shared.Columns = None,
    baseline: Annotated[
        str | None, _Option(metavar="RUN", help="Fail on a real regression from this run.")
    ] = None,
    only_failed: Annotated[
        bool,
        _Option("--only-failed", help="Rerun what failed in the latest run, or in --baseline."),
    ] = False,
    round_trip: Annotated[
        str | None, _Option(metavar="LANG", help="Also send the cases through a translator.")
    ] = None,
    resume: Annotated[
        str | None, _Option(metavar="RUN", help="Do what is left of an unfinished run.")
    ] = None,
    jobs: Annotated[
        int, _Option(metavar="N", min=1, max=512, help="Keep N requests to a server in flight.")
    ] = 1,
    cluster: Annotated[
        str | None, _Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    sensitivity: Annotated[
        str | None, _Option(metavar="LEVEL", help="Watch: low, medium, high or all.")
    ] = None,
    source_text: Annotated[
        bool, _Option("--source-text", help="Watch: feed the script's text, with no audio.")
    ] = False,
    speaking_rate: Annotated[
        int | None,
        _Option(metavar="WPM", min=20, max=2_000, help="Watch: the script's pace; 160 by default."),
    ] = None,
    audio: Annotated[
        Path | None, _Option(metavar="FILE", help="Watch: your own recording of the scenario.")
    ] = None,
    transcript: Annotated[
        Path | None, _Option(metavar="FILE", help="Watch: a recorded timeline, in place of audio.")
    ] = None,
    labels: shared.Labels = None,
    record: shared.Record = None,
    junit: shared.Junit = None,
    markdown: shared.Markdown = None,
    csv: shared.Csv = None,
) -> None:
    """Measure a feature on every case, and say whether it may ship."""
    from fullcount.cli.outputs import Outputs, note
    from fullcount.evaluate import evaluation, plan, runner, store
    from fullcount.evaluate.scored import score
    from fullcount.files.columns import parse_columns
    from fullcount.kinds.watch.replay.options import WatchOptions

    outputs = Outputs(out=out, junit=junit, markdown=markdown, spreadsheet=csv, recordings=record)
    spread = runner.Spread(jobs, cluster)
    names = shared.model_names(models)
    if models is not None and not names:
        raise InputError("--models names no model")
    earlier = store.find(baseline or "latest", runs_dir) if baseline or only_failed else None
    options = plan.Options(
        corpus=corpus,
        columns=parse_columns(columns or ""),
        models=names,
        runs=runs,
        model_only=model_only,
        min_accuracy=min_accuracy,
        no_latency_gate=no_latency_gate,
        round_trip=round_trip,
        baseline=None if only_failed else earlier,
        only_failed=earlier if only_failed else None,
        tag=tag,
        runs_dir=runs_dir,
        outputs=list(outputs.paths.values()),
    )
    watching = WatchOptions(
        sensitivity=sensitivity, labels=labels, audio=audio, transcript=transcript,
        source_text=source_text, words_a_minute=speaking_rate,
    )  # fmt: skip
    # What a user's code prints stays out of the results.
    with redirect_stdout(sys.stderr):
        if resume:
            run, execute = evaluation.again(store.find(resume, runs_dir), feature, options, spread)
        elif feature:
            run, execute = evaluation.begin(feature, options, spread, watching)
        else:
            raise InputError("name a FEATURE to measure, or a run to --resume")
    note(run.header["notes"])
    try:
        with redirect_stdout(sys.stderr):
            execute()
    except KeyboardInterrupt:
        note([f"interrupted; every finished {'window' if run.is_watch else 'case'} is saved"])
    except store.StoreError as error:
        hint = "" if run.is_watch else f"\nto finish the run: fullcount eval --resume {run.folder}"
        raise store.StoreError(f"{error}{hint}") from error
    summary = score(run)
    outputs.show(summary)
    raise typer.Exit(summary.exit_code)

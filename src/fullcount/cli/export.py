"""fullcount export"""

from fullcount.cli import options as shared


def command(
    run: shared.RunName,
    out: shared.Out = None,
    junit: shared.Junit = None,
    markdown: shared.Markdown = None,
    csv: shared.Csv = None,
    record: shared.Record = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Write a saved run in another form. With no file named, print it again."""
    from fullcount.cli.outputs import Outputs
    from fullcount.evaluate import store
    from fullcount.kinds.evaluating import score

    outputs = Outputs(out=out, junit=junit, markdown=markdown, csv=csv, record=record)
    report = score(store.find(run, runs_dir))
    if outputs.paths:
        outputs.write(report)
    else:
        outputs.show(report)

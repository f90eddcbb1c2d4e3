"""fullcount seal"""

from fullcount.cli import options as shared


def command(run: shared.RunName, runs_dir: shared.RunsDir = shared.DEFAULT_RUNS) -> None:
    """Record in a feature's folder what passed in this run, for `sealed=True` and `--sealed`."""
    from fullcount.cli.outputs import say
    from fullcount.core.errors import InputError
    from fullcount.core.text import visible
    from fullcount.evaluate import store
    from fullcount.kinds import sealing
    from fullcount.kinds.evaluating import folder_of, score
    from fullcount.kinds.folder import declare

    report = score(store.find(run, runs_dir))
    if (folder := folder_of(report.run)) is None:
        raise InputError(
            f"{report.run.name} did not measure a feature's folder that is still there"
        )
    declared = declare(folder)
    path = sealing.write(report, declared)
    said = f"Sealed {declared.logic.spec.fingerprint} in {path}"
    say(map(visible, [said, *(f"  {caveat}" for caveat in report.headline.caveats)]))

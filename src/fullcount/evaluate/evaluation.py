"""Start an evaluation of any kind: its run's folder, and the work that fills it."""

import functools
import os
from collections.abc import Callable

from fullcount.core.errors import InputError
from fullcount.evaluate import plan, runner, store
from fullcount.kinds.target import Target, resolve
from fullcount.kinds.watch.replay.options import WatchOptions

Begun = tuple[store.Run, Callable[[], None]]


def begin(
    target: Target, options: plan.Options, spread: runner.Spread, watching: WatchOptions
) -> Begun:
    store.check_tag(options.runs_dir, options.tag)
    declared = resolve(target)
    if declared.logic.spec.kind != "watch":
        if watching != WatchOptions():
            raise InputError(
                "--sensitivity, --source-text, --audio, --transcript and --labels are for watch "
                f"features, and {declared.name} is of kind {declared.logic.spec.kind}"
            )
        name = None if callable(target) else os.fspath(target)
        prepared = runner.prepare(declared, name, options, spread)
        return prepared.run, functools.partial(runner.execute, prepared, spread)
    from fullcount.kinds.watch.folder import open_folder
    from fullcount.kinds.watch.replay import runner as replay

    given = {
        "--runs": options.runs > 1,
        "--jobs": spread.jobs > 1,
        "--cluster": spread.cluster,
        "--only-failed": options.only_failed,
        "--round-trip": options.round_trip,
        "--columns": options.columns,
    }
    if refused := [flag for flag, value in given.items() if value]:
        raise InputError(f"a watch feature is replayed as one unbroken talk; drop {refused[0]}")
    planned = replay.prepare(open_folder(declared.folder), declared.model, options, watching)
    return planned.run, functools.partial(replay.execute, planned)


def again(
    run: store.Run, target: str | None, options: plan.Options, spread: runner.Spread
) -> Begun:
    if run.is_watch:
        raise InputError(
            "a replay cannot start in mid-talk. To spare recognising the audio again, evaluate "
            f"with: --transcript {run.folder / 'transcript.jsonl'}"
        )
    prepared = runner.prepare_again(run, target, options, spread)
    return run, functools.partial(runner.execute, prepared, spread)

"""The commands that tune a watcher: its strategies, its window labels and its calibration."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fullcount.cli import options as shared
from fullcount.core.console import aligned, say
from fullcount.core.numbers import counted
from fullcount.core.text import visible


def profiles(
    feature: Annotated[
        str | None, Argument(metavar="[FEATURE]", help="A watch feature, for its own mapping.")
    ] = None,
    as_json: shared.AsJson = False,
) -> None:
    """Show the strategy that each sensitivity stands for. No model is loaded."""
    from fullcount.kinds.watch.strategies import LEVELS, PATHS, Profiles

    profiles, in_use = Profiles(), None
    if feature:
        from fullcount.kinds.watch.folder import open_folder

        folder = open_folder(Path(feature))
        profiles = folder.profiles
        in_use = (profiles.path(len(folder.rules())), folder.settings.sensitivity)
    mapping = {path: {level: profiles.strategy(path, level) for level in LEVELS} for path in PATHS}
    if as_json:
        plain = {
            path: {k: asdict(v) for k, v in levels.items()} for path, levels in mapping.items()
        }
        say([json.dumps({"route_from": profiles.route_from, "in_use": in_use, **plain})])
        return
    titles = {"routed": f"{profiles.route_from} rules or more", "unrouted": "fewer rules"}
    for path, levels in mapping.items():
        cells = [
            (level, one.name, one.describe(), "(in use)" * (in_use == (path, level)))
            for level, one in levels.items()
        ]
        say([f"{path}, with {titles[path]}", *aligned(cells)])


def label(
    run: shared.RunName,
    out: Annotated[Path, Option(metavar="FILE", help="A new file.")] = Path("labels.jsonl"),
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Draft labels for a watch run's windows, from its scenario and never from its alerts."""

    from fullcount.evaluate import records, store
    from fullcount.kinds.watch.replay import labels, scored
    from fullcount.report import writing

    found = store.find(run, runs_dir)
    replayed = scored.score(found)
    source, rules = replayed.source, replayed.header.rules
    lines = list(labels.draft(source.windows, source.blocks, source.expected, rules))
    writing.write_new(out, [records.readable(lines).decode()])
    if str(out) == "-":
        return
    doubts = sum("review" in line for line in lines)
    print(
        visible(f'Wrote {counted(len(lines) - 1, "label")} in {out}; {doubts} have a "review" key.')
    )
    print("Check those against the window's text, remove the key, and then run:")
    print(visible(shlex.join(["fullcount", "rescore", str(found.folder), "--labels", str(out)])))


def calibrate(
    runs: Annotated[
        list[str] | None,
        Argument(metavar="[RUN]...", help="Watch runs on development data, or the latest."),
    ] = None,
    fresh: Annotated[
        list[str] | None,
        Option(metavar="RUN", help="A run on other speech, listed apart. Repeat for more."),
    ] = None,
    runs_dir: shared.RunsDir = shared.DEFAULT_RUNS,
) -> None:
    """Order the strategies by recall on recorded output, and propose one for each sensitivity."""
    from fullcount.evaluate import store
    from fullcount.kinds.watch.replay import calibration, scored

    development, checks = (
        [scored.score(store.find(name, runs_dir)) for name in names]
        for names in (runs or ["latest"], fresh or [])
    )
    say(calibration.calibrate(development, checks))

"""fullcount profiles"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared


def command(
    feature: Annotated[
        str | None,
        typer.Argument(metavar="[FEATURE]", help="A watch feature, for its own mapping."),
    ] = None,
    as_json: shared.AsJson = False,
) -> None:
    """Show the strategy that each sensitivity stands for. No model is loaded."""
    from fullcount.cli.outputs import say
    from fullcount.kinds.watch.strategies import LEVELS, PATHS, Profiles
    from fullcount.report import terminal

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
        say([f"{path}, with {titles[path]}", *terminal.aligned(cells)])

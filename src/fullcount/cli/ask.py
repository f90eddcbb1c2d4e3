"""fullcount ask"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared
from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.errors import InputError
from fullcount.core.text import visible


def command(
    feature: shared.FeatureName,
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="The text, or - to read standard input.")
    ],
    as_json: shared.AsJson = False,
    model: shared.Model = None,
    model_only: Annotated[
        bool, typer.Option("--model-only", help="Turn the fast stage off.")
    ] = False,
    lang: Annotated[str | None, typer.Option(metavar="CODE", help="The text's language.")] = None,
    area: Annotated[str | None, typer.Option(metavar="NAME", help="The speaker's room.")] = None,
) -> None:
    """Call a feature once. Exits 1 if it gives no answer, or 3 on an outage."""
    from fullcount.core.outcome import jsonable
    from fullcount.engine.driver import Driver
    from fullcount.kinds.target import resolve

    declared = resolve(feature)
    driver = Driver(declared, model or declared.model, Path() if model else declared.folder)
    if model_only and driver.model is None:
        raise InputError('--model-only turns the fast stage off, so the model cannot be "none"')
    text = sys.stdin.read(limits.TEXT.most + 1).strip() if text == "-" else text
    outcome = driver.run(text, Context(language=lang, area=area), fast=not model_only)
    if as_json:
        print(json.dumps(outcome.to_json()))
    else:
        print(visible(json.dumps(jsonable(outcome.output), ensure_ascii=False)))
        confidence = "" if outcome.confidence is None else f", confidence {outcome.confidence:.2f}"
        reason = f": {outcome.reason}" if outcome.reason else ""
        status = outcome.status.replace("_", " ")
        about = (
            f"{status} in the {outcome.stage} "
            f"stage{confidence}{'' if outcome.sure else ', unsure'}{reason}"
        )
        print(visible(about), file=sys.stderr)
    raise typer.Exit(0 if outcome.ok else {"outage": 3, "input": 2}.get(outcome.cause or "", 1))

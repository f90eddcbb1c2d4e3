"""The commands that start a feature, call it, serve it and check it."""

import json
import shlex
import sys
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fullcount.cli import options as shared
from fullcount.core import limits
from fullcount.core.console import aligned, note, say
from fullcount.core.context import Context
from fullcount.core.errors import InputError
from fullcount.core.outcome import jsonable
from fullcount.core.text import visible


def init(
    kind: Annotated[
        str, Argument(metavar="KIND", help="Such as home, intent, triage, structured or watch.")
    ],
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the feature goes.")],
    source: Annotated[
        str | None,
        Option(
            "--from",
            metavar="SOURCE",
            help="For intent: a labelled file to split into examples and cases. "
            "For triage: a help desk's export. "
            "For home: Home Assistant's address, with a token in HASS_TOKEN.",
        ),
    ] = None,
    columns: shared.Columns = None,
) -> None:
    """Start a feature folder that runs as it is."""

    from fullcount.files.columns import parse_columns
    from fullcount.kinds.kind import named

    chosen, notes, roles = named(kind.strip().lower()), list[str](), parse_columns(columns or "")
    files = chosen.starter_from(source, roles, notes) if source else chosen.starter()
    _write_starter(folder, files, chosen.private_files if source else ())
    note(notes)
    print(visible(f"Wrote {', '.join(sorted(files))} in {folder}. Next, run:"))
    for step in chosen.next_steps:
        print(visible(f"  {step.format(shlex.quote(str(folder)))}"))


def ask(
    feature: shared.FeatureName,
    text: Annotated[str, Argument(metavar="TEXT", help="The text, or - to read standard input.")],
    as_json: shared.AsJson = False,
    model: shared.Model = None,
    model_only: Annotated[bool, Option("--model-only", help="Turn the fast stage off.")] = False,
    lang: shared.Lang = None,
    area: Annotated[str | None, Option(metavar="NAME", help="The speaker's room.")] = None,
) -> None:
    """Call a feature once. Exits 1 if it gives no answer, or 3 on an outage."""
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
        doubt = "" if outcome.sure else ", unsure"
        about = f"{status} in the {outcome.stage} stage{confidence}{doubt}{reason}"
        print(visible(about), file=sys.stderr)
    raise typer.Exit(0 if outcome.ok else {"outage": 3, "input": 2}.get(outcome.cause or "", 1))


def serve(
    feature: shared.FeatureName,
    host: Annotated[
        str, Option("--host", metavar="HOST", help="Any but loopback needs FULLCOUNT_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65_535, help="0 is any free one.")] = 8400,
    wyoming: Annotated[
        int | None,
        Option(
            metavar="PORT", min=0, max=65_535, help="Also be Home Assistant's conversation agent."
        ),
    ] = None,
    home_assistant: Annotated[
        str | None,
        Option(
            metavar="URL",
            envvar="HASS_URL",
            help="Follow this house, with the token in HASS_TOKEN.",
        ),
    ] = None,
    allow: Annotated[
        list[str] | None,
        Option(
            metavar="ADDRESS",
            help="Who may use Wyoming, in place of Home Assistant. Repeat for more.",
        ),
    ] = None,
    model: shared.Model = None,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="Append each call, with its text, to this file.")
    ] = None,
    sealed: shared.Sealed = False,
) -> None:
    """Serve a feature over HTTP, with a page to try and correct it. SIGTERM ends it cleanly."""
    with shared.needing_extra("serve"):
        from fullcount.serve import server

    server.run(
        feature, model=model, host=host, port=port, wyoming=wyoming, house=home_assistant,
        allow=allow or (), log=log, sealed=sealed,
    )  # fmt: skip


def doctor(feature: shared.FeatureName, models: shared.Models = None) -> None:
    """Say what is installed, cached and reachable. Exits 1 if something needs mending."""
    from fullcount.evaluate import health
    from fullcount.kinds import kind
    from fullcount.kinds.target import resolve

    declared = resolve(feature)
    findings = [
        *health.of_installation(),
        *kind.of(declared).evaluation().examine(declared),
        *health.of_models(declared, shared.model_names(models)),
    ]
    say(aligned(findings, indent=""))
    raise typer.Exit(any(finding.state == "mend" for finding in findings))


def _write_starter(folder: Path, files: Mapping[str, str], private: Container[str]) -> None:
    """No file is ever replaced, and a private one is never open to others, even while empty."""
    stems = {Path(name).stem for name in files}
    if folder.is_dir() and (taken := sorted(p.name for p in folder.iterdir() if p.stem in stems)):
        raise InputError(f"{folder}: already holds {', '.join(taken)}; name another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).touch(0o600 if name in private else 0o666, exist_ok=False)
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from error

"""fullcount correct"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from fullcount.cli import options as shared
from fullcount.core.errors import InputError


def command(
    feature: Annotated[Path, typer.Argument(metavar="FEATURE", help="A feature's folder.")],
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="What was said.")] = None,
    answer: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ANSWER]...",
            help="Its right label, then any NAME=VALUE; or the answer as JSON.",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Labelled texts, as `harvest` drafts them."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take this text's correction out.")] = False,
    model: shared.Model = None,
    lang: Annotated[str | None, typer.Option(metavar="CODE", help="The text's language.")] = None,
) -> None:
    """Add an example, if the gate still holds with it and no case breaks. Exits 1 if not."""
    from fullcount.cli.outputs import note, say
    from fullcount.core.numbers import counted
    from fullcount.core.text import visible
    from fullcount.engine.declaration import opened
    from fullcount.files import cases
    from fullcount.kinds.correcting import Correction, Corrector
    from fullcount.kinds.folder import declare
    from fullcount.report import terminal

    if sum(map(bool, (answer, source, undo))) != 1 or bool(text) == bool(source):
        raise InputError("give a TEXT and its ANSWER, a TEXT and --undo, or --from FILE")
    current = opened(declare(feature), model)
    corrector = Corrector(current.folder, lambda: opened(declare(feature), model, like=current))
    shape, notes = current.logic.spec.shape, list[str]()
    if text and undo:
        if not corrector.undo(current, Correction(text, None).id):
            raise InputError(f'{feature}: has no correction for "{text}"')
        say(["The correction is undone."])
        return
    if source:
        added = list(map(Correction.of, cases.read(source, shape, notes)))
    else:
        added = [
            Correction(
                text or "", _expected(answer or [], shape.label_field, shape.has_params), lang
            )
        ]
    note(notes)
    trial = corrector.add(current, added)
    what, cases_run = counted(len(added), "correction"), counted(trial.cases, "case")
    if trial.reasons:
        say(["Nothing was saved:", *(f"  {visible(reason)}" for reason in trial.reasons)])
        say(terminal.aligned([(row.id, row.text, row.why or "") for row in trial.broken]))
        raise typer.Exit(1)
    say([f"Saved {what}. The gate holds on {cases_run}: {len(trial.fixed):,} fixed, none broken."])


def _expected(words: list[str], label_field: str | None, has_params: bool) -> Any:
    if words[0].startswith("{"):
        return _value(" ".join(words))
    label = {label_field: words.pop(0)} if label_field and "=" not in words[0] else {}
    pairs = [word.partition("=") for word in words]
    if odd := [name for name, equals, _ in pairs if not equals]:
        raise InputError(f'"{odd[0]}" must look like NAME=VALUE')
    values = {name: _value(value) for name, _, value in pairs}
    return label | ({"params": values} if has_params and values else values)


def _value(text: str) -> Any:
    """5 and true are JSON's. Anything else is text."""
    try:
        return json.loads(text)
    except ValueError:
        return text

"""fullcount correct"""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fullcount.cli import options as shared
from fullcount.core.console import aligned, note, say
from fullcount.core.errors import FullcountError, InputError
from fullcount.core.numbers import counted
from fullcount.core.shape import Shape
from fullcount.core.text import clip, identity, visible

if TYPE_CHECKING:
    from fullcount.kinds.correcting import Trial
    from fullcount.kinds.corrections import Correction


def correct(
    feature: shared.Folder,
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="What was said.")] = None,
    answer: Annotated[
        list[str] | None,
        Argument(
            metavar="[ANSWER]...",
            help="Its right label, then any NAME=VALUE; or the answer as JSON.",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        Option("--from", metavar="FILE", help="Labelled texts, as `harvest` drafts them."),
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Take this text's correction out.")] = False,
    model: shared.Model = None,
    lang: shared.Lang = None,
    area: Annotated[
        str | None, Option(metavar="NAME", help="The speaker's room, in a home.")
    ] = None,
    earlier: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="The turn that it follows, in a home. Repeat for more."),
    ] = None,
    home_assistant: Annotated[
        str | None,
        Option(
            metavar="URL",
            envvar="HASS_URL",
            help="Check it in this house as it is now, and not in home.json.",
        ),
    ] = None,
) -> None:
    """Add an example, unless that is a real regression or adds a wrong action. Exits 1 if so."""
    from fullcount.engine.declaration import opened
    from fullcount.kinds.correcting import Corrector
    from fullcount.kinds.corrections import Correction
    from fullcount.kinds.folder import declare

    if sum(map(bool, (answer, source, undo))) != 1 or bool(text) == bool(source):
        raise InputError("give a TEXT and its ANSWER, a TEXT and --undo, or --from FILE")
    if source and (area or earlier):
        raise InputError('with --from, each text has its own "area" and "earlier"')
    current = opened(declare(feature), model)
    corrector = Corrector(current.folder, lambda: opened(declare(feature), model, like=current))
    shape, notes = current.logic.spec.shape, list[str]()
    said = Correction(text or "", None, lang, area, earlier or ())
    if undo:
        if not corrector.undo(current, _meant(said, corrector.saved(current))):
            raise InputError(f'{feature}: has no correction for "{text}"')
        say(["The correction is undone.", *_seal_state(feature)])
        return
    if source:
        added = _read(source, shape, notes)
    else:
        expected = _expected(answer or [], shape.label_field, shape.has_params)
        added = [replace(said, expected=expected)]
    home = _house(home_assistant, notes) if home_assistant and current.set_home else None
    note(notes)
    trial = corrector.add(added, home)
    if any(given.id != kept.id for given, kept in zip(added, trial.added, strict=True)):
        note([f"{current.name} learns a text for every room and conversation alike"])
    _show(trial, feature)
    if trial.reasons:
        raise typer.Exit(1)


def _read(source: Path, shape: Shape, notes: list[str]) -> list["Correction"]:
    from fullcount.files import cases
    from fullcount.kinds.corrections import Correction

    blank, added = list[str](), []
    for case in cases.read(source, shape, notes, unfilled=blank):
        if case.expected in (None, {shape.label_field: None}):
            blank.append(case.where)
        else:
            added.append(Correction.of(case))
    if not added:
        raise InputError(f'{source}: no text has its "expected" filled in')
    if blank:
        notes.append(f"{blank[0]}: passed over {counted(len(blank), 'row')} not filled in")
    return added


def _show(trial: "Trial", feature: Path) -> None:

    changes = f"{len(trial.fixed):,} fixed, {len(trial.broken) or 'none'} broken"
    summary = f"Of {counted(trial.cases, 'case')}: {changes}."
    if trial.reasons:
        say(["Nothing was saved:", *(f"  {visible(reason)}" for reason in trial.reasons), summary])
    else:
        say([f"Saved {counted(len(trial.added), 'correction')}. {summary}", *_seal_state(feature)])
    for title, rows in (("Broken:", trial.broken), ("Fixed:", trial.fixed)):
        listed = aligned([(row.id, clip(row.text, 56), row.why or "") for row in rows])
        say([title, *listed] if rows else [])


def _seal_state(feature: Path) -> list[str]:
    from fullcount.engine import seal
    from fullcount.kinds.folder import declare

    if not (feature / seal.FILE).exists():
        return []
    try:
        seal.check(declare(feature))
    except InputError as error:
        return [visible(str(error))]
    return ["The seal is renewed."]


def _meant(said: "Correction", saved: list["Correction"]) -> str:
    """The id of the correction to undo. Its situation need not be given, if it is the only one."""
    from fullcount.engine.examples import situation

    given = situation(said.meta)
    found = {
        one.id: one
        for one in saved
        if identity(one.text) == identity(said.text)
        and all(situation(one.meta).get(key) == value for key, value in given.items())
    }
    if said.id not in found and len(found) > 1:
        choices = (json.dumps(one.meta, ensure_ascii=False) for one in found.values())
        asked = f'"{said.text}" has several corrections; say which with --lang, --area or --earlier'
        raise InputError.listing([asked, *choices])
    return said.id if said.id in found else next(iter(found), said.id)


def _house(url: str, notes: list[str]) -> dict[str, Any] | None:
    from fullcount.models import home_assistant

    try:
        return home_assistant.read(url).snapshot()
    except FullcountError as error:
        notes.append(f"{error}; checking in home.json instead")
        return None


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

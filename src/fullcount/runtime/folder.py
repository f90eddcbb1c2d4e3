"""Load a feature from its folder."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fullcount.core.errors import InputError, other_format, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.files import settings, toml
from fullcount.runtime import imports, models
from fullcount.runtime.feature import Declaration, Feature, Translate

KINDS = ("intent", "triage", "structured", "watch")
# These say how a feature is judged or its files are read, not how it answers.
_NOT_BEHAVIOUR = {"kind", "gate", "model", "columns", "format"}


def load(
    folder: str | os.PathLike[str],
    *,
    model: str | None = None,
    log: str | os.PathLike[str] | None = None,
    lazy: bool = False,
) -> Feature:
    """The feature in `folder`, ready to call.

    `model` replaces the one in feature.toml. With `log`, each call is appended to that file.
    With `lazy`, the encoder and the model are each loaded by the first call that needs them.
    """
    feature = Feature(declare(Path(folder)), model, Path(log) if log else None)
    if not lazy:
        feature.warm()
    return feature


def declare(path: Path) -> Declaration:
    """Read and check the folder's files. No model is loaded."""
    path = path.expanduser()
    folder = (
        path.parent if path.is_file() and path.name in ("feature.toml", "scenario.json") else path
    )
    if not (folder / "feature.toml").exists():
        if (folder / "scenario.json").exists():
            from fullcount.runtime import scenario

            return scenario.declare(folder)
        lacks = "holds no feature.toml" if folder.is_dir() else "no such folder"
        raise InputError(f"{folder}: {lacks}. To start one, run: fullcount init intent {folder}")
    document = toml.read(folder / "feature.toml")
    kind = kind_of(document)
    if kind == "watch":
        from fullcount.runtime.watch.folder import of_document

        watched = of_document(document)
        return watched.declare(watched.rules(required=False))
    if kind == "intent":
        from fullcount.runtime import intent_folder

        chosen: settings.Common = document.checked(settings.IntentSettings)
        build: Callable[..., Any] = intent_folder.logic
    else:
        from fullcount.runtime import structured_folder

        chosen = document.checked(
            settings.TriageSettings if kind == "triage" else settings.StructuredSettings
        )
        build = structured_folder.logic
    return _declaration(document, chosen, build)


def kind_of(document: toml.Document) -> str:
    version, kind = document.data.get("format", 1), document.data.get("kind")
    if isinstance(version, int) and version > settings.FORMAT:
        newer = other_format(version, settings.FORMAT)
        raise document.error([(["format"], newer)])
    if kind is None:
        near = next((key for key in document.data if key.strip().lower() == "kind"), None)
        hint = (
            f'; did you mean "kind" for "{near}"?' if near else f"; use one of: {', '.join(KINDS)}"
        )
        raise document.error([([near or "kind"], f'"kind" is missing{hint}')])
    name = str(kind).strip().lower()
    if name not in KINDS:
        raise document.error([(["kind"], f'unknown kind "{kind}"{suggest(name, KINDS)}')])
    return name


def _declaration(
    document: toml.Document, chosen: settings.Common, build: Callable[..., Any]
) -> Declaration:
    from fullcount.runtime.workshop import DiskWorkshop

    folder = document.path.parent
    with document.blaming("model"):
        models.engine_of(chosen.model, folder)
    with document.blaming("encoder"):
        workshop = DiskWorkshop(settings.listed(chosen.encoder), folder)
    behaviour = fingerprint(
        chosen.model_dump(mode="json", exclude=_NOT_BEHAVIOUR, exclude_defaults=True)
    )
    logic = build(document, chosen, behaviour, workshop)
    labels = logic.spec.shape.labels
    if unknown := [label for label in chosen.gate.labels if label not in labels]:
        raise document.error(
            (["gate", "labels", label], f'no label is "{label}"{suggest(label, labels)}')
            for label in unknown
        )
    ways: dict[str, dict[str, Translate]] = {"to_english": {}, "from_english": {}}
    for language, table in chosen.translators.items():
        for way, found in ways.items():
            if how := getattr(table, way):
                pair = (language, "en") if way == "to_english" else ("en", language)
                with document.blaming("translators", language, way):
                    found[language.lower()] = _translator(how, pair, folder, chosen.timeout_s)
    return Declaration(
        logic=logic,
        name=folder.resolve().name,
        folder=folder,
        model=chosen.model,
        needs_model=not getattr(logic, "works_alone", True),
        context=chosen.context,
        repack=chosen.repack,
        timeout_s=chosen.timeout_s,
        tool_timeout_s=getattr(chosen, "tool_timeout_s", 10.0),
        language=chosen.language,
        encoders=tuple(workshop.names) if logic.spec.has_fast_stage else (),
        to_english=ways["to_english"],
        from_english=ways["from_english"],
    )


def _translator(
    how: str | list[str], pair: tuple[str, str], folder: Path, timeout_s: float
) -> Translate:
    from fullcount.adapters import translate

    if isinstance(how, list):
        return translate.by_command(how, folder, timeout_s)
    if how == "argos":
        loaded = functools.cache(lambda: translate.by_argos(*pair))
        return lambda text: loaded()(text)
    if ":" not in how:
        raise InputError('a translator is "argos", "file.py:function", or a command as a list')
    function: Translate = imports.find(how, folder)
    return function

"""A feature as its author declared it, before any model is opened."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from fullcount.core.device import Device
from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.core.model import Model
from fullcount.engine import imports, sources
from fullcount.engine.loop import Logic
from fullcount.files.settings import Common
from fullcount.files.toml import Document
from fullcount.models import names as model_names
from fullcount.models.encoder import source as encoder_source

Translate = Callable[[str], str]


class HasDevices(Protocol):
    @property
    def devices(self) -> tuple[Device, ...]: ...

    def set_devices(self, devices: Iterable[Device]) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Declaration:
    logic: Logic
    name: str
    # Where its paths start from, and where its cases are looked for.
    folder: Path
    model: str
    # That model, where a running program has it open. It is borrowed, and never closed.
    in_use: Model | None = None
    needs_model: bool = False
    # A plain function calls whatever model it likes, and none can be named for it.
    has_own_model: bool = False
    context: int = 4096
    repack: bool = False
    timeout_s: float = 60.0
    tool_timeout_s: float = 10.0
    # The language of texts that name none, and the translators by language.
    language: str | None = None
    to_english: Mapping[str, Translate] = field(default_factory=dict)
    from_english: Mapping[str, Translate] = field(default_factory=dict)
    encoders: tuple[str, ...] = ()
    # Any that it runs beside those and the language model, for a seal to hold.
    other_models: tuple[str, ...] = ()
    # What `Feature.set_devices` changes, for a kind that acts on things.
    home: HasDevices | None = None
    # What `Feature.set_home` calls, for a kind that reads a home.json.
    set_home: Callable[[Mapping[str, Any]], None] | None = None
    # Home Assistant's agent that a server gives a text to, if the output says `pass_on`.
    fallback_agent: str | None = None


def declared(
    document: Document, chosen: Common, logic: Logic, encoders: Sequence[str] = ()
) -> Declaration:
    """`logic`, with the model, limits and translators that its feature.toml gives it."""
    folder, labels = document.path.parent, logic.spec.shape.labels
    with document.blaming("model"):
        model_names.engine_of(chosen.model, folder)
    if unknown := [label for label in chosen.gate.labels if label not in labels]:
        raise document.error(
            (["gate", "labels", label], f'no label is "{label}"{suggest(label, labels)}')
            for label in unknown
        )
    ways: dict[str, dict[str, Translate]] = {"to_english": {}, "from_english": {}}
    code: list[str] = []
    for language, table in chosen.translators.items():
        for way, how in table:
            if how:
                pair = (language, "en") if way == "to_english" else ("en", language)
                with document.blaming("translators", language, way):
                    ways[way][language.lower()] = _translator(
                        how, pair, folder, chosen.timeout_s, code
                    )
    if code:
        parts = logic.spec.parts
        code_part = {"code": fingerprint([parts.get("code"), code])}
        logic.spec = replace(logic.spec, parts={**parts, **code_part})
    if logic.spec.has_fast_stage and (weights := encoder_source.parts(encoders)):
        logic.spec = replace(logic.spec, parts={**logic.spec.parts, **weights})
    return Declaration(
        logic=logic,
        name=folder.resolve().name,
        folder=folder,
        model=chosen.model,
        context=chosen.context,
        repack=chosen.repack,
        timeout_s=chosen.timeout_s,
        language=chosen.language,
        encoders=tuple(encoders) if logic.spec.has_fast_stage else (),
        to_english=ways["to_english"],
        from_english=ways["from_english"],
    )


def opened(
    declared: Declaration, model: str | None, like: Declaration | None = None
) -> Declaration:
    """The feature on `model` or else its own, which is opened once for all who use the result.

    `like` is an earlier version of the feature. Its model serves again if it is the same one.
    """
    place = model_names.place(model or declared.model, Path() if model else declared.folder)
    if like and (like.model, like.context) == (place, declared.context):
        return replace(declared, model=place, in_use=like.in_use)
    in_use = model_names.open_model(place, Path(), declared.context, declared.repack)
    return replace(declared, model=place, in_use=in_use)


def _translator(
    how: str | list[str], pair: tuple[str, str], folder: Path, timeout_s: float, code: list[str]
) -> Translate:
    """`code` gains a fingerprint of the user's files that the translator runs."""
    from fullcount.models import translate

    if isinstance(how, list):
        # Only relative names, as a full path is usually an installed program.
        named = (folder / part for part in how if not Path(part).is_absolute())
        code += sources.texts(filter(os.path.isfile, named))
        return translate.by_command(how, folder, timeout_s)
    if how == "argos":
        loaded = functools.cache(lambda: translate.by_argos(*pair))
        return lambda text: loaded()(text)
    if ":" not in how:
        raise InputError('a translator is "argos", "file.py:function", or a command as a list')
    function: Translate = imports.find(how, folder)
    code.append(sources.source_fingerprint(function))
    return function

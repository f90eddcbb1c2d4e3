"""What `fullcount eval` or `ask` was pointed at: a folder, a Feature, or a plain function."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from fullcount.core.errors import InputError, RecordingError
from fullcount.core.model import Prefix
from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.features.loop import Mode, Steps
from fullcount.runtime import imports, models
from fullcount.runtime.feature import Declaration, Feature, declaration_of
from fullcount.runtime.tool_runner import finished

Target = str | os.PathLike[str] | Callable[..., Any]


def resolve(target: Target) -> Declaration:
    if callable(target):
        return _of_object(target, getattr(target, "__name__", "function"), Path())
    name = os.fspath(target)
    if (
        Path(name).exists()
        or not all(part.isidentifier() for part in name.rpartition(":")[2].split("."))
        or ":" not in name
    ):
        from fullcount.runtime.folder import declare

        return declare(Path(name))
    place = name.rpartition(":")[0]
    found = imports.find(name, Path())
    if not callable(found):
        raise InputError(f"{name} is a {type(found).__name__}, not a feature or a function")
    return _of_object(found, name, Path(place).parent if place.endswith(".py") else Path())


def _of_object(thing: Callable[..., Any], name: str, folder: Path) -> Declaration:
    if not isinstance(thing, Feature):
        return Declaration(logic=FunctionLogic(thing), name=name, folder=folder, model="none")
    declared, model, model_folder = declaration_of(thing)
    # Evaluation opens the model itself, and two copies of one may not fit in memory.
    thing.close()
    has_folder = (declared.folder / "feature.toml").exists() or (
        declared.folder / "scenario.json"
    ).exists()
    return replace(
        declared,
        model=models.place(model, model_folder),
        folder=declared.folder if has_folder else folder,
    )


class FunctionLogic:
    """A user's own function of a text, measured as it is."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.spec = Spec(kind="function", parts={"code": imports.source_fingerprint(function)})

    def prefix(self, compact: bool) -> Prefix:
        return Prefix(())

    def fit(self) -> None:
        """Nothing to fit."""

    def fallback(self, text: str) -> Any:
        return None

    def run(self, text: str, mode: Mode) -> Steps:
        yield from ()
        try:
            value = finished(self._function(text))
        except RecordingError:
            raise
        except (Exception, SystemExit) as error:
            is_outage = isinstance(error, ConnectionError)
            reason = f"the function raised {imports.describe(error)}"
            return Outcome(
                "failed", None, "function", cause="outage" if is_outage else "crash", reason=reason
            )
        # A wrapper around a feature may hand on its outcome, fallback and all.
        return (
            replace(value)
            if isinstance(value, Outcome)
            else Outcome("answered", value, "function", attempts=1)
        )

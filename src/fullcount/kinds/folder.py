"""Load a feature from its folder."""

import os
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.engine.declaration import Declaration
from fullcount.engine.feature import Feature, check_seal
from fullcount.files import toml
from fullcount.kinds import kind


def load(
    folder: str | os.PathLike[str],
    *,
    model: str | None = None,
    log: str | os.PathLike[str] | None = None,
    lazy: bool = False,
    sealed: bool = False,
) -> Feature:
    """The feature in `folder`, ready to call.

    `model` replaces the one in feature.toml. With `log`, each call is appended to that file.
    With `lazy`, the encoder and the model are each loaded by the first call that needs them.
    With `sealed`, a feature that differs from its seal.json is refused.
    """
    feature = Feature(declare(Path(folder)), model, Path(log) if log else None)
    if sealed:
        check_seal(feature)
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
            from fullcount.kinds.triage import scenario

            return scenario.declare(folder)
        lacks = "holds no feature.toml" if folder.is_dir() else "no such folder"
        raise InputError(f"{folder}: {lacks}. To start one, run: fullcount init intent {folder}")
    document = toml.read(folder / "feature.toml")
    return kind.named(kind.name_in(document)).declare(document)

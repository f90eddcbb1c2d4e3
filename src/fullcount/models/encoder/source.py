"""Find the encoders that a preset, an `hf:` name or a path stands for, converting each once."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from fullcount.core.errors import FullcountError, InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.models import cache, hub
from fullcount.models.encoder import recipe
from fullcount.models.encoder.recipe import Recipe

# Raise it when the converter's output changes.
_CONVERTER = 1
# Raise it when more of a repository's files come to matter.
_LOOK_UP = 2
# After an `hf:` name, this leaves out the model's prefix.
_BARE = ":bare"
PRESETS = {
    "small": ("hf:sentence-transformers/all-MiniLM-L6-v2",),
    "best": ("hf:sentence-transformers/all-mpnet-base-v2", "hf:intfloat/e5-small-v2:bare"),
    "multilingual": ("hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",),
}
# The preset that goes ahead of another.
QUICKER = {"best": "small"}
_NEEDED = ("config.json", "tokenizer.json", "model.safetensors")

Role = Literal["encoder", "classifier"]


def members(chosen: Sequence[str], folder: Path) -> list[str]:
    """Each as an `hf:` name or a full path."""
    names: list[str] = []
    for name in chosen:
        if name in PRESETS or name.startswith("hf:"):
            names += PRESETS.get(name, [name])
        elif (folder / Path(name).expanduser()).is_dir():
            names.append(str(folder / Path(name).expanduser()))
        else:
            raise InputError(
                f'the encoder "{name}" is not a preset, an hf: name or a folder'
                + suggest(name, PRESETS)
            )
    return names


def parts(names: Sequence[str]) -> dict[str, str]:
    """For a feature's fingerprint: the files of those that are folders, whose name pins nothing."""
    files = [
        (path.relative_to(name).as_posix(), cache.digest(path))
        for name in names
        if not name.startswith("hf:")
        for path in sorted(Path(name).rglob("*"))
        if path.suffix in (".safetensors", ".bin", ".json") and path.is_file()
    ]
    return {"encoder": fingerprint(files)} if files else {}


def locate(name: str, role: Role = "encoder") -> Path:
    from fullcount.models.encoder.session import Session

    return cache.tried(lambda: _found(name, role), Session)


def is_ready(name: str, role: Role = "encoder") -> bool:
    return not name.startswith("hf:") or hub.remembered([role, _LOOK_UP, name]) is not None


def wanted(name: str) -> hub.Files | None:
    """The files that an `hf:` name stands for, unless the encoder is here already."""
    return None if is_ready(name) else _on_hub(name, "encoder")[0]


def _found(name: str, role: Role) -> Path:
    if not name.startswith("hf:"):
        folder = Path(name)
        steps = _steps(name, role, lambda file: folder / file if (folder / file).exists() else None)
        return _converted(folder, steps, role)

    def fetched() -> Path:
        files, steps = _on_hub(name, role)
        return _converted(files.fetch(), steps, role)

    return hub.resolve_once([role, _LOOK_UP, name], fetched, [role, 1, name.removesuffix(_BARE)])


def _on_hub(name: str, role: Role) -> tuple[hub.Files, Recipe]:
    repo = name.removeprefix("hf:").removesuffix(_BARE)
    names = hub.files(repo)
    steps = _steps(name, role, lambda file: hub.download(repo, file) if file in names else None)
    if missing := [needed for needed in _needed(steps) if needed not in names]:
        raise InputError(f"{name} cannot serve as an encoder: it has no {missing[0]}")
    return hub.Files.of(repo, _needed(steps)), steps


def _steps(name: str, role: Role, find: recipe.Find) -> Recipe:
    steps = recipe.read(name, find) if role == "encoder" else Recipe()
    return steps._replace(prefix="") if name.endswith(_BARE) else steps


def _needed(steps: Recipe) -> list[str]:
    return [*_NEEDED, *(f"{layer.folder}/model.safetensors" for layer in steps.dense)]


def _converted(source: Path, steps: Recipe, role: Role) -> Path:
    if missing := [name for name in _needed(steps) if not (source / name).exists()]:
        raise InputError(f"{source} cannot serve as an encoder: it has no {missing[0]}")

    def build(partial: Path) -> None:
        # In a process of its own, so that the memory it takes is all given back.
        command = [
            sys.executable,
            "-P",
            "-m",
            f"{__package__}.convert",
            str(source),
            str(partial),
            role,
            json.dumps(steps),
        ]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            raise FullcountError(done.stdout.strip() or f"{source}: converting the encoder failed")

    key = [_CONVERTER, [cache.stamp(source / name) for name in _needed(steps)]]
    key += [] if steps == Recipe() else [steps]
    key += [] if role == "encoder" else [role]
    return cache.build_once(cache.entry("encoders", key), build)

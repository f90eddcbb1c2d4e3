"""What a preset, an `hf:` name or a path stands for as an encoder or a classifier."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from fullcount.core.errors import FullcountError, InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.models import cache, hub, sources
from fullcount.models.encoder import recipe
from fullcount.models.encoder.recipe import Recipe

# Raise it when the converter's output changes.
_CONVERTER = 2
# Raise it then too, and when more of a repository's files come to matter.
_LOOK_UP = 3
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

Role = Literal["encoder", "entailment"]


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


def serving(role: Role = "encoder") -> sources.Source:
    return sources.Source((role, _LOOK_UP), partial(_on_hub, role), partial(_converted, role))


def locate(name: str, role: Role = "encoder") -> Path:
    return serving(role).locate(name)


def is_ready(name: str, role: Role = "encoder") -> bool:
    return serving(role).is_ready(name)


def _on_hub(role: Role, name: str) -> hub.Files:
    repo, read = name.removeprefix("hf:").removesuffix(_BARE), []
    names = hub.files(repo)

    def find(file: str) -> Path | None:
        if file not in names:
            return None
        read.append(file)
        return hub.download(repo, file)

    needed = _needed(_steps(name, role, find))
    return hub.Files.of(repo, [*needed, *read])


def _steps(name: str, role: Role, find: recipe.Find) -> Recipe:
    steps = recipe.read(name, find) if role == "encoder" else Recipe()
    return steps._replace(prefix="") if name.endswith(_BARE) else steps


def _needed(steps: Recipe) -> list[str]:
    return [*_NEEDED, *(f"{layer.folder}/model.safetensors" for layer in steps.dense)]


def _converted(role: Role, name: str, folder: Path) -> Path:
    steps = _steps(name, role, lambda file: folder / file if (folder / file).exists() else None)

    def build(draft: Path) -> None:
        # In a process of its own, so that the memory it takes is all given back.
        module = [sys.executable, "-P", "-m", f"{__package__}.convert"]
        command = [*module, str(folder), str(draft), role, json.dumps(steps)]
        # NumPy's products round otherwise on more threads, and 8-bit layers magnify that.
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False, env=env)
        if done.returncode:
            raise FullcountError(done.stdout.strip() or f"{folder}: converting the encoder failed")

    files = sources.needed(folder, _needed(steps), "an encoder")
    unusual = [one for one in (steps, role) if one not in (Recipe(), "encoder")]
    return sources.converted("encoders", build, _CONVERTER, files, *unusual)

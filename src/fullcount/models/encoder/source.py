"""Find the encoders that a preset, an `hf:` name or a path stands for, converting each once."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from fullcount.core.errors import FullcountError, InputError, suggest
from fullcount.models import cache, hub

# Raise it when the converter's output changes.
_CONVERTER = 1
PRESETS = {
    "small": ("hf:sentence-transformers/all-MiniLM-L6-v2",),
    "best": ("hf:sentence-transformers/all-mpnet-base-v2", "hf:intfloat/e5-small-v2"),
    "multilingual": ("hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",),
}
_NEEDED = ("config.json", "tokenizer.json", "model.safetensors")
_POOLING = "1_Pooling/config.json"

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


def locate(name: str, role: Role = "encoder") -> Path:
    from fullcount.models.encoder.session import Session

    return cache.tried(lambda: _found(name, role), Session)


def _found(name: str, role: Role) -> Path:
    if name.startswith("hf:"):
        return hub.resolve_once([role, _CONVERTER, name], lambda: _converted(_fetched(name), role))
    return _converted(Path(name), role)


def is_ready(name: str, role: Role = "encoder") -> bool:
    return not name.startswith("hf:") or hub.remembered([role, _CONVERTER, name]) is not None


def _fetched(name: str) -> Path:
    repo = name.removeprefix("hf:")
    names = hub.files(repo)
    if missing := [needed for needed in _NEEDED if needed not in names]:
        raise InputError(f"{name} cannot serve as an encoder: it has no {missing[0]}")
    return hub.download_all(repo, [*_NEEDED, *([_POOLING] if _POOLING in names else [])])


def _converted(source: Path, role: Role) -> Path:
    if missing := [name for name in _NEEDED if not (source / name).exists()]:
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
        ]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            raise FullcountError(done.stdout.strip() or f"{source}: converting the encoder failed")

    key = [_CONVERTER, [cache.stamp(source / name) for name in _NEEDED]]
    key += [] if role == "encoder" else [role]
    return cache.build_once(cache.entry("encoders", key), build)

"""Find the GGUF file that an `hf:` name or a path stands for, downloading and converting once."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fullcount.core.errors import InputError, OutageError
from fullcount.models import cache, hub, progress
from fullcount.models.cache import read_json

# Raise it when the converter's output changes.
_CONVERTER = 1
# Best first: these are quick on a CPU and lose little.
_QUANTISATIONS = ("q4_k_m", "q4_0", "q4_k_s", "q5_k_m", "q8_0", "q6_k", "f16")
_SIDE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_SHARD = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")


def locate(name: str) -> Path:
    from fullcount.models.embedded.engine import STEP, Engine

    return cache.tried(lambda: _found(name), lambda path: Engine(path, STEP, repack=False).close())


def _found(name: str) -> Path:
    if name.startswith("hf:"):
        return hub.resolve_once(["gguf", _CONVERTER, name], lambda: _from_hub(name))
    path = Path(name).expanduser()
    if not path.exists():
        raise InputError(f"{path}: no such model file or folder")
    folder = path.parent if path.suffix == ".safetensors" else path
    if not folder.is_dir():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{path}: is not a GGUF file")
        return path
    if chosen := preferred([file.name for file in folder.glob("*.gguf")]):
        return folder / chosen
    return _converted(folder)


def located(name: str) -> Path | None:
    """Where the model is, if nothing has to be downloaded."""
    if name.startswith("hf:"):
        return hub.remembered(["gguf", _CONVERTER, name])
    path = Path(name).expanduser()
    return path if path.exists() else None


def preferred(names: Sequence[str]) -> str | None:
    models = sorted(n for n in names if n.endswith(".gguf") and "mmproj" not in n.lower())
    ranked = (name for kind in _QUANTISATIONS for name in models if kind in name.lower())
    return next(ranked, models[0] if models else None)


def _from_hub(name: str) -> Path:
    parts = name.removeprefix("hf:").split("/", 2)
    if len(parts) < 2 or not all(parts) or (parts[2:] and not name.endswith(".gguf")):
        raise InputError(f'"{name}" must be hf:owner/repo or hf:owner/repo/file.gguf')
    repo = "/".join(parts[:2])
    if parts[2:]:
        return _download(repo, parts[2])
    names = hub.files(repo)
    if chosen := preferred(names):
        return _download(repo, chosen)
    # Publishers keep their own GGUF files in a second repository with this name.
    with suppress(hub.NotServedError, OutageError):
        if chosen := preferred(hub.files(f"{repo}-GGUF")):
            return _download(f"{repo}-GGUF", chosen)

    from fullcount.models.embedded.convert import check

    shards = [name for name in names if name.endswith(".safetensors") and "/" not in name]
    if not shards or "config.json" not in names:
        raise InputError(f"{name} has neither GGUF nor safetensors weights")
    check(read_json(hub.download(repo, "config.json")), name)
    return _converted(hub.download_all(repo, [*(n for n in _SIDE_FILES if n in names), *shards]))


def _download(repo: str, name: str) -> Path:
    if shard := _SHARD.search(name):
        stem, count = name[: shard.start()], shard.group(1)
        names = [f"{stem}-{index:05}-of-{count}.gguf" for index in range(1, int(count) + 1)]
        return hub.download_all(repo, names) / names[0]
    return hub.download(repo, name)


def _converted(folder: Path) -> Path:
    def build(partial: Path) -> None:
        from fullcount.models.embedded.convert import convert

        progress.say("Converting the model to GGUF; this happens once")
        convert(folder, partial)

    files = sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")])
    key = [_CONVERTER, [cache.stamp(file) for file in files]]
    return cache.build_once(cache.entry("models", key, ".gguf"), build)

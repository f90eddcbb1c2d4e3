"""Find the GGUF file that an `hf:` name or a path stands for, downloading and converting once.

What a name means follows from the repository's files alone, never from what could be downloaded.
"""

import functools
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.models import cache, hub, progress
from fullcount.models.cache import read_json
from fullcount.models.embedded import choice, native

# Raise it when the converter's output changes.
_CONVERTER = 2
# The quantisations that it writes.
_WRITTEN = ("Q4_0", "Q8_0")
_SIDE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_NAME = re.compile(r"hf:([^/:]+/[^/:]+)(?:/(.+\.gguf)|:(\w+))?")


def locate(name: str) -> Path:
    from fullcount.models.embedded.llama_engine import STEP, LlamaEngine

    native.library()  # Nothing is downloaded for an engine that cannot run here.
    return cache.tried(
        lambda: _found(name), lambda path: LlamaEngine(path, STEP, repack=False).close()
    )


def located(name: str) -> Path | None:
    """Where the model is, if nothing has to be downloaded."""
    if name.startswith("hf:"):
        return hub.remembered(["gguf", _CONVERTER, name]) or _kept_from_before(name)
    path = Path(name).expanduser()
    return path if path.exists() else None


def wanted(name: str) -> hub.Files | None:
    """The files that an `hf:` name stands for, unless the model is here already."""
    if located(name):
        return None
    native.library()
    return _on_hub(name)


def parts(path: Path) -> list[Path]:
    """Every file of a model, which is more than one if it is sharded."""
    return [path.with_name(name) for name in choice.shards(path.name)]


def digest(path: Path) -> str:
    digests = [cache.digest(part) for part in parts(path)]
    return fingerprint(digests) if digests[1:] else digests[0]


def origin(path: Path) -> str | None:
    """Who made the file, unless it is the user's own."""
    if path.parent == cache.root() / "models":
        return "converted here"
    return (repo := hub.origin(path)) and f"{repo}/{path.name}"


def parse(name: str) -> tuple[str, str | None, str | None]:
    """The repository, file and quantisation in an `hf:` name. It needs no network."""
    if not (found := _NAME.fullmatch(name)):
        raise InputError(
            f'"{name}" must be hf:owner/repo, hf:owner/repo:Q4_K_M or hf:owner/repo/file.gguf'
        )
    repo, file, quantisation = found.groups()
    if not file and (other := _elsewhere()["unconvertible"].get(repo.lower())):
        raise InputError(f"{name} has no GGUF file, and cannot be converted. Use hf:{other}")
    return repo, file, quantisation and quantisation.upper()


def _found(name: str) -> Path:
    if name.startswith("hf:"):
        return hub.resolve_once(
            ["gguf", _CONVERTER, name],
            lambda: _kept_from_before(name) or _from_hub(name),
            earlier=["gguf", 1, name],
        )
    path = Path(name).expanduser()
    if not path.exists():
        raise InputError(f"{path}: no such model file or folder")
    folder = path.parent if path.suffix == ".safetensors" else path
    if folder.is_dir():
        if not (chosen := choice.preferred(file.name for file in folder.glob("*.gguf"))):
            return _converted(folder)
        path = folder / chosen
    for part in parts(path):
        if not part.exists():
            raise InputError(f"{part}: this shard of the model is missing")
        with part.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{part}: is not a GGUF file")
    return parts(path)[0]


def _kept_from_before(name: str) -> Path | None:
    """A publisher's file that an earlier release chose. An upgrade does not change the weights."""
    path = hub.remembered(["gguf", 1, name])
    return path if path and hub.origin(path) else None


def _from_hub(name: str) -> Path:
    files = _on_hub(name)
    first, folder = next(iter(files.sizes)), files.fetch()
    return folder / first if first.lower().endswith(".gguf") else _converted(folder, parse(name)[2])


def _on_hub(name: str) -> hub.Files:
    """The repository's own GGUF file; else its safetensors; else the publisher's GGUF file."""
    from fullcount.models.embedded import architecture

    repo, file, quantisation = parse(name)
    if file:
        return hub.Files.of(repo, choice.shards(file))
    try:
        names = hub.files(repo)
        if choice.models(names):
            return _chosen(repo, quantisation)
        weights = [one for one in names if re.fullmatch(r"model[^/]*\.safetensors", one)]
        weights = weights or [one for one in names if re.fullmatch(r"[^/]*\.safetensors", one)]
        can_convert = bool(weights) and {*_SIDE_FILES[:3]} <= {*names}
        config = read_json(hub.download(repo, "config.json")) if can_convert else None
    except hub.NotServedError as error:
        if other := _elsewhere()["gated"].get(repo.lower()):
            raise InputError(f"{name} is gated. Use hf:{other}, which needs no account.") from error
        raise
    if config is None:
        obstacle: str | None = "it has no safetensors weights with a tokenizer.json"
    elif quantisation not in (None, *_WRITTEN):
        obstacle = f"only {' and '.join(_WRITTEN)} are made here"
    else:
        obstacle = architecture.obstacle(config) or architecture.tokenizer_obstacle(
            read_json(hub.download(repo, "tokenizer.json"))
        )
    if not obstacle:
        return hub.Files.of(repo, [*(one for one in _SIDE_FILES if one in names), *weights])
    # Publishers keep their own GGUF files in a second repository with this name.
    with suppress(hub.NotServedError):
        if choice.models(hub.files(f"{repo}-GGUF")):
            return _chosen(f"{repo}-GGUF", quantisation)
    other = _elsewhere()["gated"].get(repo.lower())
    raise InputError(
        f"{name} has no GGUF file, and cannot be converted: {obstacle}. "
        + (f"Use hf:{other}" if other else "Name a repository that has one: ")
        + ("" if other else f"https://huggingface.co/models?other=base_model:quantized:{repo}")
    )


def _chosen(repo: str, quantisation: str | None) -> hub.Files:
    names = hub.files(repo)
    if not (chosen := choice.preferred(names, quantisation)):
        kinds = dict.fromkeys(
            choice.quantisation(one).upper() or one for one in choice.models(names)
        )
        raise InputError(f"hf:{repo} has no {quantisation} file; it has {', '.join(kinds)}")
    return hub.Files.of(repo, choice.shards(chosen))


@functools.cache
def _elsewhere() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("elsewhere.toml").read_text(encoding="utf-8"))


def _converted(folder: Path, quantisation: str | None = None) -> Path:
    def build(partial: Path) -> None:
        from fullcount.models.embedded.convert import convert

        progress.say("Converting the model to GGUF; this happens once")
        convert(folder, partial, quantisation)

    files = [*sorted(folder.glob("*.safetensors")), *(folder / name for name in _SIDE_FILES)]
    key = [_CONVERTER, [cache.stamp(file) for file in files if file.exists()], quantisation]
    return cache.build_once(cache.entry("models", key, ".gguf"), build)

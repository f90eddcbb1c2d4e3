"""What an `hf:` name or a path stands for as a GGUF file.

What a name means follows from the repository's files alone, never from what could be downloaded.
"""

import functools
import re
import tomllib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.models import cache, hub, progress, sources
from fullcount.models.cache import read_json
from fullcount.models.embedded import choice, native

# Raise it when the converter's output changes.
_CONVERTER = 2
# The quantisations that it writes.
_WRITTEN = ("Q4_0", "Q8_0")
_SIDE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_NAME = re.compile(r"hf:([^/:]+/[^/:]+)(?:/(.+\.gguf)|:(\w+))?")


def locate(name: str) -> Path:
    native.library()  # Nothing is downloaded for an engine that cannot run here.
    return MODELS.locate(name)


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


def _loadable(name: str, path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path}: no such model file or folder")
    folder = path.parent if path.suffix == ".safetensors" else path
    if folder.is_dir():
        if not (chosen := choice.preferred(file.name for file in folder.glob("*.gguf"))):
            return _converted(folder, parse(name)[2] if name.startswith("hf:") else None)
        path = folder / chosen
    for part in parts(path):
        if not part.exists():
            raise InputError(f"{part}: this shard of the model is missing")
        with part.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{part}: is not a GGUF file")
    return parts(path)[0]


def _on_hub(name: str) -> hub.Files:
    """The repository's own GGUF file; else its safetensors; else the publisher's GGUF file."""
    native.library()
    repo, file, quantisation = parse(name)
    if file:
        return _shards(repo, file)
    other = _elsewhere()["gated"].get(repo.lower())
    try:
        if choice.models(names := hub.files(repo)):
            return _chosen(repo, quantisation)
        if not (obstacle := _obstacle(repo, names, quantisation)):
            beside = [one for one in _SIDE_FILES if one in names]
            return hub.Files.of(repo, [*beside, *_safetensors(names)])
    except hub.NotServedError as error:
        if other:
            raise InputError(f"{name} is gated. Use hf:{other}, which needs no account.") from error
        raise
    # Publishers keep their own GGUF files in a second repository with this name.
    with suppress(hub.NotServedError):
        if choice.models(hub.files(f"{repo}-GGUF")):
            return _chosen(f"{repo}-GGUF", quantisation)
    search = f"https://huggingface.co/models?other=base_model:quantized:{repo}"
    advice = f"Use hf:{other}" if other else f"Name a repository that has one: {search}"
    raise InputError(f"{name} has no GGUF file, and cannot be converted: {obstacle}. {advice}")


def _safetensors(names: Iterable[str]) -> list[str]:
    found = [one for one in names if re.fullmatch(r"[^/]*\.safetensors", one)]
    return [one for one in found if one.startswith("model")] or found


def _obstacle(repo: str, names: Collection[str], quantisation: str | None) -> str | None:
    """Why the repository's weights cannot be converted, found without fetching them."""
    from fullcount.models.embedded import architecture

    if not (_safetensors(names) and {*_SIDE_FILES[:3]} <= {*names}):
        return "it has no safetensors weights with a tokenizer.json"
    config = read_json(hub.download(repo, "config.json"))
    if quantisation not in (None, *_WRITTEN):
        return f"only {' and '.join(_WRITTEN)} are made here"
    return architecture.obstacle(config) or architecture.tokenizer_obstacle(
        read_json(hub.download(repo, "tokenizer.json"))
    )


def _chosen(repo: str, quantisation: str | None) -> hub.Files:
    names = hub.files(repo)
    chosen = choice.preferred(names, quantisation)
    if not (chosen and (quantisation or choice.is_best(chosen))):
        # The files that happen to be downloaded do not show which is the repository's best.
        hub.check_listed(repo, f" hf:{repo}/{choice.preferred(names)} is here, if that will do.")
    if not chosen:
        kinds = dict.fromkeys(
            choice.quantisation(one).upper() or one for one in choice.models(names)
        )
        raise InputError(f"hf:{repo} has no {quantisation} file; it has {', '.join(kinds)}")
    return _shards(repo, chosen)


def _shards(repo: str, file: str) -> hub.Files:
    names = choice.shards(file)
    return hub.Files.of(repo, names)._replace(opened=names[0])


@functools.cache
def _elsewhere() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("elsewhere.toml").read_text(encoding="utf-8"))


def _converted(folder: Path, quantisation: str | None) -> Path:
    def build(partial: Path) -> None:
        from fullcount.models.embedded.convert import convert

        progress.say("Converting the model to GGUF; this happens once")
        convert(folder, partial, quantisation)

    files = [*sorted(folder.glob("*.safetensors")), *(folder / name for name in _SIDE_FILES)]
    held = filter(Path.exists, files)
    return sources.converted("models", build, _CONVERTER, held, quantisation, suffix=".gguf")


MODELS = sources.Source(("gguf", _CONVERTER), _on_hub, _loadable)
located = MODELS.located

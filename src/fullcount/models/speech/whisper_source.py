"""Find the Whisper model that an `hf:` name or a path stands for, converting it once."""

from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.models import cache, hub, progress
from fullcount.models.speech import require
from fullcount.models.speech.whisper import Whisper

# Raise it when the converter's output changes.
_CONVERTER = 1
_NEEDED = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
# A model in CTranslate2's own format has these, and one of the two vocabularies.
_READY = ("config.json", "tokenizer.json", "model.bin")
_BESIDE = ("vocabulary.json", "vocabulary.txt")


def locate(name: str) -> Path:
    require("ctranslate2")
    return cache.tried(lambda: _found(name), lambda folder: Whisper(folder, ["en"], threads=1))


def _found(name: str) -> Path:
    if not name.startswith("hf:"):
        return _converted(Path(name))
    return hub.resolve_once(["whisper", _CONVERTER, name], lambda: _converted(_fetched(name)))


def _fetched(name: str) -> Path:
    repo = name.removeprefix("hf:")
    names = hub.files(repo)
    if "model.bin" in names:
        return hub.Files.of(repo, [*_READY, *(one for one in _BESIDE if one in names)]).fetch()
    return hub.Files.of(repo, _NEEDED).fetch()


def is_ready(name: str) -> bool:
    return not name.startswith("hf:") or hub.remembered(["whisper", _CONVERTER, name]) is not None


def _converted(source: Path) -> Path:
    if (source / "model.bin").exists() and (source / "tokenizer.json").exists():
        return source
    if missing := [name for name in _NEEDED if not (source / name).exists()]:
        raise InputError(f"{source} cannot serve as a recogniser: it has no {missing[0]}")

    def build(partial: Path) -> None:
        from fullcount.models.speech.whisper_convert import convert

        progress.say("Converting the recogniser, once")
        convert(source, partial)

    key = [_CONVERTER, [cache.stamp(source / name) for name in _NEEDED]]
    return cache.build_once(cache.entry("recognisers", key), build)

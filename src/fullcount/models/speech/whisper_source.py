"""What an `hf:` name or a path stands for as a Whisper model."""

from pathlib import Path

from fullcount.models import hub, progress, sources
from fullcount.models.speech import require

# Raise it when the converter's output changes.
_CONVERTER = 1
_NEEDED = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
# A model in CTranslate2's own format has these, and one of the two vocabularies.
_READY = ("config.json", "tokenizer.json", "model.bin")
_BESIDE = ("vocabulary.json", "vocabulary.txt")


def locate(name: str) -> Path:
    require("ctranslate2")
    return RECOGNISERS.locate(name)


def _on_hub(name: str) -> hub.Files:
    repo = name.removeprefix("hf:")
    if "model.bin" in (names := hub.files(repo)):
        return hub.Files.of(repo, [*_READY, *(one for one in _BESIDE if one in names)])
    return hub.Files.of(repo, _NEEDED)


def _loadable(name: str, folder: Path) -> Path:
    def build(partial: Path) -> None:
        from fullcount.models.speech.whisper_convert import convert

        progress.say("Converting the recogniser, once")
        convert(folder, partial)

    if (folder / "model.bin").exists() and (folder / "tokenizer.json").exists():
        return folder
    files = sources.needed(folder, _NEEDED, "a recogniser")
    return sources.converted("recognisers", build, _CONVERTER, files)


RECOGNISERS = sources.Source(("whisper", _CONVERTER), _on_hub, _loadable)

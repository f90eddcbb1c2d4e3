"""From a model's name to the adapter that serves it."""

import re
from pathlib import Path
from typing import Literal

from fullcount.core.errors import InputError
from fullcount.core.model import Model

Engine = Literal["none", "embedded", "ollama", "openai", "replay"]
# The engines that run a language model.
LIVE_ENGINES = ("embedded", "ollama", "openai")

_PATH = re.compile(r"^(?:[./~\\]|[A-Za-z]:[\\/])|\.(?:gguf|safetensors)$", re.IGNORECASE)


def engine_of(name: str, folder: Path) -> Engine:
    """Paths are relative to `folder`."""
    scheme, colon, rest = name.partition(":")
    if not name.strip() or (colon and not rest.strip()):
        raise InputError(f'"{name}" names no model; see docs/models.md')
    if name.lower() == "none":
        return "none"
    for engine in ("ollama", "openai", "replay"):
        if colon and scheme == engine:
            return engine
    is_path = _PATH.search(name) or (not colon and _holds_weights(folder / name))
    return "embedded" if name.startswith("hf:") or is_path else "ollama"


def place(name: str, folder: Path) -> str:
    """The name with any path made whole, so that it means the same from anywhere."""
    engine = engine_of(name, folder)
    if engine == "replay":
        return f"replay:{(folder / Path(name.removeprefix('replay:')).expanduser()).resolve()}"
    if engine == "embedded" and not name.startswith("hf:"):
        return str((folder / Path(name).expanduser()).resolve())
    return "none" if engine == "none" else name


def open_model(name: str, folder: Path, context: int, repack: bool = False) -> Model | None:
    """Nothing is loaded or reached yet. `none` is None."""
    engine = engine_of(name, folder)
    if engine == "embedded":
        from fullcount.models.embedded.model import EmbeddedModel

        return EmbeddedModel(name, place(name, folder), context, repack)
    if engine == "ollama":
        from fullcount.models.ollama import OllamaModel

        return OllamaModel(name, context)
    if engine == "openai":
        from fullcount.models.openai import OpenAIModel

        return OpenAIModel(name)
    if engine == "replay":
        from fullcount.models.recorded import RecordedModel

        return RecordedModel(name, folder / Path(name.removeprefix("replay:")).expanduser())
    return None


def _holds_weights(path: Path) -> bool:
    try:
        return any(file.suffix in (".gguf", ".safetensors") for file in path.iterdir())
    except (OSError, ValueError):
        return False

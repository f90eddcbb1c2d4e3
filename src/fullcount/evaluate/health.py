"""Whether a feature could be run here, found without downloading or loading anything."""

import os
import shutil
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

from fullcount.core.errors import FullcountError, InputError, ModelError
from fullcount.core.version import __version__
from fullcount.engine.declaration import Declaration
from fullcount.engine.driver import check_model, translated
from fullcount.engine.tools import ToolError
from fullcount.evaluate import records
from fullcount.models import cache, progress
from fullcount.models import names as model_names
from fullcount.models.embedded import kernels, native
from fullcount.models.embedded import source as gguf_source
from fullcount.models.encoder import source as encoder_source

# The default encoders and a small language model, converted, take about this much.
_LEAST_FREE_BYTES = 1_000_000_000
_DOWNLOADED = "is downloaded on first use"
_NO_SERVER = {"none": "needs nothing", "function": "is the function's own", "replay": "is readable"}


class Finding(NamedTuple):
    # "later" is something that the first use will do by itself.
    state: Literal["ok", "later", "note", "mend"]
    about: str
    detail: str


def of_installation() -> Iterator[Finding]:
    found = records.Machine.here()
    yield Finding("ok", "installed", f"fullcount {__version__}, Python {found.python}, {found}")
    yield _cache()


def of_models(declared: Declaration, names: Sequence[str]) -> Iterator[Finding]:
    """Its encoders, its translators, and its language model or those named in its place."""
    for name in declared.encoders:
        runtime = f" (onnxruntime {metadata.version('onnxruntime')})"
        yield of_download("encoder", name, encoder_source.is_ready(name), runtime)
    for language, translate in declared.to_english.items():
        try:
            translated(translate, "1")
            yield Finding("ok", "translator", f"{language} to English runs")
        except (InputError, ToolError) as error:
            yield Finding("mend", "translator", str(error))
    for name in names or [declared.model]:
        try:
            place = model_names.place(name, Path() if names else declared.folder)
            yield from _model(declared, name, place)
        except FullcountError as error:
            yield Finding("mend", "model", str(error))


def of_download(role: str, name: str, is_ready: bool, remark: str = "") -> Finding:
    if is_ready:
        return Finding("ok", role, f"{name} is cached{remark}")
    return Finding("later", role, f"{name} {_DOWNLOADED}")


def _cache() -> Finding:
    root = cache.root()
    nearest = next(folder for folder in (root, *root.resolve().parents) if folder.exists())
    if not os.access(nearest, os.W_OK):
        return Finding("mend", "cache", f"{root} cannot be written; set FULLCOUNT_CACHE")
    free = shutil.disk_usage(nearest).free
    detail = f"{root}, {progress.size(free)} free"
    if free < _LEAST_FREE_BYTES:
        return Finding("note", "cache", f"{detail}; a new model needs more, or FULLCOUNT_CACHE")
    return Finding("ok", "cache", detail)


def _model(declared: Declaration, name: str, place: str) -> Iterator[Finding]:
    if model_names.engine_of(place, Path()) != "embedded":
        info = check_model(declared, place)
        where = _NO_SERVER.get(info.engine) or f"answers at {info.details['server']}"
        yield Finding("ok", "model", f"{name} {where}")
        if cloud := info.details.get("cloud"):
            yield Finding("note", "model", f"{name} is a cloud model: every text goes to {cloud}")
        served = info.details.get("id")
        if served and served.removesuffix(":latest") != place.removeprefix("openai:"):
            yield Finding("note", "model", f"the server has only {served}, which would answer")
        return
    try:
        device = "a GPU" if native.library().llama_supports_gpu_offload() else "the CPU"
        first = "ONNX Runtime where the model allows, else " * kernels.tries_onnx()
        yield Finding("ok", "engine", f"{first}llama.cpp (xllamacpp {native.RELEASE}) on {device}")
    except ModelError as error:
        yield Finding("mend", "engine", str(error))
    if path := gguf_source.located(place):
        detail = f"{name} is cached at {path}" if name.startswith("hf:") else f"{path} is there"
        origin = gguf_source.origin(path)
        yield Finding("ok", "model", f"{detail} ({origin})" if origin else detail)
        yield from _memory(path)
    elif name.startswith("hf:"):
        gguf_source.parse(name)
        yield Finding("later", "model", f"{name} {_DOWNLOADED}, which needs the network")
    else:
        yield Finding("mend", "model", f"{place}: no such model file or folder")


def _memory(path: Path) -> Iterator[Finding]:
    """Every token reads all the weights, so those that do not fit are read from disk each time."""
    size = sum(part.stat().st_size for part in gguf_source.parts(path) if part.is_file())
    if (memory := records.Machine.here().memory_gib) and size > memory * 2**30:
        detail = f"the model takes {progress.size(size)}, and this machine has {memory} GiB"
        yield Finding("mend", "memory", f"{detail}; docs/models.md names smaller ones")

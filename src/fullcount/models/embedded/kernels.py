"""Choose the engine for a GGUF file."""

import logging
import os
from pathlib import Path

from fullcount.core.errors import FullcountError, InputError
from fullcount.models import cache
from fullcount.models.embedded import native, source
from fullcount.models.embedded.engine import Engine
from fullcount.models.embedded.llama_engine import LlamaEngine

# Raise it when the graph changes, or which files have one.
GRAPH = 1
_LOG = logging.getLogger("fullcount")


def tries_onnx() -> bool:
    """ONNX Runtime is quicker on a processor, and llama.cpp runs every model, also on a GPU."""
    chosen = os.environ.get("FULLCOUNT_KERNELS") or "auto"
    if chosen not in ("auto", "llama.cpp"):
        raise InputError(f'FULLCOUNT_KERNELS is "{chosen}"; it must be auto or llama.cpp')
    return chosen == "auto" and not native.library().llama_supports_gpu_offload()


def open_engine(path: Path, context: int, repack: bool) -> Engine:
    if tries_onnx():
        folder = cache.entry("graphs", [GRAPH, source.digest(path)])
        try:
            cache.build_once(folder, lambda draft: _convert(path, draft))
        except FullcountError as error:
            # A damaged file is refused here too, in llama.cpp's words.
            engine = LlamaEngine(path, context, repack)
            _LOG.warning("%s; the model runs on llama.cpp's slower kernels", error)
            return engine
        if (folder / "decoder.json").exists():
            from fullcount.models.embedded.onnx_engine import OnnxEngine

            return OnnxEngine(path, folder, context, repack)
    return LlamaEngine(path, context, repack)


def _convert(path: Path, folder: Path) -> None:
    """The folder stays empty for a model that has no graph, so that it is looked at only once."""
    from fullcount.models.embedded import decoder_graph

    # llama.cpp says what is wrong with a damaged file.
    LlamaEngine(path, 32, repack=False).close()
    found = decoder_graph.Source(source.parts(path))
    if found.is_supported():
        decoder_graph.convert(found, folder)
    else:
        folder.mkdir()

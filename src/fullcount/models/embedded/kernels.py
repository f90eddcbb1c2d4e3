"""Choose the engine for a GGUF file."""

import logging
import math
import os
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.errors import FullcountError, InputError
from fullcount.core.model import Call
from fullcount.models import cache
from fullcount.models.embedded import native, source
from fullcount.models.embedded.engine import Engine
from fullcount.models.embedded.llama_engine import LlamaEngine
from fullcount.models.embedded.vocabulary import Vocabulary

# Raise it when the graph changes, or which files have one.
GRAPH = 1
# A new graph is held to llama.cpp on this text, after every few tokens of it.
_PROBE = (
    "Sort each request by what it asks for.\n- Turn on the lamp in the hall -> light\n"
    "- How warm will it be on Tuesday? -> weather\n- Set a timer for 12 minutes, please ->"
)
_PROBE_TOKENS, _PROBE_STEP = 64, 8
# Ten times the most that SmolLM2-135M and SmolLM3-3B come to.
_MOST_DIVERGENCE = 0.2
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
    with closing(LlamaEngine(path, _PROBE_TOKENS, repack=False)) as reference:
        found = decoder_graph.Source(source.parts(path))
        expected = _next_tokens(reference) if found.is_supported() else None
    if expected is not None:
        decoder_graph.convert(found, folder)
        if _divergence(path, folder, expected) <= _MOST_DIVERGENCE:
            return
        _LOG.warning("%s loses too much in 8 bits, and runs on llama.cpp's slower kernels", path)
        shutil.rmtree(folder)
    folder.mkdir()


def _divergence(path: Path, folder: Path, expected: Floats) -> float:
    """How far the graph's probabilities are from llama.cpp's: Kullback-Leibler's mean, in nats."""
    from fullcount.models.embedded.onnx_engine import OnnxEngine

    with closing(OnnxEngine(path, folder, _PROBE_TOKENS, repack=False)) as engine:
        return float((np.exp(expected) * (expected - _next_tokens(engine))).sum(axis=1).mean())


def _next_tokens(engine: Engine) -> Floats:
    """The log-probability of every token, at a few places in one text."""
    vocabulary, rows = Vocabulary(engine.model), []
    tokens = [vocabulary.begin] * vocabulary.wants_begin + vocabulary.encode(_PROBE)
    for start in range(0, min(len(tokens), engine.context), _PROBE_STEP):
        engine.read(tokens[start : min(start + _PROBE_STEP, engine.context)], Call(math.inf))
        scores = engine.scores(range(len(vocabulary)))
        rows.append(scores - np.logaddexp.reduce(scores))
    return np.array(rows)

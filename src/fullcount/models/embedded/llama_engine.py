"""Run any GGUF model on llama.cpp's own kernels, on the processor or a GPU."""

import ctypes
import os
import weakref
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.errors import ModelError
from fullcount.models import cores
from fullcount.models.embedded import native
from fullcount.models.embedded.engine import Engine, Tokens

STEP = 32
_GPU_STEP = 512
_NO_MAPPING = _NO_FLASH_ATTENTION = 0


class LlamaEngine(Engine):
    kernels = "llama.cpp"

    def __init__(self, path: Path, context: int, repack: bool) -> None:
        self._lib = lib = native.library()
        self.on_gpu = bool(lib.llama_supports_gpu_offload())
        self.threads = cores.available()
        self.step = _GPU_STEP if self.on_gpu else STEP
        wanted = lib.llama_model_default_params()
        wanted.n_gpu_layers = -1
        # Repacking reorders the weights for this processor, in a copy that takes seconds to make.
        wanted.use_extra_bufts = repack
        if repack:
            wanted.load_mode = _NO_MAPPING
        self.model = native.load_model(path, wanted)
        self.parameters = lib.llama_model_n_params(self.model)
        self.file_type = lib.llama_model_ftype(self.model)

        settings = lib.llama_context_default_params()
        self.context = min(context, lib.llama_model_n_ctx_train(self.model) or context)
        settings.n_ctx, settings.n_batch, settings.n_ubatch = self.context, self.step, self.step
        settings.n_threads = settings.n_threads_batch = self.threads
        settings.no_perf = True
        if not self.on_gpu:
            # For a few tokens after a long prefix, it is three times slower than plain attention.
            settings.flash_attn_type = _NO_FLASH_ATTENTION
        self._context = lib.llama_init_from_model(self.model, settings)
        self._finalize = weakref.finalize(self, _free, lib, self._context, self.model)
        # At exit another thread may still be reading, and the system frees the memory anyway.
        self._finalize.atexit = self.on_gpu
        if not self._context:
            raise ModelError(f"{path}: no room for a context of {context} tokens: {native.cause()}")
        self._memory = lib.llama_get_memory(self._context)
        self._size = lib.llama_vocab_n_tokens(lib.llama_model_get_vocab(self.model))
        self._window: int = lib.llama_model_n_swa(self.model)
        self.is_recurrent = bool(
            lib.llama_model_is_recurrent(self.model) or lib.llama_model_is_hybrid(self.model)
        )
        self.tokens = []

    def rewind(self, length: int) -> bool:
        """A recurrent model can never go on from an earlier place. One with a sliding window needs
        the window before that place, and a saved state holds only the window before its own end.
        """
        if 0 < length == len(self.tokens):
            return True
        oldest = self._lib.llama_memory_seq_pos_min(self._memory, 0)
        lacks_window = self._window and oldest > max(0, length - self._window + 1)
        if lacks_window or not self._lib.llama_memory_seq_rm(self._memory, 0, length, -1):
            self._lib.llama_memory_seq_rm(self._memory, 0, -1, -1)
            self.tokens.clear()
            return False
        del self.tokens[length:]
        return True

    def _read_step(self, tokens: Sequence[int], drafted: int) -> None:
        held = _array(tokens)
        if self._lib.llama_decode(self._context, self._lib.llama_batch_get_one(held, len(tokens))):
            self.rewind(0)
            raise ModelError(f"llama.cpp failed to run the model: {native.cause()}")

    def scores(self, among: Tokens, back: int = 0) -> Floats:
        scores = self._lib.llama_get_logits_ith(self._context, -1)
        return np.ctypeslib.as_array(scores, (self._size,)).take(among)

    def close(self) -> None:
        self._finalize()

    def save(self, path: Path) -> None:
        held, name = _array(self.tokens), os.fsencode(path)
        if not self._lib.llama_state_seq_save_file(self._context, name, 0, held, len(held)):
            raise OSError(native.cause())

    def restore(self, path: Path, tokens: Sequence[int]) -> bool:
        self.rewind(0)
        held, count = _array([0] * len(tokens)), ctypes.c_size_t()
        read = self._lib.llama_state_seq_load_file(
            self._context, os.fsencode(path), 0, held, len(held), ctypes.byref(count)
        )
        if not read or held[: count.value] != list(tokens):
            self.rewind(0)
            return False
        self.tokens = list(tokens)
        return True


def _array(tokens: Sequence[int]) -> ctypes.Array[ctypes.c_int32]:
    return (ctypes.c_int32 * len(tokens))(*tokens)


def _free(lib: ctypes.CDLL, context: int | None, model: int) -> None:
    if context:
        lib.llama_free(context)
    lib.llama_model_free(model)

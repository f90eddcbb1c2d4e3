"""llama.cpp's C interface, as the xllamacpp wheel exports it.

The wheel's Python interface is a whole HTTP server, with no access to logits or saved state.
The structures below follow include/llama.h of one release, so pyproject.toml pins that release.
"""

import ctypes
import functools
import os
from collections import deque
from contextlib import suppress
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int32, c_size_t, c_uint32, c_void_p
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fullcount.core.errors import ModelError
from fullcount.models import processor

RELEASE = "2026.10.11549"
TOKEN_CONTROL, TOKEN_USER_DEFINED = 1 << 3, 1 << 4
_LOG_ERROR = 4
# What the wheel's x86 library is compiled for.
_INSTRUCTIONS = ("avx2", "fma", "f16c", "bmi2")
# How often a waiting thread looks before it sleeps. OpenMP's own 300,000 outlasts a time slice,
# so beside other busy work each thread would hold the core that the one it waits for needs.
_SPINS = "1000"
_INSTEAD = 'Name an Ollama or openai: model instead, or use model = "none".'
# Each system library that the wheel needs, and its package on Debian and on Fedora.
_PACKAGES = {"libgomp.so": ("libgomp1", "libgomp"), "libstdc++.so": ("libstdc++6", "libstdc++")}

_LogCallback = ctypes.CFUNCTYPE(None, c_int32, c_char_p, c_void_p)


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class ModelParams(ctypes.Structure):
    _fields_ = _fields(
        (c_void_p, "devices tensor_buft_overrides"),
        (c_int32, "n_gpu_layers split_mode load_mode lazy_mode main_gpu"),
        (c_void_p, "tensor_split progress_callback progress_callback_user_data kv_overrides"),
        (c_bool, "vocab_only check_tensors use_extra_bufts no_host no_alloc load_mtp"),
    )


class ContextParams(ctypes.Structure):
    _fields_ = _fields(
        (c_uint32, "n_ctx n_batch n_ubatch n_seq_max n_rs_seq n_outputs_max n_outputs_max_per_seq"),
        (c_int32, "n_threads n_threads_batch ctx_type rope_scaling_type pooling_type"),
        (c_int32, "attention_type flash_attn_type"),
        (c_float, "rope_freq_base rope_freq_scale yarn_ext_factor yarn_attn_factor"),
        (c_float, "yarn_beta_fast yarn_beta_slow"),
        (c_uint32, "yarn_orig_ctx"),
        (c_float, "defrag_thold"),
        (c_void_p, "cb_eval cb_eval_user_data"),
        (c_int32, "type_k type_v"),
        (c_size_t, "moe_cache_size"),
        (c_void_p, "abort_callback abort_callback_data"),
        (c_bool, "embeddings offload_kqv no_perf op_offload swa_full kv_unified"),
        (c_void_p, "samplers"),
        (c_size_t, "n_samplers"),
        (c_void_p, "ctx_other"),
    )


class Batch(ctypes.Structure):
    _fields_ = _fields((c_int32, "n_tokens"), (c_void_p, "token embd pos n_seq_id seq_id logits"))


_P, _I, _N, _L = c_void_p, c_int32, c_size_t, ctypes.c_int64
# Each function's result, then its arguments.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "ggml_quantize_chunk": (_N, _I, _P, _P, _L, _L, _L, _P),
    "llama_backend_init": (None,),
    "llama_batch_get_one": (Batch, _P, _I),
    "llama_context_default_params": (ContextParams,),
    "llama_decode": (_I, _P, Batch),
    "llama_free": (None, _P),
    "llama_get_logits_ith": (POINTER(c_float), _P, _I),
    "llama_get_memory": (_P, _P),
    "llama_init_from_model": (_P, _P, ContextParams),
    "llama_log_set": (None, _LogCallback, _P),
    "llama_memory_seq_pos_min": (_I, _P, _I),
    "llama_memory_seq_rm": (c_bool, _P, _I, _I, _I),
    "llama_model_chat_template": (c_char_p, _P, c_char_p),
    "llama_model_default_params": (ModelParams,),
    "llama_model_free": (None, _P),
    "llama_model_ftype": (_I, _P),
    "llama_model_get_vocab": (_P, _P),
    "llama_model_is_hybrid": (c_bool, _P),
    "llama_model_is_recurrent": (c_bool, _P),
    "llama_model_load_from_file": (_P, c_char_p, ModelParams),
    "llama_model_n_ctx_train": (_I, _P),
    "llama_model_n_params": (ctypes.c_uint64, _P),
    "llama_model_n_swa": (_I, _P),
    "llama_state_seq_load_file": (_N, _P, c_char_p, _I, _P, _N, POINTER(_N)),
    "llama_state_seq_save_file": (_N, _P, c_char_p, _I, _P, _N),
    "llama_supports_gpu_offload": (c_bool,),
    "llama_token_to_piece": (_I, _P, _I, c_char_p, _I, _I, c_bool),
    "llama_tokenize": (_I, _P, c_char_p, _I, _P, _I, c_bool, c_bool),
    "llama_vocab_bos": (_I, _P),
    "llama_vocab_eos": (_I, _P),
    "llama_vocab_get_add_bos": (c_bool, _P),
    "llama_vocab_get_attr": (_I, _P, _I),
    "llama_vocab_is_eog": (c_bool, _P, _I),
    "llama_vocab_n_tokens": (_I, _P),
}

_OMP_PAUSE_SOFT = 1

recent_errors: deque[str] = deque(maxlen=4)


@_LogCallback  # type: ignore[untyped-decorator]
def _log(level: int, text: bytes, _: object) -> None:
    if level == _LOG_ERROR:
        recent_errors.append(text.decode(errors="replace").strip())


@functools.cache
def library() -> ctypes.CDLL:
    spec = find_spec("xllamacpp")
    folder = Path(spec.origin).parent if spec and spec.origin else None
    found = next(folder.glob("xllamacpp*.so"), None) if folder else None
    if folder is None or found is None:
        raise ModelError(
            "the embedded engine needs the xllamacpp package, on Linux or macOS. "
            "On Windows, use WSL or name an Ollama model."
        )
    if not any(folder.parent.glob(f"xllamacpp*-{RELEASE}*.dist-info")):
        raise ModelError(f"the embedded engine needs: pip install xllamacpp=={RELEASE}")
    loaded = _opened(found)
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    loaded.llama_log_set(_log, None)
    loaded.llama_backend_init()
    with suppress(AttributeError):  # Only a build with OpenMP has it.
        # A forked child would wait for ever for OpenMP's threads. They start again when needed.
        end_threads = loaded.omp_pause_resource_all
        os.register_at_fork(before=lambda: end_threads(_OMP_PAUSE_SOFT))
    return loaded


def load_model(path: Path, wanted: ModelParams) -> int:
    recent_errors.clear()
    model: int | None = library().llama_model_load_from_file(os.fsencode(path), wanted)
    if not model:
        raise ModelError(f"{path}: llama.cpp cannot load it: {cause()}")
    return model


def cause() -> str:
    """What llama.cpp said of its last failure."""
    return next(iter(recent_errors), "no reason given")


def _opened(path: Path) -> ctypes.CDLL:
    if missing := processor.lacking(_INSTRUCTIONS):
        raise ModelError(
            f"the embedded engine needs {', '.join(missing)}, which this processor lacks. "
            f"{_INSTEAD} {processor.PASS_THROUGH}"
        )
    # OpenMP reads it once, as it loads. The programs that this one starts do not inherit it.
    is_users_choice = "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ
    if not is_users_choice:
        os.environ["GOMP_SPINCOUNT"] = _SPINS
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        mends = (
            f"Run: apt install {debian} (on Fedora, dnf install {fedora})"
            for name, (debian, fedora) in _PACKAGES.items()
            if name in str(error)
        )
        mend = next(mends, _INSTEAD)
        raise ModelError(f"the embedded engine cannot be loaded: {error}. {mend}") from error
    finally:
        if not is_users_choice:
            del os.environ["GOMP_SPINCOUNT"]

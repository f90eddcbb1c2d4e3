"""Choose one model among a repository's or a folder's GGUF files."""

import re
from collections.abc import Iterable

# Best first: these are quick on a CPU and lose little. Unquantised weights come after all others.
_BEST = ("q4_k_m", "q4_0", "q4_k_s", "q4", "iq4", "q5_k_m", "q5", "q8_0", "q8", "q6", "q3", "iq3")
_FLOATS = ("f16", "fp16", "bf16", "f32", "fp32")
_QUANTISATION = re.compile(
    r"(?<![a-z0-9])([it]?q\d(?:_(?:\d|k|[sml]|x+[sl]|nl))*|b?fp?(?:16|32)|mxfp4)(?![a-z0-9])"
)
# Projectors for images, drafts for speculative decoding, and statistics for quantising.
_NO_MODEL = re.compile(
    r"mmproj|(?:^|/)(?:mtp|eagle3|dflash|draft)[-_./]|(?:^|/)imatrix[^/]*$|[-_.]imatrix\.gguf$"
)
_SHARD = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")


def models(names: Iterable[str]) -> list[str]:
    """The files that a model can be loaded from, best first."""
    found = {shards(name)[0] for name in names if name.lower().endswith(".gguf")}
    return sorted((name for name in found if _is_model(name)), key=_rank)


def preferred(names: Iterable[str], wanted: str | None = None) -> str | None:
    """The best file, or the best in the quantisation `wanted`."""
    fitting = (name for name in models(names) if not wanted or quantisation(name) == wanted.lower())
    return next(fitting, None)


def is_best(name: str) -> bool:
    """Whether no other quantisation would be chosen before this file's."""
    return quantisation(name) == _BEST[0]


def quantisation(name: str) -> str:
    """What a file's name says of it, in lower case; empty if nothing."""
    return str((_QUANTISATION.findall(name.lower()) or [""])[-1])


def shards(name: str) -> list[str]:
    """All the files of the model that this file is part of, in order."""
    if not (shard := _SHARD.search(name)):
        return [name]
    stem, count = name[: shard.start()], shard.group(1)
    return [f"{stem}-{at:05}-of-{count}.gguf" for at in range(1, int(count) + 1)] or [name]


def _is_model(name: str) -> bool:
    found = _NO_MODEL.search(name.lower())
    # "m-Q4_K_M-imatrix.gguf" is a model that was quantised with such statistics.
    return not found or (
        found.group().endswith("imatrix.gguf") and quantisation(name)[:1] in ("q", "i")
    )


def _rank(name: str) -> tuple[int, int, str]:
    kind = quantisation(name)
    if kind in _FLOATS:
        return len(_BEST) + 1 + _FLOATS.index(kind), len(name), name
    family = kind.partition("_")[0]
    place = next((at for at, best in enumerate(_BEST) if best in (kind, family)), len(_BEST))
    # Q4_0_4_4 and the like are layouts that llama.cpp no longer reads.
    return (len(_BEST) + 9 if re.search(r"_\d_\d", kind) else place), len(name), name

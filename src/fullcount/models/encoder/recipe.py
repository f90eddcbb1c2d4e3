"""What a sentence-transformers model does around its network: prefix, pooling and Dense layers."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fullcount.core.errors import InputError
from fullcount.models.cache import read_json

# Each pooling that is honoured, by its names in sentence-transformers 6 and before.
_POOLINGS = {
    "mean": "mean", "mean_tokens": "mean", "cls": "first", "cls_token": "first",
    "max": "max", "max_tokens": "max", "lasttoken": "last",
}  # fmt: skip
_ORDER = re.compile(r"Transformer (Pooling (Dense )*)?(Normalize )?")
_USUAL_MODULES = [{"type": "Transformer"}, {"type": "Pooling", "path": "1_Pooling"}]
# Prefixes that only a model's card gives, by the name of its repository or folder.
_PREFIXES = {re.compile(r"(?i)(?:^|[-_])e5-(?:small|base|large)(?!.*instruct)"): "query: "}

# Gives the path of one of a model's files, or None if it has no such file.
Find = Callable[[str], Path | None]


class Dense(NamedTuple):
    folder: str
    has_tanh: bool


class Recipe(NamedTuple):
    pooling: str = "mean"
    prefix: str = ""
    dense: tuple[Dense, ...] = ()


def read(name: str, find: Find) -> Recipe:
    """Whatever cannot be honoured is refused. It needs none of the weights."""

    def settings(file: str) -> Any:
        return read_json(path) if (path := find(file)) else {}

    try:
        return _recipe(name, settings)
    except (AttributeError, LookupError, TypeError) as error:
        raise _refusal(name, "its modules.json or a module's config.json is malformed") from error


def _recipe(name: str, settings: Callable[[str], Any]) -> Recipe:
    modules = settings("modules.json") or _USUAL_MODULES
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if not _ORDER.fullmatch(" ".join(kinds) + " "):
        raise _refusal(name, f"its modules are {', '.join(kinds)}")
    pooling, prefix, dense = "mean", _prefix(name, settings), []
    for kind, module in zip(kinds, modules, strict=True):
        if kind not in ("Pooling", "Dense"):
            continue
        folder = module["path"]
        if not re.fullmatch(r"\w[\w.-]*", folder):
            raise _refusal(name, f'its module "{folder}" is not in a folder of its own')
        config = settings(f"{folder}/config.json")
        if kind == "Pooling":
            pooling = _pooling(name, config)
            if prefix and config.get("include_prompt") is False:
                raise _refusal(name, "its pooling leaves out the prefix")
            continue
        activation = config.get("activation_function", "Tanh").rpartition(".")[2]
        if activation not in ("Tanh", "Identity") or config.get("use_residual"):
            raise _refusal(name, f"its Dense layer {folder} is not plain, with Tanh or Identity")
        dense.append(Dense(folder, activation == "Tanh"))
    return Recipe(pooling, prefix, tuple(dense))


def _pooling(name: str, config: dict[str, Any]) -> str:
    flag = "pooling_mode_"
    flagged = [key.removeprefix(flag) for key, on in config.items() if on and key.startswith(flag)]
    modes = config.get("pooling_mode") or flagged or "mean"
    modes = [modes] if isinstance(modes, str) else modes
    if len(modes) > 1 or modes[0] not in _POOLINGS:
        raise _refusal(
            name, f"it pools by {' and '.join(modes)}, not by mean, cls, max or lasttoken"
        )
    return _POOLINGS[modes[0]]


def _prefix(name: str, settings: Callable[[str], Any]) -> str:
    """Texts are compared with others like them, so all get the same one."""
    config = settings("config_sentence_transformers.json")
    prompts = config.get("prompts") or {}
    own = prompts.get(config.get("default_prompt_name"))
    known = (prefix for named, prefix in _PREFIXES.items() if named.search(Path(name).name))
    # A prompt for queries alone is for search. With one for passages too, no text goes bare.
    has_both = prompts.get("passage") or prompts.get("document")
    return str(own or (has_both and prompts.get("query")) or next(known, ""))


def _refusal(name: str, reason: str) -> InputError:
    return InputError(f"{name} cannot serve as an encoder: {reason}")

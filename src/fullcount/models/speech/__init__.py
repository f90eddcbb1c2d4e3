"""Audio in, voice detection, recognition and synthesis. Their packages are the speech extra."""

from importlib import import_module
from types import ModuleType

from fullcount.core.errors import InputError


def require(module: str, extra: str = "speech") -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs the {extra} extra, which has {module.partition('.')[0]}. "
            f'In the fullcount folder, run: pip install ".[{extra}]"'
        ) from error

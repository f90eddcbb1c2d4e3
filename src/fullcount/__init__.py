"""Run a feature on a small local model, and measure that same call.

feature = fullcount.load("examples/smart-home")
outcome = feature("hall lamp on")
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fullcount.core.version import __version__ as __version__

if TYPE_CHECKING:
    from fullcount.core.device import Device as Device
    from fullcount.core.errors import FullcountError as FullcountError
    from fullcount.core.outcome import Outcome as Outcome
    from fullcount.engine.feature import Feature as Feature
    from fullcount.kinds.evaluating import assert_passes as assert_passes
    from fullcount.kinds.folder import load as load
    from fullcount.kinds.structured.code import structured as structured
    from fullcount.kinds.watch.events import Alert as Alert
    from fullcount.kinds.watch.events import Notice as Notice
    from fullcount.kinds.watch.listening.watcher import Watcher as Watcher
    from fullcount.kinds.watch.listening.watcher import watch as watch
    from fullcount.kinds.watch.rules import Rule as Rule

# ONNX Runtime and Hugging Face's clients report to their makers unless these are set before they
# load. Here they come before any import of ours, or of a library that we use, and children inherit
# them. ONNX Runtime's own switch comes too late: its import alone stores an id and queues an event.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

# Each is imported when first used, so that the command starts quickly.
_HOMES = {
    "Alert": "kinds.watch.events",
    "Notice": "kinds.watch.events",
    "Rule": "kinds.watch.rules",
    "Watcher": "kinds.watch.listening.watcher",
    "watch": "kinds.watch.listening.watcher",
    "Device": "core.device",
    "Feature": "engine.feature",
    "FullcountError": "core.errors",
    "Outcome": "core.outcome",
    "assert_passes": "kinds.evaluating",
    "load": "kinds.folder",
    "structured": "kinds.structured.code",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fullcount' has no attribute {name!r}")
    return getattr(import_module(f"fullcount.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)

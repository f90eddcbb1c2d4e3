"""Run a feature on a small local model, and measure that same call.

feature = fullcount.load("examples/smart-home")
outcome = feature("hall lamp on")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fullcount.core.version import __version__ as __version__

if TYPE_CHECKING:
    from fullcount.core.errors import FullcountError
    from fullcount.core.outcome import Outcome
    from fullcount.features.intent.catalog import Device
    from fullcount.features.watch.events import Alert, Notice
    from fullcount.features.watch.rules import Rule
    from fullcount.report.assertion import assert_passes
    from fullcount.runtime.feature import Feature
    from fullcount.runtime.folder import load
    from fullcount.runtime.structured_code import structured
    from fullcount.runtime.watch.watcher import Watcher, watch

__all__ = [
    "Alert",
    "Device",
    "Feature",
    "FullcountError",
    "Notice",
    "Outcome",
    "Rule",
    "Watcher",
    "assert_passes",
    "load",
    "structured",
    "watch",
]

# Each is imported when first used, so that the command starts quickly.
_HOMES = {
    "Alert": "features.watch.events",
    "Notice": "features.watch.events",
    "Rule": "features.watch.rules",
    "Watcher": "runtime.watch.watcher",
    "watch": "runtime.watch.watcher",
    "Device": "features.intent.catalog",
    "Feature": "runtime.feature",
    "FullcountError": "core.errors",
    "Outcome": "core.outcome",
    "assert_passes": "report.assertion",
    "load": "runtime.folder",
    "structured": "runtime.structured_code",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fullcount' has no attribute {name!r}")
    return getattr(import_module(f"fullcount.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)

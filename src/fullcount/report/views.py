"""Find the view that suits a run's kind."""

from importlib import import_module
from types import ModuleType

from fullcount.evaluate.store import Run


def of(run: Run, name: str) -> ModuleType:
    return import_module(f"fullcount.{'kinds.watch.views' if run.is_watch else 'report'}.{name}")

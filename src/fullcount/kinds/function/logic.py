"""Call a plain function in the place of a feature's logic."""

import inspect
import re
import socket
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from fullcount.core.context import Context
from fullcount.core.equality import comparison
from fullcount.core.errors import InputError, RecordingError
from fullcount.core.outcome import Cause, Outcome
from fullcount.core.spec import Spec
from fullcount.engine import imports
from fullcount.engine.loop import Logic, Mode, Steps
from fullcount.engine.sources import source_fingerprint
from fullcount.engine.tools import finished
from fullcount.files.settings import GateTable
from fullcount.files.toml import checked

# What clients such as requests, httpx, aiohttp and openai call a server that cannot be reached.
# None of these derives from Python's own ConnectionError.
_UNREACHED = re.compile(r"Connect(ion|or)?(Error|Timeout)|NetworkError|ServiceUnavailable")


class FunctionLogic(Logic):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        score, gate = (_stated(function, name) for name in ("score", "gate"))
        self.spec = Spec(
            kind="function",
            parts={"code": source_fingerprint(function)},
            gate=checked(GateTable, gate, "gate.").gate(),
            scored={path: comparison(how) for path, how in score.items()},
        )

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        yield from ()
        try:
            value = finished(self._function(text))
        except RecordingError:
            raise
        except (Exception, SystemExit) as error:
            cause: Cause = "outage" if _is_outage(error) else "crash"
            reason = f"the function raised {imports.describe(error)}"
            return Outcome("failed", None, "function", cause=cause, reason=reason)
        # A wrapper around a feature may hand on its outcome, fallback and all.
        if isinstance(value, Outcome):
            return replace(value)
        return Outcome("answered", value, "function", attempts=1)


def _stated(function: object, name: str) -> dict[str, Any]:
    """A function has no feature.toml, so its tables are its attributes."""
    table = getattr(function, name, None)
    # Another sort of callable may have a `score` for ends of its own, as a fitted model does.
    if inspect.isfunction(function) and not isinstance(table, Mapping | None):
        raise InputError(f"{function.__name__}.{name} must be a dict, as [{name}] is a table")
    return dict(table) if isinstance(table, Mapping) else {}


def _is_outage(error: BaseException) -> bool:
    """Also where it was raised from one, or holds one as urllib's errors do."""
    seen: list[object] = []
    cause: object = error
    while isinstance(cause, BaseException) and cause not in seen:
        is_named = any(_UNREACHED.search(kind.__name__) for kind in type(cause).__mro__)
        if is_named or isinstance(cause, socket.gaierror):
            return True
        seen.append(cause)
        cause = cause.__cause__ or getattr(cause, "reason", None)
    return False

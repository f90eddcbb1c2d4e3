"""Call a plain function in the place of a feature's logic."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fullcount.core.context import Context
from fullcount.core.errors import RecordingError
from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.engine import imports
from fullcount.engine.loop import Logic, Mode, Steps
from fullcount.engine.sources import source_fingerprint
from fullcount.engine.tool_runner import finished


class FunctionLogic(Logic):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.spec = Spec(kind="function", parts={"code": source_fingerprint(function)})

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        yield from ()
        try:
            value = finished(self._function(text))
        except RecordingError:
            raise
        except (Exception, SystemExit) as error:
            is_outage = isinstance(error, ConnectionError)
            reason = f"the function raised {imports.describe(error)}"
            return Outcome(
                "failed", None, "function", cause="outage" if is_outage else "crash", reason=reason
            )
        # A wrapper around a feature may hand on its outcome, fallback and all.
        return (
            replace(value)
            if isinstance(value, Outcome)
            else Outcome("answered", value, "function", attempts=1)
        )

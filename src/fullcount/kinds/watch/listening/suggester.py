"""Write a suggestion in the judge's process, and give way whenever a window needs the model."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace

from fullcount.core.context import Context
from fullcount.core.outcome import Outcome
from fullcount.engine.driver import Driver
from fullcount.kinds.watch import suggestion
from fullcount.kinds.watch.events import Alert, Notice, Suggestion


class Suggester:
    def __init__(self, driver: Driver, language: str) -> None:
        self._driver, self._language = driver, language
        self._thread = ThreadPoolExecutor(1, "suggestion")
        self._writing: Future[Outcome] | None = None
        self._about: Alert | None = None
        self._halted = threading.Event()

    def answer(self, alert: Alert) -> Suggestion | Notice | None:
        """None until it is written. A first call starts it."""
        if self._writing and self._about == alert:
            if not self._writing.done():
                return None
            outcome, self._writing = self._writing.result(), None
            if outcome.ok:
                return Suggestion(alert=replace(alert, message=outcome.output), at=0.0)
            return unwritten(alert, outcome.discreet_reason or outcome.reason)
        self.halt()
        self._about, self._halted = alert, threading.Event()
        steps = suggestion.asked(alert.rule_text, alert.quote, self._language)
        context = Context(abandoned=self._halted)
        self._writing = self._thread.submit(self._driver.perform, steps, None, context)
        return None

    def halt(self) -> None:
        """Free the model. What was being written starts again when it is next asked for."""
        if self._writing and not self._writing.done():
            self._halted.set()
            wait([self._writing])
            self._writing = None


def unwritten(alert: Alert, reason: str | None) -> Notice:
    detail = f"the alert for {alert.rule} has no message: {reason}"
    return Notice(
        kind="failed", reason="message", detail=detail, at=0.0, window=alert.window, rule=alert.rule
    )

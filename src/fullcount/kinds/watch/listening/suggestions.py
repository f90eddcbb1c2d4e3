"""Have the language model's suggestion follow each alert, while the judge has nothing to do."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from fullcount.kinds.watch.events import Alert, Notice, Suggestion
from fullcount.kinds.watch.listening.worker import Worker


def written(owed: deque[Alert], worker: Worker, now: float = 0.0) -> Iterator[Suggestion | Notice]:
    """Take from `owed` each alert whose suggestion is done. The worker starts on the next."""
    while owed and (answer := worker.suggestion(owed[0])):
        alert, (message, reason) = owed.popleft(), answer
        if message:
            yield Suggestion(alert=replace(alert, message=message), at=now)
        else:
            yield Notice(
                kind="failed", reason="message", at=now, window=alert.window, rule=alert.rule,
                detail=f"the alert for {alert.rule} has no message: {reason}",
            )  # fmt: skip

"""Make a call for HTTP or Wyoming: the same `Driver.run` that evaluation measures."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.errors import BusyError, FullcountError
from fullcount.core.outcome import Outcome
from fullcount.engine.call_log import CallLog
from fullcount.models import cores
from fullcount.serve.model_queue import QueuedModel, QueueFullError
from fullcount.serve.telemetry import PastCall, Telemetry
from fullcount.serve.versions import Version, Versions

# Most calls end sooner than this, and need nobody to watch for their client leaving.
_QUICK_S = 0.1
_KEPT_REFUSALS = 256


class LoadingError(BusyError):
    pass


class ClientLeftError(FullcountError):
    pass


class Service:
    def __init__(self, versions: Versions, log: CallLog | None) -> None:
        self.versions, self._log, self._in_progress = versions, log, 0
        self.telemetry = Telemetry(self._waiting, lambda: self._in_progress)
        # More threads than calls can be waiting for the model, so a quick call always finds one.
        self._threads = ThreadPoolExecutor(QueuedModel.most_calls() + cores.available(), "call")
        # The last calls that needed the model when its queue was full.
        self._turned_away: deque[int] = deque(maxlen=_KEPT_REFUSALS)

    def version(self) -> Version:
        if self.versions.current is None:
            raise LoadingError("the feature is still loading")
        return self.versions.current

    async def call(
        self, text: str, context: Context, client_left: Callable[[], Awaitable[object]]
    ) -> PastCall:
        """`client_left` returns when the client has gone, and the call is then given up."""
        version, arrived, abandoned = self.version(), time.monotonic(), threading.Event()
        if self._in_progress >= limits.CALLS.most:
            raise BusyError(f"the server is busy: {limits.CALLS.breach()}")
        key = hash((id(version), text, context.language, context.area, context.conversation))
        if key in self._turned_away and self._waiting() >= limits.MODEL_QUEUE.most:
            # Its retry would cost the fast stage's work again, only to be refused again.
            raise QueueFullError
        timed = replace(context, deadline=arrived + version.declared.timeout_s, abandoned=abandoned)
        self._in_progress += 1
        work = asyncio.get_running_loop().run_in_executor(
            self._threads, self._run, version, text, timed
        )
        work.add_done_callback(self._ended)
        try:
            if not (await asyncio.wait([work], timeout=_QUICK_S))[0]:
                leaving: asyncio.Future[Any] = asyncio.ensure_future(client_left())
                await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
                leaving.cancel()
        finally:
            abandoned.set()
        if not work.done():
            raise ClientLeftError("the client left")
        if isinstance(work.exception(), QueueFullError):
            self._turned_away.append(key)
        seconds = time.monotonic() - arrived
        return self.telemetry.add(text, context, work.result(), version.presenter, seconds)

    def _run(self, version: Version, text: str, context: Context) -> Outcome:
        if time.monotonic() > context.deadline or (
            context.abandoned and context.abandoned.is_set()
        ):
            raise BusyError("the call's time ran out before it could begin")
        outcome = version.driver.run(text, context)
        if self._log:
            self._log.add(text, context.language, outcome)
        return outcome

    def _ended(self, work: "asyncio.Future[Outcome]") -> None:
        self._in_progress -= 1
        # Looked at, so that asyncio does not log the error of a call whose client has left.
        if not work.cancelled():
            work.exception()

    def _waiting(self) -> int:
        model = self.versions.declared.in_use
        return model.waiting if isinstance(model, QueuedModel) else 0

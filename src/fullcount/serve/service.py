"""Make a call for HTTP or Wyoming: the same `Driver.run` that evaluation measures."""

import asyncio
import threading
import time
from contextlib import suppress
from dataclasses import replace

from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.errors import BusyError, FullcountError
from fullcount.core.outcome import Outcome
from fullcount.engine.call_log import CallLog
from fullcount.engine.loop import with_fallback
from fullcount.models import cores
from fullcount.serve import threads
from fullcount.serve.model_queue import MOST_CALLS, QueuedModel, QueueFullError
from fullcount.serve.shedding import Caller, Shedding
from fullcount.serve.telemetry import PastCall, Telemetry
from fullcount.serve.versions import Version, Versions

# Most calls end sooner than this, and need nobody to watch for their client leaving.
_QUICK_S = 0.1
# A call that waits for a model ends by itself at its deadline, and gets this long to say so.
_LATE_S = 0.5
# The longest that an answer can take, beyond the feature's `timeout_s`.
OVERRUN_S = 2 * _LATE_S
# A call that nobody waits for is stopped after this, as it may be loading what the next needs.
_LEFT_ALONE_S = 3
# A call that has had no thread for this long shows that they are all held up.
_STALLED_S = 2
_NEVER_BEGAN = "the call's time ran out before it could begin"


class LoadingError(BusyError):
    pass


class ClientLeftError(FullcountError):
    pass


class Service:
    def __init__(self, versions: Versions, log: CallLog | None) -> None:
        self.versions, self._log, self._in_progress = versions, log, 0
        self.telemetry = Telemetry(self._waiting, lambda: self._in_progress)
        # More threads than calls can be waiting for the model, so a quick call always finds one.
        self._threads = threads.Pool(MOST_CALLS + cores.available())
        self._shedding = Shedding()

    def version(self) -> Version:
        if self.versions.current is None:
            raise LoadingError("the feature is still loading")
        return self.versions.current

    def status(self) -> str:
        if self.versions.current is None:
            return "loading"
        is_stalled = self._threads.stuck() or self._threads.longest_wait_s() > _STALLED_S
        return "stalled" if is_stalled else "ready"

    async def wind_down(self) -> None:
        """Give the calls whose clients have left a moment to notice it."""
        until = time.monotonic() + _LATE_S
        while self._in_progress and time.monotonic() < until:
            await asyncio.sleep(0.02)

    async def call(self, text: str, context: Context, caller: Caller) -> PastCall:
        """It is given up if the caller leaves."""
        version, arrived, abandoned = self.version(), time.monotonic(), threading.Event()
        if self._in_progress + self._threads.stuck() >= limits.CALLS.most:
            raise BusyError(f"the server is busy: {limits.CALLS.breach()}")
        model = self._model()
        if model and self._in_progress - model.room >= self._shedding.allowance(caller):
            raise QueueFullError
        timed = replace(context, deadline=arrived + version.declared.timeout_s, abandoned=abandoned)
        self._in_progress += 1
        job = self._threads.submit(lambda: self._run(version, text, timed))
        work = asyncio.wrap_future(job)
        work.add_done_callback(self._ended)
        try:
            if not (await asyncio.wait([work], timeout=_QUICK_S))[0]:
                with suppress(TimeoutError):
                    async with asyncio.timeout(timed.deadline + _LATE_S - time.monotonic()):
                        await threads.first_of(work, caller.left())
                    if not work.done():
                        raise ClientLeftError("the client left")
        finally:
            abandoned.set()
            if not (work.done() or job.cancel()):
                asyncio.get_running_loop().call_later(_LEFT_ALONE_S, self._threads.stop, job)
        if job.cancelled():
            raise BusyError(_NEVER_BEGAN)
        if work.done() and isinstance(work.exception(), QueueFullError):
            self._shedding.note_refusal(caller)
        outcome = work.result() if work.done() else await self._overdue(version, text, context)
        self._shedding.note(caller, was_quick=outcome.stage == "fast")
        seconds = time.monotonic() - arrived
        return self.telemetry.add(text, context, outcome, version.presenter, seconds)

    def _run(self, version: Version, text: str, context: Context) -> Outcome:
        if time.monotonic() > context.deadline:
            raise BusyError(_NEVER_BEGAN)
        outcome = version.driver.run(text, context)
        if not (context.abandoned and context.abandoned.is_set()):
            self._record(version, text, context, outcome)
        return outcome

    async def _overdue(self, version: Version, text: str, context: Context) -> Outcome:
        """The fallback, unless that is a user's function and hangs too."""
        allowed, logic = version.declared.timeout_s, version.declared.logic
        reason, ms = f"the call was not done within {allowed:g} s", 1000 * (allowed + _LATE_S)
        late = Outcome(
            "fell_back", None, "fast", sure=False, cause="deadline", reason=reason, ms=ms
        )
        bare = logic.screened(text, context.language or version.declared.language, late)

        def fall_back() -> Outcome:
            outcome = with_fallback(bare, lambda: logic.fallback(text))
            self._record(version, text, context, outcome)
            return outcome

        with suppress(TimeoutError):
            return await asyncio.wait_for(threads.apart(fall_back), _LATE_S)
        return replace(bare, status="failed")

    def _record(self, version: Version, text: str, context: Context, outcome: Outcome) -> None:
        if self._log:
            declared = version.declared
            self._log.add(text, context, outcome, declared.logic.spec.fingerprint, declared.model)

    def _ended(self, work: "asyncio.Future[Outcome]") -> None:
        self._in_progress -= 1
        # Looked at, so that asyncio does not log the error of a call whose client has left.
        if not work.cancelled():
            work.exception()

    def _model(self) -> QueuedModel | None:
        model = self.versions.declared.in_use
        return model if isinstance(model, QueuedModel) else None

    def _waiting(self) -> int:
        return model.waiting if (model := self._model()) else 0

"""Run one session after another on a thread, and keep what they report in one talk."""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from fullcount.core.errors import FullcountError, InputError
from fullcount.core.speech import Final, Partial
from fullcount.core.text import visible
from fullcount.core.threads import in_background
from fullcount.kinds.watch.events import Alert, Notice, Started, Suggestion
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.listening.outlets import Outlets
from fullcount.kinds.watch.listening.rule_file import LiveRules
from fullcount.kinds.watch.listening.session import Models, Session
from fullcount.models import progress
from fullcount.serve import threads
from fullcount.serve.panel.inputs import Input, Valve
from fullcount.serve.panel.talk import Talk

# Audio or a window that has waited this long is worth telling the user about.
_BEHIND_S = 5.0
# No microphone in a room gives exact zeros for this long, unless it is muted or gone.
_SILENT_S = 5.0


class Listener:
    """All but `_hear` runs on the event loop. `on_event` gets times as the talk counts them."""

    def __init__(
        self, models: Models, rules: LiveRules, outlets: Outlets, on_event: Callable[[object], None]
    ) -> None:
        self.models, self.rules, self.outlets = models, rules, outlets
        self.talk = Talk()
        self.input: Input | None = None
        self._on_event, self._loop = on_event, asyncio.get_running_loop()
        self._valve, self._session = Valve(), Session(models, rules)
        self._task: asyncio.Task[None] | None = None
        self._has_started, self._problem = False, ""
        self._news = asyncio.Event()
        outlets.failed = lambda detail: self._loop.call_soon_threadsafe(
            self.take, Notice(kind="failed", reason="delivery", detail=detail, at=0.0)
        )

    @property
    def is_busy(self) -> bool:
        return self._task is not None

    @property
    def state(self) -> str:
        if not self._task:
            return "failed" if self._problem else "stopped"
        if self._valve.is_shut:
            return "finishing"
        if not self._has_started:
            return "loading"
        if self._valve.is_paused:
            return "paused"
        lag = max(self._session.unheard_s, self.talk.unjudged_s)
        return "behind" if lag > _BEHIND_S else "listening"

    @property
    def is_reading(self) -> bool:
        return self.state in ("listening", "behind")

    def status(self) -> dict[str, Any]:
        is_microphone = self.input and self.input.kind in ("browser", "device")
        return {
            "state": self.state,
            "problem": self._problem,
            "input": self.input and {"kind": self.input.kind, "name": self.input.name},
            "level": round(self._valve.level, 2) if self.is_reading else 0,
            "is_silent": self.is_reading and is_microphone and self._valve.silent_s > _SILENT_S,
            "partial": self.talk.partial if self._task else "",
        }

    def load_early(self) -> None:
        """A session meets any fault again, and reports it."""

        def load() -> None:
            self.models.worker.start_if_stopped(self.rules.current)
            self.models.recogniser()

        in_background(load)

    def start(self, source: Input, then: Callable[[], object] = lambda: None) -> None:
        if self._task:
            raise InputError("the watcher is already listening; stop it first")
        self.input, self._has_started, self._problem = source, False, ""
        self._valve, self._session = Valve(), Session(self.models, self.rules)
        self.talk.begin()
        self._task = asyncio.ensure_future(self._run(source, then))

    def pause(self) -> None:
        self._valve.pause()

    def resume(self) -> None:
        self._valve.resume()

    def stop(self) -> None:
        self._session.stop()
        self._valve.shut()

    async def finish(self) -> None:
        """Stop, and wait until the last words are judged."""
        self.stop()
        if self._task and self._has_started:
            await self._task

    def forget(self) -> None:
        if self._task:
            raise InputError("stop listening first")
        self.talk, self._problem = Talk(), ""

    def take(self, event: object, now: float = 0.0) -> None:
        self._has_started |= isinstance(event, Started)
        self.talk.take(event, now)
        is_untimed = isinstance(event, Notice) and not event.at
        shifted = _later(event, self.talk.end if is_untimed else self.talk.offset)
        if isinstance(shifted, Alert):
            self.outlets.send(shifted)
        self.announce()
        self._on_event(shifted)

    def announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def news(self, within_s: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), within_s)

    async def _run(self, source: Input, then: Callable[[], object]) -> None:
        before = len(self.talk.entries)
        try:
            await threads.apart(lambda: self._hear(source))
            if source.path and len(self.talk.entries) == before and not self._valve.is_shut:
                detail = f"{source.name} holds no speech"
                self.take(Notice(kind="failed", reason="empty", detail=detail, at=0.0))
        except Exception as error:
            known = isinstance(error, FullcountError)
            self._problem = str(error) if known else f"the watcher raised {type(error).__name__}"
            if source.path:
                # A dropped file is known by its name, not by where it was put.
                self._problem = self._problem.replace(str(source.path), source.name)
            progress.say(f"error: {visible(self._problem)}")
            self.outlets.stopped(self._problem)
        finally:
            self._valve.shut()
            self._task = None
            then()
            self.announce()

    def _hear(self, source: Input) -> None:
        with closing(source.hear(self._session, self._valve)) as events:
            for event in events:
                self._loop.call_soon_threadsafe(self.take, event, time.time())


def _later(event: object, by: float) -> object:
    match event:
        case Timed(at, Partial() | Final() as heard):
            return Timed(at + by, replace(heard, start=heard.start + by, end=heard.end + by))
        case Alert():
            return replace(event, start=event.start + by, end=event.end + by, at=event.at + by)
        case Suggestion(alert=alert):
            return Suggestion(alert=replace(alert, start=alert.start + by), at=event.at + by)
        case Notice():
            return replace(event, at=event.at + by)
    return event

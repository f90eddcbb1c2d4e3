"""Run one session after another on a thread, and keep what they report in one talk."""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fullcount.core.errors import FullcountError, InputError
from fullcount.core.speech import Final, Partial
from fullcount.core.text import visible
from fullcount.core.threads import in_background
from fullcount.kinds.watch.events import Alert, Notice, Started, Suggestion
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.listening.outlets import Outlets
from fullcount.kinds.watch.listening.session import Session, Setup, Source
from fullcount.models import progress
from fullcount.serve import threads
from fullcount.serve.panel.talk import Talk

# Audio or a window that has waited this long is worth telling the user about.
_BEHIND_S = 5.0
# No microphone in a room gives exact zeros for this long, unless it is muted or gone.
_SILENT_S = 5.0


class Listener:
    """All but `_hear` runs on the event loop. `on_event` gets times as the talk counts them."""

    def __init__(self, setup: Setup, outlets: Outlets, on_event: Callable[[object], None]) -> None:
        self.setup, self.outlets, self.talk = setup, outlets, Talk()
        self._on_event, self._loop = on_event, asyncio.get_running_loop()
        # The one that is running, while there is one.
        self._session: Session | None = None
        self._task: asyncio.Task[None] | None = None
        self._has_started, self._is_stopping, self._problem = False, False, ""
        self._input: dict[str, str] | None = None
        self._news = asyncio.Event()
        outlets.failed = lambda detail: self._loop.call_soon_threadsafe(
            self.take, Notice(kind="failed", reason="delivery", detail=detail, at=0.0)
        )

    @property
    def is_busy(self) -> bool:
        return self._session is not None

    @property
    def state(self) -> str:
        if not self._session:
            return "failed" if self._problem else "stopped"
        if self._is_stopping:
            return "finishing"
        if not self._has_started:
            return "loading"
        if self._session.valve.is_paused:
            return "paused"
        lag = max(self._session.unheard_s, self.talk.unjudged_s)
        return "behind" if lag > _BEHIND_S else "listening"

    @property
    def reading(self) -> str | None:
        """The kind of input that is being read at this moment."""
        is_reading = self.state in ("listening", "behind")
        return self._input["kind"] if self._input and is_reading else None

    def status(self) -> dict[str, Any]:
        valve = self._session.valve if self._session and self.reading else None
        is_microphone = self.reading in ("browser", "device")
        return {
            "state": self.state,
            "problem": self._problem,
            "input": self._input,
            "level": round(valve.level, 2) if valve else 0,
            "is_silent": valve and is_microphone and valve.silent_s > _SILENT_S,
            "partial": self.talk.partial if self._session else "",
        }

    def load_early(self) -> None:
        """A session meets any fault again, and reports it."""

        def load() -> None:
            self.setup.worker.start_if_stopped(self.setup.rules.current)
            self.setup.recogniser()

        in_background(load)

    def start(self, source: Source, then: Callable[[], object] = lambda: None) -> None:
        if self._session:
            raise InputError("the watcher is already listening; stop it first")
        self._has_started, self._is_stopping, self._problem = False, False, ""
        self._session, self._input = Session(self.setup, source), _described(source)
        self.talk.begin()
        self._task = asyncio.ensure_future(self._run(self._session, then))

    def pause(self, is_paused: bool) -> None:
        if self._session:
            self._session.valve.pause(is_paused)

    def stop(self) -> None:
        if self._session:
            self._is_stopping = True
            self._session.valve.shut()

    async def finish(self) -> None:
        """Stop, and wait until the last words are judged."""
        self.stop()
        if self._task and self._has_started:
            await self._task

    def forget(self) -> None:
        if self._session:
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

    async def _run(self, session: Session, then: Callable[[], object]) -> None:
        before, given = len(self.talk.entries), session.source.given
        try:
            await threads.apart(lambda: self._hear(session))
            is_empty = len(self.talk.entries) == before and not self._is_stopping
            if isinstance(given, Path) and is_empty:
                detail = f"{given.name} holds no speech"
                self.take(Notice(kind="failed", reason="empty", detail=detail, at=0.0))
        except Exception as error:
            known = isinstance(error, FullcountError)
            self._problem = str(error) if known else f"the watcher raised {type(error).__name__}"
            if isinstance(given, Path):
                # A dropped file is known by its name, not by where it was put.
                self._problem = self._problem.replace(str(given), given.name)
            progress.say(f"error: {visible(self._problem)}")
            self.outlets.stopped(self._problem)
        finally:
            session.valve.shut()
            self._session = None
            then()
            self.announce()

    def _hear(self, session: Session) -> None:
        with closing(session.events()) as events:
            for event in events:
                self._loop.call_soon_threadsafe(self.take, event, time.time())


def _described(source: Source) -> dict[str, str]:
    if isinstance(source.given, Path):
        return {"kind": "file", "name": source.given.name}
    if source.given is None:
        return {"kind": "device", "name": source.device or ""}
    if callable(source.given):
        return {"kind": "browser", "name": ""}
    return {"kind": "stream", "name": "-"}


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

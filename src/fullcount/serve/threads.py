"""Threads for work that may never end. None of them can keep the process from exiting."""

import asyncio
import ctypes
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from fullcount.core.threads import attempt, in_background

Result = TypeVar("Result")


class Stopped(BaseException):
    """Raised inside work that is stopped. As with Ctrl-C, `except Exception` lets it through."""


class Pool:
    """The standard library's is joined at exit, and has no way to stop work that has begun."""

    def __init__(self, size: int) -> None:
        self._queue = SimpleQueue[tuple[Future[Any], Callable[[], Any]]]()
        self._lock = threading.Lock()
        # When each piece of work that has no thread yet came, oldest first.
        self._waiting: dict[Future[Any], float] = {}
        self._running: dict[Future[Any], threading.Thread] = {}
        self._stopped: list[threading.Thread] = []
        for _ in range(size):
            self._start()

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        future = Future[Result]()
        with self._lock:
            self._waiting[future] = time.monotonic()
        self._queue.put((future, work))
        return future

    def stop(self, future: Future[Any]) -> None:
        """Interrupt it at its next line of Python. A new thread takes its place at once."""
        with self._lock:
            if (thread := self._running.pop(future, None)) is None:
                return
            ident, error = ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Stopped)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, error)
            self._stopped.append(thread)
        future.set_exception(Stopped())
        self._start()

    def stuck(self) -> int:
        """How many that were stopped are still held in native code, such as a read that hangs."""
        with self._lock:
            self._stopped = [thread for thread in self._stopped if thread.is_alive()]
            return len(self._stopped)

    def longest_wait_s(self) -> float:
        with self._lock:
            now = time.monotonic()
            return now - next(iter(self._waiting.values()), now)

    def _start(self) -> None:
        threading.Thread(target=self._serve, name="call", daemon=True).start()

    def _serve(self) -> None:
        with suppress(Stopped):
            while self._do(*self._queue.get()):
                pass

    def _do(self, future: Future[Any], work: Callable[[], Any]) -> bool:
        """Whether this thread still has its place."""
        with self._lock:
            del self._waiting[future]
            if not future.set_running_or_notify_cancel():
                return True
            self._running[future] = threading.current_thread()
        settle = attempt(future, work)
        with self._lock:
            if self._running.pop(future, None) is None:
                return False
        settle()
        return True


async def apart(work: Callable[[], Result]) -> Result:
    """As `asyncio.to_thread`, on a thread of its own."""
    return await asyncio.wrap_future(in_background(work))


async def first_of(work: "asyncio.Future[Any]", *ends: Awaitable[object]) -> None:
    """Wait for `work`, unless one of the `ends` comes first. The work then goes on."""
    waits = [asyncio.ensure_future(one) for one in ends]
    try:
        await asyncio.wait([work, *waits], return_when=asyncio.FIRST_COMPLETED)
    finally:
        for one in waits:
            one.cancel()

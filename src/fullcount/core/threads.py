"""Threads that never hold up the program's end, as an executor's would wait for a slow server."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def attempt(future: Future[Result], work: Callable[[], Result]) -> Callable[[], None]:
    """Do the work, and give what tells `future` how it ended."""
    try:
        return partial(future.set_result, work())
    except BaseException as error:
        return partial(future.set_exception, error)


def in_background(work: Callable[[], Result]) -> Future[Result]:
    future = Future[Result]()
    future.set_running_or_notify_cancel()
    threading.Thread(target=lambda: attempt(future, work)(), daemon=True).start()
    return future


def in_flight(
    work: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    """The results as they finish. No more than `count` are ever taken ahead."""
    waiting = queue.SimpleQueue[list[Item]]()
    finished = queue.SimpleQueue[Future[Result]]()

    def serve() -> None:
        while job := waiting.get():
            future = Future[Result]()
            attempt(future, partial(work, job[0]))()
            finished.put(future)

    for _ in range(count):
        in_background(serve)
    try:
        running = 0
        for item in items:
            if running == count:
                yield finished.get().result()
                running -= 1
            waiting.put([item])
            running += 1
        for _ in range(running):
            yield finished.get().result()
    finally:
        for _ in range(count):
            waiting.put([])

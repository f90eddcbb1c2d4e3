"""Keep several calls in flight."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_flight(
    work: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    """The results as they finish. No more than `count` are ever taken ahead."""
    waiting = queue.SimpleQueue[list[Item]]()
    finished = queue.SimpleQueue[Future[Result]]()

    def serve() -> None:
        while job := waiting.get():
            future = Future[Result]()
            try:
                future.set_result(work(job[0]))
            except BaseException as error:
                future.set_exception(error)
            finished.put(future)

    # Daemons, unlike an executor's threads, so that Ctrl-C does not wait for a slow server.
    for _ in range(count):
        threading.Thread(target=serve, daemon=True).start()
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

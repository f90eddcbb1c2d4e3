"""Calls wait their turn for the language model in a short queue, or are refused at once."""

import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

from fullcount.core import limits
from fullcount.core.errors import BusyError, DeadlineError, OutageError
from fullcount.core.model import Call, Model, ModelInfo, Prefix, Reply, Request

# The embedded engine uses every core for one call. A server can work on a few.
_AT_ONCE_ON_A_SERVER = 4
# How many calls any model has room for, each holding a thread of its caller's.
MOST_CALLS = _AT_ONCE_ON_A_SERVER + limits.MODEL_QUEUE.most
_WAS_BUSY = "the model was busy with other calls"
_LOOK_EVERY_S = 0.02
# The model's threads give way to quick calls, but still get a quarter of a core that is busy.
_NICENESS = 5


class QueueFullError(BusyError):
    def __init__(self) -> None:
        super().__init__(f"the language model is busy: {limits.MODEL_QUEUE.breach()}")


class QueuedModel:
    """It stands in for the model that it wraps."""

    def __init__(self, model: Model) -> None:
        self._model, self.name, self.compact = model, model.name, model.compact
        self._at_once = 1 if model.compact else _AT_ONCE_ON_A_SERVER
        self.room = self._at_once + limits.MODEL_QUEUE.most
        self._threads = ThreadPoolExecutor(self._at_once, "model", initializer=_give_way)
        self._lock, self._prepared, self._admitted = threading.Lock(), set[str](), 0

    @property
    def waiting(self) -> int:
        return max(self._admitted - self._at_once, 0)

    def describe(self) -> ModelInfo:
        """This loads an embedded model, whose own threads then inherit the low priority."""
        return self._threads.submit(self._model.describe).result()

    def prepare(self, prefix: Prefix) -> None:
        """Once for each prompt. Later, a call would wait here for the model, outside the queue."""
        if prefix.digest not in self._prepared:
            self._threads.submit(self._model.prepare, prefix).result()
            self._prepared.add(prefix.digest)

    def reply(self, request: Request, call: Call) -> Reply:
        with self._lock:
            # A call that has begun is not thrown out before its retry or its next question.
            if self.waiting >= limits.MODEL_QUEUE.most and not call.turn:
                raise QueueFullError
            self._admitted += 1
            is_queued = self.waiting > 0
        try:
            future = self._threads.submit(self._model.reply, request, call)
            while not wait([future], _LOOK_EVERY_S).done:
                if call.is_over and future.cancel():
                    raise DeadlineError(_WAS_BUSY)
            return future.result()
        except OutageError as error:
            # Its turn may have come with too little time left even to connect.
            if is_queued and time.monotonic() > call.deadline - _LOOK_EVERY_S:
                raise DeadlineError(_WAS_BUSY) from error
            raise
        finally:
            with self._lock:
                self._admitted -= 1

    def close(self, *, unload: bool = False) -> None:
        self._model.close(unload=unload)


def _give_way() -> None:
    """On Linux each thread has its own priority, and the threads that it starts inherit it."""
    if sys.platform == "linux":
        os.nice(_NICENESS)

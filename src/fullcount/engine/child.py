"""An object in a process of its own, so that its crash is not ours. Calls go there as pickles."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from fullcount.core import errors
from fullcount.core.errors import FullcountError, ModelError
from fullcount.core.forks import PerProcess

Result = TypeVar("Result")

# How long a child whose pipe has failed gets to end by itself, and so give its own status.
_ENDING_S = 2


class DiedError(ModelError):
    pass


class Child:
    """The process starts with the first call, and again with the next after it has ended."""

    def __init__(self, make: Callable[[], object], environment: Mapping[str, str] = {}) -> None:
        """`make` is run there, and gives the object."""
        self._make, self._environment = make, environment
        self._process = PerProcess[subprocess.Popen[bytes] | None](lambda: None)

    @property
    def is_running(self) -> bool:
        process = self._process.value
        return process is not None and process.poll() is None

    def call(
        self, method: Callable[..., Result], *arguments: object, patience_s: float | None = None
    ) -> Result:
        """A FullcountError in the child is raised here. One that takes too long is killed."""
        sent = pickle.dumps((method, arguments))
        if (process := self._process.value) is None or not self.is_running:
            process, sent = self._start(), pickle.dumps(self._make) + sent
        assert process.stdin
        assert process.stdout
        late = threading.Event()

        def give_up() -> None:
            late.set()
            process.kill()

        watchdog = threading.Timer(patience_s or 0, give_up)
        watchdog.daemon = True
        if patience_s is not None:
            watchdog.start()
        try:
            process.stdin.write(sent)
            process.stdin.flush()
            answer: Result = pickle.load(process.stdout)
        # A ValueError is a pipe that another thread has closed.
        except (BrokenPipeError, EOFError, pickle.UnpicklingError, ValueError):
            # One that has only written something unreadable is still running, and is killed.
            with suppress(subprocess.TimeoutExpired):
                process.wait(_ENDING_S)
            self.close()
            status = process.wait()
            how = f"signal {signal.Signals(-status).name}" if status < 0 else f"status {status}"
            how = f"gave no answer in {patience_s:g} s" if late.is_set() else f"ended with {how}"
            raise DiedError(f"the engine's process {how}") from None
        finally:
            watchdog.cancel()
        if isinstance(answer, FullcountError):
            raise answer
        return answer

    def close(self) -> None:
        if process := self._process.value:
            self._process.value = None
            process.kill()
            process.wait()
            for pipe in (process.stdin, process.stdout):
                with suppress(OSError, ValueError):
                    pipe.close()  # type: ignore[union-attr]

    def _start(self) -> "subprocess.Popen[bytes]":
        self.close()
        # Without -P, a file in the current folder could stand in for a module that is imported.
        # In a session of its own, Ctrl-C at the terminal is the parent's alone.
        self._process.value = process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env={**os.environ, **self._environment}, start_new_session=True,
        )  # fmt: skip
        return process


def _serve() -> None:
    """The child's side. It ends when its parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a user's tool prints must stay out of the pipe.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    received = _received()
    made = cache(next(received))
    for method, arguments in received:
        try:
            answer: Any = method(made(), *arguments)
        except FullcountError as error:
            # As the nearest of the common errors, which take nothing but a message.
            common = next(one for one in type(error).__mro__ if one.__module__ == errors.__name__)
            answer = common(str(error))
        with suppress(BrokenPipeError):
            answers.write(pickle.dumps(answer))
            answers.flush()


def _received() -> Iterator[Any]:
    with suppress(EOFError):
        while True:
            yield pickle.load(sys.stdin.buffer)


if __name__ == "__main__":
    _serve()

"""A process that answers questions, one JSON line each way, so that its crash is not ours."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from fullcount.core.errors import (
    DeadlineError,
    FullcountError,
    InputError,
    ModelError,
    OutageError,
    RecordingError,
)
from fullcount.core.forks import PerProcess

# The errors that keep their type on the way to the parent, each before the one that it extends.
_ERRORS = {
    kind.__name__: kind
    for kind in (DeadlineError, OutageError, ModelError, RecordingError, InputError, FullcountError)
}


class DiedError(ModelError):
    pass


class Child:
    """The process starts with the first question, and again with the next after it has ended."""

    def __init__(
        self, module: str, *arguments: str, environment: Mapping[str, str] | None = None
    ) -> None:
        # Without -P, a file in the current folder could stand in for a module that is imported.
        self._command = [sys.executable, "-P", "-m", module, *arguments]
        self._environment = environment or {}
        self._process = PerProcess[subprocess.Popen[str] | None](lambda: None)

    @property
    def is_running(self) -> bool:
        process = self._process.value
        return process is not None and process.poll() is None

    def ask(self, question: object, patience_s: float | None = None) -> Any:
        """A FullcountError in the child is raised here. One that takes too long is killed."""
        if (process := self._process.value) is None or not self.is_running:
            self.close()
            # In a session of its own, Ctrl-C at the terminal is the parent's alone.
            process = self._process.value = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="ascii",
                env={**os.environ, **self._environment}, start_new_session=True,
            )  # fmt: skip
        watchdog = None
        assert process.stdin
        assert process.stdout
        late = threading.Event()

        def give_up() -> None:
            late.set()
            process.kill()

        if patience_s is not None:
            watchdog = threading.Timer(patience_s, give_up)
            watchdog.daemon = True
            watchdog.start()
        raw = ""
        try:
            # A ValueError is a pipe that another thread has closed.
            with suppress(BrokenPipeError, ValueError):
                print(json.dumps(question), file=process.stdin, flush=True)
                raw = process.stdout.readline()
        finally:
            if watchdog:
                watchdog.cancel()
        if not raw.endswith("\n"):
            status = process.wait()
            self.close()
            how = f"signal {signal.Signals(-status).name}" if status < 0 else f"status {status}"
            how = f"gave no answer in {patience_s:g} s" if late.is_set() else f"ended with {how}"
            raise DiedError(f"the engine's process {how}")
        answer = json.loads(raw)
        if "raised" in answer:
            raise _ERRORS[answer["raised"]](answer["message"])
        return answer["answer"]

    def close(self) -> None:
        if process := self._process.value:
            self._process.value = None
            process.kill()
            process.wait()
            for pipe in (process.stdin, process.stdout):
                with suppress(OSError, ValueError):
                    pipe.close()  # type: ignore[union-attr]


def serve(answer: Callable[[Any], object]) -> None:
    """The child's side. It ends when its parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a user's tool prints must stay out of the pipe.
    answers = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    for raw in sys.stdin:
        try:
            reply = {"answer": answer(json.loads(raw))}
        except FullcountError as error:
            known = next(name for name, kind in _ERRORS.items() if isinstance(error, kind))
            reply = {"raised": known, "message": str(error)}
        with suppress(BrokenPipeError):
            print(json.dumps(reply), file=answers, flush=True)

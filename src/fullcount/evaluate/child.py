"""A station in a process of its own, so that a native crash costs one case and no results."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

from fullcount.core import errors
from fullcount.core.errors import FullcountError, ModelError
from fullcount.evaluate.station import Pass, Station, crashed
from fullcount.evaluate.store import Line, encode

# A model that dies this often is not going to get through the cases.
_MOST_CRASHES = 3


class _DiedError(ModelError):
    pass


class ChildStation:
    def __init__(self, target: str, place: str, fingerprint: str) -> None:
        # Without -P, a file in the current folder could stand in for a module that is imported.
        self._command = [sys.executable, "-P", "-m", __name__, target, place, fingerprint]
        self._process: subprocess.Popen[str] | None = None
        self._crashes = 0

    def start(self, planned: Pass) -> Line:
        return self._ask(planned, None)

    def measure(self, planned: Pass, case: Line) -> Line:
        if self._process is None:
            if self._crashes >= _MOST_CRASHES:
                raise ModelError(
                    f"the engine crashed {self._crashes} times, and was not started again"
                )
            self.start(planned)
        try:
            return self._ask(planned, case)
        except _DiedError as error:
            self._crashes += 1
            return crashed(str(error))

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()

    def _ask(self, planned: Pass, case: Line | None) -> Line:
        if self._process is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                self._command, stdin=pipe, stdout=pipe, encoding="ascii"
            )
        process = self._process
        assert process.stdin
        assert process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(encode([planned, case]) + "\n")
            process.stdin.flush()
        raw = process.stdout.readline()
        if not raw.endswith("\n"):
            status = process.wait()
            self.close()
            how = f"signal {signal.Signals(-status).name}" if status < 0 else f"status {status}"
            raise _DiedError(f"the engine's process ended with {how}")
        answer: dict[str, Any] = json.loads(raw)
        if "raised" in answer:
            raise getattr(errors, answer["raised"], FullcountError)(answer["message"])
        return answer


def _serve(target: str, place: str, fingerprint: str) -> None:
    from fullcount.runtime.target import resolve

    # The parent decides what Ctrl-C means. And what a user's tool prints must stay out of the pipe.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    station = None
    for raw in sys.stdin:
        planned, case = json.loads(raw)
        try:
            if station is None:
                declared = resolve(target)
                if declared.logic.spec.fingerprint != fingerprint:
                    raise ModelError("the feature changed while it was being measured")
                station = Station(declared, place)
            answer = station.start(planned) if case is None else station.measure(planned, case)
        except FullcountError as error:
            known = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
            answer = {"raised": known.__name__, "message": str(error)}
        with suppress(BrokenPipeError):
            print(encode(answer), file=answers, flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])

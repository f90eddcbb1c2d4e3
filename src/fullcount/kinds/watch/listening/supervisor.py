"""Keep the judge's worker alive for a session: say when it dies, and start it again."""

import time
from collections.abc import Callable, Sequence

from fullcount.core.errors import FullcountError
from fullcount.kinds.watch.events import Job, JudgeBack, JudgeLost, Notice
from fullcount.kinds.watch.listening.driver import Answers
from fullcount.kinds.watch.listening.worker import Worker
from fullcount.kinds.watch.rules import Rule

# A worker that dies on this many windows in a row is not going to recover.
_MOST_DEATHS = 3


class Supervisor:
    def __init__(
        self, worker: Worker, rules: Callable[[], Sequence[Rule]], give_up: Callable[[], None]
    ) -> None:
        self._worker, self._rules, self._give_up = worker, rules, give_up
        self._deaths, self._may_restart = 0, True

    @property
    def has_given_up(self) -> bool:
        return self._deaths >= _MOST_DEATHS

    def start(self, *, waits: bool) -> None:
        self._worker.start_if_stopped(self._rules())
        if waits:
            self._worker.measure(self._rules())

    def end(self, *, is_whole: bool) -> None:
        """After a whole session, a sound worker is kept for the next."""
        self._may_restart = False
        if self._deaths or not is_whole:
            # It may be in the middle of an answer that nobody will read.
            self._worker.close()

    def answers(self, job: Job) -> Answers:
        began = time.perf_counter()
        if self._may_restart and not self._worker.is_running:
            # It died between windows, so this one need not be lost.
            detail = "the engine's process ended; starting it again"
            yield Notice(kind="worker", reason="died", detail=detail, at=0.0), 0.0
            if not self._restart():
                yield JudgeBack(), time.perf_counter() - began
        waited = time.perf_counter() - began
        result, seconds = self._worker.judge(job)
        seconds += waited
        if not isinstance(result, JudgeLost):
            self._deaths = 0
            yield result, seconds
            return
        self._deaths += 1
        if self._deaths < _MOST_DEATHS:
            yield result, seconds
            began = time.perf_counter()
            if not (failure := self._restart()):
                yield JudgeBack(), seconds + time.perf_counter() - began
                return
            result = failure
        self._deaths = _MOST_DEATHS
        self._give_up()
        yield JudgeLost(result.reason, for_good=True), seconds

    def _restart(self) -> JudgeLost | None:
        """Why it failed, if it did."""
        if not self._may_restart:
            return JudgeLost("the session is over")
        try:
            self._worker.start(self._rules(), waits=False)
        except FullcountError as error:
            self._worker.close()
            return JudgeLost(str(error))
        return None

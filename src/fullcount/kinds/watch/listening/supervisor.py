"""Keep the judge's worker alive for a session: say when it dies, and start it again."""

from collections.abc import Callable, Iterator

from fullcount.core.errors import FullcountError, ModelError
from fullcount.kinds.watch.events import Event, Job, JudgeBack, JudgeLost, Notice
from fullcount.kinds.watch.listening.worker import Worker

# A worker that dies on this many windows in a row is not going to recover.
_MOST_DEATHS = 3


class Supervisor:
    def __init__(self, worker: Worker, give_up: Callable[[], None]) -> None:
        self._worker, self._give_up = worker, give_up
        self._deaths, self._is_over, self._has_given_up = 0, False, False

    def __enter__(self) -> None:
        """For the length of a session. If that ends whole, a sound worker is kept for the next."""

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._is_over = True
        if self._deaths or failure:
            # It may be in the middle of an answer that nobody will read.
            self._worker.close()
        if self._has_given_up and not failure:
            raise ModelError("the judge's worker kept dying, so the watcher stopped")

    def answers(self, job: Job) -> Iterator[Event]:
        if not self._worker.is_running:
            # It died between windows, so this one need not be lost.
            detail = "the engine's process ended; starting it again"
            yield Notice(kind="worker", reason="died", detail=detail, at=0.0)
            if isinstance(back := self._restarted(job), JudgeBack):
                yield back
        result: Event = self._worker.judge(job)[0]
        self._deaths = self._deaths + 1 if isinstance(result, JudgeLost) else 0
        if 0 < self._deaths < _MOST_DEATHS:
            yield result
            result = self._restarted(job)
        if isinstance(result, JudgeLost):
            self._has_given_up, result = True, JudgeLost(result.reason, for_good=True)
            self._give_up()
        yield result

    def _restarted(self, job: Job) -> JudgeBack | JudgeLost:
        if self._is_over:
            return JudgeLost("the session is over")
        try:
            self._worker.start(job.rules, waits=False)
        except FullcountError as error:
            self._worker.close()
            return JudgeLost(str(error))
        return JudgeBack()

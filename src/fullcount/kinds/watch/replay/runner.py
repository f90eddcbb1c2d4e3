"""Replay a run's timeline through the watcher, once for each model and level."""

import time
from collections.abc import Iterator
from contextlib import closing

from msgspec import convert

from fullcount.core.errors import FullcountError, InputError
from fullcount.evaluate.records import End, Halt
from fullcount.evaluate.store import StoreError
from fullcount.kinds.watch.events import Alert, Closed, Decided, Notice
from fullcount.kinds.watch.listening import driver
from fullcount.kinds.watch.listening.worker import JudgeChoice, Worker
from fullcount.kinds.watch.replay import records
from fullcount.kinds.watch.replay.plan import Prepared
from fullcount.models import progress


def measure(prepared: Prepared) -> None:
    """One pass after another, each on a fresh worker. A dead worker ends its pass alone."""
    run = prepared.run
    # Live, the judge has half of the cores. With no audio to hear, it has them all.
    alone = run.header.watch.timeline.origin == "script"
    with run.writer() as write:
        for number, planned in enumerate(run.header.passes if prepared.windows else ()):
            choice = JudgeChoice(planned.place, planned.sensitivity, planned.subject == "feature")
            with closing(Worker(prepared.folder, choice, alone=alone)) as worker:
                try:
                    for event in _replayed(prepared, worker, number):
                        write(event)
                except (InputError, StoreError):
                    raise
                except FullcountError as error:
                    write(Halt(number=number, reason=str(error)))
        write(End.now())


def _replayed(prepared: Prepared, worker: Worker, number: int) -> Iterator[records.WatchEvent]:
    began = time.perf_counter()
    info = convert(worker.start(prepared.rules), records.JudgeInfo)
    yield records.Start(number=number, info=info, load_s=round(time.perf_counter() - began, 2))
    clock = driver.AudioClock(prepared.lines, driver.once(worker.judge))
    label = f"Judging at {prepared.run.header.passes[number].sensitivity}"
    closed = iter(progress.track(range(prepared.windows), prepared.windows, label))
    for action in driver.drive(prepared.folder.machine(prepared.rules), clock):
        if isinstance(action, Closed):
            next(closed, None)
        elif isinstance(action, Decided):
            yield _decision(action, number)
        elif isinstance(action, Alert):
            yield convert({**action.to_json(), "pass": number}, records.StoredAlert)
        elif isinstance(action, Notice):
            yield convert({**action.to_json(), "pass": number}, records.StoredNotice)
    next(closed, None)
    yield records.Done(number=number)


def _decision(decided: Decided, number: int) -> records.Decision:
    job = decided.job
    return records.Decision(
        number=number,
        window=job.window.number,
        began=round(decided.began, 3),
        at=round(decided.at, 3),
        carried=job.carried.text if job.carried else None,
        rulings=list(decided.rulings),
        alerts=[convert(alert.to_json(), records.StoredAlert) for alert in decided.alerts.values()],
    )

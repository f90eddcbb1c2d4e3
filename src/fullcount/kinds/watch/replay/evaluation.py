"""A watch feature is evaluated by replaying one unbroken talk, rather than case by case."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.engine.declaration import Declaration
from fullcount.evaluate.evaluation import Evaluation, Options, Plan, Subject
from fullcount.evaluate.health import Finding
from fullcount.evaluate.records import Header, readable
from fullcount.evaluate.report import Report
from fullcount.evaluate.store import Run
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.replay import health, plan, records, results, runner, scored
from fullcount.kinds.watch.replay import labels as label_files
from fullcount.kinds.watch.replay.options import WatchOptions


class ReplayEvaluation(Evaluation):
    header = records.WatchHeader

    def plan(self, subject: Subject, options: Options) -> Plan:
        declared, own = subject.declared, options.own_as(WatchOptions, subject.declared)
        folder = open_folder(declared.folder).with_me(own.me)
        prepared = plan.prepare(folder, declared.model, options, own.found_in(folder.path))
        return Plan(prepared.run, partial(runner.measure, prepared))

    def resume(self, run: Run[Header], subject: Callable[[], Subject], options: Options) -> Plan:
        raise InputError(
            "a replay cannot start in mid-talk. To spare recognising the audio again, evaluate "
            f"with: --transcript {run.folder / records.TRANSCRIPT}"
        )

    def score(self, run: Run[Header]) -> Report:
        return results.report(scored.score(run))

    def examine(self, declared: Declaration) -> Iterator[Finding]:
        return health.examine(declared)

    def labelled(self, run: Run[Header], labels: Path) -> Mapping[str, bytes]:
        found = scored.score(run)
        checked = label_files.read(labels, found.source.windows, found.header.rules)
        return {records.LABELS: readable(checked)}

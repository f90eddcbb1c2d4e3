"""The judge in a process of its own, so that its crash or hang never stops the listening."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.forks import PerProcess
from fullcount.core.model import Model, ModelInfo
from fullcount.engine.child import Child, DiedError
from fullcount.engine.driver import Driver
from fullcount.files.toml import Document
from fullcount.kinds.watch import glosses, opinion, wording
from fullcount.kinds.watch.events import Alert, Job, Judged, JudgeLost, Notice, Suggestion
from fullcount.kinds.watch.folder import WatchFolder, of_document
from fullcount.kinds.watch.listening.suggester import Suggester, unwritten
from fullcount.kinds.watch.logic import WatchLogic
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.strategies import Level
from fullcount.models import cores, progress
from fullcount.models import names as model_names
from fullcount.models.embedded import source as embedded_source
from fullcount.models.encoder import source as encoder_source

Result = TypeVar("Result")

# A language model is stopped at its deadline. A worker that is this much later has hung.
_GRACE_S = 30.0
# How long a worker may take to start, and how long if it has to download a model first.
_START_S, _DOWNLOAD_S = 600.0, 4 * 3600.0
# The prompts of more rules than this would not all fit in the cache.
_PREPARED_RULES = 32


@dataclass(frozen=True)
class JudgeChoice:
    """Which model judges, how readily, and whether rules are routed first."""

    place: str
    level: Level
    fast: bool = True


def judge_threads() -> int:
    """The recogniser runs at the same time, on the other half."""
    return max(1, cores.available() // 2)


class Worker:
    def __init__(self, folder: WatchFolder, choice: JudgeChoice, *, alone: bool = False) -> None:
        """`alone` gives it every core, for when no audio is being recognised."""
        threads = cores.available() if alone else judge_threads()
        # The settings go as they were read, so that a restart is not changed by a later edit.
        self._child_for: Callable[[Sequence[Rule]], Child] = lambda rules: Child(
            partial(_JudgeProcess, folder.document, choice, rules),
            {"FULLCOUNT_THREADS": str(threads)},
        )
        self._child = self._child_for(())
        # Sessions that share the worker take turns.
        self._turn = PerProcess(threading.RLock)
        # It may be changed at any time, and holds from the next window.
        self.level = choice.level
        self._patience_s = folder.settings.timeout_s + _GRACE_S
        self._wants_messages = folder.settings.messages
        # Whether a suggestion follows each alert. It is known once the worker has started.
        self.suggests = False

    @property
    def is_running(self) -> bool:
        return self._child.is_running

    def start(self, rules: Sequence[Rule], *, waits: bool = True) -> dict[str, Any]:
        """Load the models, and say which they are. If it `waits`, each rule then has its bar."""
        with self._turn.value:
            self.close()
            self._child = self._child_for(rules)
            is_cached = self._child.call(_JudgeProcess.is_cached, patience_s=_START_S)
            patience_s = _START_S if is_cached else _DOWNLOAD_S
            info = self._child.call(_JudgeProcess.load, patience_s=patience_s)
            if waits:
                self.measure(rules)
        is_live = info["engine"] in model_names.LIVE_ENGINES
        self.suggests = self._wants_messages and is_live and "job" in info["details"]
        return info

    def start_if_stopped(self, rules: Sequence[Rule]) -> None:
        with self._turn.value:
            if not self.is_running:
                self.start(rules, waits=False)

    def measure(self, rules: Sequence[Rule]) -> None:
        """Wait until each rule has its own bar."""
        with self._turn.value:
            self._child.call(_JudgeProcess.measure, rules, patience_s=_DOWNLOAD_S)

    def judge(self, job: Job) -> tuple[Judged | JudgeLost, float]:
        """The rulings, and the seconds that they took."""
        began = time.perf_counter()
        result = self._if_running(_JudgeProcess.judge, job, self.level, patience_s=self._patience_s)
        return result, time.perf_counter() - began

    def suggestion(self, alert: Alert) -> Suggestion | Notice | None:
        """None while it is being written. Ask again then."""
        found = self._if_running(_JudgeProcess.suggest, alert, patience_s=_GRACE_S)
        return unwritten(alert, found.reason) if isinstance(found, JudgeLost) else found

    def close(self) -> None:
        self._child.close()

    def _if_running(
        self, method: Callable[..., Result], *arguments: object, patience_s: float
    ) -> Result | JudgeLost:
        try:
            with self._turn.value:
                if not self.is_running:
                    return JudgeLost("the engine's process was stopped")
                return self._child.call(method, *arguments, patience_s=patience_s)
        except DiedError as error:
            return JudgeLost(str(error))


class _JudgeProcess:
    """The other end of a Worker, which holds the models."""

    def __init__(self, document: Document, choice: JudgeChoice, rules: Sequence[Rule]) -> None:
        folder, self._place, self._rules = of_document(document), choice.place, rules
        self._driver = driver = Driver(folder.declare(rules), choice.place, Path())
        if not driver.model and not choice.fast:
            raise InputError('--model-only turns the fast stage off, so the model cannot be "none"')
        logic = driver.declared.logic
        assert isinstance(logic, WatchLogic)
        self._judge, self._glosses = logic.judge(driver.mode(choice.fast)), logic.english
        self._suggester, self._fits = Suggester(driver, folder.settings.language), folder.fits
        routes = self._judge.strategy(len(rules), choice.level).path == "routed"
        self._needs_encoder = bool(routes or self._judge.proposer) and wording.need_judge(rules)
        self._classifiers = folder.classifiers(rules) if self._judge.proposer else ()

    def is_cached(self) -> bool:
        """Whether every model that it needs is already on this machine."""
        is_embedded = model_names.engine_of(self._place, Path()) == "embedded"
        return all([
            not is_embedded or embedded_source.located(self._place),
            *(encoder_source.is_ready(name) for name in self._fits.names if self._needs_encoder),
            *(encoder_source.is_ready(one.name, "entailment") for one in self._classifiers),
        ])  # fmt: skip

    def load(self) -> dict[str, Any]:
        driver = self._driver
        driver.warm(fast=self._needs_encoder)
        for classifier in self._classifiers:
            classifier("It is ready.", "It works.")
        digests = {one.name: one.digest for one in self._classifiers}
        if self._classifiers:
            digests[", ".join(self._fits.names)] = self._fits.encoder().fingerprint
        info = ModelInfo("none", "entailment", fingerprint(list(digests.values())), details=digests)
        if driver.model:
            info = driver.model.describe()
            if self._judge.gives_opinions:
                self._gloss(self._rules)
                self._read_rules(driver.model)
                told = {"job": opinion.JOB, "glosses": self._glosses}
                info = replace(info, details={**info.details, **digests, **told})
        with self._judge.measuring_after(self._rules):
            return {**asdict(info), "threads": cores.available()}

    def measure(self, rules: Sequence[Rule]) -> None:
        self._gloss(rules)
        with self._judge.measuring_after(()):
            self._judge.measure(rules)

    def judge(self, job: Job, level: Level) -> Judged:
        self._gloss(job.rules)
        with self._judge.measuring_after(job.rules):
            steps, name = self._judge.judge(job, level), f"w{job.window.number}"
            return Judged(self._driver.perform(steps, name, before_model=self._suggester.halt))

    def suggest(self, alert: Alert) -> Suggestion | Notice | None:
        return self._suggester.answer(alert)

    def _gloss(self, rules: Sequence[Rule]) -> None:
        if self._judge.gives_opinions and glosses.missing(self._glosses, rules):
            self._suggester.halt()
            glosses.complete(self._glosses, rules, self._driver)

    def _read_rules(self, model: Model) -> None:
        """Have each rule's prompt read and saved now, rather than when the rule is first met."""
        rules = [rule for rule in self._rules if not rule.off][:_PREPARED_RULES]
        prefixes = [opinion.prefix(rule, model.compact) for rule in rules]
        if rules and model.describe().engine == "embedded":
            self._driver.perform(opinion.asked(rules[0], "Ready.", compact=True), None)
        for prefix in progress.track(prefixes, len(prefixes), "Reading the rules, once"):
            model.prepare(prefix)

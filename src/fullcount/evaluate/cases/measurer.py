"""Call a feature on one model and mark each answer: here, in a child process or on a cluster."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from fullcount.core.context import Context
from fullcount.core.errors import FullcountError, ModelError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.model import Prefix
from fullcount.core.outcome import Exchange, Outcome, jsonable
from fullcount.engine.child import Child, DiedError
from fullcount.engine.declaration import Declaration
from fullcount.engine.driver import WARM_UP_TEXT, Driver, translated
from fullcount.engine.imports import describe
from fullcount.engine.tools import ToolError
from fullcount.evaluate.cases import records
from fullcount.evaluate.cases.records import Call, CasePass, Start, StoredCase
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.evaluation import Subject
from fullcount.models import recorded

# A model that dies this often is not going to get through the cases.
_MOST_CRASHES = 3


class Task(Struct, frozen=True):
    """One call to make: its pass's number, its case's number, which repeat it is, and the case."""

    number: int
    place: int
    repeat: int
    case: StoredCase


class Done(Struct, frozen=True):
    call: Call
    # The fixed prompts that its requests opened with.
    prefixes: Sequence[Prefix] = ()


class Measurer(ABC):
    @abstractmethod
    def start(self, number: int, planned: CasePass) -> Start:
        """Load and warm up."""

    @abstractmethod
    def measure(self, planned: CasePass, task: Task) -> Done: ...

    def measure_all(self, planned: CasePass, tasks: Iterable[Task]) -> Iterator[Done]:
        return (self.measure(planned, task) for task in tasks)

    @abstractmethod
    def close(self) -> None: ...


@dataclass(frozen=True)
class Recipe:
    """What another process needs to build the same measurer."""

    target: str
    place: str
    fingerprint: str
    load: Callable[[str], Declaration]
    scoring: Scoring

    @classmethod
    def of(cls, target: str, subject: Subject, scoring: Scoring, place: str) -> "Recipe":
        return cls(target, place, _whole(subject.declared), subject.load, scoring)

    def build(self, mismatch: str) -> "LocalMeasurer":
        """`mismatch` is what to say if the feature found is not the one that was planned."""
        declared = self.load(self.target)
        if _whole(declared) != self.fingerprint:
            raise ModelError(mismatch)
        return LocalMeasurer(declared, self.scoring, self.place)


def _whole(declared: Declaration) -> str:
    """A home's states too, which its own fingerprint leaves out."""
    return fingerprint(dict(declared.logic.spec.parts))


class LocalMeasurer(Measurer):
    def __init__(self, declared: Declaration, scoring: Scoring, place: str) -> None:
        self._declared, self._scoring = declared, scoring
        self._driver = Driver(declared, place, Path())

    def start(self, number: int, planned: CasePass) -> Start:
        driver, began, fast = self._driver, time.perf_counter(), planned.subject == "feature"
        info, error = driver.describe(), None
        if fast:
            self._declared.logic.fit()
        loaded = time.perf_counter()
        driver.warm(fast=fast)
        if info.engine == "none":
            driver.run(WARM_UP_TEXT, Context(language="en"))
        elif info.engine not in ("replay", "function"):
            error = driver.warm_up()
        return Start(
            number=number,
            concurrent=False,
            warm_up_error=error,
            info=info,
            compact=bool(driver.model and driver.model.compact),
            fitted=self._declared.logic.fitted() if fast else {},
            keys_format=recorded.FORMAT,
            load_ms=round((loaded - began) * 1000, 1),
            warm_ms=round((time.perf_counter() - loaded) * 1000, 1),
        )

    def measure(self, planned: CasePass, task: Task) -> Done:
        try:
            return self._stored(task, *self._called(planned, task.case))
        except FullcountError:
            raise
        except Exception as error:
            # A user's validator or odd return value costs its case, not the run.
            return crashed(task, f"the call raised {describe(error)}")

    def close(self) -> None:
        self._driver.close(unload=True)

    def _called(self, planned: CasePass, case: StoredCase) -> tuple[Outcome, str | None]:
        """The outcome, and the translation that was sent in place of the text if one was."""
        stated, translation = case.meta.get("lang"), None
        language = str(stated) if stated else "en" if planned.in_english else None
        if planned.round_trip and (language or "").lower().startswith("en"):
            language = planned.round_trip
            try:
                translation = translated(self._declared.from_english[language], case.text)
            except ToolError as error:
                return Outcome("failed", None, "fast", cause="tool", reason=str(error)), None
        text, fast = case.text if translation is None else translation, planned.subject == "feature"
        situation = self._scoring.situation(self._declared.logic.spec, case, language)
        for turn in situation.earlier:
            self._driver.run(turn, situation.context, fast=fast, case_id=case.id)
        outcome = self._driver.run(text, situation.context, fast=fast, case_id=case.id)
        return outcome, translation

    def _stored(self, task: Task, outcome: Outcome, translation: str | None) -> Done:
        output, spec = jsonable(outcome.output), self._declared.logic.spec
        marks: dict[str, Any]
        if outcome.ok:
            marks = self._scoring.mark(spec, task.case, output)
            if outcome.reason and not marks["correct"]:
                marks["why"] += f" ({outcome.reason})"
        else:
            word = "outage" if outcome.cause == "outage" else "error"
            why = f"{'fallback' if outcome.fallback else word}: {outcome.reason}"
            marks = {"correct": False, "why": why}
        call = self._scoring.call(
            number=task.number,
            case=task.place,
            run=task.repeat,
            status=outcome.status,
            stage=outcome.stage,
            output=output,
            **marks,
        )
        call.translated, call.ms = translation, round(outcome.ms * 1000) / 1000
        call.sure, call.cause = bool(outcome.sure), outcome.cause
        if outcome.confidence is not None:
            call.confidence = round(float(outcome.confidence), 4)
        if outcome.attempts or outcome.tool_calls:
            call.attempts, call.tool_calls = outcome.attempts, outcome.tool_calls
        if not outcome.exchanges:
            return Done(call)
        call.exchanges = tuple(map(_exchange, outcome.exchanges))
        return Done(call, [exchange.request.prefix for exchange in outcome.exchanges])


class ChildMeasurer(Measurer):
    """In a process of its own, so that a native crash costs one case and no results."""

    def __init__(self, recipe: Recipe) -> None:
        self._child = Child(
            partial(recipe.build, "the feature changed while it was being measured")
        )
        self._crashes = 0

    def start(self, number: int, planned: CasePass) -> Start:
        return self._child.call(LocalMeasurer.start, number, planned)

    def measure(self, planned: CasePass, task: Task) -> Done:
        if not self._child.is_running:
            if self._crashes >= _MOST_CRASHES:
                raise ModelError(
                    f"the engine crashed {self._crashes} times, and was not started again"
                )
            self.start(task.number, planned)
        try:
            return self._child.call(LocalMeasurer.measure, planned, task)
        except DiedError as error:
            self._crashes += 1
            return crashed(task, str(error))

    def close(self) -> None:
        self._child.close()


def crashed(task: Task, reason: str) -> Done:
    """A call that ended without an outcome."""
    call = Call(
        number=task.number, case=task.place, run=task.repeat, correct=False,
        why=f"error: {reason}", status="failed", stage="model", output=None, cause="crash",
    )  # fmt: skip
    return Done(call)


def _exchange(exchange: Exchange) -> records.StoredExchange:
    request = exchange.request
    return records.StoredExchange(
        key=request.key,
        prompt=request.prefix.digest,
        messages=[message.to_json() for message in request.messages],
        reply=exchange.reply,
        decodes=exchange.decodes,
        start=request.start,
        rejection=exchange.rejection,
        tool=dict(exchange.tool) if exchange.tool else None,
    )

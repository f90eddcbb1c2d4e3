"""Teach a feature the right answer to a text, but only if that makes it no worse."""

import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fullcount.core.case import Case
from fullcount.core.context import Context
from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.core.numbers import counted
from fullcount.core.outcome import jsonable
from fullcount.core.text import identity
from fullcount.engine import examples, seal
from fullcount.engine.declaration import Declaration
from fullcount.engine.driver import Driver
from fullcount.evaluate.cases.records import StoredCase
from fullcount.evaluate.compare import Comparison, compare
from fullcount.evaluate.evaluation import Options, Subject
from fullcount.evaluate.report import Report, Row
from fullcount.files import cases
from fullcount.kinds import corrections, kind, sealing
from fullcount.kinds.by_cases import CaseEvaluation
from fullcount.kinds.corrections import Correction, CorrectionsFile
from fullcount.kinds.target import resolve


@dataclass(frozen=True)
class Trial:
    """What came of trying corrections. With no reasons against them, they are fit to be saved."""

    reasons: Sequence[str]
    # As much of each one's situation as the kind can learn.
    added: Sequence[Correction]
    cases: int = 0
    broken: Sequence[Row] = ()
    fixed: Sequence[Row] = ()
    # Of a trial that saves nothing: other texts whose answers would change, and the new answers.
    others: Sequence[tuple[str, Any]] = ()


@dataclass
class Corrector:
    """It keeps the last evaluations and the texts' vectors, so that a second trial is quick.

    That makes its times meaningless, so the gate's latency is waived.
    """

    folder: Path
    # Reads the folder as it is now, on the model that is to be used.
    declare: Callable[[], Declaration]
    _runs: tempfile.TemporaryDirectory[str] = field(default_factory=tempfile.TemporaryDirectory)
    _measuring: threading.Lock = field(default_factory=threading.Lock)
    _encodings: dict[Any, Any] = field(default_factory=dict)
    _reports: deque[tuple[object, Report]] = field(default_factory=lambda: deque(maxlen=3))

    def saved(self, declared: Declaration) -> list[Correction]:
        return corrections.saved(self.folder, declared.logic.spec.shape)

    def get_ready(self) -> None:
        """Run the cases ahead of time, which shortens the next trial."""
        self._report(self.declare())

    def add(
        self, added: Sequence[Correction], home: Mapping[str, Any] | None = None, saves: bool = True
    ) -> Trial:
        """All of them are saved, or none. Without `saves`, they are only tried.

        They have to work in `home`, the house as it is now, if that is known. The cases are always
        run in the folder's own home, which they were written for.
        """
        with corrections.locked(self.folder):
            current = self.declare()
            shape, language = current.logic.spec.shape, current.language or "en"
            added = [_as_learned(current, one) for one in added]
            proposed = CorrectionsFile.read(self.folder, shape).with_added(added, language)
            changed = self._declared_with(proposed)
            before, after = self._report(current), self._report(changed)
            found = compare(before, after)
            sealed = sealing.held(current, before)
            for declared in (current, changed):
                if home and declared.set_home:
                    declared.set_home(home)
            reasons = _not_learned(current, changed, added, proposed.corrections)
            reasons += _made_worse(found, added)
            if sealed and not reasons and (why := sealing.unfit(after)):
                reasons.append(f"the seal could not be renewed, as {why}")
            others = [] if saves or reasons else list(_others(current, changed, added))
            if saves and not reasons:
                # Read again, as an editor takes no lock.
                now = CorrectionsFile.read(self.folder, shape)
                now.with_added(added, language).write(self.folder)
                if sealed:
                    sealing.write(after, self.declare(), renews=sealed)
        count = after.run.header.cases.count
        return Trial(reasons, added, count, found.broken, found.fixed, others)

    def undo(self, current: Declaration, id_: str) -> Correction | None:
        """Take a correction out again, and give it; or None if there is no such one.

        A seal is renewed if the feature passes without it.
        """
        with corrections.locked(self.folder):
            file = CorrectionsFile.read(self.folder, current.logic.spec.shape)
            if undone := next((one for one in file.corrections if one.id == id_), None):
                has_seal = (self.folder / seal.FILE).exists()
                sealed = has_seal and sealing.held(was := self.declare(), self._report(was))
                file.without(lambda one: one.id == id_).write(self.folder)
                if sealed and not sealing.unfit(after := self._report(now := self.declare())):
                    sealing.write(after, now, renews=sealed)
            return undone

    def _declared_with(self, proposed: CorrectionsFile) -> Declaration:
        proposed.write(Path(self._runs.name))
        path = Path(self._runs.name, examples.CORRECTIONS)
        try:
            with examples.proposing(path):
                return self.declare()
        except InputError as error:
            raise InputError(str(error).replace(f"{path}:", "correction ")) from error

    def _report(self, declared: Declaration) -> Report:
        with self._measuring:
            version = self._version(declared)
            kept = next((report for seen, report in self._reports if seen == version), None)
            self._reports.append((version, report := kept or self._evaluated(declared)))
        return report

    def _version(self, declared: Declaration) -> object:
        path, spec = cases.find(self.folder, "cases"), declared.logic.spec
        situations = fingerprint([examples.situation(case.meta) for case in spec.examples])
        return spec.parts, situations, declared.model, path and path.stat().st_mtime_ns

    def _evaluated(self, declared: Declaration) -> Report:
        from fullcount.models.encoder.session import remembering

        if not cases.find(self.folder, "cases"):
            raise InputError(
                f"{self.folder}: has no cases, so nothing could show what a correction breaks"
            )
        evaluation = _evaluation(declared)
        # A case may name a thing that the home has lost since. That is no fault of a correction's.
        own = {"only_sound": True}
        options = Options(no_latency_gate=True, runs_dir=Path(self._runs.name), own=own)
        with remembering(self._encodings):
            plan = evaluation.plan(Subject(declared, None, resolve), options)
            plan.measure()
        return evaluation.score(plan.run)


def can_learn(declared: Declaration) -> bool:
    """Whether it is a folder of a kind that is taught by examples and measured on cases."""
    evaluation = kind.of(declared).evaluation()
    is_taught = "examples" in declared.logic.spec.parts
    return is_taught and isinstance(evaluation, CaseEvaluation)


def _evaluation(declared: Declaration) -> CaseEvaluation:
    evaluation = kind.of(declared).evaluation()
    if not can_learn(declared) or not isinstance(evaluation, CaseEvaluation):
        raise InputError(f"{declared.name} does not learn from examples, so it cannot be corrected")
    return evaluation


def _made_worse(found: Comparison, added: Sequence[Correction]) -> Iterator[str]:
    """Any new example moves a few cases either way. That alone is no reason to refuse it."""
    if lost := sum(row.is_lost for row in found.new.failures()):
        yield f"{counted(lost, 'case')} got no answer, so nothing shows what it would break"
    if found.paired.is_regression or any(one.is_regression for one in found.by_metric.values()):
        yield f"it would be {found.conclusion}"
    elif len(found.broken) > len(found.fixed):
        yield from _no_chance(found, added)
    for metric in found.new.metrics.values():
        # The faults of a kind's own that have a ceiling are its wrong actions.
        if metric.is_ceiling and (paired := found.by_metric.get(metric.name)) and paired.broken:
            yield f"it would add {counted(paired.broken, 'case')} to {metric.name}"


def _no_chance(found: Comparison, added: Sequence[Correction]) -> Iterator[str]:
    """Why a loss that is too small for the test of a regression is a real one all the same."""
    texts = {identity(one.text) for one in added}
    for row in found.broken:
        if identity(row.text) in texts:
            yield f"it contradicts case {row.id}; relabel that case if it is wrong"
    if found.new.verdict.word == "fail":
        yield f"it breaks more cases than it fixes, and {found.new.verdict.main_reason}"


def _as_learned(declared: Declaration, one: Correction) -> Correction:
    """Without a room or earlier turns, for a kind whose examples hold in every situation."""
    spec, scoring = declared.logic.spec, _evaluation(declared).scoring
    label, known = scoring.label(spec, one.expected), spec.shape.labels
    if known and label not in known:
        raise InputError(f'the feature has no "{label}"{suggest(label or "", known)}')
    context, earlier = scoring.situation(spec, _case(one), one.lang)
    return replace(one, area=context.area, earlier=earlier)


def _not_learned(
    current: Declaration,
    changed: Declaration,
    added: Sequence[Correction],
    every: Sequence[Correction],
) -> list[str]:
    """An example can be outweighed by the others, or its words still not be understood. It can
    also outweigh an earlier correction."""
    reasons = [
        f'"{one.text}" would still be answered wrongly: {why}'
        for one in added
        if (why := _fault(changed, one))
    ]
    ids = {one.id for one in added}
    return reasons + [
        f'it conflicts with the correction of "{one.text}", which would no longer hold: {why}'
        for one in every
        if one.id not in ids and (why := _fault(changed, one)) and not _fault(current, one)
    ]


def _others(
    current: Declaration, changed: Declaration, added: Sequence[Correction]
) -> Iterator[tuple[str, Any]]:
    """No model is waited for."""
    presenter = kind.of(changed).presenter(changed)
    drivers = [Driver(one, one.model, one.folder) for one in (current, changed)]
    for one in added:
        context = Context(language=one.lang, area=one.area, deadline=0)
        for text in presenter.akin(one.text, one.lang):
            old, new = (jsonable(driver.run(text, context).output) for driver in drivers)
            if presenter.picks(old) != presenter.picks(new):
                yield text, new


def _fault(declared: Declaration, one: Correction) -> str | None:
    """It is called and marked as a case would be."""
    spec, scoring, case = declared.logic.spec, _evaluation(declared).scoring, _case(one)
    whole = Case(one.id, one.text, one.expected, one.meta)
    if problem := scoring.problem(spec, scoring.read(whole)):
        return problem
    driver = Driver(declared, declared.model, declared.folder)
    context, earlier = scoring.situation(spec, case, one.lang)
    for turn in earlier:
        driver.run(turn, context)
    outcome = driver.run(one.text, context)
    if not outcome.ok:
        return outcome.reason or outcome.status
    why = scoring.mark(spec, case, output := jsonable(outcome.output))["why"]
    if why and outcome.reason and not kind.of(declared).presenter(declared).picks(output):
        # Nothing was done, so to list what is missing would add nothing.
        return outcome.reason
    return "; ".join(filter(None, (outcome.reason, why))) if why else None


def _case(one: Correction) -> StoredCase:
    return StoredCase(id=one.id, text=one.text, expected=one.expected, meta=one.meta)

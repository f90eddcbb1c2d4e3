"""Teach a feature the right answer to a text, but only if that breaks nothing."""

import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fullcount.core.case import Case
from fullcount.core.context import Context
from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import fingerprint, short
from fullcount.core.outcome import jsonable
from fullcount.core.text import identity, well_formed
from fullcount.engine import examples
from fullcount.engine.declaration import Declaration
from fullcount.engine.driver import Driver
from fullcount.evaluate.cases.records import StoredCase
from fullcount.evaluate.compare import compare
from fullcount.evaluate.evaluation import Options, Subject
from fullcount.evaluate.report import Report, Row
from fullcount.files import cases
from fullcount.kinds import kind
from fullcount.kinds.by_cases import CaseEvaluation
from fullcount.kinds.target import resolve
from fullcount.report import writing


@dataclass(frozen=True)
class Correction:
    text: str
    expected: Any
    lang: str | None = None

    @classmethod
    def of(cls, case: Case) -> "Correction":
        return cls(case.text, case.expected, case.meta.get("lang"))

    @property
    def id(self) -> str:
        """A text has one correction at most."""
        return short(fingerprint(identity(self.text)), 12)

    def to_json(self) -> dict[str, Any]:
        line = {"id": self.id, "text": self.text, "expected": self.expected}
        return line | ({"lang": self.lang} if self.lang else {})


@dataclass(frozen=True)
class Trial:
    """What came of trying corrections. With no reasons against them, they have been saved."""

    reasons: Sequence[str]
    # The feature with the corrections, fitted.
    declared: Declaration
    cases: int = 0
    broken: Sequence[Row] = ()
    fixed: Sequence[Row] = ()


@dataclass
class Corrector:
    """It keeps the last evaluation and the texts' vectors, so that a second trial is quick.

    That makes its times meaningless, so the gate's latency is waived. Use it from one thread.
    """

    folder: Path
    # Reads the folder as it is now, on the model that is to be used.
    declare: Callable[[], Declaration]
    _runs: tempfile.TemporaryDirectory[str] = field(default_factory=tempfile.TemporaryDirectory)
    _encodings: dict[Any, Any] = field(default_factory=dict)
    _last: tuple[object, Report] | None = None

    def saved(self, declared: Declaration) -> list[Correction]:
        path = self.folder / examples.CORRECTIONS
        found = cases.read(path, declared.logic.spec.shape, []) if path.exists() else ()
        return list(map(Correction.of, found))

    def baseline(self, current: Declaration) -> Report:
        """How the feature does on its cases now. Calling this ahead of time shortens a trial."""
        if self._last is None or self._last[0] != self._version(current):
            self._last = self._version(current), self._evaluated(current)
        return self._last[1]

    def add(self, current: Declaration, added: Sequence[Correction]) -> Trial:
        """All of them are saved, or none."""
        scoring = _evaluation(current).scoring
        for one in added:
            label, known = (
                scoring.label(current.logic.spec, one.expected),
                current.logic.spec.shape.labels,
            )
            if known and label not in known:
                raise InputError(f'the feature has no "{label}"{suggest(label or "", known)}')
        whole = {one.id: one for one in (*self.saved(current), *added)}
        proposed = Path(self._runs.name, examples.CORRECTIONS)
        writing.write(proposed, _lines(whole))
        try:
            with examples.proposing(proposed):
                changed = self.declare()
        except InputError as error:
            raise InputError(str(error).replace(f"{proposed}:", "correction ")) from error
        before, after = self.baseline(current), self._evaluated(changed)
        found, verdict = compare(before, after), after.headline.verdict
        reasons = [why for one in added if (why := _not_learned(changed, one))]
        reasons += [f"the gate would not hold: {reason}" for reason in verdict.reasons]
        if found.broken:
            reasons.append(f"it would break {len(found.broken):,} of the feature's cases")
        if not reasons:
            writing.write(self.folder / examples.CORRECTIONS, _lines(whole))
            self._last = self._version(changed), after
        return Trial(reasons, changed, after.run.header.cases.count, found.broken, found.fixed)

    def undo(self, current: Declaration, id_: str) -> Correction | None:
        """Take a correction out again, and give it; or None if there is no such one."""
        whole, path = (
            {one.id: one for one in self.saved(current)},
            self.folder / examples.CORRECTIONS,
        )
        if (undone := whole.pop(id_, None)) and whole:
            writing.write(path, _lines(whole))
        elif undone:
            path.unlink()
        return undone

    def _version(self, declared: Declaration) -> object:
        path = cases.find(self.folder, "cases")
        return declared.logic.spec.fingerprint, declared.model, path and path.stat().st_mtime_ns

    def _evaluated(self, declared: Declaration) -> Report:
        from fullcount.models.encoder.session import remembering

        if not cases.find(self.folder, "cases"):
            raise InputError(
                f"{self.folder}: has no cases, so nothing could show what a correction breaks"
            )
        evaluation = _evaluation(declared)
        options = Options(no_latency_gate=True, runs_dir=Path(self._runs.name))
        with remembering(self._encodings):
            plan = evaluation.plan(Subject(declared, None, resolve), options)
            plan.measure()
        return evaluation.score(plan.run)


def can_learn(declared: Declaration) -> bool:
    """Whether it is a folder of a kind that is taught by examples and measured on cases."""
    evaluation = kind.named(declared.logic.spec.kind).evaluation()
    is_taught = "examples" in declared.logic.spec.parts
    return is_taught and isinstance(evaluation, CaseEvaluation)


def _evaluation(declared: Declaration) -> CaseEvaluation:
    evaluation = kind.named(declared.logic.spec.kind).evaluation()
    if not can_learn(declared) or not isinstance(evaluation, CaseEvaluation):
        raise InputError(f"{declared.name} does not learn from examples, so it cannot be corrected")
    return evaluation


def _not_learned(changed: Declaration, one: Correction) -> str | None:
    """An example can be outweighed by the others, or its words still not be understood."""
    outcome = Driver(changed, changed.model, changed.folder).run(
        one.text, Context(language=one.lang)
    )
    case = StoredCase(id=one.id, text=one.text, expected=one.expected)
    marks = _evaluation(changed).scoring.mark(changed.logic.spec, case, jsonable(outcome.output))
    if outcome.ok and not marks["why"]:
        return None
    why = "; ".join(filter(None, (marks["why"] if outcome.ok else None, outcome.reason)))
    return f'"{one.text}" would still be answered wrongly: {why}'


def _lines(corrections: Mapping[str, Correction]) -> list[str]:
    return [
        well_formed(json.dumps(one.to_json(), ensure_ascii=False)) + "\n"
        for one in corrections.values()
    ]

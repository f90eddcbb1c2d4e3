"""Say whether a pass may ship. The rules are the same for every kind."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from fullcount.core.gate import Gate
from fullcount.core.numbers import counted
from fullcount.evaluate import gate
from fullcount.evaluate.gate import Applied, Check
from fullcount.evaluate.metrics import Metrics
from fullcount.evaluate.records import Header
from fullcount.evaluate.stats import Paired

Word = Literal["pass", "fail", "cannot_judge"]
EXIT_CODES: dict[Word, int] = {"pass": 0, "fail": 1, "cannot_judge": 3}


@dataclass(frozen=True)
class Guard:
    """A fault that keeps a pass from passing, although no bar asks about it."""

    word: Literal["fail", "cannot_judge"]
    reason: str
    # A gate with any of these keys has said what it accepts, and decides in its place.
    keys: tuple[str, ...] = ()

    def applies(self, gate: Gate) -> bool:
        return gate.bars.keys().isdisjoint(self.keys)


@dataclass(frozen=True)
class Count:
    """One way of counting a pass."""

    metrics: Metrics
    # Against the baseline run, where this pass has one: for "accuracy", and for any other metric
    # whose cases can be paired, by its name.
    paired: Mapping[str, Paired] = field(default_factory=dict)
    guards: Sequence[Guard] = ()


@dataclass(frozen=True)
class Unanswered:
    """A pass as it would be had the calls that gave no answer gone as well, or as badly, as
    they could."""

    # Such as "outages on 3 of 40 cases".
    extent: str
    at_best: Count
    at_worst: Count


@dataclass(frozen=True, kw_only=True)
class Measured:
    """What a kind found in one pass, before any gate."""

    # What one row is called: "case" or "block".
    unit: str
    count: Count
    # Why the pass shows nothing, whatever its figures: no cases, or an early end.
    obstacle: str | None = None
    unanswered: Unanswered | None = None
    # Why the pass can fail but never pass, as when only some of the cases were run.
    doubts: Sequence[str] = ()


@dataclass(frozen=True)
class Flattery:
    """The rows that flatter a pass, and the pass without them. The gate has to hold there too."""

    leaked: int
    repeats: int
    # Without leaks, and with each text once.
    strictly: Callable[[], Measured]
    # With only those leaks that went badly.
    without_credit: Callable[[], Measured]

    def left_out(self, header: Header, unit: str) -> Iterator[tuple[str, Measured]]:
        counts = {f"leaked {unit}": self.leaked, "repeat": self.repeats}
        if named := [counted(count, noun) for noun, count in counts.items() if count]:
            yield " and ".join(named), self.strictly()
        if self.leaked and header.options.rules >= 2:
            yield f"credit for {named[0]}", self.without_credit()


@dataclass(frozen=True)
class Verdict:
    word: Word
    # Why it is not a pass.
    reasons: Sequence[str]
    checks: Sequence[Check]
    applied: Applied
    # What it was given on, beyond the feature's own terms: a lowered gate, a waiver, a rescoring.
    terms: Sequence[str]
    # How little the sample settles.
    unsettled: Sequence[str]

    @property
    def main_reason(self) -> str:
        """For a pass, it is the bar on right answers that was met by the least."""
        if self.reasons:
            return self.reasons[0]

        def order(check: Check) -> tuple[bool, bool, float]:
            metric = check.metric
            is_aside = metric.is_ceiling or metric.is_optional or not check.bar
            return metric.is_time, is_aside, abs((metric.value or 0) - check.bar)

        return str(min((check for check in self.checks if check.state == "met"), key=order))


def decide(header: Header, default: Applied, measured: Measured, flattery: Flattery) -> Verdict:
    """`default` is the kind's gate for a feature that states none."""
    applied = gate.applied(header, default, measured.count.metrics)
    rules = _Rules(applied, header.options.no_latency_gate, measured.unit)
    word, reasons = rules.word(measured)
    for left_out, stricter in flattery.left_out(header, measured.unit) if word == "pass" else ():
        is_empty = stricter.count.metrics["accuracy"].value is None
        obstacle = f"no {measured.unit} is left" if is_empty else None
        word, reasons = rules.word(replace(stricter, obstacle=obstacle))
        if word != "pass":
            reasons = [f"without {left_out}, {reason}" for reason in reasons]
            break
    checks = rules.checks(measured.count)
    unsettled = [] if measured.obstacle else list(_uncertain(checks, measured))
    return Verdict(word, reasons, checks, applied, list(_terms(header, applied, checks)), unsettled)


@dataclass(frozen=True)
class _Rules:
    applied: Applied
    waive_latency: bool
    unit: str

    def word(self, measured: Measured) -> tuple[Word, list[str]]:
        if measured.obstacle:
            return "cannot_judge", [measured.obstacle]
        missed, lost = self.missed(measured.count), measured.unanswered
        if lost and (at_worst := self.missed(lost.at_worst)) and not self.missed(lost.at_best):
            hidden = [] if missed else [f"counted at their worst, {one}" for one in at_worst]
            return "cannot_judge", [f"{lost.extent} decide the result", *hidden]
        if missed:
            return "fail", [*missed, *measured.doubts]
        reasons = list(measured.doubts or self.not_shown(measured.count))
        return "cannot_judge" if reasons else "pass", reasons

    def checks(self, count: Count) -> list[Check]:
        return gate.checks(self.applied.gate, count.metrics, waive_latency=self.waive_latency)

    def missed(self, count: Count) -> list[str]:
        found = [str(check) for check in self.checks(count) if check.state == "missed"]
        found += self.guarded(count, "fail")
        for name, paired in count.paired.items():
            if paired.is_regression:
                where = "" if name == "accuracy" else f" in {name}"
                changes = f"{paired.broken} {self.unit}s broken, {paired.fixed} fixed"
                return [*found, f"a regression on the baseline{where}: {changes}"]
        return found

    def guarded(self, count: Count, word: Word) -> list[str]:
        return [g.reason for g in count.guards if g.word == word and g.applies(self.applied.gate)]

    def not_shown(self, count: Count) -> Iterator[str]:
        """What keeps a pass that missed nothing from having shown anything."""
        checks = self.checks(count)
        blocked = [check.metric for check in checks if check.blocks]
        for metric in blocked:
            hint = "; --no-latency-gate waives it" if metric.is_time else ""
            yield f"{metric.name} is gated, but {metric.not_measured or 'was not exercised'}{hint}"
        yield from self.guarded(count, "cannot_judge")
        if "accuracy" in count.paired and not count.paired["accuracy"].total:
            yield f"the baseline judged none of these {self.unit}s"
        if blocked:
            return
        met = [
            check.metric for check in checks if check.state == "met" and not check.metric.is_time
        ]
        asks_for_right_answers = any(not (m.is_ceiling or m.is_optional) for m in met)
        if not met:
            yield "the gate checked nothing about the answers; add a bar such as accuracy"
        elif not asks_for_right_answers and not count.metrics["accuracy"].value:
            yield f"no {self.unit} was right, and the gate does not ask for any; add accuracy to it"


def _terms(header: Header, applied: Applied, checks: Sequence[Check]) -> Iterator[str]:
    if applied.lowered:
        yield f"gate lowered: {', '.join(applied.lowered)}"
    if any(check.state == "waived" for check in checks):
        yield "latency gate waived"
    if source := header.options.rescored_from:
        yield f"rescored from {source}, with no model run"
    if not header.judges_production:
        yield f"production model not judged ({header.feature.model})"


def _uncertain(checks: Sequence[Check], measured: Measured) -> Iterator[str]:
    right = measured.count.metrics["accuracy"].count
    if right and right.sample == 1:
        yield f"a single {measured.unit}" + (f", {right.total:,} times" if right.total > 1 else "")
    for check in checks:
        if check.is_unsettled:
            metric = check.metric
            spread = f"could be {metric.span}" if metric.span else "has too few calls to bound it"
            yield f"not settled: {metric.name} {spread}, against {metric.shown(check.bar)}"

"""Say whether a pass may ship. The rules are the same for every kind."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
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

# A verdict is only as good as the least flattering honest count, so a pass is counted in several
# ways. Where leaks are "left out", each text also counts once. Those "without credit" count only
# if they went badly, so that no number that go well can outweigh them.
Leaks = Literal["counted", "left out", "without credit"]
# The calls that gave no answer could have gone as well as possible, or as badly.
Errors = Literal["as they went", "at best", "at worst"]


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


@dataclass(frozen=True, kw_only=True)
class Measured:
    """What a kind found in one pass, before any gate."""

    # What one row is called: "case" or "block".
    unit: str
    count: Callable[[Leaks, Errors], Count]
    # How many rows flatter it. The gate has to hold without them too.
    leaked: int
    repeats: int
    # Why the pass shows nothing, whatever its figures: no cases, or an early end.
    obstacle: str | None
    # The calls that gave no answer, if any, such as "outages on 3 of 40 cases".
    unanswered: str | None
    # Why the pass can fail but never pass, as when only some of the cases were run.
    doubts: Sequence[str] = ()


@dataclass(frozen=True)
class Verdict:
    word: Word
    # Why it is not a pass.
    reasons: Sequence[str]
    # The pass as it went, and how that stands against each bar.
    count: Count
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


def decide(header: Header, default: Applied, measured: Measured) -> Verdict:
    """`default` is the kind's gate for a feature that states none."""
    whole = measured.count("counted", "as they went")
    applied = gate.applied(header, default, whole.metrics)
    rules = _Rules(applied.gate, header.options.no_latency_gate, measured)
    word, reasons = rules.word(whole, "counted")
    for leaks, left_out in _stricter(header, measured):
        if word == "pass":
            word, reasons = rules.word(measured.count(leaks, "as they went"), leaks)
            reasons = [f"without {left_out}, {reason}" for reason in reasons]
    checks = rules.checks(whole)
    terms = list(_terms(header, applied, checks))
    unsettled = [] if measured.obstacle else list(_uncertain(checks, whole, measured.unit))
    return Verdict(word, reasons, whole, checks, applied, terms, unsettled)


def _stricter(header: Header, measured: Measured) -> Iterator[tuple[Leaks, str]]:
    """The other ways in which a pass has to hold, and what each leaves out."""
    counts = {f"leaked {measured.unit}": measured.leaked, "repeat": measured.repeats}
    if named := [counted(count, noun) for noun, count in counts.items() if count]:
        yield "left out", " and ".join(named)
    if measured.leaked and header.options.rules >= 2:
        yield "without credit", f"credit for {named[0]}"


@dataclass(frozen=True)
class _Rules:
    gate: Gate
    waive_latency: bool
    measured: Measured

    def word(self, count: Count, leaks: Leaks) -> tuple[Word, list[str]]:
        measured = self.measured
        if measured.obstacle or count.metrics["accuracy"].value is None:
            return "cannot_judge", [measured.obstacle or f"no {measured.unit} is left"]
        missed = self.missed(count)
        at_worst = self.missed(measured.count(leaks, "at worst")) if measured.unanswered else []
        if at_worst and not self.missed(measured.count(leaks, "at best")):
            hidden = [] if missed else [f"counted at their worst, {one}" for one in at_worst]
            return "cannot_judge", [f"{measured.unanswered} decide the result", *hidden]
        if missed:
            return "fail", [*missed, *measured.doubts]
        reasons = list(measured.doubts or self.not_shown(count))
        return "cannot_judge" if reasons else "pass", reasons

    def checks(self, count: Count) -> list[Check]:
        return gate.checks(self.gate, count.metrics, waive_latency=self.waive_latency)

    def missed(self, count: Count) -> list[str]:
        found = [str(check) for check in self.checks(count) if check.state == "missed"]
        found += self.guarded(count, "fail")
        for name, paired in count.paired.items():
            if paired.is_regression:
                where = "" if name == "accuracy" else f" in {name}"
                changes = f"{paired.broken} {self.measured.unit}s broken, {paired.fixed} fixed"
                return [*found, f"a regression on the baseline{where}: {changes}"]
        return found

    def guarded(self, count: Count, word: Word) -> list[str]:
        return [g.reason for g in count.guards if g.word == word and g.applies(self.gate)]

    def not_shown(self, count: Count) -> Iterator[str]:
        """What keeps a pass that missed nothing from having shown anything."""
        checks, unit = self.checks(count), self.measured.unit
        blocked = [check.metric for check in checks if check.blocks]
        for metric in blocked:
            hint = "; --no-latency-gate waives it" if metric.is_time else ""
            yield f"{metric.name} is gated, but {metric.not_measured or 'was not exercised'}{hint}"
        yield from self.guarded(count, "cannot_judge")
        if "accuracy" in count.paired and not count.paired["accuracy"].total:
            yield f"the baseline judged none of these {unit}s"
        if blocked:
            return
        met = [
            check.metric for check in checks if check.state == "met" and not check.metric.is_time
        ]
        asks_for_right_answers = any(not (m.is_ceiling or m.is_optional) for m in met)
        if not met:
            yield "the gate checked nothing about the answers; add a bar such as accuracy"
        elif not asks_for_right_answers and not count.metrics["accuracy"].value:
            yield f"no {unit} was right, and the gate does not ask for any; add accuracy to it"


def _terms(header: Header, applied: Applied, checks: Sequence[Check]) -> Iterator[str]:
    if applied.lowered:
        yield f"gate lowered: {', '.join(applied.lowered)}"
    if any(check.state == "waived" for check in checks):
        yield "latency gate waived"
    if source := header.options.rescored_from:
        yield f"rescored from {source}, with no model run"
    if not header.judges_production:
        yield f"production model not judged ({header.feature.model})"


def _uncertain(checks: Sequence[Check], count: Count, unit: str) -> Iterator[str]:
    right = count.metrics["accuracy"].count
    if right and right.sample == 1:
        yield f"a single {unit}" + (f", {right.total:,} times" if right.total > 1 else "")
    for check in checks:
        if check.is_unsettled:
            metric = check.metric
            spread = f"could be {metric.span}" if metric.span else "has too few calls to bound it"
            yield f"not settled: {metric.name} {spread}, against {metric.shown(check.bar)}"

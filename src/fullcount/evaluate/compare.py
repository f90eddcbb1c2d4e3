"""Pair the cases of two runs, and name what differed between them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import canonical, short
from fullcount.core.text import identity
from fullcount.evaluate import gates, stats, tally
from fullcount.evaluate.store import Run
from fullcount.evaluate.summary import CaseResult, Result, Summary, score
from fullcount.evaluate.verdict import counted

Unit = TypeVar("Unit")


class Answer(NamedTuple):
    """How a case went, by hashes of its text and its label."""

    text: int
    expected: int
    correct: bool
    # Whether an outage or an early end kept it from being answered, so that it shows nothing.
    lost: bool

    def expects(self, expected: Any) -> bool:
        return self.expected == hash(canonical(expected))


class Pairing:
    """Cases pair by their text, since ids shift when a line is added. Repeats pair in order."""

    def __init__(self, earlier: Iterable[Answer]) -> None:
        self._first: dict[int, Answer] = {}
        self._repeats: dict[int, deque[Answer]] = {}
        for answer in earlier:
            if self._first.setdefault(answer.text, answer) is not answer:
                self._repeats.setdefault(answer.text, deque()).append(answer)

    def take(self, text: str) -> Answer | None:
        key = _key(text)
        taken = self._first.pop(key, None)
        if self._repeats.get(key):
            self._first[key] = self._repeats[key].popleft()
        return taken

    def rest(self) -> list[Answer]:
        return [*self._first.values(), *(a for waiting in self._repeats.values() for a in waiting)]

    def left(self) -> int:
        return len(self.rest())


@dataclass(frozen=True, kw_only=True)
class Changes(Generic[Unit]):
    """Of a case, or a block of speech."""

    paired: int
    fixed: list[Unit]
    broken: list[Unit]
    differences: list[str]
    # Changes that make the second run look better without the feature being so.
    warnings: list[str]

    @property
    def p_value(self) -> float:
        return stats.paired_p(len(self.fixed), len(self.broken))

    @property
    def conclusion(self) -> str:
        if not self.paired:
            return "the runs have no case in common"
        if not self.fixed and not self.broken:
            return "no change"
        if self.p_value >= stats.SIGNIFICANT:
            return "within noise"
        return "a real improvement" if len(self.fixed) > len(self.broken) else "a real regression"


@dataclass(frozen=True)
class Comparison(Changes[CaseResult]):
    before: Summary
    after: Summary
    old: Result
    new: Result


def answers(run: Run, wrong: int = tally.WRONG) -> Iterator[Answer]:
    if run.is_watch:
        raise InputError(f"{run.name} is a run of a watch feature, and has no cases to pair")
    summary = score(run)
    return _answers(summary, summary.headline, wrong)


def failures(run: Run) -> Callable[[Case], bool]:
    """Tells, of each case in turn, whether `run` has not shown it to be right."""
    pairing = Pairing(answers(run, tally.ANY_FAULT))
    # A run of failures has left out the cases that were right before it.
    is_whole = not run.header["options"]["only_failed"]

    def has_failed(case: Case) -> bool:
        earlier = pairing.take(case.text)
        return not (earlier.correct and earlier.expects(case.expected)) if earlier else is_whole

    return has_failed


def compare(before: Summary, after: Summary) -> Comparison:
    new = after.headline
    old = next((result for result in before.results if result.title == new.title), before.headline)
    pairing = Pairing(_answers(before, old, tally.WRONG))
    fixed, broken = list[CaseResult](), list[CaseResult]()
    paired = added = relabelled = 0
    for one in after.walk(new):
        earlier = pairing.take(one.case["text"])
        if earlier is None:
            added += 1
        elif not earlier.expects(one.case["expected"]):
            relabelled += 1
        elif not earlier.lost and not _is_lost(one.flags):
            paired += 1
            if one.correct != earlier.correct:
                (fixed if one.correct else broken).append(one)
    removed = pairing.rest()
    differences = list(_differences(before, after, old, new))
    counts = {"added": added, "removed": len(removed), "relabelled": relabelled}
    if any(counts.values()):
        differences.append(
            "cases: " + ", ".join(f"{n:,} {what}" for what, n in counts.items() if n)
        )
    warnings = []
    if lowered := gates.loosened(old.applied.gate, new.applied.gate):
        warnings.append(f"the gate was lowered: {', '.join(lowered)}")
    if (
        after.run.header["options"]["no_latency_gate"]
        > before.run.header["options"]["no_latency_gate"]
    ):
        warnings.append("the gate was lowered: latency is now waived")
    if removed:
        failing = sum(not answer.correct for answer in removed)
        warnings.append(f"{counted(len(removed), 'case')} removed, {failing:,} of them failing")
    if relabelled:
        warnings.append(f"{counted(relabelled, 'case')} relabelled, and not paired")
    for summary, result in ((before, old), (after, new)):
        if lost := sum(map(_is_lost, result.tally.flags)):
            warnings.append(
                f"{summary.run.name} lost {counted(lost, 'case')} to outages or an early end, "
                "not paired"
            )
        if result.tally.concurrent:
            warnings.append(f"{summary.run.name} was timed with calls running concurrently")
    return Comparison(
        before,
        after,
        old,
        new,
        paired=paired,
        fixed=fixed,
        broken=broken,
        differences=differences,
        warnings=warnings,
    )


def _answers(summary: Summary, result: Result, wrong: int) -> Iterator[Answer]:
    for case, flags in zip(summary.run.cases(), result.tally.flags, strict=True):
        expected = hash(canonical(case["expected"]))
        yield Answer(_key(case["text"]), expected, not flags & wrong, _is_lost(flags))


def _is_lost(flags: int) -> bool:
    return bool(flags & tally.WRONG and not flags & tally.OWN_WRONG)


def _key(text: str) -> int:
    return hash(identity(text))


def _differences(before: Summary, after: Summary, old: Result, new: Result) -> Iterator[str]:
    digests = [short(result.info.get("digest") or "unknown", 12) for result in (old, new)]
    if old.title != new.title:
        yield f"model: {old.title} -> {new.title}"
    elif digests[0] != digests[1]:
        yield f"model: the same name, but other weights ({digests[0]} -> {digests[1]})"
    first, second = before.run.header, after.run.header
    parts = first["feature"]["parts"], second["feature"]["parts"]
    yield from (
        part for part in sorted({*parts[0], *parts[1]}) if parts[0].get(part) != parts[1].get(part)
    )
    if old.applied.gate != new.applied.gate:
        yield "gate"
    if first["machine"] != second["machine"]:
        yield "machine"
    if first["version"] != second["version"]:
        yield f"fullcount: {first['version']} -> {second['version']}"

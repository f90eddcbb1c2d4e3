"""Pair the cases of two runs, and name what differed between them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fullcount.core.fingerprint import canonical, short
from fullcount.core.text import plain
from fullcount.evaluate import gates, stats, tally
from fullcount.evaluate.store import Run
from fullcount.evaluate.summary import CaseResult, Result, Summary, score


class Answer(NamedTuple):
    """How a case went, by hashes of its text and its label."""

    text: int
    expected: int
    correct: bool
    place: int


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


@dataclass(frozen=True)
class Comparison:
    before: Summary
    after: Summary
    old: Result
    new: Result
    paired: int
    fixed: list[CaseResult]
    broken: list[CaseResult]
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


def answers(run: Run, *, with_params: bool = False) -> Iterator[Answer]:
    summary = score(run)
    return _answers(summary, summary.headline, tally.WRONG_PARAMS if with_params else tally.WRONG)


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
        elif earlier.expected != hash(canonical(one.case["expected"])):
            relabelled += 1
        else:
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
        warnings.append(f"{len(removed):,} cases were removed, {failing:,} of them failing")
    if relabelled:
        warnings.append(f"{relabelled:,} cases were relabelled, and are not paired")
    for summary, result in ((before, old), (after, new)):
        if lost := result.figures.unrun + result.figures.outages:
            warnings.append(f"{summary.run.name} lost {lost:,} cases to outages or an early end")
    return Comparison(before, after, old, new, paired, fixed, broken, differences, warnings)


def _answers(summary: Summary, result: Result, wrong: int) -> Iterator[Answer]:
    for place, (case, flags) in enumerate(
        zip(summary.run.cases(), result.tally.flags, strict=True)
    ):
        yield Answer(
            _key(case["text"]), hash(canonical(case["expected"])), not flags & wrong, place
        )


def _key(text: str) -> int:
    return hash(plain(text) or text)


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

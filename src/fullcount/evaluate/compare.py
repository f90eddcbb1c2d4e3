"""Pair the rows of two runs, and name what differed between them."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import canonical, short
from fullcount.core.numbers import counted
from fullcount.core.text import identity
from fullcount.evaluate import gate
from fullcount.evaluate.report import Report, Result, Row
from fullcount.evaluate.stats import Paired


class Answer(NamedTuple):
    """How a row went, with a hash for its label, so that a large run fits in memory."""

    expected: int
    correct: bool
    faults: tuple[tuple[str, bool], ...]
    is_lost: bool

    @classmethod
    def of(cls, row: Row) -> "Answer":
        expected = hash(canonical(row.expected))
        return cls(expected, row.correct, _shared(*row.faults.items()), row.is_lost)

    @property
    def is_faultless(self) -> bool:
        return self.correct and not any(has for _, has in self.faults)

    def expects(self, expected: Any) -> bool:
        return self.expected == hash(canonical(expected))

    def beside(self, row: Row) -> dict[str, tuple[bool, bool]]:
        """For accuracy and each metric that both have: whether this was right, and the row is."""
        shared = {n: (not had, not row.faults[n]) for n, had in self.faults if n in row.faults}
        return {"accuracy": (self.correct, row.correct), **shared}


class Pairing:
    """Rows pair by their text, since ids shift when a line is added."""

    def __init__(self, earlier: Iterable[Row]) -> None:
        self._waiting: dict[int, list[Answer]] = defaultdict(list)
        for row in earlier:
            self._waiting[hash(identity(row.text))].append(Answer.of(row))
        for answers in self._waiting.values():
            answers.reverse()

    def take(self, text: str, expected: Any) -> Answer | None:
        """Of several rows with this text, the first that expects the same, or else the first."""
        waiting, wanted = self._waiting.get(hash(identity(text)), []), hash(canonical(expected))
        same = (at for at in reversed(range(len(waiting))) if waiting[at].expected == wanted)
        return waiting.pop(next(same, -1)) if waiting else None

    def rest(self) -> list[Answer]:
        return [answer for waiting in self._waiting.values() for answer in waiting]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    before: Report
    after: Report
    old: Result
    new: Result
    # A row is broken if it became wrong or gained a fault, and fixed if the other way round.
    paired: Paired
    # The same for accuracy and each of the kind's own metrics alone, where fixes to one cannot
    # hide what was broken in another.
    by_metric: dict[str, Paired]
    fixed: list[Row]
    broken: list[Row]
    differences: list[str]
    # Changes that make the second run look better without the feature being so.
    warnings: list[str]

    @property
    def conclusion(self) -> str:
        if not self.paired.total:
            return "the runs have no case in common"
        if self.paired.is_regression:
            return "a real regression"
        for name, paired in self.by_metric.items():
            if paired.is_regression:
                return f"a real regression in {name}: {paired.broken} broken, {paired.fixed} fixed"
        if not self.fixed and not self.broken:
            return "no change"
        return "a real improvement" if self.paired.is_real else "within noise"


def check_unit(earlier: Report, unit: str) -> None:
    """Refuse to pair cases with blocks of speech."""
    if earlier.unit != unit:
        kind = earlier.run.header.feature.kind
        raise InputError(
            f"{earlier.run.name} is a run of a {kind} feature, and has no {unit}s to pair"
        )


def compare(before: Report, after: Report) -> Comparison:
    """The later run's headline, against the earlier run's pass that is most like it."""
    check_unit(before, after.unit)
    new, unit = after.headline, after.unit
    old = min(before.results, key=lambda one: (one.title != new.title, one is not before.headline))
    pairing, fixed, broken = Pairing(old.rows()), list[Row](), list[Row]()
    paired = added = relabelled = 0
    changes: dict[str, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    for row in new.rows():
        earlier = pairing.take(row.text, row.expected)
        if earlier is None:
            added += 1
        elif not earlier.expects(row.expected):
            relabelled += 1
        elif not earlier.is_lost and not row.is_lost:
            paired += 1
            pairs = earlier.beside(row)
            for name, pair in pairs.items():
                changes[name][pair] += 1
            # Accuracy first, and then how many faults it is free of.
            was, now = ((side[0], sum(side)) for side in zip(*pairs.values(), strict=True))
            if was != now:
                (fixed if now > was else broken).append(row)
    removed = pairing.rest()
    differences = list(_differences(before, after, old, new))
    counts = {"added": added, "removed": len(removed), "relabelled": relabelled}
    if changed := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        differences.append(f"{unit}s: {changed}")
    warnings = list(_warnings((before, old), (after, new), removed, relabelled))
    return Comparison(
        before=before, after=after, old=old, new=new, fixed=fixed, broken=broken,
        by_metric={name: Paired.of(pairs.elements()) for name, pairs in changes.items()},
        paired=Paired(paired, len(fixed), len(broken)), differences=differences, warnings=warnings,
    )  # fmt: skip


@functools.cache
def _shared(*faults: tuple[str, bool]) -> tuple[tuple[str, bool], ...]:
    """One copy of each combination."""
    return faults


def _warnings(
    first: tuple[Report, Result],
    second: tuple[Report, Result],
    removed: list[Answer],
    relabelled: int,
) -> Iterator[str]:
    (before, old), (after, new), unit = first, second, second[0].unit
    for how in gate.loosened(old.verdict.applied.gate, new.verdict.applied.gate, new.metrics):
        yield f"the gate was lowered: {how}"
    if after.run.header.options.no_latency_gate > before.run.header.options.no_latency_gate:
        yield "the gate was lowered: latency is waived"
    if removed:
        failing = sum(not answer.correct for answer in removed)
        yield f"{counted(len(removed), unit)} removed, {failing:,} of them failing"
    if relabelled:
        yield f"{counted(relabelled, unit)} relabelled, and not paired"
    for report, result in (first, second):
        lost = f"lost {counted(result.lost, unit)} to outages or an early end, not paired"
        for caution in [lost, *result.cautions] if result.lost else result.cautions:
            yield f"{report.run.name} {caution}"


def _differences(before: Report, after: Report, old: Result, new: Result) -> Iterator[str]:
    digests = [short((one.info and one.info.digest) or "unknown", 12) for one in (old, new)]
    if old.title != new.title:
        yield f"model: {old.title} -> {new.title}"
    if old.planned.model == new.planned.model and digests[0] != digests[1]:
        yield f"model: the same name, but other weights ({digests[0]} -> {digests[1]})"
    servers = [one.info.details.get("server") if one.info else None for one in (old, new)]
    if all(servers) and servers[0] != servers[1]:
        yield f"server: {servers[0]} -> {servers[1]}"
    for name in sorted({*old.conditions, *new.conditions}):
        was, now = old.conditions.get(name, ""), new.conditions.get(name, "")
        if was != now:
            is_readable = was and now and not now.startswith("sha256:")
            yield f"{name}: {was} -> {now}" if is_readable else name
    first, second = before.run.header, after.run.header
    if old.verdict.applied.gate != new.verdict.applied.gate:
        yield "gate"
    if first.machine != second.machine:
        yield "machine"
    if first.version != second.version:
        yield f"fullcount: {first.version} -> {second.version}"

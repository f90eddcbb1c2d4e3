"""The metrics of one pass: as it went, and as it might have gone.

A verdict is only as good as the least flattering honest count, so the same calls are also counted
with errors at their best and at their worst, and without leaks and repeats.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fullcount.core.gate import LABEL
from fullcount.evaluate import stats
from fullcount.evaluate.cases.tally import ERROR, FALLBACK, REPLIED, UNDECODED, WRONG, Cases, Tally
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.stats import Paired, Rate
from fullcount.evaluate.verdict import Count


@dataclass(frozen=True)
class Sample:
    """Some of a pass's cases, each with the flags that it is to be counted with."""

    cases: Cases
    tally: Tally
    # For each case; None for one that is left out.
    flags: Sequence[int | None]
    # For each call; NaN for one that is not timed.
    times: Sequence[float]

    @classmethod
    def of(cls, cases: Cases, tally: Tally) -> "Sample":
        return cls(cases, tally, tally.flags, tally.times)

    def at_best(self) -> "Sample":
        """Every outage was a right answer. Any other error is the feature's own."""
        return replace(self, flags=self.tally.own_flags)

    def at_worst(self) -> "Sample":
        """Every call that ended in an error would have been slow, and had every fault."""
        worst = FALLBACK | sum(self.cases.shares)
        unreadable = {"model": REPLIED | UNDECODED}
        flags = [
            bits | worst | (0 if bits & REPLIED else unreadable.get(stage or "", 0))
            if bits & ERROR
            else bits
            for bits, stage in zip(self.tally.flags, self.tally.stages, strict=True)
        ]
        return replace(self, flags=flags, times=self.tally.worst_times)

    def strictly(self) -> "Sample":
        """Without leaks, and with each text once. It is right only if every copy of it was."""
        flags: list[int | None] = [None] * len(self.flags)
        for at, first in enumerate(self.cases.originals):
            if not self.cases.leaked[first]:
                flags[first] = (flags[first] or 0) | (self.flags[at] or 0)
        return replace(self, flags=flags)

    def of_change(self, change: str | None) -> "Sample":
        kept = zip(self.flags, self.cases.changes, strict=True)
        return replace(self, flags=[flags if its == change else None for flags, its in kept])

    def rate(self, counts: Callable[[int, int], object], hits: Callable[[int], object]) -> Rate:
        """`counts` is given a case's flags and those of the shares that it counts towards."""
        found = total = distinct = 0
        for (flags, counts_for, is_original), number in self._alike.items():
            if flags is not None and counts(flags, counts_for):
                found += number * bool(hits(flags))
                total, distinct = total + number, distinct + number * is_original
        return Rate(found, total, distinct)

    @cached_property
    def accuracy(self) -> Rate:
        return self.rate(lambda *_: True, lambda flags: not flags & WRONG)

    @cached_property
    def ordered_times(self) -> list[float]:
        """Recorded replies come at once, so their times mean nothing."""
        if self.tally.engine == "replay":
            return []
        timed = zip(self.tally.timed_cases, self.times, strict=True)
        return sorted(ms for at, ms in timed if self.flags[at] is not None and not math.isnan(ms))

    def count(self, accuracy_name: str, *, is_paired: bool) -> Count:
        """The figures that a gate can hold, in the order in which they are shown."""
        own = {share.key: self._share(flag) for flag, share in self.cases.shares.items()}
        valid = self.rate(lambda flags, _: flags & REPLIED, lambda flags: not flags & UNDECODED)
        fallbacks = self.rate(lambda *_: True, lambda flags: flags & FALLBACK)
        metrics = {
            "accuracy": Metric.of(accuracy_name, self.accuracy),
            **{key: metric for key, metric in own.items() if not metric.is_ceiling},
            "json_valid": Metric.of("json_valid", valid, is_optional=True),
            "max_fallback_rate": Metric.of("fallback_rate", fallbacks, is_ceiling=True),
            **own,
            "p50_ms": self._time("p50_ms", 0.5),
            "p95_ms": self._time("p95_ms", 0.95),
        }
        for label, rate in self._by_label().items():
            metrics[LABEL + label] = Metric.of(LABEL + label, rate, is_listed=False)
        return Count(metrics, self._paired() if is_paired else {})

    @cached_property
    def _is_original(self) -> list[bool]:
        return [at == first for at, first in enumerate(self.cases.originals)]

    @cached_property
    def _alike(self) -> Counter[tuple[int | None, int, bool]]:
        return Counter(zip(self.flags, self.cases.counts_for, self._is_original, strict=True))

    def _share(self, flag: int) -> Metric:
        share = self.cases.shares[flag]
        rate = self.rate(
            lambda _, counts_for: counts_for & flag,
            lambda flags: bool(flags & flag) == share.is_ceiling,
        )
        return Metric.of(share.name, rate, is_ceiling=share.is_ceiling, is_leading=share.is_leading)

    def _by_label(self) -> dict[str, Rate]:
        found: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        alike = Counter(zip(self.cases.labels, self.flags, self._is_original, strict=True))
        for (label, flags, is_original), number in alike.items():
            if label is not None and flags is not None:
                for at, counts in enumerate((not flags & WRONG, True, is_original)):
                    found[label][at] += number * counts
        return {label: Rate(*numbers) for label, numbers in found.items()}

    def _time(self, name: str, share: float) -> Metric:
        times = self.ordered_times
        interval = stats.percentile_interval(times, share, max(self.accuracy.sample, 1))
        value = stats.percentile(times, share)
        metric = Metric(name, value, "ms", is_ceiling=True, interval=interval)
        if self.tally.concurrent:
            return replace(metric, not_measured="calls ran concurrently", remark="concurrent")
        if not times:
            return replace(metric, not_measured="no call was timed on a live model")
        return metric

    def _paired(self) -> dict[str, Paired]:
        names = {WRONG: "accuracy"} | {
            flag: share.name for flag, share in self.cases.shares.items()
        }
        both = Counter((*before, self.flags[at]) for at, before in self.cases.baseline.items())
        return {
            name: Paired.of(
                (not had & flag, not has & flag)
                for paired_on, had, has in both.elements()
                if has is not None and paired_on & flag
            )
            for flag, name in names.items()
        }

"""The metrics of one pass: as it went, and as it might have gone.

A verdict is only as good as the least flattering honest count, so the same calls are also counted
with errors at their best and at their worst, and without leaks and repeats.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from fullcount.core.gate import LABEL, FieldBar
from fullcount.evaluate import stats
from fullcount.evaluate.cases import fields
from fullcount.evaluate.cases.fields import Field, Held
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
    # Whether a leaked case counts where it did well. Where it did badly, it always does.
    credits_leaks: bool = True
    # For a case that stands for others: the one whose fields are counted.
    stand_ins: Mapping[int, int] = field(default_factory=dict)

    @classmethod
    def of(cls, tally: Tally) -> "Sample":
        return cls(tally.cases, tally, tally.flags, tally.times)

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
        """Without leaks, and with each text once.

        A text is right only if every copy of it was. Near copies go as most of them went.
        """
        flags: list[int | None] = [None] * len(self.flags)
        for at, first in enumerate(self.cases.originals):
            if not self.cases.leaked[first]:
                flags[first] = (flags[first] or 0) | (self.flags[at] or 0)
        families: dict[int, list[int]] = {}
        for at, head in enumerate(self.cases.families):
            if at != head and flags[at] is not None:
                families.setdefault(head, [head]).append(at)
        stand_ins = {}
        for head, members in families.items():
            members.sort(key=lambda at: ((flags[at] or 0) & self.cases.faults).bit_count())
            stand_ins[head] = members[len(members) // 2]
            middle = flags[stand_ins[head]]
            for at in members:
                flags[at] = middle if at == head else None
        return replace(self, flags=flags, stand_ins=stand_ins)

    def without_credit(self) -> "Sample":
        """So that no number of leaks that go well can outweigh those that go badly."""
        return replace(self, credits_leaks=False)

    def of_change(self, change: str | None) -> "Sample":
        kept = zip(self.flags, self.cases.changes, strict=True)
        return replace(self, flags=[flags if its == change else None for flags, its in kept])

    def rate(
        self,
        counts: Callable[[int, int], object],
        hits: Callable[[int], object],
        *,
        is_ceiling: bool = False,
    ) -> Rate:
        """`counts` is given a case's flags and those of the shares that it counts towards."""
        found = total = distinct = 0
        for (flags, counts_for, is_original, has_credit), number in self._alike.items():
            if flags is None or not counts(flags, counts_for):
                continue
            is_hit = bool(hits(flags))
            if has_credit or is_hit == is_ceiling:
                found += number * is_hit
                total, distinct = total + number, distinct + number * is_original
        return Rate(found, total, distinct)

    def free_of(self, fault: int, *, leaving_out: int) -> Rate:
        """Of a share's cases that have none of these flags, those without its fault."""
        return self.rate(
            lambda flags, counts_for: counts_for & fault and not flags & leaving_out,
            lambda flags: not flags & fault,
        )

    @cached_property
    def fields(self) -> dict[str, Field]:
        return fields.count(self._by_case())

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

    def count(self, accuracy_name: str, *, is_paired: bool, gated: Iterable[str] = ()) -> Count:
        """The figures that a gate can hold, in the order in which they are shown.

        Fields have very many, so only those whose keys are `gated` are among them.
        """
        own = {share.key: self._share(flag) for flag, share in self.cases.shares.items()}
        valid = self.rate(lambda flags, _: flags & REPLIED, lambda flags: not flags & UNDECODED)
        fallbacks = self.rate(lambda *_: True, lambda flags: flags & FALLBACK, is_ceiling=True)
        metrics = {
            "accuracy": Metric.of(accuracy_name, self.accuracy),
            **{key: metric for key, metric in own.items() if not metric.is_ceiling},
            **self.cases.scoring.metrics(self),
            "json_valid": Metric.of("json_valid", valid, is_optional=True),
            "max_fallback_rate": Metric.of("fallback_rate", fallbacks, is_ceiling=True),
            **own,
            "p50_ms": self._time("p50_ms", 0.5),
            "p95_ms": self._time("p95_ms", 0.95),
        }
        for label, rate in self._by_label().items():
            metrics[LABEL + label] = Metric.of(LABEL + label, rate, is_listed=False)
        for bar in filter(None, map(FieldBar.of, gated)):
            if bar.path in self.fields:
                metrics[bar.key] = self.fields[bar.path].metric(bar)
            elif bar.figure == "accuracy" and (together := own.get(f"{bar.path}_acc")):
                metrics[bar.key] = together
        return Count(metrics, self._paired() if is_paired else {})

    def _by_case(self) -> Iterator[tuple[Held, Held, bool]]:
        missed, own = self.tally.missed, self.tally.own_flags
        for at, (listed, flags) in enumerate(zip(self.cases.listed, self.flags, strict=True)):
            if flags is not None:
                shown = self.stand_ins.get(at, at)
                wrong = missed.get(shown, ())
                if flags & ERROR and not own[shown] & WRONG:
                    wrong = tuple((path, ()) for path, _ in listed)
                yield listed, wrong, self._has_credit[at]

    @cached_property
    def _has_credit(self) -> list[bool]:
        return [self.credits_leaks or not leaked for leaked in self.cases.leaked]

    @cached_property
    def _is_original(self) -> list[bool]:
        return [at == first for at, first in enumerate(self.cases.families)]

    @cached_property
    def _alike(self) -> Counter[tuple[int | None, int, bool, bool]]:
        columns = self.flags, self.cases.counts_for, self._is_original, self._has_credit
        return Counter(zip(*columns, strict=True))

    def _share(self, flag: int) -> Metric:
        share = self.cases.shares[flag]
        rate = self.rate(
            lambda _, counts_for: counts_for & flag,
            lambda flags: bool(flags & flag) == share.is_ceiling,
            is_ceiling=share.is_ceiling,
        )
        return Metric.of(share.name, rate, is_ceiling=share.is_ceiling, is_leading=share.is_leading)

    def _by_label(self) -> dict[str, Rate]:
        found: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        columns = self.cases.labels, self.flags, self._is_original, self._has_credit
        alike = Counter(zip(*columns, strict=True))
        for (label, flags, is_original, has_credit), number in alike.items():
            if label is not None and flags is not None and (has_credit or flags & WRONG):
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

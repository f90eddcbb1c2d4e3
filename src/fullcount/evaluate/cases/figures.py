"""The figures of one pass. Every planned case is in every denominator that it belongs to."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fullcount.core.gate import LABEL
from fullcount.evaluate import stats
from fullcount.evaluate.cases.records import CaseHeader
from fullcount.evaluate.cases.tally import (
    ERROR,
    FALLBACK,
    OUTAGE,
    REPLIED,
    UNDECODED,
    UNRUN,
    WRONG,
    Cases,
    Tally,
)
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.stats import Paired, Rate
from fullcount.evaluate.verdict import Count


@dataclass(frozen=True)
class Latency:
    calls: int
    p50: float | None
    p95: float | None
    mean: float | None
    p50_interval: tuple[float | None, float | None]
    p95_interval: tuple[float | None, float | None]

    @classmethod
    def of(cls, times: Iterable[float], repeats: int = 1) -> "Latency":
        ordered = sorted(times)
        cases = max(len(ordered) // repeats, 1)
        return cls(
            len(ordered),
            stats.percentile(ordered, 0.5),
            stats.percentile(ordered, 0.95),
            sum(ordered) / len(ordered) if ordered else None,
            stats.percentile_interval(ordered, 0.5, cases),
            stats.percentile_interval(ordered, 0.95, cases),
        )


class Figures:
    def __init__(
        self, header: CaseHeader, cases: Cases, tally: Tally, flags: Sequence[int] | None = None
    ) -> None:
        """`flags` stand in for the tally's, to count the pass as it might have gone."""
        self._header, self.cases, self.tally = header, cases, tally
        self.flags = tally.flags if flags is None else flags
        self._counts = Counter(zip(self.flags, cases.counts_for, strict=True))
        self.total = len(self.flags)
        self.right = [not flags & WRONG for flags in self.flags]
        self.accuracy = Rate(sum(self.right), self.total)
        self.fallbacks = Rate(self.having(FALLBACK), self.total)
        self.json_valid = Rate(self.having(REPLIED) - self.having(UNDECODED), self.having(REPLIED))
        self.errors, self.outages, self.unrun = map(self.having, (ERROR, OUTAGE, UNRUN))
        self.leaked = sum(cases.leaked)
        # Recorded replies come at once, so their times mean nothing.
        self._is_timed = tally.engine != "replay"

    def having(self, flag: int) -> int:
        return sum(count for (flags, _), count in self._counts.items() if flags & flag)

    @cached_property
    def shares(self) -> dict[str, Rate]:
        """The kind's own metrics, by name."""
        found = {}
        for flag, share in self.cases.shares.items():
            counted = [
                (flags, n) for (flags, counts_for), n in self._counts.items() if counts_for & flag
            ]
            total, faulty = (
                sum(n for _, n in counted),
                sum(n for flags, n in counted if flags & flag),
            )
            found[share.name] = Rate(faulty if share.is_ceiling else total - faulty, total)
        return found

    def faulty(self, name: str) -> list[bool]:
        """For each case, whether it has the fault of the share with this name."""
        flag = next(flag for flag, share in self.cases.shares.items() if share.name == name)
        return [bool(flags & flag) for flags in self.flags]

    @cached_property
    def latency(self) -> Latency:
        times = itertools.chain(*self.tally.host_times.values()) if self._is_timed else ()
        return Latency.of(times, self._header.options.runs)

    @cached_property
    def stage_latency(self) -> dict[str, Latency]:
        return self._latencies(self.tally.stage_times)

    @cached_property
    def host_latency(self) -> dict[str, Latency]:
        return self._latencies(self.tally.host_times)

    @cached_property
    def stages(self) -> dict[str, Rate]:
        return _rates(self.tally.stages, self.right)

    @cached_property
    def recall(self) -> dict[str, Rate]:
        return _rates(self.cases.labels, self.right)

    @cached_property
    def precision(self) -> dict[str, Rate]:
        agrees = [a == b for a, b in zip(self.cases.labels, self.tally.got, strict=True)]
        return _rates(self.tally.got, agrees)

    @cached_property
    def confusions(self) -> Counter[tuple[str, str]]:
        pairs = zip(self.cases.labels, self.tally.got, strict=True)
        return Counter((a, b) for a, b in pairs if a is not None and b is not None and a != b)

    @cached_property
    def languages(self) -> dict[str, Rate]:
        stated = self.cases.languages
        return _rates([name or "unstated" for name in stated], self.right) if any(stated) else {}

    @cached_property
    def without_leaks(self) -> Rate:
        return _rates(self.cases.leaked, self.right).get(0, Rate(0, 0))

    @cached_property
    def paired(self) -> Paired | None:
        """Against the baseline. The passes that a run adds to its first measure something else."""
        header, planned = self._header, self.tally.planned
        is_added = planned.subject != header.passes[0].subject or planned.round_trip
        if not header.options.baseline or is_added:
            return None
        pairs = zip(self.cases.baseline, self.right, strict=True)
        return Paired.of((before, now) for before, now in pairs if before is not None)

    def count(self, accuracy_name: str) -> Count:
        """The figures that a gate can hold, in the order in which they are shown."""
        own = {
            share.key: Metric.of(share.name, self.shares[share.name], is_ceiling=share.is_ceiling)
            for share in self.cases.shares.values()
        }
        latency = self.latency
        metrics = {
            "accuracy": Metric.of(accuracy_name, self.accuracy),
            **{key: metric for key, metric in own.items() if not metric.is_ceiling},
            "json_valid": Metric.of("json_valid", self.json_valid, is_optional=True),
            "max_fallback_rate": Metric.of("fallback_rate", self.fallbacks, is_ceiling=True),
            **own,
            "p50_ms": self._time("p50_ms", latency.p50, latency.p50_interval),
            "p95_ms": self._time("p95_ms", latency.p95, latency.p95_interval),
        }
        for label, rate in self.recall.items():
            metrics[LABEL + label] = Metric.of(LABEL + label, rate, is_listed=False)
        return Count(metrics, self.paired)

    def _time(
        self, name: str, value: float | None, interval: tuple[float | None, float | None]
    ) -> Metric:
        metric = Metric(name, value, "ms", is_ceiling=True, interval=interval)
        if self.tally.concurrent:
            return replace(metric, not_measured="calls ran concurrently", remark="concurrent")
        if value is None:
            return replace(metric, not_measured="no call was timed on a live model")
        return metric

    def _latencies(self, times: Mapping[Any, Iterable[float]]) -> dict[str, Latency]:
        repeats = self._header.options.runs
        return {k: Latency.of(v, repeats) for k, v in times.items() if k and self._is_timed}


def _rates(keys: Collection[Any], right: Sequence[bool]) -> dict[Any, Rate]:
    totals, hits = Counter(keys), Counter(itertools.compress(keys, right))
    return {key: Rate(hits[key], total) for key, total in totals.items() if key is not None}

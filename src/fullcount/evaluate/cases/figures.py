"""The figures of one pass, by stage, label and language. Every planned case is counted."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.tally import ERROR, OUTAGE, UNRUN, WRONG
from fullcount.evaluate.stats import Latency, Rate
from fullcount.evaluate.verdict import Count


class Figures:
    def __init__(self, sample: Sample, count: Count) -> None:
        self.cases, self.tally, self.flags = sample.cases, sample.tally, sample.tally.flags
        self.metrics, self.paired = count.metrics, count.paired
        # The cases behind each rate, by the metric's name.
        self.rates = {m.name: m.count for m in count.metrics.values() if m.count}
        self._counts = Counter(self.flags)
        self.total, self.accuracy = len(self.flags), sample.accuracy
        self.right = [not flags & WRONG for flags in self.flags]
        self.fallbacks, self.json_valid = self.rates["fallback_rate"], self.rates["json_valid"]
        self.errors, self.outages, self.unrun = map(self.having, (ERROR, OUTAGE, UNRUN))
        self.leaked, self.repeats = sum(self.cases.leaked), self.total - self.accuracy.sample
        self.fields = sample.fields
        self.latency = Latency.of(sample.ordered_times)

    def having(self, flag: int) -> int:
        return sum(count for flags, count in self._counts.items() if flags & flag)

    def faulty(self, name: str) -> list[bool]:
        """For each case, whether it has the fault of the share with this name."""
        flag = next(flag for flag, share in self.cases.shares.items() if share.name == name)
        return [bool(flags & flag) for flags in self.flags]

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

    def _latencies(self, times: Mapping[str, Iterable[float]]) -> dict[str, Latency]:
        return {key: Latency.of(one) for key, one in times.items() if self.latency.calls}


def _rates(keys: Collection[Any], right: Sequence[bool]) -> dict[Any, Rate]:
    totals, hits = Counter(keys), Counter(itertools.compress(keys, right))
    return {key: Rate(hits[key], total) for key, total in totals.items() if key is not None}

"""Intervals and tests. Cases are the sample, however many times each was run."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fullcount.core.numbers import percent

# The normal quantile for a two-sided 95% interval.
_Z = 1.959964
SIGNIFICANT = 0.05
_MOST_CASES_SUGGESTED = 1_000_000


@dataclass(frozen=True, slots=True)
class Rate:
    hits: int
    total: int
    # How many of `total` are not repeats of another, where that is fewer.
    distinct: int | None = None

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Rate":
        counts = Counter(outcomes)
        return cls(counts[True], counts.total())

    @property
    def sample(self) -> int:
        return self.total if self.distinct is None else self.distinct

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson(self.hits / self.total, max(self.sample, 1)) if self.total else None

    @property
    def share(self) -> str:
        return f"{self.hits:,}/{self.total:,}" if self.total else ""

    def __str__(self) -> str:
        return f"{percent(self.value)} {self.share}" if self.total else "-"


@dataclass(frozen=True, slots=True)
class Paired:
    """Of the cases that two runs both answered, those that only one of them got right."""

    total: int
    fixed: int
    broken: int

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool, bool]]) -> "Paired":
        """Each pair is whether a case was right before, and whether it is now."""
        counts = Counter(pairs)
        return cls(counts.total(), counts[False, True], counts[True, False])

    @property
    def p_value(self) -> float:
        return paired_p(self.fixed, self.broken)

    @property
    def is_real(self) -> bool:
        return self.p_value < SIGNIFICANT

    @property
    def is_regression(self) -> bool:
        return self.broken > self.fixed and self.is_real


class Latency:
    def __init__(self, times: Iterable[float]) -> None:
        self.times = ordered = array("d", sorted(times))
        self.calls, self.mean = len(ordered), sum(ordered) / len(ordered) if ordered else None
        self.p50, self.p95 = percentile(ordered, 0.5), percentile(ordered, 0.95)


def wilson(rate: float, total: int) -> tuple[float, float]:
    """Wilson's 95% interval, which holds up near 0 and 1 and for few cases."""
    pull = _Z**2 / total
    centre = (rate + pull / 2) / (1 + pull)
    half = _Z * math.sqrt(rate * (1 - rate) / total + pull / (4 * total)) / (1 + pull)
    return 0.0 if rate == 0 else centre - half, 1.0 if rate == 1 else centre + half


def percentile(ordered: Sequence[float], share: float) -> float | None:
    """By nearest rank, so that it is a time that some call really took."""
    return ordered[max(math.ceil(round(share * len(ordered), 9)) - 1, 0)] if ordered else None


def percentile_interval(
    ordered: Sequence[float], share: float, cases: int
) -> tuple[float | None, float | None]:
    """A 95% interval by ranks. An end is None where there are too few cases to bound it."""
    if not ordered:
        return None, None
    low, high = wilson(share, cases)
    return (
        percentile(ordered, low) if (1 - share) ** cases < SIGNIFICANT / 2 else None,
        percentile(ordered, high) if share**cases < SIGNIFICANT / 2 else None,
    )


def paired_p(fixed: int, broken: int) -> float:
    """McNemar's exact two-sided test, on the cases that only one of two runs got right."""
    total, fewer = fixed + broken, min(fixed, broken)
    whole = math.lgamma(total + 1) - total * math.log(2)
    tail = sum(
        math.exp(whole - math.lgamma(k + 1) - math.lgamma(total - k + 1)) for k in range(fewer + 1)
    )
    return min(1.0, 2 * tail)


def cases_to_settle(rate: float, bar: float) -> int | None:
    """How many cases at this rate would put the whole interval on one side of `bar`."""
    if rate == bar:
        return None
    needed = math.floor(_Z**2 * bar * (1 - bar) / (rate - bar) ** 2) + 1
    return needed if needed <= _MOST_CASES_SUGGESTED else None

"""Intervals and tests. Cases are the sample, however many times each was run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

# The normal quantile for a two-sided 95% interval.
_Z = 1.959964
SIGNIFICANT = 0.05
_MOST_CASES_SUGGESTED = 1_000_000


@dataclass(frozen=True, slots=True)
class Rate:
    hits: int
    total: int

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson(self.hits / self.total, self.total) if self.total else None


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


def is_regression(fixed: int, broken: int) -> bool:
    return broken > fixed and paired_p(fixed, broken) < SIGNIFICANT


def cases_to_settle(rate: float, bar: float) -> int | None:
    """How many cases at this rate would put the whole interval on one side of `bar`."""
    if rate == bar:
        return None
    needed = math.floor(_Z**2 * bar * (1 - bar) / (rate - bar) ** 2) + 1
    return needed if needed <= _MOST_CASES_SUGGESTED else None

"""A named figure that a gate can hold and a view can show."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from fullcount.core.numbers import milliseconds, percent, seconds
from fullcount.evaluate.stats import Rate

Unit = Literal["rate", "ms", "s"]
_SHOWN = {"rate": percent, "ms": milliseconds, "s": seconds}


@dataclass(frozen=True)
class Metric:
    name: str
    # None where no case exercised it.
    value: float | None
    unit: Unit = "rate"
    # Whether lower is better, so that a gate says the most that it may be.
    is_ceiling: bool = False
    # For a rate: the cases that it counts.
    count: Rate | None = None
    # Its 95% interval. An end is None where there are too few cases to bound it.
    interval: tuple[float | None, float | None] | None = None
    # Why this run could not measure it, so that it cannot satisfy a gate.
    not_measured: str | None = None
    # A word to show beside its value, such as "concurrent".
    remark: str | None = None
    # Whether a gate on it is let through when no case exercised it.
    is_optional: bool = False
    # Whether the views show it although it is not gated.
    is_listed: bool = True
    # Whether it stands beside accuracy wherever that is shown.
    is_leading: bool = False

    @classmethod
    def of(cls, name: str, count: Rate, **more: Any) -> "Metric":
        return cls(name, count.value, count=count, interval=count.interval, **more)

    @property
    def is_time(self) -> bool:
        return self.unit != "rate"

    @property
    def share(self) -> str:
        return self.count.share if self.count else ""

    @property
    def span(self) -> str:
        """Its interval in words."""
        low, high = self.interval or (None, None)
        return "" if low is None or high is None else f"{self.shown(low)} to {self.shown(high)}"

    def shown(self, value: float | None) -> str:
        return "unbounded" if value == math.inf else _SHOWN[self.unit](value)

    def __str__(self) -> str:
        return str(self.count) if self.count and self.count.total else self.shown(self.value)


# By their keys in [gate]. Every kind has "accuracy", which --min-accuracy sets.
Metrics = Mapping[str, Metric]

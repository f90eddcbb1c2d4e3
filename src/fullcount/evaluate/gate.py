"""Which gate applies to a pass, and how its metrics stand against it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fullcount.core.gate import Gate
from fullcount.evaluate.metrics import Metric, Metrics
from fullcount.evaluate.records import Header, OptionsRecord

State = Literal["met", "missed", "not exercised", "not measured", "waived"]


@dataclass(frozen=True)
class Applied:
    gate: Gate
    # Where the gate comes from, in words.
    source: str = "the default gate"
    # For a default that depends on the model's size: the name of its row.
    size_class: str | None = None
    # Each way in which it asks less than the feature's own.
    lowered: tuple[str, ...] = ()
    # For a default: the bars that stay beside a feature's own, as its accuracy does, until set.
    kept: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    """One bar of a gate, with the metric that it is for."""

    key: str
    metric: Metric
    bar: float
    state: State

    @property
    def blocks(self) -> bool:
        """Whether the gate asks for something that this run cannot show."""
        is_missing = self.state == "not exercised" and not self.metric.is_optional
        return is_missing or self.state == "not measured"

    @property
    def is_unsettled(self) -> bool:
        """Whether other cases of the same kind could well put it on the bar's other side."""
        if self.state not in ("met", "missed") or self.metric.interval is None:
            return False
        # No number of cases would settle a bar of all or nothing.
        if not self.metric.is_time and self.bar in (0, 1):
            return False
        low, high = self.metric.interval
        low, high = low or 0, math.inf if high is None else high
        return low <= self.bar < high if self.metric.is_ceiling else low < self.bar <= high

    def to_json(self) -> dict[str, Any]:
        metric = self.metric
        return {
            "name": metric.name,
            "bar": self.bar,
            "is_ceiling": metric.is_ceiling,
            "measured": metric.value,
            "state": self.state,
        }

    def __str__(self) -> str:
        metric = self.metric
        if self.state not in ("met", "missed"):
            return f"{metric.name} was {self.state}"
        measured, bar = metric.shown(metric.value), metric.shown(self.bar)
        if measured == bar and metric.value != self.bar:
            measured = (
                f"{metric.value:.6g} {metric.unit}" if metric.is_time else f"{metric.value:.4%}"
            )
        side = "at most" if metric.is_ceiling else "at least"
        return f"{metric.name} is {measured}, against {side} {bar}"


def applied(header: Header, default: Applied, metrics: Metrics) -> Applied:
    """The feature's own gate or else the kind's default, as the run's options changed it."""
    options = header.options
    first = found = _own(header.gate, default, options, metrics)
    if options.rescored_from:
        first = _own(options.original_gate or None, default, options, metrics)
    if found.gate != first.gate:
        found = replace(found, source="the gate that it was rescored with")
    if options.min_accuracy is not None:
        gate = _with_accuracy(found.gate, options.min_accuracy)
        found = replace(found, gate=gate, source=f"{found.source}, with --min-accuracy")
    return replace(found, lowered=tuple(loosened(first.gate, found.gate, metrics)))


def checks(gate: Gate, metrics: Metrics, *, waive_latency: bool) -> list[Check]:
    found = []
    for key, bar in gate.bars.items():
        metric = _metric(key, metrics)
        if gate.lower_bound and _is_bounded(key, metrics):
            lowest = metric.interval and metric.interval[0]
            metric = Metric(f"{metric.name} lower bound", lowest, is_leading=metric.is_leading)
        state: State
        if metric.is_time and waive_latency:
            state = "waived"
        elif metric.not_measured:
            state = "not measured"
        elif metric.value is None:
            state = "not exercised"
        else:
            is_met = metric.value <= bar if metric.is_ceiling else metric.value >= bar
            state = "met" if is_met else "missed"
        found.append(Check(key, metric, bar, state))
    return found


def loosened(before: Gate, after: Gate, metrics: Metrics) -> list[str]:
    found = []
    for key, was in before.bars.items():
        now = after.bars.get(key)
        if now is None:
            found.append(f"{key} from {was:g} to off")
        elif now > was if _metric(key, metrics).is_ceiling else now < was:
            found.append(f"{key} from {was:g} to {now:g}")
    if before.lower_bound and not after.lower_bound:
        found.append("lower_bound from on to off")
    return found


def _own(
    stated: dict[str, Any] | None, default: Applied, options: OptionsRecord, metrics: Metrics
) -> Applied:
    whole = Gate.of(stated or {})
    gate = whole.stress if options.stress else replace(whole, stress=None)
    if gate is None or gate == Gate():
        return default
    if gate.lower_bound and not any(_is_bounded(key, metrics) for key in gate.bars):
        # It would otherwise bound nothing.
        gate = _with_accuracy(gate, default.gate.bars.get("accuracy", 0.0))
    if options.rules >= 2:
        gate = replace(gate, bars={**gate.bars, **_kept(gate, default, metrics)})
    return Applied(gate, "the feature's own gate")


def _kept(own: Gate, default: Applied, metrics: Metrics) -> dict[str, float]:
    """The default's bars that a feature's own gate does not mention, and that can be measured."""
    kept = dict(default.kept)
    has_accuracy = any(_is_bounded(key, metrics) or key == "exact_acc" for key in own.bars)
    if "accuracy" in default.gate.bars and not has_accuracy:
        kept["accuracy"] = default.gate.bars["accuracy"]
    return {
        key: bar
        for key, bar in kept.items()
        if key not in own.bars and _metric(key, metrics).value is not None
    }


def _is_bounded(key: str, metrics: Metrics) -> bool:
    """Whether `lower_bound` applies to it."""
    return key == "accuracy" or _metric(key, metrics).is_leading


def _with_accuracy(gate: Gate, bar: float) -> Gate:
    others = {key: value for key, value in gate.bars.items() if key != "accuracy"}
    return replace(gate, bars={"accuracy": bar, **others})


def _metric(key: str, metrics: Metrics) -> Metric:
    """A gate may name a metric that this kind lacks, or a label that no case has."""
    name = key.removeprefix("max_")
    return metrics.get(key) or Metric(name, None, is_ceiling=name != key)

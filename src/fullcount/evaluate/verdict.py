"""Hold a pass's figures against its gate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from fullcount.evaluate import stats
from fullcount.evaluate.bars import Gate
from fullcount.evaluate.figures import Figures, has_baseline
from fullcount.evaluate.tally import Tally

Verdict = Literal["pass", "fail", "cannot_judge"]
State = Literal["met", "missed", "not exercised", "not measured", "waived"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "cannot_judge": 3}


@dataclass(frozen=True)
class Check:
    name: str
    bar: float
    is_ceiling: bool
    measured: float | None
    state: State

    @property
    def is_time(self) -> bool:
        return self.name.endswith(("_ms", "_s")) and not self.name.startswith("label ")

    @property
    def blocks(self) -> bool:
        """Whether the gate asks for something that this run cannot show."""
        return self.state == "not measured" or (
            self.state == "not exercised" and self.name != "json_valid"
        )

    def shown(self, value: float | None) -> str:
        if self.is_time and self.name.endswith("_s"):
            return seconds(value)
        return milliseconds(value) if self.is_time else percent(value)

    def __str__(self) -> str:
        if self.state not in ("met", "missed"):
            return f"{self.name} was {self.state}"
        measured, bar = self.shown(self.measured), self.shown(self.bar)
        if measured == bar and self.measured != self.bar:
            unit = self.name.rpartition("_")[2]
            measured = f"{self.measured:.6g} {unit}" if self.is_time else f"{self.measured:.4%}"
        return (
            f"{self.name} is {measured}, against "
            f"{'at most' if self.is_ceiling else 'at least'} {bar}"
        )


def percent(rate: float | None) -> str:
    """Never rounded to all or nothing unless it is."""
    if rate is None:
        return "not exercised"
    return f"{rate if rate in (0, 1) else min(max(rate, 0.001), 0.999):.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def milliseconds(time: float | None) -> str:
    if time is None:
        return "not measured"
    return f"{time:,.0f} ms" if time >= 100 else f"{time:.1f} ms" if time >= 1 else f"{time:.2f} ms"


def seconds(time: float | None) -> str:
    return "not measured" if time is None else f"{time:,.1f} s"


def checks(header: Mapping[str, Any], gate: Gate, figures: Figures, tally: Tally) -> list[Check]:
    accuracy, name = (
        figures.accuracy.value,
        "intent_acc" if header["cases"]["intents"] else "accuracy",
    )
    if gate.lower_bound:
        interval = figures.accuracy.interval
        accuracy, name = interval and interval[0], f"{name} lower bound"
    recall = {label: rate.value for label, rate in figures.recall.items()}
    wanted = [
        (name, gate.accuracy, False, accuracy),
        ("params_acc", gate.params_acc, False, figures.params_acc.value),
        ("json_valid", gate.json_valid, False, figures.json_valid.value),
        ("p50_ms", gate.p50_ms, True, figures.latency.p50),
        ("p95_ms", gate.p95_ms, True, figures.latency.p95),
        ("fallback_rate", gate.max_fallback_rate, True, figures.fallbacks.value),
        ("wrong_action_rate", gate.max_wrong_action_rate, True, figures.wrong_actions.value),
        *(
            (f"label {label}", floor, False, recall.get(label))
            for label, floor in gate.labels.items()
        ),
    ]
    found = []
    for title, bar, is_ceiling, measured in wanted:
        if bar is None:
            continue
        state: State = "not exercised"
        if title in ("p50_ms", "p95_ms") and header["options"]["no_latency_gate"]:
            state = "waived"
        elif title in ("p50_ms", "p95_ms") and (measured is None or tally.concurrent):
            state = "not measured"
        elif measured is not None:
            state = "met" if (measured <= bar if is_ceiling else measured >= bar) else "missed"
        found.append(Check(title, bar, is_ceiling, measured, state))
    return found


def faults(found: list[Check], figures: Figures) -> list[str]:
    missed = [str(check) for check in found if check.state == "missed"]
    if stats.is_regression(figures.fixed, figures.broken):
        missed.append(
            f"a regression on the baseline: {figures.broken} cases broken, {figures.fixed} fixed"
        )
    return missed


def decide(
    header: Mapping[str, Any],
    finished: bool,
    tally: Tally,
    figures: Figures,
    found: list[Check],
    faults_but_for_outages: list[str],
) -> tuple[Verdict, list[str]]:
    """The verdict, and the reasons for any but a pass."""
    total, only_failed = figures.accuracy.total, header["options"]["only_failed"]
    if not total:
        return "cannot_judge", [
            f"no case failed in {only_failed}" if only_failed else "there are no cases"
        ]
    if tally.halt:
        return "cannot_judge", [tally.halt]
    if figures.unrun or not finished:
        left = f": {figures.unrun:,} of {counted(total, 'case')} not run" if figures.unrun else ""
        return "cannot_judge", [f"the run is unfinished{left}"]
    missed = faults(found, figures)
    nothing_answered = figures.outages == total and not tally.latencies
    if (missed or nothing_answered) and not faults_but_for_outages:
        return "cannot_judge", [
            f"outages on {figures.outages:,} of {counted(total, 'case')} decide the result"
        ]
    if only_failed:
        partial = (
            f"only the cases that failed in {only_failed} were run, which cannot pass the whole"
        )
        return "fail" if missed else "cannot_judge", [*missed, partial]
    if missed:
        return "fail", missed
    blocked = [_unshown(check, tally) for check in found if check.blocks]
    if has_baseline(header, tally) and not figures.paired:
        blocked.append("the baseline answered none of these cases")
    return ("cannot_judge", blocked) if blocked else ("pass", [])


def _unshown(check: Check, tally: Tally) -> str:
    if not check.is_time:
        return f"{check.name} is gated, but no case exercises it"
    why = "calls ran concurrently" if tally.concurrent else "no call was timed on a live model"
    return f"{check.name} is gated, but {why}; --no-latency-gate waives it"

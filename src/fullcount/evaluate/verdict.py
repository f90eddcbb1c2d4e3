"""Say whether a pass may ship. The rules are the same for every kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fullcount.evaluate import gate
from fullcount.evaluate.gate import Applied, Check
from fullcount.evaluate.metrics import Metrics
from fullcount.evaluate.records import Header
from fullcount.evaluate.stats import Paired

Word = Literal["pass", "fail", "cannot_judge"]
EXIT_CODES: dict[Word, int] = {"pass": 0, "fail": 1, "cannot_judge": 3}


@dataclass(frozen=True)
class Count:
    """One way of counting a pass."""

    metrics: Metrics
    # Against the baseline run, where this pass has one.
    paired: Paired | None = None


@dataclass(frozen=True)
class Outages:
    """A pass as it would be had every outage gone as well, or as badly, as it could."""

    # What they hit, such as "3 of 40 cases".
    extent: str
    at_best: Count
    at_worst: Count


@dataclass(frozen=True, kw_only=True)
class Measured:
    """What a kind found in one pass, before any gate."""

    # What one row is called: "case" or "block".
    unit: str
    count: Count
    # Why the pass shows nothing, whatever its figures: no cases, or an early end.
    obstacle: str | None = None
    outages: Outages | None = None
    # Why the pass can fail but never pass, as when only some of the cases were run.
    is_partial: str | None = None


@dataclass(frozen=True)
class Verdict:
    word: Word
    # Why it is not a pass.
    reasons: Sequence[str]
    checks: Sequence[Check]
    applied: Applied


def decide(header: Header, default: Applied, measured: Measured) -> Verdict:
    """`default` is the kind's gate for a feature that states none."""
    applied = gate.applied(header, default, measured.count.metrics)

    def checked(count: Count) -> list[Check]:
        waived = header.options.no_latency_gate
        return gate.checks(applied.gate, count.metrics, waive_latency=waived)

    def faults(count: Count) -> list[str]:
        found = [str(check) for check in checked(count) if check.state == "missed"]
        if (paired := count.paired) and paired.is_regression:
            found.append(
                f"a regression on the baseline: {paired.broken} {measured.unit}s broken, "
                f"{paired.fixed} fixed"
            )
        return found

    checks, missed, outages = checked(measured.count), faults(measured.count), measured.outages
    partial = [measured.is_partial] if measured.is_partial else []
    word: Word = "cannot_judge"
    if measured.obstacle:
        reasons = [measured.obstacle]
    elif outages and faults(outages.at_worst) and not faults(outages.at_best):
        reasons = [f"outages on {outages.extent} decide the result"]
    elif missed:
        word, reasons = "fail", missed + partial
    else:
        reasons = partial or _not_shown(checks, measured)
        word = "cannot_judge" if reasons else "pass"
    return Verdict(word, reasons, checks, applied)


def _not_shown(checks: Sequence[Check], measured: Measured) -> list[str]:
    """What the gate asks for and the pass has no figure for."""
    reasons = [
        f"{check.metric.name} is gated, but {check.metric.not_measured or 'was not exercised'}"
        + ("; --no-latency-gate waives it" if check.metric.is_time else "")
        for check in checks
        if check.blocks
    ]
    if (paired := measured.count.paired) and not paired.total:
        reasons.append(f"the baseline judged none of these {measured.unit}s")
    return reasons

"""What a pass of any kind showed, what it did not, and where it is weak."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fullcount.core.numbers import counted
from fullcount.evaluate import stats
from fullcount.evaluate.gate import Check
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.records import Header, Pass
from fullcount.evaluate.verdict import Verdict

# A gate is barely met within two points of a rate, or a tenth of a time.
_NARROW_RATE, _NARROW_TIME = 0.02, 0.1


@dataclass(frozen=True)
class Evidence:
    verified: str
    not_verified: str
    known_limits: str

    def lines(self) -> list[tuple[str, str]]:
        return [
            ("Verified", self.verified),
            ("Not verified", self.not_verified),
            ("Known limits", self.known_limits),
        ]


def of(
    header: Header, planned: Pass, verdict: Verdict, *own: Iterable[str], is_whole: bool
) -> Evidence:
    """`own` is what the kind has to say under each of the three headings.

    How near a pass came to its bars is said only if it was run whole.
    """
    of_gate = _of_gate(verdict) if is_whole else ()
    shared = [(), _not_verified(header, planned), (*verdict.terms, *of_gate)]
    return Evidence(*("; ".join([*a, *b]) + "." for a, b in zip(shared, own, strict=True)))


def _not_verified(header: Header, planned: Pass) -> Iterator[str]:
    if planned.subject == "model":
        yield "the feature as shipped, as the fast stage was off"
    if not header.judges_production:
        yield f"the production model, {header.feature.model}"


def _of_gate(verdict: Verdict) -> Iterator[str]:
    for check in verdict.checks:
        if check.state == "missed":
            yield f"gate missed: {check}"
        elif check.state == "met" and _is_narrow(check):
            yield f"gate barely met: {check}"


def certainty(metric: Metric, bar: float | None, noun: str) -> Iterator[str]:
    """Of a rate, against its own bar and no other. `noun` is what the rate counts."""
    if not metric.interval:
        return
    low, high = (end or 0 for end in metric.interval)
    width = f"{(high - low) * 100:.1f} points wide ({metric.span})"
    spread = f"the 95% interval of {metric.name} is {width}"
    if bar is None:
        yield spread
    elif not low < bar <= high:
        yield f"{spread} and clear of its bar"
    elif needed := stats.cases_to_settle(metric.value or 0, bar):
        enough = f"about {counted(needed, noun)} at this rate would settle it"
        yield f"{spread} and holds its bar; {enough}"
    else:
        yield f"{spread} and holds its bar; at this rate no number of {noun}s would settle it"


def _is_narrow(check: Check) -> bool:
    """A bar of all or nothing can only be met exactly, which is no near miss."""
    metric = check.metric
    # The bar on a rare fault is itself under two points from perfect.
    allowed = check.bar if metric.is_ceiling else 1 - check.bar
    room = check.bar * _NARROW_TIME if metric.is_time else min(_NARROW_RATE, allowed / 4)
    return check.bar not in (0, 1) and abs((metric.value or 0) - check.bar) <= room

"""Where the charts' marks go. Places are percentages, so a chart fits any width and its text
keeps its size."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from fullcount.evaluate.cases.ranking import Ranking
from fullcount.evaluate.cases.scored import ScoredPass
from fullcount.evaluate.stats import Rate

_BINS_A_DECADE = 10
# Times are stored to a microsecond, and a log axis has no zero.
_LEAST_MS = 0.001
# As many labels as fit across a phone.
_MOST_TICKS = 6
# About one for every two pixels of the widest chart.
_MOST_POINTS = 240


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def down(self, value: float) -> float:
        """The same place, from the top."""
        return round(100 - self.at(value), 2)

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


@dataclass(frozen=True)
class Bar:
    x: float
    height: float
    calls: int
    low_ms: float
    high_ms: float


@dataclass(frozen=True)
class Histogram:
    stages: dict[str, list[Bar]]
    bar_width: float
    ticks: list[tuple[float, str]]
    gates: list[tuple[float, str]]


@dataclass(frozen=True)
class Point:
    """The fast stage's answers of at least this confidence."""

    confidence: float | None
    share: float
    right: Rate


@dataclass(frozen=True)
class Curve:
    # The last is where the run operated.
    points: list[Point]
    # The answers that it was sure of, where it also had to give others.
    sure: Point | None
    axis: Axis

    @property
    def path(self) -> str:
        return " ".join(f"{100 * p.share:.2f},{self.height(p)}" for p in self.points)

    @property
    def samples(self) -> list[Point]:
        """A few points, for the chart's table."""
        last = len(self.points) - 1
        return [self.points[at] for at in sorted({last * step // 8 for step in range(9)})]

    def height(self, point: Point) -> float:
        return self.axis.down(point.right.value or 0)


def rate_axis(rates: Iterable[float]) -> Axis:
    """Up to 100%, from the round figure below the least of `rates`."""
    return Axis(min(math.floor(min(rates, default=0) * 10), 9) / 10, 1)


def models_axis(ranked: Ranking) -> Axis:
    """It reaches every model's interval and every gate."""
    reach = []
    for one in (standing.scored for standing in ranked.standings):
        low = (one.accuracy.interval or (0, 0))[0]
        reach += [low, one.verdict.applied.gate.bars.get("accuracy", low)]
    return rate_axis(reach)


def histogram(result: ScoredPass) -> Histogram | None:
    """Each stage on one log axis, and scaled to its own tallest bar."""
    if not result.latency.calls:
        return None
    counts = {
        stage: Counter(math.floor(_log(ms) * _BINS_A_DECADE) for ms in timed.times)
        for stage, timed in result.stage_latency.items()
    }
    gates = [check for check in result.verdict.checks if check.metric.is_time]
    reach = [at / _BINS_A_DECADE for bins in counts.values() for at in bins]
    reach += [_log(check.bar) for check in gates]
    low, high = math.floor(min(reach)), math.floor(max(reach)) + 1
    axis, stride = Axis(low, high), math.ceil((high - low + 1) / _MOST_TICKS)

    def bar(at: int, calls: int, tallest: int) -> Bar:
        start, end = at / _BINS_A_DECADE, (at + 1) / _BINS_A_DECADE
        # One slow call among thousands must still be seen.
        height = max(round(100 * calls / tallest, 1), 3)
        return Bar(axis.at(start), height, calls, 10**start, 10**end)

    return Histogram(
        {
            stage: [bar(at, calls, max(bins.values())) for at, calls in sorted(bins.items())]
            for stage, bins in counts.items()
        },
        round(88 / (_BINS_A_DECADE * (high - low)), 2),
        [(axis.at(power), _time(10.0**power)) for power in range(low, high + 1, stride)],
        [(axis.at(_log(c.bar)), f"{c.key[:3]} gate, {_time(c.bar)}") for c in gates],
    )


def curve(result: ScoredPass) -> Curve | None:
    """Answers of equal confidence enter together, as no threshold could part them."""
    scoring, answers = result.scoring, []
    for _, grade, call in result.walk():
        if call is None or call.confidence is None:
            continue
        if not scoring.hands_over:
            is_drawn, is_sure = call.stage == "fast", call.sure
        else:
            # One that surely needs a person would go to one at any bar.
            is_sure = scoring.is_automated(call)
            is_drawn = is_sure or not call.sure
        if is_drawn:
            answers.append((call.confidence, grade.is_right, is_sure))
    if not answers:
        return None
    answers.sort(key=lambda answer: -answer[0])
    total, points, hits, count = result.accuracy.total, list[Point](), 0, 0
    for confidence, tied in itertools.groupby(answers, key=lambda answer: answer[0]):
        rights = [right for _, right, _ in tied]
        hits, count = hits + sum(rights), count + len(rights)
        points.append(Point(confidence, count / total, Rate(hits, count)))
    points = points[:: -math.ceil(len(points) / _MOST_POINTS)][::-1]
    certain = [right for _, right, is_sure in answers if is_sure]
    sure = None
    if 0 < len(certain) < count:
        sure = Point(None, len(certain) / total, Rate(sum(certain), len(certain)))
    drawn = [*points, sure] if sure else points
    return Curve(points, sure, rate_axis(point.right.value or 0 for point in drawn))


def _log(ms: float) -> float:
    return math.log10(max(ms, _LEAST_MS))


def _time(ms: float) -> str:
    return f"{ms / 1000:,g} s" if ms >= 1000 else f"{ms:g} ms"

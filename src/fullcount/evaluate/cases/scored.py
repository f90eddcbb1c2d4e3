"""A pass of a saved run of cases, counted and held against its gate."""

from collections import Counter
from collections.abc import Callable, Iterator, Set
from dataclasses import replace
from functools import cached_property

from fullcount.core.gate import LABEL, FieldBar, Gate
from fullcount.core.numbers import counted
from fullcount.evaluate import gate, stats, verdict
from fullcount.evaluate.cases import counting, guards, tally
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.records import UNIT, Call, CaseHeader, StoredCase
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.cases.tally import ERROR, OUTAGE, UNRUN, WRONG, Calls, Grade, Tally
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.stats import Latency, Rate
from fullcount.evaluate.store import RESULTS, Run
from fullcount.evaluate.verdict import Count, Errors, Leaks, Measured


class ScoredPass(Sample):
    """Every planned case is counted."""

    def __init__(self, one: Tally, finished: bool) -> None:
        super().__init__(one, Counter(one.grades))
        self.run, self.header, self.scoring = self.cases.run, self.cases.header, self.cases.scoring
        self.planned, self.finished = one.planned, finished
        self.info = one.start.info if one.start else None
        self.errors, self.outages, self.unrun = map(self.having, (ERROR, OUTAGE, UNRUN))
        self.leaked = self.rate(lambda grade: grade.leaked).hits
        self.without_leaks = self.rate(lambda g: g.is_right, among=lambda g: not g.leaked)
        self.repeats = self.total - self.accuracy.sample
        self.latency = one.latency(lambda _: True)
        self._default = self.scoring.default_gate(self.header, self.planned, self.info)
        what = "outages" if self.outages == self.errors else "errors"
        measured = Measured(
            unit=UNIT,
            count=self._count,
            leaked=self.leaked,
            repeats=self.repeats,
            obstacle=self._obstacle(),
            unanswered=f"{what} on {self._of_all(self.errors)}" if self.errors else None,
            doubts=list(self._doubts()),
        )
        self.verdict = verdict.decide(self.header, self._default, measured)
        self.metrics = self.verdict.count.metrics
        self.weaknesses = [] if self.header.options.stress else list(self._weaknesses(measured))

    @cached_property
    def stages(self) -> dict[str, Rate]:
        return self._accuracies(lambda grade: grade.stage)

    @cached_property
    def languages(self) -> dict[str, Rate]:
        is_stated = any(grade.language for grade in self.grades)
        return self._accuracies(lambda grade: grade.language or "unstated") if is_stated else {}

    @cached_property
    def labels(self) -> Counter[str | None]:
        """How many cases have each."""
        return Counter(grade.label for grade in self.tally.grades if grade.label is not None)

    @cached_property
    def stage_latency(self) -> dict[str, Latency]:
        return self._latencies(lambda calls: calls.stage)

    @cached_property
    def host_latency(self) -> dict[str, Latency]:
        return self._latencies(lambda calls: calls.host)

    def walk(self, only: Set[str] = frozenset()) -> Iterator[tuple[StoredCase, Grade, Call | None]]:
        """Each case with the call that stands for it; with `only`, those with such a flag."""
        if only and not any(grade.flags & only for grade in self.grades):
            return
        columns = self.run.cases(StoredCase), self.tally.grades, self.tally.shown
        with self.run.reader(RESULTS, self.scoring.call) as call_at:
            for (_, case), grade, offset in zip(*columns, strict=True):
                if not only or grade.flags & only:
                    yield case, grade, call_at(offset) if offset >= 0 else None

    def _accuracies(self, key: Callable[[Grade], str | None]) -> dict[str, Rate]:
        return {name: part.accuracy for name, part in self.by(key).items()}

    def _latencies(self, key: Callable[[Calls], str | None]) -> dict[str, Latency]:
        def of(name: str) -> Latency:
            return self.tally.latency(lambda calls: key(calls) == name)

        names = sorted({name for calls in self.tally.times if (name := key(calls))})
        return {name: timed for name in names if (timed := of(name)).calls}

    def _count(self, leaks: Leaks, errors: Errors) -> Count:
        sample: Sample = self
        header, latency = self.header, self.latency
        if (leaks, errors) != ("counted", "as they went"):
            sample = counting.sample(self.tally, leaks, errors)
            latency = self.tally.latency(
                lambda calls: not (calls.flatters and leaks == "left out"), errors == "at worst"
            )
        metrics = self._metrics(sample, latency)
        # The passes that a run adds to its first measure something else than the baseline did.
        is_added = self.planned.subject != header.passes[0].subject or self.planned.round_trip
        flags = {"accuracy": WRONG} | {name: name for name in self.cases.shares}
        is_paired = header.options.baseline and not is_added
        paired = {name: sample.paired(flag) for name, flag in flags.items() if is_paired}
        # Stress is there to find wrong actions, and may be met by declining. A row ranks a model.
        is_ranked = self.planned.subject == "model" and not header.gate
        if header.options.rules < 2 or header.options.stress or is_ranked:
            return Count(metrics, paired)
        bars = gate.applied(header, self._default, metrics).gate
        return Count(metrics, paired, guards.of(sample, bars))

    def _metrics(self, sample: Sample, latency: Latency) -> dict[str, Metric]:
        """In the order in which they are shown."""
        return {
            "accuracy": Metric.of(self.scoring.accuracy_name(self.header), sample.accuracy),
            **{key: metric for key, metric in sample.shares.items() if not metric.is_ceiling},
            **self.scoring.metrics(sample),
            "json_valid": Metric.of("json_valid", sample.json_valid, is_optional=True),
            "max_fallback_rate": Metric.of("fallback_rate", sample.fallbacks, is_ceiling=True),
            **sample.shares,
            "p50_ms": self._time("p50_ms", 0.5, latency, sample),
            "p95_ms": self._time("p95_ms", 0.95, latency, sample),
            **dict(self._gated(sample)),
        }

    def _time(self, name: str, share: float, latency: Latency, sample: Sample) -> Metric:
        interval = stats.percentile_interval(latency.times, share, max(sample.accuracy.sample, 1))
        value = stats.percentile(latency.times, share)
        metric = Metric(name, value, "ms", is_ceiling=True, interval=interval)
        if self.tally.concurrent:
            return replace(metric, not_measured="calls ran concurrently", remark="concurrent")
        if not latency.calls:
            return replace(metric, not_measured="no call was timed on a live model")
        return metric

    def _gated(self, sample: Sample) -> Iterator[tuple[str, Metric]]:
        """Labels and fields have very many metrics, so only those with a bar are worked out."""
        own = Gate.of(self.header.gate or {})
        keys = {*own.bars, *(own.stress.bars if own.stress else ())}
        labels = {key.removeprefix(LABEL) for key in keys if key.startswith(LABEL)}
        for label, part in sample.by(lambda g: g.label if g.label in labels else None).items():
            yield LABEL + label, Metric.of(LABEL + label, part.accuracy, is_listed=False)
        for bar in filter(None, map(FieldBar.of, keys)):
            if bar.path in sample.fields:
                yield bar.key, sample.fields[bar.path].metric(bar)
            elif bar.figure == "accuracy" and (together := sample.shares.get(f"{bar.path}_acc")):
                yield bar.key, together

    def _weaknesses(self, measured: Measured) -> Iterator[str]:
        if not any(one.key == "accuracy" or one.metric.is_leading for one in self.verdict.checks):
            yield "accuracy is not gated"
        if not measured.obstacle:
            yield from self.scoring.caveats(self.metrics, self.verdict.applied.gate)

    def _doubts(self) -> Iterator[str]:
        if earlier := self.header.options.only_failed:
            yield f"only the cases that failed in {earlier} were run, which cannot pass the whole"
        start = self.tally.start
        if start and start.warm_up_error and not self.json_valid.total:
            yield f"the model answered no request, not even the warm-up: {start.warm_up_error}"

    def _obstacle(self) -> str | None:
        if not self.total:
            only_failed = self.header.options.only_failed
            return f"no case failed in {only_failed}" if only_failed else "there are no cases"
        if self.tally.halt:
            return self.tally.halt
        if self.unrun:
            return f"the run is unfinished: {self._of_all(self.unrun)} not run"
        if not self.finished:
            return "the run is unfinished"
        if not self.tally.right_calls and all(grade.is_lost for grade in self.grades):
            return f"outages on {self._of_all(self.outages)} decide the result"
        if (error := self.tally.model_error) and not self.json_valid.total:
            return f"the model answered none of the calls that reached it ({error})"
        return None

    def _of_all(self, some: int) -> str:
        return f"{some:,} of {counted(self.total, UNIT)}"


def score(run: Run[CaseHeader], scoring: Scoring) -> list[ScoredPass]:
    passes, finished = tally.read(run, scoring)
    return [ScoredPass(one, finished) for one in passes]

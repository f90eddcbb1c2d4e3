"""A saved run of cases with each pass counted and held against its gate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from fullcount.core.gate import Gate
from fullcount.core.numbers import counted
from fullcount.evaluate import gate, verdict
from fullcount.evaluate.cases import guards, tally
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.figures import Figures
from fullcount.evaluate.cases.plan import UNIT
from fullcount.evaluate.cases.records import Call, CaseHeader, StoredCase
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.cases.tally import Tally
from fullcount.evaluate.report import Scored
from fullcount.evaluate.store import RESULTS, Run
from fullcount.evaluate.verdict import Count, Flattery, Measured, Unanswered


class ScoredPass(Figures):
    """Its figures, and how they stand against its gate."""

    def __init__(self, one: Tally, finished: bool) -> None:
        self.planned, self._header, self._scoring = one.planned, one.cases.header, one.cases.scoring
        self.info = one.start.info if one.start else None
        self.parameters = self.info.parameters if self.info else None
        self._default = self._scoring.default_gate(self._header, self.planned, self.info)
        sample = Sample.of(one)
        super().__init__(sample, whole := self._count(sample))
        measured = Measured(
            unit=UNIT,
            count=whole,
            obstacle=self._obstacle(finished),
            unanswered=self._unanswered(sample, lambda same: same),
            doubts=list(self._doubts()),
        )
        ways = Sample.strictly, Sample.without_credit
        stricter = (partial(self._narrowed, sample, way) for way in ways)
        flattery = Flattery(self.leaked, self.repeats, *stricter)
        self.verdict = verdict.decide(self._header, self._default, measured, flattery)
        self.weaknesses = [] if self._header.options.stress else list(self._weaknesses(measured))

    def _count(self, sample: Sample) -> Count:
        header, planned = self._header, self.planned
        # The passes that a run adds to its first measure something else than the baseline did.
        is_added = planned.subject != header.passes[0].subject or planned.round_trip
        own = Gate.of(header.gate or {})
        found = sample.count(
            self._scoring.accuracy_name(header),
            is_paired=bool(header.options.baseline) and not is_added,
            gated=[*own.bars, *(own.stress.bars if own.stress else ())],
        )
        # Stress is there to find wrong actions, and may be met by declining. A row ranks a model.
        is_ranked = planned.subject == "model" and not header.gate
        if header.options.rules < 2 or header.options.stress or is_ranked:
            return found
        bars = gate.applied(header, self._default, found.metrics).gate
        return replace(found, guards=guards.of(sample, bars))

    def _narrowed(self, sample: Sample, way: Callable[[Sample], Sample]) -> Measured:
        unanswered = self._unanswered(sample, way)
        return Measured(unit=UNIT, count=self._count(way(sample)), unanswered=unanswered)

    def _unanswered(self, sample: Sample, way: Callable[[Sample], Sample]) -> Unanswered | None:
        if not self.errors:
            return None
        what = "outages" if self.outages == self.errors else "errors"
        at_best, at_worst = (self._count(way(s)) for s in (sample.at_best(), sample.at_worst()))
        return Unanswered(f"{what} on {self._of_all(self.errors)}", at_best, at_worst)

    def _weaknesses(self, measured: Measured) -> Iterator[str]:
        if not any(one.key == "accuracy" or one.metric.is_leading for one in self.verdict.checks):
            yield "accuracy is not gated"
        if not measured.obstacle:
            yield from self._scoring.caveats(self.metrics, self.verdict.applied.gate)

    def _doubts(self) -> Iterator[str]:
        if earlier := self._header.options.only_failed:
            yield f"only the cases that failed in {earlier} were run, which cannot pass the whole"
        start = self.tally.start
        if start and start.warm_up_error and not self.json_valid.total:
            yield f"the model answered no request, not even the warm-up: {start.warm_up_error}"

    def _obstacle(self, finished: bool) -> str | None:
        if not self.total:
            only_failed = self._header.options.only_failed
            return f"no case failed in {only_failed}" if only_failed else "there are no cases"
        if self.tally.halt:
            return self.tally.halt
        if self.unrun:
            return f"the run is unfinished: {self._of_all(self.unrun)} not run"
        if not finished:
            return "the run is unfinished"
        if self.outages == self.total and not self.tally.stage_times:
            return f"outages on {self._of_all(self.outages)} decide the result"
        if (error := self.tally.model_error) and not self.json_valid.total:
            return f"the model answered none of the calls that reached it ({error})"
        return None

    def _of_all(self, some: int) -> str:
        return f"{some:,} of {counted(self.total, UNIT)}"


@dataclass(frozen=True)
class ScoredRun(Scored[CaseHeader, ScoredPass]):
    scoring: Scoring

    def walk(
        self, scored: ScoredPass, only: int | None = None
    ) -> Iterator[tuple[int, StoredCase, Call | None]]:
        """Each case with the call that stands for it; with `only`, those with such a flag."""
        flags, shown = scored.tally.flags, scored.tally.shown
        if only is not None and not scored.having(only):
            return
        with self.run.reader(RESULTS, self.scoring.call) as call_at:
            for at, (_, case) in enumerate(self.run.cases(StoredCase)):
                if only is None or flags[at] & only:
                    yield at, case, call_at(shown[at]) if shown[at] >= 0 else None


def score(run: Run[CaseHeader], scoring: Scoring) -> ScoredRun:
    passes, finished = tally.read(run, scoring)
    return ScoredRun(run, finished, [ScoredPass(one, finished) for one in passes], scoring)

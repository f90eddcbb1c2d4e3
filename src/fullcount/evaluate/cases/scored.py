"""A saved run of cases with each pass counted and held against its gate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from fullcount.core.gate import Gate
from fullcount.core.model import ModelInfo
from fullcount.core.numbers import counted
from fullcount.evaluate import gate, verdict
from fullcount.evaluate.cases import guards, tally
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.figures import Figures
from fullcount.evaluate.cases.plan import UNIT
from fullcount.evaluate.cases.records import Call, CaseHeader, CasePass, StoredCase
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.cases.tally import Tally
from fullcount.evaluate.metrics import Metrics
from fullcount.evaluate.scored import Scored
from fullcount.evaluate.store import RESULTS, Run
from fullcount.evaluate.verdict import Count, Flattery, Measured, Unanswered, Verdict


@dataclass(frozen=True)
class ScoredPass:
    planned: CasePass
    tally: Tally
    figures: Figures
    metrics: Metrics
    verdict: Verdict
    weaknesses: list[str]

    @property
    def info(self) -> ModelInfo | None:
        return self.tally.start.info if self.tally.start else None

    @property
    def parameters(self) -> int | None:
        return self.info.parameters if self.info else None


@dataclass(frozen=True)
class ScoredRun(Scored[CaseHeader, ScoredPass]):
    scoring: Scoring

    def walk(
        self, scored: ScoredPass, only: int | None = None
    ) -> Iterator[tuple[int, StoredCase, Call | None]]:
        """Each case with the call that stands for it; with `only`, those with such a flag."""
        flags, shown = scored.tally.flags, scored.tally.shown
        if only is not None and not scored.figures.having(only):
            return
        with self.run.reader(RESULTS, self.scoring.call) as call_at:
            for at, (_, case) in enumerate(self.run.cases(StoredCase)):
                if only is None or flags[at] & only:
                    yield at, case, call_at(shown[at]) if shown[at] >= 0 else None


def score(run: Run[CaseHeader], scoring: Scoring) -> ScoredRun:
    tallied = tally.read(run, scoring)
    passes = [_scored(run.header, scoring, tallied, one) for one in tallied.passes]
    return ScoredRun(run, tallied.finished, passes, scoring)


def _scored(header: CaseHeader, scoring: Scoring, tallied: tally.Tallied, one: Tally) -> ScoredPass:
    planned, sample = one.planned, Sample.of(tallied.cases, one)
    # The passes that a run adds to its first measure something else than the baseline did.
    is_added = planned.subject != header.passes[0].subject or planned.round_trip
    is_paired = bool(header.options.baseline) and not is_added
    own = Gate.of(header.gate or {})
    gated = [*own.bars, *(own.stress.bars if own.stress else ())]
    # Stress is there to find wrong actions, and may be met by declining. A row ranks a model.
    is_ranked = planned.subject == "model" and not header.gate
    is_guarded = header.options.rules >= 2 and not header.options.stress and not is_ranked

    name = scoring.accuracy_name(header)
    default = scoring.default_gate(header, planned, one.start.info if one.start else None)

    def count(some: Sample) -> Count:
        found = some.count(name, is_paired=is_paired, gated=gated)
        bars = gate.applied(header, default, found.metrics).gate
        return replace(found, guards=guards.of(some, bars)) if is_guarded else found

    whole = count(sample)
    figures = Figures(sample, whole)

    def unanswered(narrowed: Callable[[Sample], Sample]) -> Unanswered | None:
        if not figures.errors:
            return None
        what = "outages" if figures.outages == figures.errors else "errors"
        at_best, at_worst = (count(narrowed(s)) for s in (sample.at_best(), sample.at_worst()))
        return Unanswered(f"{what} on {_of_all(figures.errors, figures)}", at_best, at_worst)

    measured = Measured(
        unit=UNIT,
        count=whole,
        obstacle=_obstacle(header, tallied.finished, figures),
        unanswered=unanswered(lambda same: same),
        doubts=list(_doubts(header, figures)),
    )

    def stricter(narrowed: Callable[[Sample], Sample]) -> Callable[[], Measured]:
        return lambda: Measured(
            unit=UNIT, count=count(narrowed(sample)), unanswered=unanswered(narrowed)
        )

    flattery = Flattery(
        figures.leaked, figures.repeats, stricter(Sample.strictly), stricter(Sample.without_credit)
    )
    decided = verdict.decide(header, default, measured, flattery)
    weaknesses = [] if header.options.stress else list(_weaknesses(scoring, measured, decided))
    return ScoredPass(planned, one, figures, whole.metrics, decided, weaknesses)


def _weaknesses(scoring: Scoring, measured: Measured, decided: Verdict) -> Iterator[str]:
    if not any(check.key == "accuracy" or check.metric.is_leading for check in decided.checks):
        yield "accuracy is not gated"
    if not measured.obstacle:
        yield from scoring.caveats(measured.count.metrics, decided.applied.gate)


def _doubts(header: CaseHeader, figures: Figures) -> Iterator[str]:
    if earlier := header.options.only_failed:
        yield f"only the cases that failed in {earlier} were run, which cannot pass the whole"
    start = figures.tally.start
    if start and start.warm_up_error and not figures.json_valid.total:
        yield f"the model answered no request, not even the warm-up: {start.warm_up_error}"


def _obstacle(header: CaseHeader, finished: bool, figures: Figures) -> str | None:
    if not figures.total:
        only_failed = header.options.only_failed
        return f"no case failed in {only_failed}" if only_failed else "there are no cases"
    if figures.tally.halt:
        return figures.tally.halt
    if figures.unrun:
        return f"the run is unfinished: {_of_all(figures.unrun, figures)} not run"
    if not finished:
        return "the run is unfinished"
    if figures.outages == figures.total and not figures.tally.stage_times:
        return f"outages on {_of_all(figures.outages, figures)} decide the result"
    if figures.tally.model_error and not figures.json_valid.total:
        return f"the model answered none of the calls that reached it ({figures.tally.model_error})"
    return None


def _of_all(some: int, figures: Figures) -> str:
    return f"{some:,} of {counted(figures.total, UNIT)}"

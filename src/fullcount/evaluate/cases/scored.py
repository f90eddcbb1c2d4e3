"""A saved run of cases with each pass counted and held against its gate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fullcount.core.model import ModelInfo
from fullcount.core.numbers import counted
from fullcount.evaluate import verdict
from fullcount.evaluate.cases import tally
from fullcount.evaluate.cases.figures import Figures
from fullcount.evaluate.cases.plan import UNIT
from fullcount.evaluate.cases.records import Call, CaseHeader, CasePass, StoredCase
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.cases.tally import Tally
from fullcount.evaluate.metrics import Metrics
from fullcount.evaluate.store import RESULTS, Run
from fullcount.evaluate.verdict import Measured, Outages, Verdict


@dataclass(frozen=True)
class ScoredPass:
    planned: CasePass
    tally: Tally
    figures: Figures
    metrics: Metrics
    verdict: Verdict
    caveats: list[str]

    @property
    def info(self) -> ModelInfo | None:
        return self.tally.start.info if self.tally.start else None

    @property
    def parameters(self) -> int | None:
        return self.info.parameters if self.info else None


@dataclass(frozen=True)
class ScoredRun:
    run: Run[CaseHeader]
    scoring: Scoring
    finished: bool
    passes: Sequence[ScoredPass]

    @property
    def header(self) -> CaseHeader:
        return self.run.header

    @property
    def headline(self) -> ScoredPass:
        """The production model's, or else the first."""
        return next((one for one in self.passes if one.planned.production), self.passes[0])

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
    return ScoredRun(run, scoring, tallied.finished, passes)


def _scored(header: CaseHeader, scoring: Scoring, tallied: tally.Tallied, one: Tally) -> ScoredPass:
    figures, name = Figures(header, tallied.cases, one), scoring.accuracy_name(header)
    count, outages, only_failed = figures.count(name), None, header.options.only_failed
    if figures.outages:
        at_best = Figures(header, tallied.cases, one, one.own_flags).count(name)
        outages = Outages(_of_all(figures.outages, figures), at_best, count)
    measured = Measured(
        unit=UNIT,
        count=count,
        obstacle=_obstacle(header, tallied.finished, figures),
        outages=outages,
        is_partial=only_failed
        and f"only the cases that failed in {only_failed} were run, which cannot pass the whole",
    )
    default = scoring.default_gate(header, one.start.info if one.start else None)
    decided = verdict.decide(header, default, measured)
    caveats = list(_caveats(header, decided))
    return ScoredPass(one.planned, one, figures, count.metrics, decided, caveats)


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
    return None


def _caveats(header: CaseHeader, decided: Verdict) -> Iterator[str]:
    if lowered := decided.applied.lowered:
        yield f"gate lowered: {', '.join(lowered)}"
    if "accuracy" not in decided.applied.gate.bars:
        yield "accuracy is not gated"
    if any(check.state == "waived" for check in decided.checks):
        yield "latency gate waived"
    if source := header.options.rescored_from:
        yield f"rescored from {source}, with no model run"
    if not any(planned.production for planned in header.passes):
        yield f"production model not judged ({header.feature.model})"


def _of_all(some: int, figures: Figures) -> str:
    return f"{some:,} of {counted(figures.total, UNIT)}"

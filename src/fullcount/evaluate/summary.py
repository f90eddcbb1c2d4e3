"""Score a saved run. No model is needed, and nothing is written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from fullcount.evaluate import figures as figuring
from fullcount.evaluate import gates, tally, verdict
from fullcount.evaluate.figures import Figures
from fullcount.evaluate.store import Line, Run
from fullcount.evaluate.tally import Tally
from fullcount.evaluate.verdict import Check, Verdict


@dataclass(frozen=True)
class Result:
    """One pass, judged."""

    tally: Tally
    figures: Figures
    applied: gates.Applied
    checks: list[Check]
    verdict: Verdict
    reasons: list[str]
    # What the verdict does not mean, however it is shown: a lowered gate, a waiver, a rescoring.
    caveats: list[str]

    @property
    def model(self) -> str:
        return str(self.tally.planned["model"])

    @property
    def subject(self) -> str:
        return str(self.tally.planned["subject"])

    @property
    def round_trip(self) -> str | None:
        return self.tally.planned.get("round_trip")

    @property
    def info(self) -> dict[str, Any]:
        return dict(self.tally.start.get("info", {}))

    @property
    def title(self) -> str:
        alone = " alone" if self.subject == "model" else ""
        return self.model + alone + (f" through {self.round_trip}" if self.round_trip else "")


@dataclass(frozen=True)
class CaseResult:
    index: int
    case: Line
    # The call that stands for the case; empty if none was made.
    call: Line
    flags: int

    @property
    def correct(self) -> bool:
        return not self.flags & tally.WRONG

    @property
    def why(self) -> str | None:
        if self.flags & tally.UNRUN and not self.call.get("why"):
            return "not run"
        return self.call.get("why")


@dataclass(frozen=True)
class Summary:
    run: Run
    cases: tally.Cases
    finished: bool
    results: list[Result]
    # The result that the exit code stands for: the production model's, or else the first.
    headline: Result

    @property
    def exit_code(self) -> int:
        return verdict.EXIT_CODES[self.headline.verdict]

    def walk(self, result: Result, only: int | None = None) -> Iterator[CaseResult]:
        """Each case in order with its call; with `only`, those that have one of these flags."""
        flags, shown = result.tally.flags, result.tally.shown
        if only is not None and not any(bits & only for bits in flags):
            return
        with self.run.reader() as reader:
            for index, case in enumerate(self.run.cases()):
                if only is None or flags[index] & only:
                    call = reader.at(shown[index]) if shown[index] >= 0 else {}
                    yield CaseResult(index, case, call, flags[index])

    def failures(self, result: Result) -> Iterable[CaseResult]:
        return self.walk(result, tally.ANY_FAULT)


def score(run: Run) -> Summary:
    tallied = tally.read(run)
    results = [_judged(run.header, tallied, one) for one in tallied.passes]
    headline = next((r for r in results if r.tally.planned["production"]), results[0])
    return Summary(run, tallied.cases, tallied.finished, results, headline)


def _judged(header: dict[str, Any], tallied: tally.Tallied, one: Tally) -> Result:
    figures = figuring.of(header, tallied.cases, one)
    applied = gates.applied(header, one.start.get("info", {}))
    found = verdict.checks(header, applied.gate, figures, one)
    hoped = figuring.of(header, tallied.cases, one, forgiving=True) if figures.outages else figures
    regardless = verdict.faults(verdict.checks(header, applied.gate, hoped, one), hoped)
    decided, reasons = verdict.decide(header, tallied.finished, one, figures, found, regardless)
    caveats = [f"gate lowered: {', '.join(applied.lowered)}"] if applied.lowered else []
    if applied.gate.accuracy is None:
        caveats.append("accuracy is not gated")
    if any(check.state == "waived" for check in found):
        caveats.append("latency gate waived")
    if source := header["options"].get("rescored_from"):
        caveats.append(f"rescored from {source}, with no model run")
    if not any(planned["production"] for planned in header["passes"]):
        caveats.append(f"production model not judged ({header['feature']['model']})")
    return Result(one, figures, applied, found, decided, reasons, caveats)

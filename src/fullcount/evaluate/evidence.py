"""The evidence record: what a run showed, what it did not, and where it is weak."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from fullcount.evaluate import stats
from fullcount.evaluate.summary import Result, Summary
from fullcount.evaluate.verdict import counted, milliseconds, percent

# A gate is barely met within two points of a rate, or a tenth of a time.
_NARROW_RATE, _NARROW_TIME = 0.02, 0.1
_MOST_NAMED = 6


@dataclass(frozen=True)
class Evidence:
    verified: str
    not_verified: str
    known_limits: str

    @classmethod
    def listing(cls, *parts: Iterable[str]) -> "Evidence":
        return cls(*("; ".join(part) + "." for part in parts))

    def lines(self) -> list[tuple[str, str]]:
        return [
            ("Verified", self.verified),
            ("Not verified", self.not_verified),
            ("Known limits", self.known_limits),
        ]


def of(summary: Summary, result: Result) -> Evidence:
    return Evidence.listing(
        _verified(summary, result), _not_verified(summary, result), _limits(summary, result)
    )


def _verified(summary: Summary, result: Result) -> Iterator[str]:
    header, figures = summary.run.header, result.figures
    total, engine = figures.accuracy.total, result.info.get("engine")
    if total == figures.unrun:
        yield "nothing, as no case ran"
        return
    on = {
        "replay": "on recorded replies",
        "none": "on the fast stage alone",
        "function": "through the function",
    }
    how = on.get(str(engine), f"on {result.title}, live")
    repeats = f", {header['options']['runs']} times each," if header["options"]["runs"] > 1 else ""
    yield f"{total - figures.unrun:,} of {counted(total, 'case')} ran{repeats} {how}"
    scored = ["intent"] if header["cases"]["intents"] else _scored(summary)
    fields = f" on {_named(scored)}" if scored else ""
    yield f"{figures.accuracy.hits:,} came out right{fields} ({percent(figures.accuracy.value)})"
    if figures.params_acc.total:
        yield f"params were right in {figures.params_acc.hits:,} of {figures.params_acc.total:,}"
    if figures.latency.calls and not result.tally.concurrent:
        machine = header["machine"]
        yield (
            f"p95 was {milliseconds(figures.latency.p95)} on "
            f"{counted(machine['cores'], 'core')} of {machine['processor']}"
        )


def _not_verified(summary: Summary, result: Result) -> Iterator[str]:
    header, figures, engine = summary.run.header, result.figures, result.info.get("engine")
    if engine == "replay":
        yield "a live model and its latency, as the replies were recorded"
    elif engine in ("embedded", "ollama", "openai") and not figures.json_valid.total:
        yield "the language model, which answered no case"
    if result.tally.concurrent:
        yield "the latency of a single call, as calls ran concurrently"
    if result.subject == "model":
        yield "the feature as shipped, as the fast stage was off"
    if not any(planned["production"] for planned in header["passes"]):
        yield f"the production model, {header['feature']['model']}"
    if header["cases"]["intents"]:
        if not figures.params_acc.total:
            yield "params, which no case lists"
    elif unscored := [name for name in header["feature"]["fields"] if name not in _scored(summary)]:
        yield f"{_named(unscored)} (not scored)"
    if idle := [label for label in header["feature"]["labels"] if label not in figures.recall]:
        yield f"labels with no case: {_named(idle)}"
    if header["options"]["only_failed"]:
        yield f"the cases that were right in {header['options']['only_failed']}"
    yield f"traffic beyond the {counted(figures.accuracy.total, 'case')} here"


def _limits(summary: Summary, result: Result) -> Iterator[str]:
    figures, gate = result.figures, result.applied.gate
    yield from (caveat for caveat in result.caveats if not caveat.startswith("production"))
    for check in result.checks if not figures.unrun else ():
        room = check.bar * _NARROW_TIME if check.is_time else _NARROW_RATE
        if check.state == "missed":
            yield f"gate missed: {check}"
        elif (
            check.state == "met"
            and abs((check.measured or 0) - check.bar) <= room
            and 0 != check.bar != 1
        ):
            yield f"gate barely met: {check}"
    if figures.unrun:
        yield f"{counted(figures.unrun, 'case')} not run"
    if figures.errors > figures.unrun:
        yield (
            f"{figures.errors - figures.unrun:,} ended in an "
            f"error, {figures.outages:,} of them outages"
        )
    if result.tally.answered_as:
        yield f"the server answered as a different model: {_named(list(result.tally.answered_as))}"
    if figures.leaked:
        clean = percent(figures.without_leaks.value)
        yield (
            f"{counted(figures.leaked, 'case')} leaked from the examples, "
            f"and accuracy without leaks is {clean}"
        )
    if gone := summary.run.header["cases"]["gone_from_baseline"]:
        yield f"{counted(gone, 'case')} removed since the baseline"
    rate, interval = figures.accuracy.value, figures.accuracy.interval
    if rate is None or interval is None or figures.unrun == figures.accuracy.total:
        yield "no case was measured"
        return
    yield f"the fallback rate is {percent(figures.fallbacks.value)}"
    low, high = interval
    spread = (
        f"the 95% interval is {(high - low) * 100:.1f} points "
        f"wide ({percent(low)} to {percent(high)})"
    )
    if gate.accuracy is None or not low < gate.accuracy <= high:
        yield spread + ("" if gate.accuracy is None else " and clear of the gate")
    elif needed := stats.cases_to_settle(rate, gate.accuracy):
        yield f"{spread} and holds the gate; about {needed:,} cases at this rate would settle it"
    else:
        yield f"{spread} and holds the gate; at this rate no number of cases would settle it"


def _scored(summary: Summary) -> list[str]:
    listed = summary.run.header["cases"]["fields"]
    return [name for name in summary.run.header["feature"]["scored"] or listed if name in listed]


def _named(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")

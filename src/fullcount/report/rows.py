"""The tables that the terminal, Markdown and HTML views share, as plain cells."""

from collections.abc import Sequence
from dataclasses import dataclass

from fullcount.core.fingerprint import short
from fullcount.evaluate import ranking
from fullcount.evaluate.stats import Rate
from fullcount.evaluate.summary import Result, Summary
from fullcount.evaluate.verdict import counted, milliseconds, percent

WORDS = {"pass": "PASS", "fail": "FAIL", "cannot_judge": "CANNOT_JUDGE"}


@dataclass(frozen=True)
class Table:
    head: tuple[str, ...]
    body: Sequence[tuple[str, ...]]


def verdict_line(summary: Summary, result: Result) -> str:
    """What follows the verdict's word."""
    subject = "the model alone" if result.subject == "model" else "the feature as shipped"
    notes = "".join(f"; {caveat}" for caveat in result.caveats)
    return (
        f"{summary.run.header['feature']['name']}: {subject}, "
        f"against {result.applied.source}{notes}"
    )


def score_line(result: Result) -> str:
    """One line for scripts. Its start is fixed."""
    figures = result.figures
    rate = "none" if figures.accuracy.value is None else f"{figures.accuracy.value:.3f}"
    return (
        f"accuracy={rate} correct={figures.accuracy.hits}/{figures.accuracy.total} "
        f"fallbacks={figures.fallbacks.hits} errors={figures.errors} verdict={result.verdict}"
    )


def size(result: Result) -> str:
    count = result.info.get("parameters")
    if not count:
        return "-" if result.info.get("engine") == "none" else "unknown"
    return f"{count / 1e9:.1f}B" if count >= 1e9 else f"{count / 1e6:.0f}M"


def interval(rate: Rate) -> str:
    return f"{percent(rate.interval[0])} to {percent(rate.interval[1])}" if rate.interval else ""


def share(rate: Rate) -> str:
    return f"{rate.hits:,}/{rate.total:,}" if rate.total else ""


def figures(summary: Summary, result: Result) -> Table:
    found, intents = result.figures, summary.run.header["cases"]["intents"]
    accuracy = "intent_acc" if intents else "accuracy"
    rates = {accuracy: found.accuracy}
    rates |= {"params_acc": found.params_acc} if intents else {}
    rates |= {"json_valid": found.json_valid, "fallback_rate": found.fallbacks}
    rates |= {"wrong_action_rate": found.wrong_actions} if found.wrong_actions.total else {}
    cells = {
        name: (percent(rate.value), share(rate), interval(rate)) for name, rate in rates.items()
    }
    latency, under = found.latency, " (concurrent)" if result.tally.concurrent else ""
    for name, time, (low, high) in (
        ("p50_ms", latency.p50, latency.p50_interval),
        ("p95_ms", latency.p95, latency.p95_interval),
    ):
        span = (
            f"{milliseconds(low)} to {milliseconds(high)}"
            if low is not None and high is not None
            else ""
        )
        cells[name] = (milliseconds(time) + under, "", span)
    gated = {}
    for check in result.checks:
        rate = found.recall.get(check.name.removeprefix("label "), Rate(0, 0))
        cells.setdefault(check.name, (percent(check.measured), share(rate), interval(rate)))
        gated[check.name] = (
            f"{'<=' if check.is_ceiling else '>='} {check.shown(check.bar)}",
            check.state,
        )
    body = [(name, *cell, *gated.get(name, ("", ""))) for name, cell in cells.items()]
    return Table(("figure", "measured", "cases", "95% interval", "gate", ""), body)


def facts(summary: Summary, result: Result) -> list[tuple[str, str]]:
    """What else there is to know of one pass, each under a short name."""
    found, info, start = result.figures, result.info, result.tally.start
    about = [size(result) if info.get("parameters") else None, info.get("quantisation")]
    about += [short(info["digest"], 12) if info.get("digest") else None]
    known = ", ".join(filter(None, about))
    listed = [("model", result.model + (f" ({known})" if known else ""))]
    if result.tally.answered_as:
        listed.append(
            (
                "warning",
                f"the server answered as a different model: {', '.join(result.tally.answered_as)}",
            )
        )
    if start and info["engine"] not in ("replay", "function"):
        listed.append(
            (
                "start",
                f"load {start['load_ms'] / 1000:.1f} s and warm-up "
                f"{start['warm_ms'] / 1000:.1f} s, timed apart",
            )
        )
    for stage, rate in (
        sorted(found.stages.items()) if summary.run.header["feature"]["has_fast_stage"] else ()
    ):
        timed = found.stage_latency.get(stage)
        time = f", p50 {milliseconds(timed.p50)}" if timed else ""
        listed.append(
            (f"{stage} stage", f"{counted(rate.total, 'case')}, {percent(rate.value)} right{time}")
        )
    if tokens := result.tally.tokens:
        listed.append(
            (
                "tokens",
                f"{tokens['prompt_tokens']:,} in prompts, {tokens['written_tokens']:,} written",
            )
        )
    if found.wrong_actions.total and summary.run.header["feature"]["otherwise"]:
        quiet = found.false_triggers
        caused = (
            f"; {quiet.hits:,} of {quiet.total:,} texts that ask for no action caused one"
            if quiet.total
            else ""
        )
        listed.append(
            (
                "safety",
                f"{counted(found.wrong_actions.hits, 'wrong action')}, "
                f"{counted(found.refusals, 'refusal')}{caused}",
            )
        )
    if found.leaked:
        clean = f"{percent(found.without_leaks.value)} ({share(found.without_leaks) or 'no cases'})"
        listed.append(
            (
                "leaks",
                f"{counted(found.leaked, 'case')} also among the examples; without them: {clean}",
            )
        )
    listed += [
        (f"lang {name}", f"{percent(r.value)} ({share(r)})")
        for name, r in sorted(found.languages.items())
    ]
    for host, timed in sorted(found.host_latency.items()):
        listed.append(
            (
                f"on {host}",
                f"{counted(timed.calls, 'call')}, p50 {milliseconds(timed.p50)}, "
                f"p95 {milliseconds(timed.p95)}",
            )
        )
    if baseline := summary.run.header["options"]["baseline"]:
        listed.append(
            (
                "baseline",
                f"{found.fixed:,} fixed and {found.broken:,} broken, of "
                f"{found.paired:,} cases shared with {baseline}",
            )
        )
    for trip in summary.results:
        if (
            trip.round_trip
            and (trip.model, trip.subject) == (result.model, result.subject)
            and trip is not result
        ):
            gained, lost = ranking.changes(result, trip)
            own = found.accuracy.total - found.accuracy.hits - gained
            listed.append((
                f"through {trip.round_trip}",
                f"{percent(trip.figures.accuracy.value)} "
                f"({share(trip.figures.accuracy)}): translation lost {lost:,} "
                f"and gained {gained:,}; the classifier lost {own:,} either way",
            ))  # fmt: skip
    return listed


def models(ranked: ranking.Ranking, intents: bool) -> Table:
    head = (
        "model",
        "size",
        "class",
        "subject",
        "accuracy",
        "95% interval",
        "params",
        "json_valid",
        "p50",
        "p95",
        "verdict",
        "judgement",
    )
    body = []
    for standing in ranked.standings:
        for result in filter(
            None,
            (standing.shipped if standing.shipped is not standing.basis else None, standing.basis),
        ):
            found = result.figures
            judgement = (
                f"{standing.word}: {standing.detail}".strip(": ")
                if result is standing.basis
                else ""
            )
            body.append((
                result.model, size(result), result.applied.size_class or "own",
                "alone" if result.subject == "model" else "shipped",
                percent(found.accuracy.value), interval(found.accuracy),
                percent(found.params_acc.value),
                percent(found.json_valid.value), milliseconds(found.latency.p50),
                milliseconds(found.latency.p95), result.verdict, judgement,
            ))  # fmt: skip
    kept = [at for at, name in enumerate(head) if intents or name not in ("params", "class")]
    return Table(tuple(head[at] for at in kept), [tuple(row[at] for at in kept) for row in body])

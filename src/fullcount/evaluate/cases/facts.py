"""What else there is to know of one pass over labelled cases, each under a short name."""

from collections.abc import Iterator

from fullcount.core.fingerprint import short
from fullcount.core.numbers import counted, milliseconds, percent
from fullcount.evaluate.cases import ranking
from fullcount.evaluate.cases.records import Start
from fullcount.evaluate.cases.scored import ScoredPass, ScoredRun


def of(run: ScoredRun, scored: ScoredPass) -> Iterator[tuple[str, str]]:
    header, tally = run.header, scored.tally
    yield "model", _model(scored)
    if tally.answered_as:
        yield "warning", f"the server answered as a different model: {', '.join(tally.answered_as)}"
    if tally.replayed_by_text:
        cases = counted(len(tally.replayed_by_text), "case")
        yield "warning", f"{cases} replayed by text, from recordings of format 1; record again"
    if tally.start and tally.engine not in ("replay", "function"):
        yield from _of_start(tally.start)
    for stage, rate in sorted(scored.stages.items()) if header.feature.has_fast_stage else ():
        timed = scored.stage_latency.get(stage)
        time = f", p50 {milliseconds(timed.p50)}" if timed else ""
        yield f"{stage} stage", f"{counted(rate.total, 'case')}, {percent(rate.value)} right{time}"
    if tally.tokens.total():
        read, written = tally.tokens["prompt_tokens"], tally.tokens["written_tokens"]
        yield "tokens", f"{read:,} in prompts, {written:,} written"
    yield from run.scoring.facts(header, scored)
    if scored.leaked:
        clean = scored.without_leaks
        without = f"without them: {percent(clean.value)} ({clean.share or 'no cases'})"
        yield (
            "leaks",
            f"{counted(scored.leaked, 'case')} also among the examples, or nearly; {without}",
        )
    if scored.repeats:
        yield (
            "repeats",
            f"{counted(scored.repeats, 'case')} repeat another, and narrow no interval",
        )
    for name, rate in sorted(scored.languages.items()):
        yield f"lang {name}", f"{percent(rate.value)} ({rate.share})"
    for host, timed in sorted(scored.host_latency.items()):
        times = f"p50 {milliseconds(timed.p50)}, p95 {milliseconds(timed.p95)}"
        yield f"on {host}", f"{counted(timed.calls, 'call')}, {times}"
    for name, paired in scored.paired.items():
        if name == "accuracy" or paired.fixed or paired.broken:
            shared = f"{paired.total:,} cases shared with {header.options.baseline}"
            heading = "baseline" if name == "accuracy" else f"baseline, {name}"
            yield heading, f"{paired.fixed:,} fixed and {paired.broken:,} broken, of {shared}"
    yield from _round_trips(run, scored)


def _of_start(start: Start) -> Iterator[tuple[str, str]]:
    load, warm, details = start.load_ms / 1000, start.warm_ms / 1000, start.info.details
    yield "start", f"load {load:.1f} s and warm-up {warm:.1f} s, timed apart"
    if details.get("cloud"):
        yield "warning", f"a cloud model: every text went to {details['cloud']}"
    elif details.get("was_loaded"):
        yield "cold call", "not timed, as the model was loaded already; `ollama stop` unloads it"
    elif details.get("was_loaded") is False and not start.warm_up_error:
        yield "cold call", f"{warm:.1f} s, with the server loading the model"


def _model(scored: ScoredPass) -> str:
    info, name = scored.info, scored.planned.model
    if info is None:
        return name
    about = [ranking.size(scored) if info.parameters else None, info.quantisation]
    about.append(info.details.get("origin"))
    known = ", ".join(filter(None, [*about, info.digest and short(info.digest, 12)]))
    return f"{name} ({known})" if known else name


def _round_trips(run: ScoredRun, direct: ScoredPass) -> Iterator[tuple[str, str]]:
    own = direct.planned.model, direct.planned.subject
    for trip in run.passes:
        planned, accuracy = trip.planned, trip.accuracy
        if planned.round_trip and (planned.model, planned.subject) == own and trip is not direct:
            paired = ranking.changes(direct, trip)
            always = direct.total - direct.accuracy.hits - paired.fixed
            said = (
                f"{percent(accuracy.value)} ({accuracy.share}): translation lost {paired.broken:,} "
                f"and gained {paired.fixed:,}; the classifier lost {always:,} either way"
            )
            yield f"through {planned.round_trip}", said

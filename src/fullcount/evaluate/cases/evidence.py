"""What is said of a pass over labelled cases: what it showed and did not, and its other facts."""

from collections.abc import Iterator, Sequence

from fullcount.core.fingerprint import short
from fullcount.core.numbers import counted, milliseconds, percent
from fullcount.evaluate import evidence
from fullcount.evaluate.cases import ranking
from fullcount.evaluate.cases.records import Start
from fullcount.evaluate.cases.scored import ScoredPass
from fullcount.evaluate.cases.scoring import named
from fullcount.models.names import LIVE_ENGINES

_HOW = {
    "replay": "on recorded replies",
    "none": "on the fast stage alone",
    "function": "through the function",
}


def of(scored: ScoredPass) -> evidence.Evidence:
    own = (part(scored) for part in (_verified, _not_verified, _limits))
    is_whole = not scored.unrun
    return evidence.of(scored.header, scored.planned, scored.verdict, *own, is_whole=is_whole)


def _verified(scored: ScoredPass) -> Iterator[str]:
    header, total = scored.header, scored.total
    if total == scored.unrun:
        yield "nothing, as no case ran"
        return
    repeats = f", {header.options.runs} times each," if header.options.runs > 1 else ""
    yield f"{total - scored.unrun:,} of {counted(total, 'case')} ran{repeats} {_how(scored)}"
    fields = scored.scoring.scored_fields(header)
    counts = {p: f for p, f in scored.fields.items() if not scored.scoring.is_optional(p)}
    partly = any(one.total < total for one in counts.values())
    on = " on the fields that they list" if partly else f" on {named(fields)}" if fields else ""
    yield f"{scored.accuracy.hits:,} came out right{on} ({percent(scored.accuracy.value)})"
    if partly:
        yield named([f"{path} in {one.right:,} of {one.total:,}" for path, one in counts.items()])
    yield from scored.scoring.verified(header, scored)
    if scored.latency.calls and not scored.tally.concurrent:
        yield f"p95 was {milliseconds(scored.latency.p95)} on {header.machine}"


def _how(scored: ScoredPass) -> str:
    """Which stage answered how many, so that a model is not credited with the fast stage's work."""
    how = _HOW.get(str(scored.tally.engine), f"on {scored.planned.title}, live")
    fast = scored.stages.get("fast")
    if not fast or scored.tally.engine in ("none", "function"):
        return how
    reached = scored.total - scored.unrun - fast.total
    return f"as shipped: {fast.total:,} on the fast stage, and {reached:,} {how}"


def _not_verified(scored: ScoredPass) -> Iterator[str]:
    header, engine = scored.header, scored.tally.engine
    if engine == "replay":
        yield "a live model and its latency, as the replies were recorded"
    elif engine in LIVE_ENGINES and not scored.json_valid.total:
        yield "the language model, which answered no case"
    if by_text := len(scored.tally.replayed_by_text):
        yield f"today's prompt on {counted(by_text, 'case')}, replayed by text from format 1"
    if scored.tally.concurrent:
        yield "the latency of a single call, as calls ran concurrently"
    yield from scored.scoring.not_verified(header, scored)
    if idle := [label for label in header.feature.labels if label not in scored.labels]:
        yield f"labels with no case: {named(idle)}"
    if header.options.only_failed:
        yield f"the cases that were right in {header.options.only_failed}"
    yield f"traffic beyond the {counted(scored.total, 'case')} here"


def _limits(scored: ScoredPass) -> Iterator[str]:
    yield from scored.weaknesses
    if scored.unrun:
        yield f"{counted(scored.unrun, 'case')} not run"
    if scored.tally.engine in LIVE_ENGINES and scored.latency.calls:
        yield from _rarely_reached(scored)
    if errors := scored.errors - scored.unrun:
        yield f"{errors:,} ended in an error, {scored.outages:,} of them outages"
    if scored.tally.answered_as:
        yield f"the server answered as a different model: {named(list(scored.tally.answered_as))}"
    if scored.leaked:
        yield (
            f"{counted(scored.leaked, 'case')} leaked from the examples, "
            f"and accuracy without leaks is {percent(scored.without_leaks.value)}"
        )
    if gone := scored.header.cases.gone_from_baseline:
        yield f"{counted(gone, 'case')} removed since the baseline"
    if scored.unrun == scored.total:
        yield "no case was measured"
    else:
        yield f"the fallback rate is {percent(scored.fallbacks.value)}"
        yield from _certainty(scored)


def _certainty(scored: ScoredPass) -> Iterator[str]:
    """With leaks or unrun cases, the interval settles nothing about the bar."""
    bar = None if scored.unrun else scored.verdict.applied.gate.bars.get("accuracy")
    if scored.leaked == scored.total:
        yield "no case is left without the leaks"
    else:
        accuracy = scored.metrics["accuracy"]
        yield from evidence.certainty(accuracy, None if scored.leaked else bar, "case")


def _rarely_reached(scored: ScoredPass) -> Iterator[str]:
    """With the model in one call of twenty or fewer, p95 says nothing of its speed."""
    model, calls = scored.stage_latency.get("model"), scored.latency.calls
    reached = model.calls if model else 0
    if reached * 20 <= calls:
        took = f", at a p50 of {milliseconds(model.p50)}" if model else ""
        yield (
            f"p95 rests on the model being reached rarely: {reached:,} of "
            f"{counted(calls, 'call')} reached it{took}"
        )


def facts(scored: ScoredPass) -> Iterator[tuple[str, str]]:
    """Each under a short name."""
    header, tally = scored.header, scored.tally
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
    yield from scored.scoring.facts(header, scored)
    if scored.leaked:
        clean = scored.without_leaks
        without = f"without them: {percent(clean.value)} ({clean.share or 'no cases'})"
        yield (
            "leaks",
            f"{counted(scored.leaked, 'case')} also among the examples, or nearly; {without}",
        )
    if scored.repeats:
        yield "repeats", f"{counted(scored.repeats, 'case')} with an earlier one's text, or nearly"
    for name, rate in sorted(scored.languages.items()):
        yield f"lang {name}", f"{percent(rate.value)} ({rate.share})"
    for host, timed in scored.host_latency.items():
        times = f"p50 {milliseconds(timed.p50)}, p95 {milliseconds(timed.p95)}"
        yield f"on {host}", f"{counted(timed.calls, 'call')}, {times}"
    for name, paired in scored.verdict.count.paired.items():
        if name == "accuracy" or paired.fixed or paired.broken:
            shared = f"{paired.total:,} cases shared with {header.options.baseline}"
            heading = "baseline" if name == "accuracy" else f"baseline, {name}"
            yield heading, f"{paired.fixed:,} fixed and {paired.broken:,} broken, of {shared}"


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


def round_trips(direct: ScoredPass, passes: Sequence[ScoredPass]) -> Iterator[tuple[str, str]]:
    """More facts: how the same model did through each translator."""
    own = direct.planned.model, direct.planned.subject
    for trip in passes:
        planned, accuracy = trip.planned, trip.accuracy
        if planned.round_trip and (planned.model, planned.subject) == own and trip is not direct:
            paired = ranking.changes(direct, trip)
            always = direct.total - direct.accuracy.hits - paired.fixed
            said = (
                f"{percent(accuracy.value)} ({accuracy.share}): translation lost {paired.broken:,} "
                f"and gained {paired.fixed:,}; the classifier lost {always:,} either way"
            )
            yield f"through {planned.round_trip}", said

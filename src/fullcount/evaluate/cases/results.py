"""A scored run of labelled cases as the Report that every view reads."""

import itertools
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.numbers import counted, percent
from fullcount.core.text import clip, well_formed
from fullcount.evaluate.cases import evidence, ranking, tally
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.plan import UNIT
from fullcount.evaluate.cases.ranking import Ranking
from fullcount.evaluate.cases.records import Call, StoredCase
from fullcount.evaluate.cases.scored import ScoredPass, ScoredRun
from fullcount.evaluate.cases.tally import CHANGED, ERROR, FALLBACK, UNRUN, WRONG
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.report import Page, Report, Result, Row, Table
from fullcount.evaluate.stats import Rate
from fullcount.models.names import LIVE_ENGINES

# The keys of a case in `--out` that the CSV has too.
_COLUMNS = (
    "id", "text", "correct", "expected", "output", "reason", "status", "stage", "attempts",
    "tool_calls", "confidence", "ms", "leaked",
)  # fmt: skip
# What a terminal has room for. `--out` has them all.
_MOST_FIELDS, _MOST_VALUES = 20, 6


def report(run: ScoredRun, page: Page) -> Report:
    ranked, options = ranking.rank(run), run.header.options
    results = [_result(run, scored, ranked) for scored in run.passes]
    unsteady = [
        (
            f"{counted(one.having(CHANGED), 'answer')} changed between runs on {one.planned.title}",
            partial(_rows, run, one, CHANGED),
        )
        for one in (run.passes if options.runs > 1 else ())
    ]
    is_left = not run.finished or any(one.unrun for one in run.passes)
    own = {share.name: share.key for share in run.headline.cases.shares.values()}
    shared = {"fallbacks": "max_fallback_rate", "p50": "p50_ms", "p95": "p95_ms"}
    return Report(
        run=run.run,
        unit=UNIT,
        finished=run.finished,
        results=results,
        tables=[*([ranked.table()] if ranked else []), *_change_table(run)],
        remarks=list(_remarks(run, ranked)) if ranked else [],
        asides=unsteady,
        compared={"accuracy": "accuracy", **own, **shared},
        columns=("model", "subject", *_COLUMNS, *_leading(run.headline).values()),
        details={"recommended": ranked and ranked.recommended},
        can_resume=is_left and not options.rescored_from,
        page=page,
        recordings=partial(_recordings, run),
    )


def _by_change(run: ScoredRun, scored: ScoredPass) -> dict[str, list[Metric]]:
    """Under --stress: the metrics that matter most, for each kind of change."""
    whole, found = Sample.of(scored.tally), {}
    keys = [
        share.key for share in whole.cases.shares.values() if share.is_leading or share.is_ceiling
    ]
    for change in dict.fromkeys(whole.cases.changes) if run.header.options.stress else ():
        metrics = whole.of_change(change).count("accuracy", is_paired=False).metrics
        found[change or ""] = [metrics[key] for key in keys]
    return found


def _change_table(run: ScoredRun) -> Iterator[Table]:
    if found := _by_change(run, run.headline):
        head = ("kind of change", *(metric.name for metric in next(iter(found.values()))))
        yield Table(head, [(change, *map(str, metrics)) for change, metrics in found.items()])


def _remarks(run: ScoredRun, ranked: Ranking) -> Iterator[str]:
    for other in (standing.basis for standing in ranked.standings):
        if (name := other.planned.model) == run.headline.planned.model:
            continue
        if other.verdict.word == "cannot_judge":
            yield f"{name}: {other.verdict.reasons[0]}"
        if other.tally.answered_as:
            yield f"{name}: answered as a different model: {', '.join(other.tally.answered_as)}"
    yield ranked.advice


def _result(run: ScoredRun, scored: ScoredPass, ranked: Ranking | None) -> Result:
    planned, accuracy = scored.planned, scored.accuracy
    weaknesses = list(scored.weaknesses)
    if scored.leaked and scored.without_leaks.total and not scored.unrun:
        clean = f"{scored.metrics['accuracy'].name} is {percent(scored.without_leaks.value)}"
        weaknesses.append(f"{counted(scored.leaked, 'leaked case')}: without them, {clean}")
    leading = "".join(
        f" {m.name}={_fraction(m.value)}" for m in scored.metrics.values() if m.is_leading
    )
    return Result(
        planned=planned,
        info=scored.info,
        title=planned.title,
        short_title=planned.title,
        setting="under stress" if run.header.options.stress else "",
        metrics=scored.metrics,
        verdict=scored.verdict,
        weaknesses=weaknesses,
        has_figures=scored.unrun < scored.total,
        breakdown=_breakdown(scored),
        facts=list(evidence.facts(run, scored)),
        evidence=evidence.of(run, scored),
        score=f"accuracy={_fraction(accuracy.value)} correct={accuracy.hits}/{accuracy.total} "
        f"fallbacks={scored.fallbacks.hits} errors={scored.errors} verdict={scored.verdict.word}"
        + leading,
        rows=partial(_rows, run, scored, None),
        failures=partial(_rows, run, scored, scored.cases.faults),
        conditions=run.header.feature.parts,
        lost=sum(map(scored.tally.is_lost, range(scored.total))) if scored.errors else 0,
        cautions=["was timed with calls running concurrently"] if scored.tally.concurrent else [],
        details=_details(run, scored, ranked),
    )


def _breakdown(scored: ScoredPass) -> Table:
    """Each field, and under it those of its values that have the most mistakes."""
    body: list[tuple[str, ...]] = []
    for path, field in itertools.islice(scored.fields.items(), _MOST_FIELDS):
        body.append((path, "", str(field.accuracy), "", "", percent(field.macro_f1)))
        values = list(field.values.values())
        if len(values) > _MOST_VALUES:
            values = [one for one in values[:_MOST_VALUES] if one.f1 < 1]
        body += [
            ("", clip(one.name, 24), "", str(one.precision), str(one.recall), percent(one.f1))
            for one in values
        ]
        if more := len(field.values) - len(values):
            body.append(("", f"{more:,} more" if values else f"{more:,} values", "", "", "", ""))
    return Table(("field", "value", "right", "precision", "recall", "F1"), body)


def _rows(run: ScoredRun, scored: ScoredPass, only: int | None) -> Iterator[Row]:
    planned = scored.planned
    subject = f"through {planned.round_trip}" if planned.round_trip else planned.subject
    cases, leading = scored.cases, _leading(scored)
    columns = (*_COLUMNS, *leading.values())
    for at, case, call in run.walk(scored, only):
        flags = scored.tally.flags[at]
        why = (call.why if call else None) or _why(scored, flags)
        details = _case(case, call, flags, why) | {k: not flags & f for f, k in leading.items()}
        yield Row(
            id=case.id,
            text=case.text,
            expected=case.expected,
            correct=not flags & WRONG,
            faults={
                s.name: bool(flags & f) for f, s in cases.shares.items() if f & cases.counts_for[at]
            },
            why=why,
            is_error=bool(flags & ERROR),
            is_lost=scored.tally.is_lost(at),
            was_run=call is not None,
            seconds=(details["ms"] or 0) / 1000,
            replies=[str(exchange.reply.text) for exchange in call.exchanges] if call else (),
            details=details,
            cells=[planned.model, subject, *(details[column] for column in columns)],
        )


def _why(scored: ScoredPass, flags: int) -> str | None:
    """For a fault that the stored call does not explain."""
    if flags & UNRUN:
        return "not run"
    shares = scored.cases.shares
    return "; ".join(share.fault for flag, share in shares.items() if flags & flag) or None


def _case(case: StoredCase, call: Call | None, flags: int, why: str | None) -> dict[str, Any]:
    return {
        "id": case.id,
        "text": case.text,
        "correct": not flags & WRONG,
        "output": call and call.output,
        "expected": case.expected,
        "reason": why,
        "status": call.status if call else "not_run",
        "stage": call and call.stage,
        "fallback": bool(flags & FALLBACK),
        "attempts": (call and call.attempts) or 0,
        "tool_calls": (call and call.tool_calls) or 0,
        "confidence": call and call.confidence,
        "ms": call and call.ms,
        "leaked": case.leaked,
        "changed": bool(flags & CHANGED),
        **({"meta": case.meta} if case.meta else {}),
        **({"translated": call.translated} if call and call.translated is not None else {}),
    }


def _details(run: ScoredRun, scored: ScoredPass, ranked: Ranking | None) -> dict[str, Any]:
    tally, repeats = scored.tally, run.header.options.runs
    standing = next((s for s in ranked.standings if s.basis is scored), None) if ranked else None
    return {
        "fallbacks": scored.fallbacks.hits,
        "errors": scored.errors,
        "outages": scored.outages,
        "not_run": scored.unrun,
        "mean_ms": scored.latency.mean,
        "concurrent": tally.concurrent,
        "load_ms": tally.start and tally.start.load_ms,
        "warm_ms": tally.start and tally.start.warm_ms,
        "runs": repeats,
        "call_accuracy": Rate(tally.right_calls, scored.total * repeats).value,
        "changed": scored.having(CHANGED),
        "leaked": scored.leaked,
        "accuracy_without_leaks": scored.without_leaks.value,
        "fields": {path: one.to_json() for path, one in scored.fields.items()},
        "stages": {name: _rate(rate) for name, rate in scored.stages.items()},
        "languages": {name: _rate(rate) for name, rate in scored.languages.items()},
        "machines": {
            host: {"calls": timed.calls, "p50_ms": timed.p50, "p95_ms": timed.p95}
            for host, timed in scored.host_latency.items()
        },
        "changes": {
            change: {"total": metrics[0].count and metrics[0].count.total}
            | {m.name: m.value for m in metrics}
            for change, metrics in _by_change(run, scored).items()
        },
        "round_trip": scored.planned.round_trip,
        "judgement": standing and {"word": standing.word, "detail": standing.detail},
        "answered_as": list(tally.answered_as),
        "tokens": dict(+tally.tokens),
        **run.scoring.details(run.header, scored),
    }


def _fraction(rate: float | None) -> str:
    return "none" if rate is None else f"{rate:.3f}"


def _leading(scored: ScoredPass) -> dict[int, str]:
    """The flags of the metrics that are given for each case, with the keys that they go under."""
    shares = scored.cases.shares.items()
    return {flag: share.name.removesuffix("_acc") for flag, share in shares if share.is_leading}


def _rate(rate: Rate) -> dict[str, Any]:
    return {"total": rate.total, "correct": rate.hits, "accuracy": rate.value}


def _recordings(run: ScoredRun) -> Iterator[str]:
    """The headline model's replies for `replay:FILE`, one a line. A repeat keeps its first."""
    name, start = run.headline.planned.model, run.headline.tally.start
    if start is None or start.info.engine not in LIVE_ENGINES:
        raise InputError(f"{run.run.name} ran no live model, so there is nothing to record")
    model = {key: getattr(start.info, key) for key in ("digest", "parameters", "quantisation")}
    top = {"format": start.keys_format, "model": {"name": name, **model}, "compact": start.compact}
    yield json.dumps(top, indent=1).removesuffix("\n}") + ',\n "requests": ['
    ids, seen = [case.id for _, case in run.run.cases(StoredCase)], set[str]()
    for _, call in tally.events(run.run, Call):
        if not isinstance(call, Call) or run.header.passes[call.number].model != name:
            continue
        for exchange in (one for one in call.exchanges if one.key not in seen):
            reply, chance = exchange.reply, exchange.reply.probability
            entry = {
                "case": ids[call.case],
                "text": exchange.messages[-1]["content"],
                "reply": {"text": reply.text, "finished": reply.finished}
                | ({} if chance is None else {"probability": chance}),
                "key": exchange.key,
            }
            yield (",\n  " if seen else "\n  ") + well_formed(json.dumps(entry, ensure_ascii=False))
            seen.add(exchange.key)
    yield "\n ]\n}\n"

"""A scored run of labelled cases as the Report that every view reads."""

import itertools
import json
from collections.abc import Iterator, Sequence, Set
from functools import partial
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.numbers import counted, percent
from fullcount.core.text import clip, well_formed
from fullcount.evaluate.cases import evidence, ranking, tally
from fullcount.evaluate.cases.ranking import Ranking, Standing
from fullcount.evaluate.cases.records import UNIT, Call, StoredCase
from fullcount.evaluate.cases.scored import ScoredPass
from fullcount.evaluate.cases.tally import CHANGED, ERROR, FALLBACK, UNRUN, Grade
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


def report(passes: Sequence[ScoredPass], page: Page) -> Report:
    headline = passes[passes[0].header.lead]
    ranked, options = ranking.rank(passes, headline), headline.header.options
    judged = {one.scored: one for one in ranked.standings if one.word} if ranked else {}
    unsteady = [
        (
            f"{counted(one.having(CHANGED), 'answer')} changed between runs on {one.planned.title}",
            partial(_rows, one, {CHANGED}),
        )
        for one in (passes if options.runs > 1 else ())
    ]
    is_left = not headline.finished or any(one.unrun for one in passes)
    own = {metric.name: key for key, metric in headline.shares.items()}
    shared = {"fallbacks": "max_fallback_rate", "p50": "p50_ms", "p95": "p95_ms"}
    return Report(
        run=headline.run,
        unit=UNIT,
        finished=headline.finished,
        results=[_result(one, passes, judged.get(one)) for one in passes],
        tables=[*([ranked.table()] if ranked else []), *_change_table(headline)],
        remarks=list(_remarks(ranked, headline)) if ranked else [],
        asides=unsteady,
        compared={"accuracy": "accuracy", **own, **shared},
        columns=("model", "subject", *_COLUMNS, *_leading(headline).values()),
        details={"recommended": ranked and ranked.recommended},
        can_resume=is_left and not options.rescored_from,
        page=page,
        recordings=partial(_recordings, headline),
    )


def _by_change(scored: ScoredPass) -> dict[str, list[Metric]]:
    """Under --stress: the metrics that matter most, for each kind of change."""
    parts = scored.by(lambda grade: grade.change) if scored.header.options.stress else {}
    return {
        change: [
            metric for metric in part.shares.values() if metric.is_leading or metric.is_ceiling
        ]
        for change, part in parts.items()
    }


def _change_table(scored: ScoredPass) -> Iterator[Table]:
    if found := _by_change(scored):
        head = ("kind of change", *(metric.name for metric in next(iter(found.values()))))
        yield Table(head, [(change, *map(str, metrics)) for change, metrics in found.items()])


def _remarks(ranked: Ranking, headline: ScoredPass) -> Iterator[str]:
    for other in (standing.scored for standing in ranked.standings if standing.word):
        if (name := other.planned.model) == headline.planned.model:
            continue
        if other.verdict.word == "cannot_judge":
            yield f"{name}: {other.verdict.reasons[0]}"
        if other.tally.answered_as:
            yield f"{name}: answered as a different model: {', '.join(other.tally.answered_as)}"
    yield ranked.advice


def _result(scored: ScoredPass, passes: Sequence[ScoredPass], standing: Standing | None) -> Result:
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
        setting="under stress" if scored.header.options.stress else "",
        verdict=scored.verdict,
        weaknesses=weaknesses,
        has_figures=scored.unrun < scored.total,
        breakdown=_breakdown(scored),
        facts=[*evidence.facts(scored), *evidence.round_trips(scored, passes)],
        evidence=evidence.of(scored),
        score=f"accuracy={_fraction(accuracy.value)} correct={accuracy.hits}/{accuracy.total} "
        f"fallbacks={scored.fallbacks.hits} errors={scored.errors} verdict={scored.verdict.word}"
        + leading,
        rows=partial(_rows, scored),
        failures=partial(_rows, scored, scored.cases.faults),
        conditions=scored.header.feature.parts,
        lost=scored.rate(lambda grade: grade.is_lost).hits,
        cautions=["was timed with calls running concurrently"] if scored.tally.concurrent else [],
        details=_details(scored, standing),
    )


def _breakdown(scored: ScoredPass) -> Table:
    """Each field, and under it those of its values that have the most mistakes."""
    body: list[tuple[str, ...]] = []
    for path, field in itertools.islice(scored.fields.items(), _MOST_FIELDS):
        body.append((path, "", str(field.accuracy), "", "", percent(field.macro_f1)))
        values = field.values
        if len(values) > _MOST_VALUES:
            values = [one for one in values[:_MOST_VALUES] if one.f1 < 1]
        body += [
            ("", clip(one.name, 24), "", str(one.precision), str(one.recall), percent(one.f1))
            for one in values
        ]
        if more := len(field.values) - len(values):
            body.append(("", f"{more:,} more" if values else f"{more:,} values", "", "", "", ""))
    return Table(("field", "value", "right", "precision", "recall", "F1"), body)


def _rows(scored: ScoredPass, only: Set[str] = frozenset()) -> Iterator[Row]:
    planned, shares, leading = scored.planned, scored.cases.shares, _leading(scored)
    subject = f"through {planned.round_trip}" if planned.round_trip else planned.subject
    columns = (*_COLUMNS, *leading.values())
    for case, grade, call in scored.walk(only):
        faults = {name: name in grade.flags for name in shares if name in grade.counts_for}
        why = (call.why if call else None) or _why(scored, grade)
        details = _case(case, grade, call, why)
        details |= {key: name not in grade.flags for name, key in leading.items()}
        yield Row(
            id=case.id,
            text=case.text,
            expected=case.expected,
            correct=grade.is_right,
            faults=faults,
            why=why,
            is_error=ERROR in grade.flags,
            is_lost=grade.is_lost,
            was_run=call is not None,
            seconds=(details["ms"] or 0) / 1000,
            replies=[str(exchange.reply.text) for exchange in call.exchanges] if call else (),
            details=details,
            cells=[planned.model, subject, *(details[column] for column in columns)],
        )


def _why(scored: ScoredPass, grade: Grade) -> str | None:
    """For a fault that the stored call does not explain."""
    if UNRUN in grade.flags:
        return "not run"
    shares = scored.cases.shares
    return "; ".join(share.fault for name, share in shares.items() if name in grade.flags) or None


def _case(case: StoredCase, grade: Grade, call: Call | None, why: str | None) -> dict[str, Any]:
    return {
        "id": case.id,
        "text": case.text,
        "correct": grade.is_right,
        "output": call and call.output,
        "expected": case.expected,
        "reason": why,
        "status": call.status if call else "not_run",
        "stage": call and call.stage,
        "fallback": FALLBACK in grade.flags,
        "attempts": (call and call.attempts) or 0,
        "tool_calls": (call and call.tool_calls) or 0,
        "confidence": call and call.confidence,
        "ms": call and call.ms,
        "leaked": case.leaked,
        "changed": CHANGED in grade.flags,
        **({"meta": case.meta} if case.meta else {}),
        **({"translated": call.translated} if call and call.translated is not None else {}),
    }


def _details(scored: ScoredPass, standing: Standing | None) -> dict[str, Any]:
    tally, repeats = scored.tally, scored.header.options.runs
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
            for change, metrics in _by_change(scored).items()
        },
        "round_trip": scored.planned.round_trip,
        "judgement": standing and {"word": standing.word, "detail": standing.detail},
        "answered_as": list(tally.answered_as),
        "tokens": dict(+tally.tokens),
        **scored.scoring.details(scored.header, scored),
    }


def _fraction(rate: float | None) -> str:
    return "none" if rate is None else f"{rate:.3f}"


def _leading(scored: ScoredPass) -> dict[str, str]:
    """The shares that are given for each case, with the keys that they go under."""
    return {m.name: m.name.removesuffix("_acc") for m in scored.shares.values() if m.is_leading}


def _rate(rate: Rate) -> dict[str, Any]:
    return {"total": rate.total, "correct": rate.hits, "accuracy": rate.value}


def _recordings(scored: ScoredPass) -> Iterator[str]:
    """Its model's replies for `replay:FILE`, one a line. A repeat keeps its first."""
    name, start = scored.planned.model, scored.tally.start
    if start is None or start.info.engine not in LIVE_ENGINES:
        raise InputError(f"{scored.run.name} ran no live model, so there is nothing to record")
    model = {key: getattr(start.info, key) for key in ("digest", "parameters", "quantisation")}
    top = {"format": start.keys_format, "model": {"name": name, **model}, "compact": start.compact}
    yield json.dumps(top, indent=1).removesuffix("\n}") + ',\n "requests": ['
    ids, seen = [case.id for _, case in scored.run.cases(StoredCase)], set[str]()
    for _, call in tally.events(scored.run, Call):
        if not isinstance(call, Call) or scored.header.passes[call.number].model != name:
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

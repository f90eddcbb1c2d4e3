"""A scored watch run as the Report that every view reads."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import to_builtins

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.numbers import clock, counted
from fullcount.evaluate import stats
from fullcount.evaluate.report import Page, Report, Result, Row
from fullcount.kinds.watch import opinion, prompt
from fullcount.kinds.watch.replay import evidence, page, tables
from fullcount.kinds.watch.replay.page.strips import strips
from fullcount.kinds.watch.replay.records import UNIT
from fullcount.kinds.watch.replay.scored import ScoredPass, ScoredRun
from fullcount.kinds.watch.replay.scoring import CAUSES, Counts
from fullcount.models import recorded
from fullcount.models.names import LIVE_ENGINES

_COLUMNS = (
    "model", "sensitivity", "id", "language", "text", "correct", "expected", "alerted", "quotes",
    "reason",
)  # fmt: skip


def report(run: ScoredRun) -> Report:
    results = [_result(run, scored) for scored in run.passes]
    return Report(
        run=run.run,
        unit=UNIT,
        finished=run.finished,
        results=results,
        is_cut_short=bool(run.cut_short),
        tables=tables.sections(run) if any(one.has_figures for one in results) else (),
        remarks=[
            f"{run.title(other)}: {other.verdict.reasons[0]}"
            for other in run.passes
            if other is not run.headline and other.verdict.word == "cannot_judge"
        ],
        scores_all=True,
        compared={
            "precision": "precision",
            "recall": "recall",
            "delay p50": "p50_delay_s",
            "delay p95": "p95_delay_s",
        },
        columns=_COLUMNS,
        details={"timeline": run.header.watch.timeline},
        page=Page(
            page.__name__,
            "watch",
            lambda: {"scored": run, "strips": strips(run), "clock": clock},
        ),
        recordings=partial(_recordings, run),
    )


def _result(run: ScoredRun, scored: ScoredPass) -> Result:
    counts, header = scored.counts, run.header
    unjudged = f"left {counted(scored.not_run, 'window')} unjudged"
    return Result(
        planned=scored.planned,
        info=scored.info,
        title=f"{scored.model} at {scored.level}",
        short_title=f"{scored.model}, {scored.level}",
        setting=f"at {scored.level} sensitivity",
        verdict=scored.verdict,
        weaknesses=list(_weaknesses(run, scored)),
        has_figures=bool(scored.played.decisions),
        facts=tables.facts(run),
        evidence=evidence.of(run, scored),
        score=f"sensitivity={scored.level} true_alerts={counts.true_alerts} "
        f"false_alerts={counts.false_alerts} misses={counts.misses} verdict={scored.verdict.word}",
        rows=partial(_rows, scored),
        failures=lambda: (row for row in _rows(scored) if not row.correct),
        conditions={
            **{f"the {name}": digest for name, digest in header.feature.parts.items()},
            "the strategy": scored.planned.strategy,
            "the scenario": header.cases.fingerprint,
            "the speech": evidence.speech(run),
            "the transcript": fingerprint([window.hash for window in run.source.windows]),
        },
        lost=sum(block.is_lost for block in scored.blocks),
        cautions=[unjudged] if scored.not_run else [],
        details=_details(run, scored),
    )


def _weaknesses(run: ScoredRun, scored: ScoredPass) -> Iterator[str]:
    header, headline = run.header, run.headline
    if headline.level != header.feature.sensitivity:
        yield f"production sensitivity not judged ({header.feature.sensitivity})"
    if run.cut_short:
        yield f"{' and '.join(run.cut_short)} not run to the end"
    if any(label.is_unreviewed for label in (run.source.labels or {}).values()):
        yield "window labels not reviewed"
    if scored.leaked:
        rest = Counts([one for one in scored.blocks if one.id not in scored.leaked])
        without = f"precision is {rest.precision} and recall {rest.recall}"
        leaks = counted(len(scored.leaked), f"leaked {UNIT}")
        yield f"{leaks}: without them, {without if rest.accuracy.total else 'none is left'}"


def _rows(scored: ScoredPass) -> Iterator[Row]:
    for one in scored.blocks:
        quotes = [alert.quote for alert in one.alerts]
        about = (scored.model, scored.level, one.id, one.language, one.text)
        yield Row(
            id=one.id,
            text=one.text,
            expected=one.expected,
            correct=one.correct,
            why=one.why,
            is_error=one.is_lost,
            is_lost=one.is_lost,
            details={
                "id": one.id,
                "text": one.text,
                "language": one.language,
                "correct": one.correct,
                "output": {"rules": one.alerted, "alerts": to_builtins(one.alerts)},
                "expected": one.expected,
                "misses": one.misses,
                "reason": one.why,
                "windows": one.windows,
            },
            cells=[*about, one.correct, one.expected, one.alerted, quotes, one.why],
        )


def _details(run: ScoredRun, scored: ScoredPass) -> dict[str, Any]:
    failures, rulings = scored.played.failures, scored.played.rulings
    valid = [len(r.replies) == 1 and r.decision != "invalid" for r in rulings if r.replies]
    return {
        "sensitivity": scored.level,
        "strategy": scored.planned.strategy,
        **_counts(scored.counts),
        "fallbacks": failures["invalid"] + failures["timeout"],
        "errors": failures["outage"] + scored.not_run,
        "json_valid": stats.Rate.of(valid).value,
        **{key: scored.verdict.count.metrics[key].value for key in ("p50_ms", "p95_ms")},
        "common_recall": scored.common_recall.value,
        "common_positives": scored.common_recall.total,
        "invalid_outputs": failures["invalid"],
        "timeouts": failures["timeout"],
        "outages": failures["outage"],
        "windows": len(run.source.windows),
        "dropped": dict(scored.played.drops),
        "not_run": scored.not_run,
        "never_shown": dict(scored.played.unshown),
        "queue_wait_s": _spread(scored.times.waits),
        "delay_s": _spread(scored.times.delays),
        "delay_from_quote_start_s": _spread(scored.times.delays_from_start),
        "languages": {name: _counts(one) for name, one in scored.languages.items()},
        "window_level": scored.window_counts and _counts(scored.window_counts),
        "not_measured": evidence.NOT_MEASURED,
    }


def _counts(counts: Counts) -> dict[str, Any]:
    return {
        "true_alerts": counts.true_alerts,
        "false_alerts": counts.false_alerts,
        "misses": counts.misses,
        "true_alerts_shown": counts.true_shown,
        "false_alerts_shown": counts.false_shown,
        "precision": counts.precision.value,
        "recall": counts.recall.value,
        "total": counts.accuracy.total,
        "correct": counts.accuracy.hits,
        "accuracy": counts.accuracy.value,
        "rightly_quiet": counts.rightly_quiet.hits,
        "early_alerts": counts.early,
        "miss_causes": {cause: counts.causes[cause] for cause in CAUSES},
    }


def _spread(times: stats.Latency) -> dict[str, float | None]:
    return {"p50": times.p50 and round(times.p50, 3), "p95": times.p95 and round(times.p95, 3)}


def _recordings(run: ScoredRun) -> Iterator[str]:
    """The replies by window, which `replay:FILE` plays back on the same timeline."""
    scored, info = run.headline, run.headline.info
    if info is None or info.engine not in LIVE_ENGINES:
        raise InputError(f"{run.run.name} ran no language model, so there is nothing to record")
    replies = {
        f"w{number}": [
            reply
            if ruling.probability is None
            else {"text": reply, "probability": ruling.probability}
            for ruling in one.rulings
            for reply in ruling.replies
        ]
        for number, one in scored.played.decisions.items()
    }
    model = {"name": scored.model, "parameters": info.parameters}
    whole = {"format": recorded.FORMAT, "model": model, "replies": replies}
    if info.details.get("job") == opinion.JOB:
        glosses = info.details.get("glosses", {}).items()
        replies |= {part: [json.dumps({"english": english})] * 2 for part, english in glosses}
        whole |= {"job": opinion.JOB, "compact": info.engine == "embedded"}
    elif not run.header.watch.asked_every_rule:
        whole |= {"job": prompt.JOB}
    yield json.dumps(whole, indent=1) + "\n"

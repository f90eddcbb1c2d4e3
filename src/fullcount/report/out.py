"""The JSON that `--out` writes. Keys may be added; none changes its meaning."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from fullcount.evaluate import evidence, ranking, tally
from fullcount.evaluate.compare import Changes, Comparison
from fullcount.evaluate.stats import Rate
from fullcount.evaluate.store import Run
from fullcount.evaluate.summary import CaseResult, Result, Summary

FORMAT = 1


def chunks(summary: Summary) -> Iterator[str]:
    """Written a case at a time, so that a large run is never held in memory."""
    ranked = ranking.rank(summary)
    opening = top(summary.run, summary.headline.verdict, summary.finished)
    opening["recommended"] = ranked and ranked.recommended
    yield json.dumps(opening, indent=1).removesuffix("\n}") + ',\n "results": ['
    for number, result in enumerate(summary.results):
        figures = json.dumps(_result(summary, result, ranked), indent=1).removesuffix("\n}")
        yield ("," if number else "") + f'\n{figures},\n "cases": ['
        for one in summary.walk(result):
            yield (",\n  " if one.index else "\n  ") + json.dumps(case(one))
        yield "\n ]\n}"
    yield "\n]}\n"


def top(run: Run, verdict: str, finished: bool) -> dict[str, Any]:
    header = run.header
    return {
        "format": FORMAT,
        "verdict": verdict,
        "run": str(run.folder),
        "finished": finished,
        "feature": {
            key: header["feature"][key] for key in ("name", "kind", "model", "fingerprint")
        },
        "cases_fingerprint": header["cases"]["fingerprint"],
        "machine": header["machine"],
        "notes": header["notes"],
    }


def case(one: CaseResult) -> dict[str, Any]:
    call = one.call
    return {
        "id": one.case["id"],
        "text": one.case["text"],
        "correct": one.correct,
        "output": call.get("output"),
        "expected": one.case["expected"],
        "reason": one.why,
        "status": call.get("status", "not_run"),
        "stage": call.get("stage"),
        "fallback": bool(one.flags & tally.FALLBACK),
        "attempts": call.get("attempts", 0),
        "tool_calls": call.get("tool_calls", 0),
        "confidence": call.get("confidence"),
        "ms": call.get("ms"),
        "leaked": "leaked" in one.case,
        "changed": bool(one.flags & tally.CHANGED),
        **{
            key: source[key]
            for key, source in (("meta", one.case), ("translated", call))
            if key in source
        },
    }


def comparison(found: Comparison) -> dict[str, Any]:
    sides = {"before": (found.before, found.old), "after": (found.after, found.new)}
    return {
        **changes(found),
        **{name: {"run": s.run.name, **_result(s, r, None)} for name, (s, r) in sides.items()},
        "fixed": [case(one) for one in found.fixed],
        "broken": [case(one) for one in found.broken],
    }


def changes(found: Changes[Any]) -> dict[str, Any]:
    names = ("paired", "p_value", "conclusion", "differences", "warnings")
    return {"format": FORMAT, **{name: getattr(found, name) for name in names}}


def _result(summary: Summary, result: Result, ranked: ranking.Ranking | None) -> dict[str, Any]:
    header, figures, start = summary.run.header, result.figures, result.tally.start
    intents, latency = header["cases"]["intents"], figures.latency
    standing = next((s for s in ranked.standings if s.basis is result), None) if ranked else None
    calls = figures.accuracy.total * header["options"]["runs"]
    return {
        "model": result.model,
        "subject": result.subject,
        "verdict": result.verdict,
        "reasons": result.reasons,
        "caveats": result.caveats,
        "total": figures.accuracy.total,
        "correct": figures.accuracy.hits,
        "accuracy": figures.accuracy.value,
        "fallbacks": figures.fallbacks.hits,
        "errors": figures.errors,
        "outages": figures.outages,
        "not_run": figures.unrun,
        "intent_acc": figures.accuracy.value if intents else None,
        "params_acc": figures.params_acc.value,
        "json_valid": figures.json_valid.value,
        "p50_ms": latency.p50,
        "p95_ms": latency.p95,
        "mean_ms": latency.mean,
        "concurrent": result.tally.concurrent,
        "load_ms": start.get("load_ms"),
        "warm_ms": start.get("warm_ms"),
        "intervals": {
            "accuracy": figures.accuracy.interval,
            "params_acc": figures.params_acc.interval,
            "json_valid": figures.json_valid.interval,
            "p50_ms": latency.p50_interval,
            "p95_ms": latency.p95_interval,
        },
        "runs": header["options"]["runs"],
        "call_accuracy": Rate(result.tally.right_calls, calls).value,
        "changed": figures.changed,
        "wrong_actions": figures.wrong_actions.hits if figures.wrong_actions.total else None,
        "false_trigger_rate": figures.false_triggers.value,
        "refusals": figures.refusals if header["feature"]["otherwise"] else None,
        "leaked": figures.leaked,
        "accuracy_without_leaks": figures.without_leaks.value,
        "stages": {name: _rate(rate) for name, rate in figures.stages.items()},
        "languages": {name: _rate(rate) for name, rate in figures.languages.items()},
        "machines": {
            host: {"calls": t.calls, "p50_ms": t.p50, "p95_ms": t.p95}
            for host, t in figures.host_latency.items()
        },
        "round_trip": result.round_trip,
        "size_class": result.applied.size_class,
        "gate": result.applied.gate.to_json(),
        "gate_lowered": bool(result.applied.lowered),
        "checks": [asdict(check) for check in result.checks],
        "judgement": standing and {"word": standing.word, "detail": standing.detail},
        "info": result.info,
        "answered_as": list(result.tally.answered_as),
        "tokens": dict(result.tally.tokens),
        "evidence": asdict(evidence.of(summary, result)),
    }


def _rate(rate: Rate) -> dict[str, Any]:
    return {"total": rate.total, "correct": rate.hits, "accuracy": rate.value}

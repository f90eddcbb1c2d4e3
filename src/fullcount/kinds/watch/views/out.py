"""The JSON that `--out` writes for a watch run: one result for each model and level."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from fullcount.evaluate import stats
from fullcount.kinds.watch.replay import evidence
from fullcount.kinds.watch.replay.compare import WatchComparison
from fullcount.kinds.watch.replay.scoring import CAUSES, Counts, Marked
from fullcount.kinds.watch.replay.summary import Result, WatchSummary
from fullcount.report import out


def chunks(summary: WatchSummary) -> Iterator[str]:
    top = out.top(summary.run, summary.verdict, summary.finished)
    results = [
        {**_result(summary, result), "cases": [case(block) for block in result.blocks]}
        for result in summary.results
    ]
    about = {"timeline": summary.run.header["watch"]["timeline"]}
    yield json.dumps({**top, **about, "results": results}, indent=1) + "\n"


def case(one: Marked) -> dict[str, Any]:
    return {
        "id": one.id,
        "text": one.text,
        "language": one.language,
        "correct": one.correct,
        "output": {"rules": one.alerted, "alerts": one.alerts},
        "expected": one.expected,
        "misses": one.misses,
        "reason": one.why,
        "windows": one.windows,
    }


def comparison(found: WatchComparison) -> dict[str, Any]:
    sides = {"before": (found.before, found.old), "after": (found.after, found.new)}
    return {
        **out.changes(found),
        **{name: {"run": s.run.name, **_result(s, r)} for name, (s, r) in sides.items()},
        "fixed": [case(one) for one in found.fixed],
        "broken": [case(one) for one in found.broken],
    }


def _result(summary: WatchSummary, result: Result) -> dict[str, Any]:
    counts, failures = result.counts, result.failures
    inference = _spread([1000 * seconds for seconds in result.inference])
    verdicts = [v for one in result.played.decisions.values() for v in one["verdicts"]]
    asked = [
        len(v["replies"]) == 1 and v["decision"] != "invalid" for v in verdicts if v["replies"]
    ]
    return {
        "model": result.model,
        "subject": result.planned["subject"],
        "sensitivity": result.level,
        "strategy": result.planned["strategy"],
        "verdict": result.verdict,
        "reasons": result.reasons,
        "caveats": summary.caveats,
        **_counts(counts),
        "fallbacks": failures["invalid"] + failures["timeout"],
        "errors": failures["outage"] + result.not_run,
        "intent_acc": None,
        "params_acc": None,
        "json_valid": stats.Rate(sum(asked), len(asked)).value,
        "p50_ms": inference["p50"],
        "p95_ms": inference["p95"],
        "common_recall": result.common_recall.value,
        "common_positives": result.common_recall.total,
        "invalid_outputs": failures["invalid"],
        "timeouts": failures["timeout"],
        "outages": failures["outage"],
        "windows": len(summary.source.windows),
        "dropped": dict(result.drops),
        "not_run": result.not_run,
        "never_shown": dict(result.unshown),
        "queue_wait_s": _spread(result.waits),
        "delay_s": _spread(result.delays()),
        "delay_from_quote_start_s": _spread(result.delays("start")),
        "intervals": {"precision": counts.precision.interval, "recall": counts.recall.interval},
        "languages": {name: _counts(one) for name, one in result.languages.items()},
        "window_level": result.window_counts and _counts(result.window_counts),
        "checks": [asdict(check) for check in result.checks],
        "info": result.info,
        "not_measured": evidence.NOT_MEASURED,
        "evidence": asdict(evidence.of(summary, result)),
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
        "total": counts.right.total,
        "correct": counts.right.hits,
        "accuracy": counts.right.value,
        "rightly_quiet": counts.rightly_quiet.hits,
        "early_alerts": counts.early,
        "miss_causes": {cause: counts.causes[cause] for cause in CAUSES},
    }


def _spread(ordered: Sequence[float]) -> dict[str, float | None]:
    found = {"p50": stats.percentile(ordered, 0.5), "p95": stats.percentile(ordered, 0.95)}
    return {name: value and round(value, 3) for name, value in found.items()}

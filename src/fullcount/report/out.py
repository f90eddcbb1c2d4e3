"""The JSON that `--out` writes. Keys may be added; none changes its meaning."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from msgspec import to_builtins

from fullcount.evaluate.compare import Comparison
from fullcount.evaluate.report import Report, Result

FORMAT = 1
# Every result has these keys, so that one script can read any kind. They are null where the kind
# has no such figure.
_ALWAYS = (
    "intent_acc",
    "exact_acc",
    "params_acc",
    "wrong_actions",
    "false_trigger_rate",
    "refusals",
)


def chunks(report: Report) -> Iterator[str]:
    """Written a case at a time, so that a large run is never held in memory."""
    header, feature = report.run.header, report.run.header.feature
    top = {
        "format": FORMAT,
        "verdict": report.verdict,
        "run": str(report.run.folder),
        "finished": report.finished,
        "feature": {key: getattr(feature, key) for key in ("name", "kind", "model", "fingerprint")},
        "cases_fingerprint": header.cases.fingerprint,
        "machine": header.machine,
        "notes": header.notes,
        **report.details,
    }
    yield _left_open(top) + ',\n "results": ['
    for number, result in enumerate(report.results):
        yield ("," if number else "") + f'\n{_left_open(_result(result))},\n "cases": ['
        for at, row in enumerate(result.rows()):
            yield (",\n  " if at else "\n  ") + json.dumps(row.details)
        yield "\n ]\n}"
    yield "\n]}\n"


def comparison(found: Comparison) -> str:
    whole = {
        "format": FORMAT,
        "paired": found.paired.total,
        "p_value": found.paired.p_value,
        "conclusion": found.conclusion,
        "differences": found.differences,
        "warnings": found.warnings,
        "before": {"run": found.before.run.name, **_result(found.old)},
        "after": {"run": found.after.run.name, **_result(found.new)},
        "fixed": [row.details for row in found.fixed],
        "broken": [row.details for row in found.broken],
    }
    return json.dumps(to_builtins(whole))


def _result(result: Result) -> dict[str, Any]:
    verdict, accuracy = result.verdict, result.metrics["accuracy"]
    assert accuracy.count
    listed = {metric.name: metric for metric in result.metrics.values() if metric.is_listed}
    listed = {"accuracy": accuracy, **listed}
    return {
        "model": result.planned.model,
        "subject": result.planned.subject,
        "verdict": verdict.word,
        "reasons": verdict.reasons,
        "caveats": result.caveats,
        "total": accuracy.count.total,
        "correct": accuracy.count.hits,
        **dict.fromkeys(_ALWAYS),
        **{name: metric.value for name, metric in listed.items()},
        "intervals": dict.fromkeys(["params_acc"]) | {k: m.interval for k, m in listed.items()},
        **result.details,
        "size_class": verdict.applied.size_class,
        "gate": verdict.applied.gate.to_json(),
        "gate_lowered": bool(verdict.applied.lowered),
        "checks": [check.to_json() for check in verdict.checks],
        "info": result.info or {},
        "evidence": asdict(result.evidence),
    }


def _left_open(values: dict[str, Any]) -> str:
    """A JSON object without its closing brace, so that more keys can follow."""
    return json.dumps(to_builtins(values), indent=1).removesuffix("\n}")

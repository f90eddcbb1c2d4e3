"""Seal a feature on the evidence of a run that passed."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from fullcount.core.errors import InputError
from fullcount.core.model import ModelInfo
from fullcount.engine import seal
from fullcount.engine.declaration import Declaration
from fullcount.engine.seal import Seal
from fullcount.evaluate import rescore
from fullcount.evaluate.report import Report
from fullcount.report import writing


def unfit(report: Report) -> str | None:
    """Why a run is no evidence that its feature may ship, if it is not."""
    header, result = report.run.header, report.headline
    if report.verdict != "pass":
        reasons = "; ".join(result.verdict.reasons[:1])
        return f"its verdict is {report.verdict}" + (f": {reasons}" if reasons else "")
    if lowered := result.verdict.applied.lowered:
        return f"its gate was lowered: {', '.join(lowered)}"
    if header.options.stress:
        return "it ran the cases of --stress, and not the feature's own"
    if not header.is_as_shipped(result.planned):
        return f"it measured {result.title}, which is not the feature as its feature.toml has it"
    if not header.feature.made_of:
        return "it was made by an earlier release; evaluate the feature again"
    return None


def write(report: Report, declared: Declaration, renews: Seal | None = None) -> Path:
    """`declared` is the feature as its folder has it now."""
    header, name = report.run.header, report.run.name
    if why := unfit(report):
        raise InputError(f"{name} cannot be sealed: {why}")
    rescore.check_labels(report.run)
    changed = seal.differences(header.feature.made_of, declared.logic.spec)
    changed += ["the model"] * (declared.model != header.feature.model)
    if changed:
        raise InputError(
            f"{declared.folder}: has changed since {name}, in {', '.join(changed)}; "
            "evaluate it again"
        )
    model, evidence = model_of(report), _evidence(report)
    if renews:
        # A correction's own run is not kept, and is not timed.
        evidence |= {"name": None, "renews": renews.run.get("renews") or renews.run}
    made = Seal(
        format=seal.FORMAT,
        fingerprint=declared.logic.spec.fingerprint,
        made_of=header.feature.made_of,
        model=model.name,
        model_digest=model.digest,
        weights=(renews.weights if renews else {}) | seal.weights(declared),
        run=evidence,
    )
    path = declared.folder / seal.FILE
    writing.write(path, [json.dumps(msgspec.to_builtins(made), indent=1), "\n"])
    return path


def held(declared: Declaration, report: Report) -> Seal | None:
    """The folder's seal, if it has one that holds for the feature and model of this run."""
    try:
        seal.check(declared, model_of(report))
    except InputError:
        return None
    return seal.read(declared.folder)


def model_of(report: Report) -> ModelInfo:
    result = report.headline
    return result.info if result.info and result.planned.place != "none" else ModelInfo("none", "")


def _evidence(report: Report) -> dict[str, Any]:
    header, result = report.run.header, report.headline
    return {
        "name": report.run.name,
        "created": header.created,
        "version": header.version,
        "verdict": report.verdict,
        "cases": header.cases.count,
        "cases_fingerprint": header.cases.fingerprint,
        "checks": [check.to_json() for check in result.verdict.checks],
        "caveats": list(result.caveats),
        "evidence": asdict(result.evidence),
    }

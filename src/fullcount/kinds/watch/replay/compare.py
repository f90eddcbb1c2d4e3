"""Pair the blocks of two watch runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from fullcount.core.errors import InputError
from fullcount.evaluate.compare import Changes
from fullcount.evaluate.store import Run
from fullcount.evaluate.verdict import counted
from fullcount.kinds.watch.replay import evidence
from fullcount.kinds.watch.replay.scoring import Marked
from fullcount.kinds.watch.replay.summary import (
    Result,
    WatchSummary,
    gate_of,
    keyed,
    lowered,
    score,
)


@dataclass(frozen=True, kw_only=True)
class WatchComparison(Changes[Marked]):
    before: WatchSummary
    after: WatchSummary
    old: Result
    new: Result


def baseline_of(run: Run) -> dict[str, dict[str, bool]]:
    """For each level, which of its judged blocks were right."""
    if not run.is_watch:
        raise InputError(f"the baseline {run.name} is not a run of a watch feature")
    summary = score(run)
    return {
        result.level: {
            key: one.correct for key, one in keyed(result.blocks).items() if not one.is_unanswered
        }
        for result in summary.results
        if result.model == summary.headline.model
    }


def compare(before: WatchSummary, after: WatchSummary) -> WatchComparison:
    """At the later run's headline level, if the earlier run has it too."""
    new = after.headline
    alike = (one for one in before.results if one.model == before.headline.model)
    old = next((one for one in alike if one.level == new.level), before.headline)
    earlier, later = keyed(old.blocks), keyed(new.blocks)
    both = [(earlier[key], one) for key, one in later.items() if key in earlier]
    pairs = [
        (was.correct, one) for was, one in both if not (was.is_unanswered or one.is_unanswered)
    ]
    gates = [
        gate_of(s.run.header["gate"], s.run.header["options"]["min_accuracy"])
        for s in (before, after)
    ]
    warnings = [f"the gate was lowered: {key}" for key in lowered(*gates)]
    waived = [one.run.header["options"]["no_latency_gate"] for one in (before, after)]
    if waived == [False, True]:
        warnings.append("the gate was lowered: latency is waived")
    if gone := len(earlier) - len(both):
        warnings.append(f"{counted(gone, 'block')} removed, reworded or relabelled")
    if unanswered := len(both) - len(pairs):
        warnings.append(f"{counted(unanswered, 'block')} left out, for an outage or as never run")
    warnings += [
        f"{summary.run.name} left {counted(result.not_run, 'window')} unjudged"
        for summary, result in ((before, old), (after, new))
        if result.not_run
    ]
    differences = [*_differences(before, after, old, new), *(["the gate"] * (gates[0] != gates[1]))]
    return WatchComparison(
        before=before, after=after, old=old, new=new, paired=len(pairs),
        fixed=[one for was, one in pairs if one.correct and not was],
        broken=[one for was, one in pairs if was and not one.correct],
        differences=differences, warnings=warnings,
    )  # fmt: skip


def _differences(
    before: WatchSummary, after: WatchSummary, old: Result, new: Result
) -> Iterator[str]:
    for key in ("model", "sensitivity", "strategy"):
        if old.planned[key] != new.planned[key]:
            yield f"the {key} ({old.planned[key]} to {new.planned[key]})"
    if old.model == new.model and old.info.get("digest") != new.info.get("digest"):
        yield "the model's weights"
    first, second = before.run.header, after.run.header
    parts = first["feature"]["parts"]
    yield from (f"the {key}" for key in parts if parts[key] != second["feature"]["parts"].get(key))
    if first["cases"]["fingerprint"] != second["cases"]["fingerprint"]:
        yield "the scenario"
    if evidence.speech(before) != evidence.speech(after):
        yield f"the speech (from {evidence.speech(before)} to {evidence.speech(after)})"
    if [w["hash"] for w in before.source.windows] != [w["hash"] for w in after.source.windows]:
        yield "the transcript"

"""What a watch run showed, what it did not, and where it is weak."""

from collections.abc import Iterator

from fullcount.core.numbers import counted
from fullcount.evaluate import evidence
from fullcount.kinds.watch.replay.scored import ScoredPass, ScoredRun
from fullcount.kinds.watch.replay.scoring import LEAST_HEARD

NOT_MEASURED = ("microphones", "accents", "noise", "contention between recogniser and judge")


def of(run: ScoredRun, result: ScoredPass) -> evidence.Evidence:
    own = (part(run, result) for part in (_verified, _not_verified, _limits))
    is_whole = not result.not_run
    return evidence.of(run.header, result.planned, result.verdict, *own, is_whole=is_whole)


def speech(run: ScoredRun) -> str:
    about = run.header.watch.timeline
    if about.origin == "script":
        return f"the script's own text, at {about.words_a_minute or 0:g} words a minute"
    origin = {"synthesis": "synthesised speech", "recording": "your recording"}.get(about.origin)
    if origin is None:
        return "a timed transcript"
    return f"a recorded transcript of {origin}" if about.reused else origin


def _verified(run: ScoredRun, result: ScoredPass) -> Iterator[str]:
    if not result.played.decisions:
        yield "nothing, as no window was judged"
        return
    judge = {"entailment": "by entailment", "replay": "on recorded replies"}.get(
        result.info.engine if result.info else "", f"by {result.model}"
    )
    windows, judged = len(run.source.windows), len(result.played.decisions)
    share = "" if judged == windows else f"{counted(judged, 'window')} of them "
    yield (
        f"{counted(len(result.blocks), 'block')} in {counted(windows, 'window')} of "
        f"{speech(run)}, replayed through the production watcher and {share}judged {judge}"
    )
    if run.source.labels is not None:
        yield f"each window against frozen labels ({run.labelled_by or 'no author given'})"


def _not_verified(run: ScoredRun, result: ScoredPass) -> Iterator[str]:
    watch = run.header.watch
    is_own = watch.timeline.origin == "recording"
    yield f"replay does not measure {', '.join(NOT_MEASURED)}" + (
        ", beyond what the recording holds" if is_own else ""
    )
    if watch.timeline.origin in ("script", "transcript"):
        yield "recognition, whose time is in no delay here"
    elif watch.timeline.reused:
        yield "recognition here: its text and times were recorded earlier"
    if not result.is_timed:
        yield "the judge's time, or any queue or delay, as its replies were recorded"
    if outside := sum(not window.blocks for window in run.source.windows):
        yield f"{counted(outside, 'window')} outside every block, whose alerts go to the nearest"
    if not watch.own_rules:
        yield "the feature's own rules, which the scenario's replaced"
    if run.source.labels is None:
        yield "single windows, which need labels" + (
            f", so a miss counts as lost in transcription when under {LEAST_HEARD:.0%} of its "
            "block was heard, or most of a sentence was not"
        ) * (watch.timeline.origin != "script")
    tried = {rule for block in result.blocks for rule in block.expected}
    if untried := [rule.id for rule in run.header.rules if rule.id not in tried]:
        yield f"recall of {', '.join(untried)}, which no block expects"


def _limits(run: ScoredRun, result: ScoredPass) -> Iterator[str]:
    bars = {} if result.leaked else result.verdict.applied.gate.bars
    for name, noun in (("precision", "alert"), ("recall", "expected alert")):
        yield from evidence.certainty(result.verdict.count.metrics[name], bars.get(name), noun)
    if unreviewed := sum(one.is_unreviewed for one in (run.source.labels or {}).values()):
        yield f"{counted(unreviewed, 'window label')} still marked for review"
    yield "a quote's time is estimated from its place in its phrase"

"""What a watch run showed, what it did not, and where it is weak."""

from collections.abc import Iterator

from fullcount.evaluate.evidence import Evidence
from fullcount.evaluate.verdict import counted, percent
from fullcount.kinds.watch.replay.scoring import LEAST_HEARD
from fullcount.kinds.watch.replay.summary import Result, WatchSummary

NOT_MEASURED = ("microphones", "accents", "noise", "contention between recogniser and judge")


def of(summary: WatchSummary, result: Result) -> Evidence:
    return Evidence.listing(
        _verified(summary, result), _not_verified(summary, result), _limits(summary, result)
    )


def speech(summary: WatchSummary) -> str:
    about = summary.run.header["watch"]["timeline"]
    if about["origin"] == "script":
        return f"the script's own text, at {about.get('words_a_minute', 0):g} words a minute"
    origin = {"synthesis": "synthesised speech", "recording": "your recording"}.get(about["origin"])
    if origin is None:
        return "a timed transcript"
    return f"a recorded transcript of {origin}" if about.get("reused") else origin


def _verified(summary: WatchSummary, result: Result) -> Iterator[str]:
    if not result.played.decisions:
        yield "nothing, as no window was judged"
        return
    judge = {"entailment": "by entailment", "replay": "on recorded replies"}.get(
        result.info.get("engine", ""), f"by {result.model}"
    )
    windows, judged = len(summary.source.windows), len(result.played.decisions)
    share = "" if judged == windows else f"{counted(judged, 'window')} of them "
    yield (
        f"{counted(len(result.blocks), 'block')} in {counted(windows, 'window')} of "
        f"{speech(summary)}, replayed through the production watcher and {share}judged {judge}"
    )
    if summary.source.labels is not None:
        yield f"each window against frozen labels ({summary.labelled_by or 'no author given'})"


def _not_verified(summary: WatchSummary, result: Result) -> Iterator[str]:
    watch = summary.run.header["watch"]
    is_own = watch["timeline"]["origin"] == "recording"
    yield f"replay does not measure {', '.join(NOT_MEASURED)}" + (
        ", beyond what the recording holds" if is_own else ""
    )
    if watch["timeline"]["origin"] in ("script", "transcript"):
        yield "recognition, whose time is in no delay here"
    elif watch["timeline"].get("reused"):
        yield "recognition here: its text and times were recorded earlier"
    if not result.is_timed:
        yield "the judge's time, or any queue or delay, as its replies were recorded"
    if outside := sum(not window["blocks"] for window in summary.source.windows):
        yield f"{counted(outside, 'window')} outside every block, whose alerts go to the nearest"
    if not watch["own_rules"]:
        yield "the feature's own rules, which the scenario's replaced"
    if summary.source.labels is None:
        yield "single windows, which need labels" + (
            f", so a miss counts as lost in transcription when under {LEAST_HEARD:.0%} of its "
            "block was heard"
        ) * (watch["timeline"]["origin"] != "script")
    tried = {rule for block in result.blocks for rule in block.expected}
    if untried := [rule["id"] for rule in watch["rules"] if rule["id"] not in tried]:
        yield f"recall of {', '.join(untried)}, which no block expects"


def _limits(summary: WatchSummary, result: Result) -> Iterator[str]:
    counts = result.counts
    for name, rate, noun in (
        ("precision", counts.precision, "alert"),
        ("recall", counts.recall, "expected alert"),
    ):
        if rate.interval:
            low, high = map(percent, rate.interval)
            yield f"{name} rests on {counted(rate.total, noun)}: from {low} to {high}"
    if unreviewed := sum("review" in one for one in (summary.source.labels or {}).values()):
        yield f"{counted(unreviewed, 'window label')} still marked for review"
    yield "a quote's time is estimated from its place in its phrase"

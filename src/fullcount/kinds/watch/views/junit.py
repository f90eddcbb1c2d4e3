"""A watch run as JUnit XML: a suite for each pass, and a test for each block."""

from collections.abc import Iterator

from fullcount.kinds.watch.replay.summary import WatchSummary
from fullcount.report import junit


def chunks(summary: WatchSummary) -> Iterator[str]:
    feature = summary.run.header["feature"]["name"]
    suites = []
    for result in summary.results:
        tests = [
            junit.Test(one.id, 0.0, one.why, one.is_unanswered, [one.text]) for one in result.blocks
        ]
        errors = sum(test.is_error for test in tests if test.why)
        suites.append(
            junit.Suite(
                name=f"{feature} on {result.model} at {result.level}",
                verdict=result.verdict,
                about="; ".join([*summary.caveats, *result.reasons]),
                counts=(len(tests), len(tests) - result.counts.right.hits - errors, errors),
                tests=tests,
            )
        )
    return junit.document(feature, suites)

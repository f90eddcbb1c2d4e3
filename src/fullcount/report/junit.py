"""A run as JUnit XML, with each pass's cases as a suite."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from fullcount.core.text import visible
from fullcount.evaluate import tally
from fullcount.evaluate.summary import CaseResult, Result, Summary
from fullcount.report import rows


class Test(NamedTuple):
    """`why` is None for one that passed."""

    name: str
    seconds: float
    why: str | None
    is_error: bool
    texts: Sequence[str]


class Suite(NamedTuple):
    name: str
    verdict: str
    about: str
    # Tests, failures and errors.
    counts: tuple[int, int, int]
    tests: Iterable[Test]


def chunks(summary: Summary) -> Iterator[str]:
    feature = summary.run.header["feature"]["name"]
    return document(feature, (_suite(summary, result, feature) for result in summary.results))


def document(feature: str, suites: Iterable[Suite]) -> Iterator[str]:
    """The verdict is a property of each suite, so that the tests are the cases and no more."""
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name={_quoted(feature)}>\n'
    for suite in suites:
        counts = 'tests="{}" failures="{}" errors="{}"'.format(*suite.counts)
        yield f" <testsuite name={_quoted(suite.name)} {counts}>\n  <properties>\n"
        for key, value in (("verdict", suite.verdict), ("about", suite.about)):
            yield f"   <property name={_quoted(key)} value={_quoted(value)}/>\n"
        yield "  </properties>\n"
        # Some CI systems keep only the first of two tests with one name.
        used = Counter[str]()
        for test in suite.tests:
            name = base = visible(test.name)
            while used[name]:
                used[base] += 1
                name = f"{base} ({used[base]})"
            used[name] += 1
            yield f"  <testcase classname={_quoted(suite.name)} name={_quoted(name)}"
            yield f' time="{test.seconds:.4f}"'
            if test.why is None:
                yield "/>\n"
                continue
            tag = "error" if test.is_error else "failure"
            body = "\n".join(escape(visible(text)) for text in test.texts)
            yield f"><{tag} message={_quoted(test.why)}>{body}</{tag}></testcase>\n"
        yield " </testsuite>\n"
    yield "</testsuites>\n"


def _suite(summary: Summary, result: Result, feature: str) -> Suite:
    accuracy, errors = result.figures.accuracy, result.figures.errors
    return Suite(
        name=f"{feature} on {result.title}",
        verdict=result.verdict,
        about="; ".join([rows.verdict_line(summary, result), *result.reasons]),
        counts=(accuracy.total, accuracy.total - accuracy.hits - errors, errors),
        tests=map(_test, summary.walk(result)),
    )


def _test(one: CaseResult) -> Test:
    replies = [str(exchange["reply"]["text"]) for exchange in one.call.get("exchanges", ())]
    why, is_error = None if one.correct else one.why or "", bool(one.flags & tally.ERROR)
    seconds = one.call.get("ms", 0) / 1000
    return Test(one.case["id"], seconds, why, is_error, [one.case["text"], *replies])


def _quoted(text: str) -> str:
    return quoteattr(visible(text))

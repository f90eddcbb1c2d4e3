"""A run as JUnit XML: a suite for each pass, and a test for each of its rows."""

from collections import Counter
from collections.abc import Iterator
from html import escape

from fullcount.core.console import inert
from fullcount.core.text import visible
from fullcount.evaluate.report import Report, Result, Row
from fullcount.report import tables

_VERDICT_TAGS = {"pass": None, "fail": "failure", "cannot_judge": "error"}


def chunks(report: Report) -> Iterator[str]:
    feature = report.run.header.feature.name
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name={_quoted(feature)}>\n'
    for result in report.results:
        yield from _suite(report, result, _quoted(f"{feature} on {result.title}"))
    yield "</testsuites>\n"


def _suite(report: Report, result: Result, suite: str) -> Iterator[str]:
    tags, total = Counter(map(_tag, result.failures())), report.run.header.cases.count
    about = "; ".join(tables.opening(report, result))
    # A CI system counts only tests, and would show green for a run that did not pass.
    verdict_tag = None if tags["failure"] or tags["error"] else _VERDICT_TAGS[result.verdict.word]
    tags[verdict_tag] += 1
    counts = (
        f'tests="{total + bool(verdict_tag)}" failures="{tags["failure"]}" errors="{tags["error"]}"'
    )
    yield f" <testsuite name={suite} {counts}>\n  <properties>\n"
    for key, value in (("verdict", result.verdict.word), ("about", about)):
        yield f"   <property name={_quoted(key)} value={_quoted(value)}/>\n"
    yield "  </properties>\n"
    # Some CI systems keep only the first of two tests with one name.
    used = Counter[str]()
    for row in result.rows():
        name = base = visible(row.id)
        while used[name]:
            used[base] += 1
            name = f"{base} ({used[base]})"
        used[name] += 1
        yield f'  <testcase classname={suite} name={_quoted(name)} time="{row.seconds:.4f}"'
        if tag := _tag(row):
            body = "\n".join(
                escape(inert(visible(text)), quote=False) for text in (row.text, *row.replies)
            )
            yield f"><{tag} message={_quoted(row.why or '')}>{body}</{tag}></testcase>\n"
        else:
            yield "/>\n"
    if verdict_tag:
        yield f'  <testcase classname={suite} name="(the verdict)" time="0">'
        yield f"<{verdict_tag} message={_quoted(about)}/></testcase>\n"
    yield " </testsuite>\n"


def _tag(row: Row) -> str | None:
    if row.why is None:
        return None
    return "error" if row.is_error else "failure"


def _quoted(text: str) -> str:
    return f'"{escape(visible(text))}"'

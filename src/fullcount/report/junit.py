"""A run as JUnit XML: the gate as one suite, and each pass's cases as another."""

from collections import Counter
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from fullcount.core.text import visible
from fullcount.evaluate import tally
from fullcount.evaluate.summary import Summary
from fullcount.report import rows


def chunks(summary: Summary) -> Iterator[str]:
    """The verdict is a property of each suite, so that the tests are the cases and no more."""
    feature = summary.run.header["feature"]["name"]
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name={_quoted(feature)}>\n'
    for result in summary.results:
        figures, suite = result.figures, f"{feature} on {result.title}"
        total, errors = figures.accuracy.total, figures.errors
        counts = (
            f'tests="{total}" failures="{total - figures.accuracy.hits - errors}" errors="{errors}"'
        )
        yield f" <testsuite name={_quoted(suite)} {counts}>\n  <properties>\n"
        said = {
            "verdict": result.verdict,
            "about": "; ".join([rows.verdict_line(summary, result), *result.reasons]),
        }
        yield from (
            f"   <property name={_quoted(k)} value={_quoted(v)}/>\n" for k, v in said.items()
        )
        yield "  </properties>\n"
        # Some CI systems keep only the first of two tests with one name.
        used = Counter[str]()
        for one in summary.walk(result):
            name = base = visible(one.case["id"])
            while used[name]:
                used[base] += 1
                name = f"{base} ({used[base]})"
            used[name] += 1
            seconds = one.call.get("ms", 0) / 1000
            yield (
                f'  <testcase classname={_quoted(suite)} name={_quoted(name)} time="{seconds:.4f}"'
            )
            if one.correct:
                yield "/>\n"
                continue
            tag = "error" if one.flags & tally.ERROR else "failure"
            replies = [str(exchange["reply"]["text"]) for exchange in one.call.get("exchanges", ())]
            body = "\n".join(escape(visible(text)) for text in (one.case["text"], *replies))
            yield f"><{tag} message={_quoted(one.why or '')}>{body}</{tag}></testcase>\n"
        yield " </testsuite>\n"
    yield "</testsuites>\n"


def _quoted(text: str) -> str:
    return quoteattr(visible(text))

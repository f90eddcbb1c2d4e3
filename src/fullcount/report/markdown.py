"""A run as a short Markdown summary, for a CI job's page or a pull request."""

import itertools
import re
from collections.abc import Iterator

from fullcount.core.text import clip, visible
from fullcount.evaluate.report import Report, Table
from fullcount.report import tables

_MOST_LISTED = 30
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)")
# What GitHub would turn into a link, a mention or a picture.
_LINKED = re.compile(r"[@#](?=\w)|:(?=//|\w+:)|(?<=www)\.")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def chunks(report: Report) -> Iterator[str]:
    result = report.headline
    main, *rest = tables.opening(report, result)
    yield f"## {report.verdict.upper()}: {escaped(main)}\n\n"
    yield from (f"- {escaped(line)}\n" for line in rest)
    yield f"\n`{result.score}`\n"
    for table in (tables.figures(result), result.breakdown, *report.tables):
        yield from _table(table) if table and table.body else ()
    yield from (f"{escaped(remark)}\n\n" for remark in report.remarks)
    yield from (f"- **{name}:** {escaped(text)}\n" for name, text in result.evidence.lines())
    failures = result.failures()
    first = itertools.islice(failures, _MOST_LISTED)
    if listed := [(row.id, clip(row.text, 200), row.why or "") for row in first]:
        yield from _table(Table((report.unit, "text", "what went wrong"), listed))
    if more := sum(1 for _ in failures):
        yield f"And {more:,} more.\n"


def _table(cells: Table) -> Iterator[str]:
    yield f"\n| {' | '.join(map(escaped, cells.head))} |\n{'|---' * len(cells.head)}|\n"
    yield from (f"| {' | '.join(map(escaped, row))} |\n" for row in cells.body)
    yield "\n"


def escaped(text: str) -> str:
    text = _LINKED.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\g<0>", visible(text)))
    return text.translate(str.maketrans(_ENTITIES))

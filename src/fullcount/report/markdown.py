"""A run as a short Markdown summary, for a CI job's page or a pull request."""

import itertools
import re
from collections.abc import Iterable, Iterator

from fullcount.core.text import clip, visible
from fullcount.evaluate import evidence, ranking
from fullcount.evaluate.summary import Summary
from fullcount.report import rows

_MOST_LISTED = 30
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)")
# What GitHub would turn into a link, a mention or a picture.
_LINKED = re.compile(r"[@#](?=\w)|:(?=//|\w+:)|(?<=www)\.")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def chunks(summary: Summary) -> Iterator[str]:
    result = summary.headline
    yield from opening(
        result.verdict, rows.verdict_line(summary, result), result.reasons, rows.score_line(result)
    )
    if ranked := ranking.rank(summary):
        yield from table(rows.models(ranked, summary.run.header["cases"]["intents"]))
        yield f"{_text(ranked.advice)}\n"
    yield from table(rows.figures(summary, result))
    yield from closing(
        evidence.of(summary, result),
        ((one.case["id"], one.case["text"], one.why) for one in summary.failures(result)),
    )


def opening(verdict: str, line: str, reasons: Iterable[str], score: str) -> Iterator[str]:
    yield f"## {rows.WORDS[verdict]}: {_text(line)}\n\n"
    yield from (f"- {_text(reason)}\n" for reason in reasons)
    yield f"\n`{score}`\n"


def closing(
    record: evidence.Evidence, failures: Iterator[tuple[str, str, str | None]]
) -> Iterator[str]:
    """Each failure is its id, its text and what went wrong."""
    yield from (f"- **{name}:** {_text(text)}\n" for name, text in record.lines())
    listed = [
        (name, clip(text, 200), why or "")
        for name, text, why in itertools.islice(failures, _MOST_LISTED)
    ]
    if listed:
        yield from table(rows.Table(("case", "text", "what went wrong"), listed))
    if more := sum(1 for _ in failures):
        yield f"And {more:,} more.\n"


def table(cells: rows.Table) -> Iterator[str]:
    yield f"\n| {' | '.join(map(_text, cells.head))} |\n{'|---' * len(cells.head)}|\n"
    yield from (f"| {' | '.join(map(_text, row))} |\n" for row in cells.body)
    yield "\n"


def _text(text: str) -> str:
    text = _LINKED.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\g<0>", visible(text)))
    return text.translate(str.maketrans(_ENTITIES))

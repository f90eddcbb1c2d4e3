"""A run as a short Markdown summary, for a CI job's page or a pull request."""

import itertools
import re
from collections.abc import Iterator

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
    yield f"## {rows.WORDS[result.verdict]}: {_text(rows.verdict_line(summary, result))}\n\n"
    yield from (f"- {_text(reason)}\n" for reason in result.reasons)
    yield f"\n`{rows.score_line(result)}`\n"
    if ranked := ranking.rank(summary):
        yield from _table(rows.models(ranked, summary.run.header["cases"]["intents"]))
        yield f"{_text(ranked.advice)}\n"
    yield from _table(rows.figures(summary, result))
    yield from (
        f"- **{name}:** {_text(text)}\n" for name, text in evidence.of(summary, result).lines()
    )
    failures = iter(summary.failures(result))
    listed = [
        (one.case["id"], clip(one.case["text"], 200), one.why or "")
        for one in itertools.islice(failures, _MOST_LISTED)
    ]
    if listed:
        yield from _table(rows.Table(("case", "text", "what went wrong"), list(listed)))
    if more := sum(1 for _ in failures):
        yield f"And {more:,} more.\n"


def _table(table: rows.Table) -> Iterator[str]:
    yield f"\n| {' | '.join(table.head)} |\n{'|---' * len(table.head)}|\n"
    yield from (f"| {' | '.join(map(_text, row))} |\n" for row in table.body)
    yield "\n"


def _text(text: str) -> str:
    text = _LINKED.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\g<0>", visible(text)))
    return text.translate(str.maketrans(_ENTITIES))

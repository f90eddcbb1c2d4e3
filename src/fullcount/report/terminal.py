"""A run, or a comparison of two, as lines of text."""

import itertools
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence

from fullcount.core.text import clip, visible
from fullcount.evaluate import evidence, ranking, tally
from fullcount.evaluate.compare import Changes, Comparison, Unit
from fullcount.evaluate.summary import CaseResult, Result, Summary
from fullcount.evaluate.verdict import counted, milliseconds, percent
from fullcount.report import rows

_MOST_LISTED = 50
_COLOURS = {
    **dict.fromkeys(("PASS", "pass", "met"), "32"),
    **dict.fromkeys(("FAIL", "fail", "missed", "ALERT"), "31"),
    **dict.fromkeys(("CANNOT_JUDGE", "cannot_judge", "waived"), "33"),
}


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (
        sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    )


def aligned(cells: Sequence[Sequence[str]], colour: bool = False, indent: str = "  ") -> list[str]:
    safe = [[visible(cell) for cell in row] for row in cells]
    widths = [max(map(_width, column)) for column in zip(*safe, strict=True)]
    return [
        (
            indent
            + "  ".join(
                painted(c, colour) + " " * (w - _width(c)) for c, w in zip(row, widths, strict=True)
            )
        ).rstrip()
        for row in safe
    ]


def run(summary: Summary, colour: bool = False) -> Iterator[str]:
    result = summary.headline
    yield (
        f"{painted(rows.WORDS[result.verdict], colour)}  "
        f"{visible(rows.verdict_line(summary, result))}"
    )
    yield from (f"  {visible(reason)}" for reason in result.reasons)
    if ranked := ranking.rank(summary):
        table = rows.models(ranked, summary.run.header["cases"]["intents"])
        yield from ("", *aligned([table.head, *table.body], colour), "")
        for standing in ranked.standings:
            other = standing.basis
            if other.model != result.model and other.verdict == "cannot_judge":
                yield visible(f"  {other.model}: {other.reasons[0]}")
            if other.model != result.model and other.tally.answered_as:
                yield visible(
                    f"  {other.model}: answered as a different model: "
                    f"{', '.join(other.tally.answered_as)}"
                )
        yield f"  {visible(ranked.advice)}"
    if result.figures.unrun < result.figures.accuracy.total:
        table = rows.figures(summary, result)
        yield from ("", *aligned([table.head, *table.body], colour))
        yield from ("", *aligned(rows.facts(summary, result)))
    yield from ("", rows.score_line(result))
    failures = (one for one in summary.failures(result) if one.call)
    yield from _listed(failures, f"fullcount report {summary.run.folder}")
    yield from _unsteady(summary)
    yield from ("", visible(f"Saved in {summary.run.folder}"))
    is_left = not summary.finished or any(one.figures.unrun for one in summary.results)
    if is_left and not summary.run.header["options"].get("rescored_from"):
        yield visible(f"To finish it, run: fullcount eval --resume {summary.run.folder}")
    yield from (visible(f"{name}: {text}") for name, text in evidence.of(summary, result).lines())


def comparison(found: Comparison, colour: bool = False) -> Iterator[str]:
    def column(summary: Summary, result: Result) -> tuple[str, ...]:
        figures = result.figures
        return (
            summary.run.name, result.title, result.verdict,
            f"{percent(figures.accuracy.value)} {rows.share(figures.accuracy)}",
            percent(figures.params_acc.value), str(figures.fallbacks.hits),
            milliseconds(figures.latency.p50), milliseconds(figures.latency.p95),
        )  # fmt: skip

    names = ("run", "model", "verdict", "accuracy", "params_acc", "fallbacks", "p50", "p95")
    old, new = found.old.figures.latency, found.new.figures.latency
    changes = [
        f"{b / a - 1:+.0%}" if a and b else "" for a, b in ((old.p50, new.p50), (old.p95, new.p95))
    ]
    columns = (
        names,
        column(found.before, found.old),
        column(found.after, found.new),
        (*[""] * 6, *changes),
    )
    return changed(
        found, "case", columns, lambda cases: _listed(cases, "fullcount compare --json"), colour
    )


def changed(
    found: Changes[Unit],
    noun: str,
    columns: Iterable[Sequence[str]],
    listed: Callable[[list[Unit]], Iterable[str]],
    colour: bool,
) -> Iterator[str]:
    yield (
        f"{len(found.fixed):,} fixed and {len(found.broken):,} broken, of "
        f"{counted(found.paired, f'paired {noun}')}: "
        f"{found.conclusion} (McNemar p={found.p_value:.2g})"
    )
    yield from ("", *aligned(list(zip(*columns, strict=True)), colour), "")
    yield visible(f"What differed: {'; '.join(found.differences) or 'nothing'}")
    yield from (visible(f"Warning: {warning}") for warning in found.warnings)
    for title, units in (("Broken", found.broken), ("Fixed", found.fixed)):
        if units:
            yield from ("", f"{title}:", *listed(units))


def _listed(cases: Iterable[CaseResult], fuller: str) -> Iterator[str]:
    rest = iter(cases)
    cells = [
        (clip(one.case["id"], 24), clip(one.case["text"], 56), clip(one.why or "", 300))
        for one in itertools.islice(rest, _MOST_LISTED)
    ]
    yield from aligned(cells)
    if more := sum(1 for _ in rest):
        yield visible(f"  ... and {more:,} more; see: {fuller}")


def _unsteady(summary: Summary) -> Iterator[str]:
    if summary.run.header["options"]["runs"] == 1:
        return
    for result in summary.results:
        changed = counted(result.figures.changed, "answer")
        yield from ("", visible(f"{changed} changed between runs on {result.title}"))
        yield from _listed(summary.walk(result, tally.CHANGED), "--out")


def painted(cell: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS[cell]}m{cell}\x1b[0m" if colour and cell in _COLOURS else cell


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )

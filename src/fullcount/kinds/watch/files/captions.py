"""SRT, SBV and WebVTT captions, as the rows of a transcript."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import webvtt

from fullcount.core.text import clip
from fullcount.files import decode
from fullcount.files.records import Row

_ARROW = "-->"
# Only real tags and times: the library's own stripping would also remove "<5 days and >".
_TAG = re.compile(
    r"</?(?:[biuvc]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<\d+:[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)
# A cue this short only holds the last line on the screen while captions roll.
_FLASH_MS = 50
_ASIDES = ("WEBVTT", "NOTE", "STYLE", "REGION")
# SRT differs from WebVTT in numbering each cue, and in the comma of its times.
_CUE_NUMBER = re.compile(r"^[ \t]*\d+[ \t]*\n(?=.*-->)", re.MULTILINE)
_COMMA = re.compile(r"(?<=:\d\d),(?=\d)")
# SBV parts its two times with a comma.
_SBV_TIMES = re.compile(r"^(\d+:\d\d:\d\d\.\d+),(?=\d+:\d\d:\d\d\.\d+\s*$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>", re.IGNORECASE)


class _Cue(NamedTuple):
    line: int
    start_ms: int
    end_ms: int
    lines: list[str]
    speaker: str | None = None


def read(path: Path) -> Iterator[Row]:
    before = _Cue(0, 0, 0, [])
    for cue in _cues(path):
        if isinstance(cue, Row):
            yield cue
            continue
        if said := cue.lines[1:] if _rolls_on(before, cue) else cue.lines:
            times = {"start": cue.start_ms / 1000, "end": cue.end_ms / 1000}
            yield Row(cue.line, {**times, "text": " ".join(said), "speaker": cue.speaker})
        before = cue


def _rolls_on(before: _Cue, cue: _Cue) -> bool:
    """Whether `cue` starts by showing the line before it again, as automatic captions do."""
    repeats = cue.lines[:1] == before.lines[-1:] and cue.start_ms <= before.end_ms + _FLASH_MS
    return repeats and (len(cue.lines) > 1 or cue.end_ms - cue.start_ms <= _FLASH_MS)


def _cues(path: Path) -> Iterator[_Cue | Row]:
    """Block by block, as the library gives no line numbers and skips what it cannot read."""
    read = chain([""], (_SBV_TIMES.sub(rf"\1 {_ARROW} ", line) for line in decode.lines(path)))
    # Right under its times, a blank line is the cue's empty first line, and does not end it.
    lines = (
        (number, line.strip())
        for number, (above, line) in enumerate(pairwise(read), 1)
        if not (_ARROW in above and line.isspace())
    )
    for block in (dict(group) for _, group in groupby(lines, lambda line: bool(line[1]))):
        number, first = next(iter(block.items()))
        timed = [number for number, line in block.items() if _ARROW in line]
        if timed:
            yield from _parsed(block.values(), timed)
        elif first and not first.startswith(_ASIDES) and not first.isdigit():
            yield Row(number, problem=f'"{clip(first, 40)}" has no line of times above it')


def _parsed(block: Iterable[str], timed: list[int]) -> Iterator[_Cue | Row]:
    lines = (_COMMA.sub(".", line) if _ARROW in line else line for line in block)
    cues = webvtt.from_string("WEBVTT\n\n" + _CUE_NUMBER.sub("", "\n".join(lines))).captions
    if len(cues) != len(timed):
        yield Row(timed[0], problem="a cue's times must look like 00:01:02.500 --> 00:01:04.000")
        return
    for number, cue in zip(timed, cues, strict=True):
        times = cue.start_time.in_milliseconds(), cue.end_time.in_milliseconds()
        # A cue may hold several voices, each from its tag on.
        unnamed, *voiced = _VOICE.split("\n".join(cue.lines))
        for name, text in [("", unnamed), *zip(voiced[::2], voiced[1::2], strict=True)]:
            bare = (html.unescape(_TAG.sub("", line)).strip() for line in text.split("\n"))
            if (said := list(filter(None, bare))) or not voiced:
                yield _Cue(number, *times, said, html.unescape(name).strip() or None)

"""SRT and WebVTT captions, as the rows of a transcript."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import webvtt

from fullcount.core.text import clip
from fullcount.files import decode
from fullcount.files.records import Row

_ARROW = "-->"
_TAG = re.compile(r"</?(?:[biuvc]|font|lang|\d)[^>]*>|\{\\[^}]*\}")
_ASIDES = ("WEBVTT", "NOTE", "STYLE", "REGION")
# SRT differs from WebVTT in numbering each cue, and in the comma of its times.
_CUE_NUMBER = re.compile(r"^[ \t]*\d+[ \t]*\n(?=.*-->)", re.MULTILINE)
_COMMA = re.compile(r"(?<=:\d\d),(?=\d)")


def read(path: Path) -> Iterator[Row]:
    """Block by block, as the library gives no line numbers and skips what it cannot read."""
    lines = enumerate(map(str.strip, decode.lines(path)), 1)
    for block in (dict(group) for _, group in groupby(lines, lambda line: bool(line[1]))):
        number, first = next(iter(block.items()))
        timed = [number for number, line in block.items() if _ARROW in line]
        if timed:
            yield from _cues(block, timed)
        elif first and not first.startswith(_ASIDES) and not first.isdigit():
            yield Row(number, problem=f'"{clip(first, 40)}" has no line of times above it')


def _cues(block: dict[int, str], timed: list[int]) -> Iterator[Row]:
    lines = (_COMMA.sub(".", line) if _ARROW in line else line for line in block.values())
    cues = webvtt.from_string("WEBVTT\n\n" + _CUE_NUMBER.sub("", "\n".join(lines))).captions
    if len(cues) != len(timed):
        yield Row(timed[0], problem="a cue's times must look like 00:01:02.500 --> 00:01:04.000")
        return
    for number, cue in zip(timed, cues, strict=True):
        text = html.unescape(_TAG.sub("", cue.raw_text))
        yield Row(number, {"start": cue.start, "end": cue.end, "text": text})

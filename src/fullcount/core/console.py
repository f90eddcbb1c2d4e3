"""Lines for a terminal or a CI log: colour, columns, and text that neither will obey."""

import itertools
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

from fullcount.core.text import visible

# What starts a command in a log: "::error::" on GitHub, and "##[", "##vso[" or "##teamcity[".
_LOG_COMMAND = re.compile(r"^\s*:(?=:)|#(?=#\w*\[)")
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


def painted(cell: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS[cell]}m{cell}\x1b[0m" if colour and cell in _COLOURS else cell


def inert(line: str) -> str:
    """A line that a CI system will print and not obey. The mark is broken by spelling it out."""
    return _LOG_COMMAND.sub(lambda found: f"{found[0][:-1]}\\x{ord(found[0][-1]):x}", line)


def aligned(cells: Sequence[Sequence[str]], colour: bool = False, indent: str = "  ") -> list[str]:
    safe = [[visible(cell) for cell in row] for row in cells]
    widths = [max(map(_width, column)) for column in itertools.zip_longest(*safe, fillvalue="")]

    def padded(cell: str, width: int) -> str:
        return painted(cell, colour) + " " * (width - _width(cell))

    return [(indent + "  ".join(map(padded, row, widths))).rstrip() for row in safe]


def say(lines: Iterable[str], *, to_stderr: bool = False) -> None:
    """A reader that stops early, as `head` does, does not change the exit code."""
    stream = sys.stderr if to_stderr else sys.stdout
    try:
        stream.writelines(inert(line) + "\n" for line in lines)
        stream.flush()
    except BrokenPipeError:
        with suppress(OSError):
            stream.close()


def note(notes: Iterable[str]) -> None:
    say((f"note: {visible(text)}" for text in notes), to_stderr=True)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )

"""Print a scored run, and write the files that were asked for."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from fullcount.core.console import say, wants_colour
from fullcount.core.errors import InputError
from fullcount.evaluate.report import Report
from fullcount.report import junit, markdown, out, spreadsheet, terminal, writing


def _html(report: Report) -> Iterable[str]:
    # Jinja takes a while to import, and most commands do without it.
    from fullcount.report import html

    return html.chunks(report)


_VIEWS: dict[str, Callable[[Report], Iterable[str]]] = {
    "out": out.chunks,
    "junit": junit.chunks,
    "markdown": markdown.chunks,
    "csv": spreadsheet.chunks,
    "html": _html,
    "record": lambda report: report.recordings(),
}

# How each view's file opens, in every release. A feature may read any file, so an output replaces
# only an earlier one of its own sort.
_OPENINGS = {
    "out": r'\{\s*"format": ?\d+,\s*"verdict":',
    "junit": r'<\?xml .*\s<testsuites name=\S.*\s+<testsuite .*\s+<properties>\s+.*"verdict"',
    "markdown": r"## (PASS|FAIL|CANNOT_JUDGE): ",
    "csv": r'\ufeff"model","(subject|sensitivity)","id",',
    "html": r"(?s)<!doctype html>.*<title>(PASS|FAIL|CANNOT JUDGE): ",
    "record": r'\{\s*"format": ?\d+,\s*"model": ?\{',
}
_OPENING_CHARACTERS = 4096
# A summary is appended, so it may also follow other Markdown. A CI job's file has no suffix.
_MARKDOWN_SUFFIXES = ("", ".md", ".markdown")


def _holds_something_else(path: Path, view: str) -> bool:
    if str(path) == "-" or not path.is_file():
        return False
    if view == "markdown" and path.suffix.lower() in _MARKDOWN_SUFFIXES:
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        opening = file.read(_OPENING_CHARACTERS)
    return bool(opening) and not re.match(_OPENINGS[view], opening)


class Outputs:
    """Each keyword names a view, and its value is where that view goes."""

    def __init__(self, **paths: Path | None) -> None:
        self.paths = {view: path for view, path in paths.items() if path}
        for view, path in self.paths.items():
            writing.check(path)
            if _holds_something_else(path, view):
                raise InputError(
                    f"{path}: is not an earlier output of this sort, and may be one of this "
                    "run's inputs; name another file, or remove it"
                )
        if len({path.resolve() for path in self.paths.values()}) < len(self.paths):
            raise InputError("two outputs name the same file")

    def write(self, report: Report) -> None:
        for view, path in self.paths.items():
            writing.write(path, _VIEWS[view](report), append=view == "markdown")

    def show(self, report: Report) -> None:
        """Where a view goes to standard output, the text for people goes to standard error."""
        taken = any(str(path) == "-" for path in self.paths.values())
        try:
            self.write(report)
        finally:
            say(terminal.run(report, wants_colour() and not taken), to_stderr=taken)

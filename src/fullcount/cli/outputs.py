"""Print a scored run, and write the files that were asked for."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.text import visible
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


class Outputs:
    """Each keyword names a view, and its value is where that view goes."""

    def __init__(self, **paths: Path | None) -> None:
        self.paths = {view: path for view, path in paths.items() if path}
        for path in self.paths.values():
            writing.check(path)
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
            say(terminal.run(report, terminal.wants_colour() and not taken), to_stderr=taken)


def say(lines: Iterable[str], *, to_stderr: bool = False) -> None:
    """A reader that stops early, as `head` does, does not change the exit code."""
    stream = sys.stderr if to_stderr else sys.stdout
    try:
        stream.writelines(terminal.inert(line) + "\n" for line in lines)
        stream.flush()
    except BrokenPipeError:
        with suppress(OSError):
            stream.close()


def note(notes: Iterable[str]) -> None:
    say((f"note: {visible(text)}" for text in notes), to_stderr=True)

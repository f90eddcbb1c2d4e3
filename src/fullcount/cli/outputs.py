"""Print a scored run, and write the files that were asked for."""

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


class Outputs:
    """Each keyword names a view, and its value is where that view goes."""

    def __init__(self, **paths: Path | None) -> None:
        self.paths = {view: path for view, path in paths.items() if path}
        for path in self.paths.values():
            writing.check(path)
        if len({path.resolve() for path in self.paths.values()}) < len(self.paths):
            raise InputError("two outputs name the same file")

    def write(self, report: Report) -> None:
        is_private = not report.run.header.is_public
        for view, path in self.paths.items():
            chunks = _VIEWS[view](report)
            writing.write(path, chunks, append=view == "markdown", is_private=is_private)

    def show(self, report: Report) -> None:
        """Where a view goes to standard output, the text for people goes to standard error."""
        taken = any(str(path) == "-" for path in self.paths.values())
        try:
            self.write(report)
        finally:
            say(terminal.run(report, wants_colour() and not taken), to_stderr=taken)

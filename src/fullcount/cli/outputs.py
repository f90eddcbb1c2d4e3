"""Print a scored run, and write the files that were asked for."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fullcount.core.errors import InputError
from fullcount.core.text import visible
from fullcount.evaluate.summary import Summary
from fullcount.report import terminal, views, writing

if TYPE_CHECKING:
    from fullcount.kinds.watch.replay.summary import WatchSummary


class Outputs:
    """Each keyword is a view in `fullcount.report`, and its value is where that view goes."""

    def __init__(self, **paths: Path | None) -> None:
        self.paths = {view: path for view, path in paths.items() if path}
        for path in self.paths.values():
            writing.check(path)
        if len({path.resolve() for path in self.paths.values()}) < len(self.paths):
            raise InputError("two outputs name the same file")

    def write(self, summary: "Summary | WatchSummary") -> None:
        for view, path in self.paths.items():
            chunks = views.of(summary.run, view).chunks(summary)
            writing.write(path, chunks, append=view == "markdown")

    def show(self, summary: "Summary | WatchSummary") -> None:
        """Where a view goes to standard output, the text for people goes to standard error."""
        taken = any(str(path) == "-" for path in self.paths.values())
        try:
            self.write(summary)
        finally:
            colour = terminal.wants_colour() and not taken
            say(views.of(summary.run, "terminal").run(summary, colour), to_stderr=taken)


def say(lines: Iterable[str], *, to_stderr: bool = False) -> None:
    """A reader that stops early, as `head` does, does not change the exit code."""
    stream = sys.stderr if to_stderr else sys.stdout
    try:
        stream.writelines(line + "\n" for line in lines)
        stream.flush()
    except BrokenPipeError:
        with suppress(OSError):
            stream.close()


def note(notes: Iterable[str]) -> None:
    say((f"note: {visible(text)}" for text in notes), to_stderr=True)

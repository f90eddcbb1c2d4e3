"""fullcount watch"""

import io
import json
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared
from fullcount.core.errors import InputError
from fullcount.core.speech import RATE

_Option = typer.Option


def command(
    feature: shared.WatchFolder,
    audio: Annotated[
        str | None,
        typer.Argument(
            metavar="[AUDIO]",
            help="An audio file, a timed transcript, or - for PCM. By default, the microphone.",
        ),
    ] = None,
    as_json: Annotated[bool, _Option("--json", help="Print JSON lines.")] = False,
    sensitivity: Annotated[
        str | None, _Option(metavar="LEVEL", help="low, medium or high.")
    ] = None,
    model: shared.Model = None,
    rules: Annotated[
        Path | None, _Option(metavar="FILE", help="Rules, one a line, in place of the feature's.")
    ] = None,
    show_text: Annotated[bool, _Option("--show-text", help="Also print what is heard.")] = False,
    save_transcript: Annotated[
        Path | None, _Option(metavar="FILE", help="Keep what is heard in a new file.")
    ] = None,
    real_time: Annotated[
        bool, _Option("--real-time", help="Play a file at the pace of speech.")
    ] = False,
    rate: Annotated[
        int, _Option(metavar="HZ", min=4_000, max=384_000, help="The rate of 16-bit mono PCM.")
    ] = RATE,
    device: Annotated[str | None, _Option(metavar="NAME", help="Which microphone.")] = None,
) -> None:
    """Listen, and alert when what is said meets a rule. Ctrl-C judges the last words and ends."""
    from fullcount.kinds.watch.events import Started
    from fullcount.kinds.watch.files import transcript
    from fullcount.kinds.watch.listening.terminal import Display
    from fullcount.kinds.watch.listening.watcher import Source, Watcher

    if audio == "-" and sys.stdin.isatty():
        raise InputError("- reads PCM from a pipe; for the microphone, leave it out")
    with ExitStack() as stack:
        watcher = stack.enter_context(Watcher(Path(feature), model, sensitivity, rules))
        source: Source = audio
        if audio == "-":
            # Unbuffered, as a buffer's lock would be held by a reading thread at exit.
            source = io.FileIO(sys.stdin.fileno(), closefd=False)
        shown, kept = Display(as_json=as_json, show_text=show_text), None
        events = watcher.events(source, real_time=real_time, rate=rate, device=device)
        for event in stack.enter_context(closing(events)):
            if isinstance(event, Started):
                kept = save_transcript and stack.enter_context(closing(_Kept(save_transcript)))
                stack.enter_context(_stopped_by_signal(watcher.stop))
                shown.begin(len(watcher.rules), watcher.sensitivity, is_live=audio in (None, "-"))
            if kept and isinstance(event, transcript.Timed):
                kept.add(transcript.line_to_json(event))
            shown.show(event)
        shown.end()
    raise typer.Exit(3 if shown.could_not_judge or (kept and kept.is_cut_short) else 0)


class _Kept:
    """The saved transcript. If it cannot be written, that is said once, and the watch goes on."""

    def __init__(self, path: Path) -> None:
        from fullcount.report import writing

        self._path, self._file, self.is_cut_short = path, writing.private(path), False

    def add(self, line: dict[str, object]) -> None:
        try:
            if not self.is_cut_short:
                print(json.dumps(line, ensure_ascii=False), file=self._file)
        except OSError as error:
            self.is_cut_short = True
            lost = f"what is said from {line['start']} s on is not saved, but is still watched"
            print(f"error: {self._path}: {error.strerror}; {lost}", file=sys.stderr)

    def close(self) -> None:
        # Each line was written at once, so only one that has been reported can fail here.
        with suppress(OSError):
            self._file.close()


@contextmanager
def _stopped_by_signal(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal asks for a clean end. A second one has its usual effect."""
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def ask(*_: object) -> None:
        restore()
        stop()

    for number in usual:
        signal.signal(number, ask)
    try:
        yield
    finally:
        restore()

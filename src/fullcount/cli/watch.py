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
from typer import Argument, Option

from fullcount.cli import options as shared
from fullcount.core.errors import InputError
from fullcount.core.speech import RATE


def watch(
    feature: shared.Folder,
    audio: Annotated[
        str | None,
        Argument(
            metavar="[AUDIO]",
            help="An audio file, a timed transcript, or - for PCM. By default, the microphone.",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON lines.")] = False,
    sensitivity: Annotated[str | None, Option(metavar="LEVEL", help="low, medium or high.")] = None,
    model: shared.Model = None,
    rules: Annotated[
        Path | None, Option(metavar="FILE", help="Rules, one a line, in place of the feature's.")
    ] = None,
    me: shared.Me = None,
    show_text: Annotated[bool, Option("--show-text", help="Also print what is heard.")] = False,
    save_transcript: Annotated[
        Path | None, Option(metavar="FILE", help="Keep what is heard in a new file.")
    ] = None,
    real_time: Annotated[
        bool, Option("--real-time", help="Play a file at the pace of speech.")
    ] = False,
    rate: Annotated[
        int, Option(metavar="HZ", min=4_000, max=384_000, help="The rate of 16-bit mono PCM.")
    ] = RATE,
    device: Annotated[str | None, Option(metavar="NAME", help="Which microphone.")] = None,
    panel: Annotated[
        bool, Option("--panel", help="Open a local page with the transcript, alerts and rules.")
    ] = False,
    port: Annotated[
        int | None,
        Option(metavar="N", min=0, max=65_535, help="The panel's port. By default, a free one."),
    ] = None,
    notify: Annotated[
        bool, Option("--notify", help="Show each alert as a desktop notification.")
    ] = False,
    sound: Annotated[bool, Option("--sound", help="Notify, with a sound.")] = False,
    hide_quote: Annotated[
        bool, Option("--hide-quote", help="Keep the words said out of notifications.")
    ] = False,
    on_alert: Annotated[
        str | None,
        Option(metavar="COMMAND", help="Run this, without a shell, with each alert as its input."),
    ] = None,
    sealed: shared.Sealed = False,
) -> None:
    """Listen, and alert when what is said meets a rule. Ctrl-C judges the last words and ends."""
    from fullcount.kinds.watch.events import Alert, Started
    from fullcount.kinds.watch.files import transcript
    from fullcount.kinds.watch.listening.outlets import Notifying, Outlets
    from fullcount.kinds.watch.listening.session import Setup
    from fullcount.kinds.watch.listening.terminal import Display
    from fullcount.kinds.watch.listening.watcher import Watcher, source_of

    _check_options(audio, port, panel=panel, sealed=sealed)
    source = _standard_input() if audio == "-" else audio
    shown, kept = Display(as_json=as_json, show_text=show_text), None

    def show(event: object) -> None:
        if kept and isinstance(event, transcript.Timed):
            kept.add(transcript.line_to_json(event))
        shown.show(event)

    with ExitStack() as stack:
        outlets = Outlets(Notifying(notify or sound, sound, hide_quote), on_alert)
        stack.callback(outlets.close)
        if panel:
            with shared.needing_extra("serve"):
                from fullcount.serve.panel import server

            setup = stack.enter_context(closing(Setup(feature, model, sensitivity, rules, me)))
            first = source_of(source, real_time, rate, device) if audio or device else None
            kept = save_transcript and stack.enter_context(closing(_Kept(save_transcript)))
            server.run(setup, outlets, port=port or 0, first=first, on_event=show)
        else:
            watcher = stack.enter_context(
                Watcher(
                    feature, model=model, sensitivity=sensitivity, rules=rules, me=me, sealed=sealed
                )
            )
            events = watcher.events(source, real_time=real_time, rate=rate, device=device)
            stack.push(lambda _, error, __: outlets.stopped(str(error)) if error else None)
            for event in stack.enter_context(closing(events)):
                if isinstance(event, Started):
                    kept = save_transcript and stack.enter_context(closing(_Kept(save_transcript)))
                    stack.enter_context(_stopped_by_signal(watcher.stop))
                    in_force = sum(not rule.off for rule in watcher.rules)
                    shown.begin(in_force, watcher.sensitivity, is_live=audio in (None, "-"))
                elif isinstance(event, Alert):
                    outlets.send(event)
                show(event)
        shown.end()
    raise typer.Exit(3 if shown.could_not_judge or (kept and kept.is_cut_short) else 0)


def _check_options(audio: str | None, port: int | None, *, panel: bool, sealed: bool) -> None:
    if audio == "-" and sys.stdin.isatty():
        raise InputError("- reads PCM from a pipe; for the microphone, leave it out")
    if port is not None and not panel:
        raise InputError("--port is the panel's; add --panel")
    if sealed and panel:
        raise InputError("the panel edits the rules, so it cannot be used with --sealed")


def _standard_input() -> io.FileIO:
    """Unbuffered, as a buffer's lock would be held by a reading thread at exit."""
    return io.FileIO(sys.stdin.fileno(), closefd=False)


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

"""The watcher that a program holds."""

import io
import itertools
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from fullcount.core.errors import InputError, ModelError
from fullcount.core.speech import RATE, Final
from fullcount.kinds.watch import rules as rule_lists
from fullcount.kinds.watch.events import Action, Alert, Event, NewRules, Notice
from fullcount.kinds.watch.files import transcript
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.folder import level_named, open_folder
from fullcount.kinds.watch.listening import driver
from fullcount.kinds.watch.listening.live import LiveClock
from fullcount.kinds.watch.listening.rule_file import RuleFile
from fullcount.kinds.watch.listening.supervisor import Supervisor
from fullcount.kinds.watch.listening.worker import Orders, Worker
from fullcount.kinds.watch.rules import Rule
from fullcount.models import names as model_names

if TYPE_CHECKING:
    from fullcount.kinds.watch.listening.hearing import Ears

Source = str | os.PathLike[str] | BinaryIO | Iterable[bytes] | None


def watch(
    folder: str | os.PathLike[str],
    *,
    model: str | None = None,
    sensitivity: str | None = None,
    rules: Iterable[Rule | str] | None = None,
) -> "Watcher":
    """The watcher in `folder`. Each argument replaces what the folder says."""
    return Watcher(Path(folder), model, sensitivity, rules)


class Watcher:
    """It listens to one source at a time. `set_rules` and `stop` may be called from anywhere."""

    def __init__(
        self,
        path: Path,
        model: str | None,
        sensitivity: str | None,
        rules: Iterable[Rule | str] | Path | None,
    ) -> None:
        self._folder = folder = open_folder(path)
        self._rule_file: RuleFile | None = None
        if rules is None or isinstance(rules, Path):
            self._rule_file = RuleFile(folder, rules)
            rules = self._rule_file.first
        self._rules = rule_lists.checked(rules)
        place = model_names.place(model or folder.settings.model, Path() if model else folder.path)
        self.sensitivity = level_named(sensitivity or folder.settings.sensitivity)
        self._worker = Worker(folder, Orders(place, self.sensitivity))
        self._ears: Ears | None = None
        self._changes: deque[Event] = deque()
        self._listening, self._stopping = threading.Lock(), threading.Event()

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._rules

    def set_rules(self, rules: Iterable[Rule | str]) -> None:
        """Judge by these from the next window on, and no longer follow the folder's file."""
        self._rules, self._rule_file = rule_lists.checked(rules), None
        self._changes.append(NewRules(self._rules))

    def stop(self) -> None:
        """Stop hearing. `listen` judges what was heard so far, and then returns."""
        self._stopping.set()

    def listen(
        self,
        source: Source = None,
        *,
        on_alert: Callable[[Alert], object],
        on_notice: Callable[[Notice], object] | None = None,
        on_text: Callable[[str, bool], object] | None = None,
        on_ready: Callable[[], object] = lambda: None,
        real_time: bool = False,
        rate: int = RATE,
        device: str | None = None,
    ) -> None:
        """Watch until the source ends or `stop` is called. Callbacks run on this thread.

        `source` is an audio file or timed transcript, a binary stream or blocks of 16-bit PCM at
        `rate`, or None for the microphone. A file goes as fast as it can unless `real_time`.
        `on_text` gets each text heard, and whether it is final. `on_ready` is called once the
        models are loaded. Without `on_notice`, what is dropped or suppressed goes to the
        "fullcount" logger.
        """
        for found in self._events(source, real_time, rate, device, on_ready):
            if isinstance(found, Alert):
                on_alert(found)
            elif isinstance(found, Notice):
                (on_notice or _log)(found)
            elif isinstance(found, Timed) and on_text:
                on_text(getattr(found.heard, "text", ""), isinstance(found.heard, Final))

    def _events(
        self,
        source: Source,
        real_time: bool,
        rate: int,
        device: str | None,
        on_ready: Callable[[], object],
    ) -> Iterator[Action | Timed]:
        if not self._listening.acquire(blocking=False):
            raise InputError("this watcher is already listening")
        clock, is_whole = None, False
        faults: list[Exception] = []
        judge = Supervisor(self._worker, lambda: self._rules, self.stop)
        try:
            is_file = isinstance(source, str | os.PathLike)
            if real_time or not is_file:
                hurries = not real_time and source is not None
                clock = LiveClock(judge.answers, stopping=self._stopping, hurries=hurries)
            timeline = self._timeline(source, clock, rate, device, faults)
            self._changes.clear()
            judge.start()
            machine = self._folder.machine(self._rules)
            if clock:
                clock.listen(event for _, event in timeline)
            chosen = clock or driver.AudioClock(timeline, judge.answers)
            on_ready()
            yield from driver.drive(machine, _Following(chosen, self._next_change))
            if judge.has_given_up:
                raise ModelError("the judge's worker kept dying, so the watcher stopped")
            if faults:
                raise faults[0]
            is_whole = True
        finally:
            judge.end(is_whole=is_whole)
            if clock:
                clock.close()
            self._stopping = threading.Event()
            self._listening.release()

    def close(self) -> None:
        """Free the models. A later `listen` loads them again."""
        self._worker.close()
        self._ears = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _timeline(
        self,
        source: Source,
        clock: LiveClock | None,
        rate: int,
        device: str | None,
        faults: list[Exception],
    ) -> Iterable[tuple[float, Event]]:
        """The source is opened and checked now. Nothing is heard until it is iterated."""
        timing, stopping = self._folder.settings.timing, self._stopping
        path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
        if path and path.suffix.lower() in transcript.SUFFIXES:
            lines = transcript.with_silences(transcript.read(path, []).lines, timing.silence_s)
            return clock.paced(lines) if clock else _until(stopping, lines)
        from fullcount.kinds.watch.listening import hearing
        from fullcount.models.speech import audio

        if path:
            chunks = audio.from_file(path)
        elif source is None:
            chunks = audio.from_microphone(device)
        else:
            chunks = audio.from_pcm(_blocks(source, rate), rate)
        chunks = _until_fault(chunks, faults)
        self._ears = self._ears or hearing.Ears(self._folder)
        if clock:
            heard = hearing.live(self._ears.session(), chunks, clock, timing.stale_s)
            return zip(itertools.repeat(math.nan), heard)
        return hearing.at_once(self._ears.session(), _until(stopping, chunks))

    def _next_change(self) -> Event | None:
        with suppress(IndexError):
            return self._changes.popleft()
        # `set_rules` may take the file away at any moment.
        change = file.change() if (file := self._rule_file) else None
        if isinstance(change, NewRules) and self._rule_file:
            self._rules = tuple(change.rules)
        return change


def events_of(watcher: Watcher) -> Callable[..., Iterator[Action | Timed]]:
    """For the command, which shows more of a session than `listen` passes on."""
    return watcher._events


class _Following:
    """A clock that slips in any change of the rules before the next event."""

    def __init__(self, clock: driver.Clock, change: Callable[[], Event | None]) -> None:
        self.submit, self._clock, self._change = clock.submit, clock, change
        self._held: tuple[Event, float] | None = None

    def wait(self, deadline: float | None, is_idle: bool) -> tuple[Event, float]:
        event, now = self._held or self._clock.wait(deadline, is_idle)
        change = self._change()
        self._held = (event, now) if change else None
        return change or event, now


def _blocks(source: Any, rate: int) -> Iterable[bytes]:
    if isinstance(source, bytes | bytearray):
        return [bytes(source)]
    if isinstance(source, io.TextIOBase):
        raise InputError('a stream must be PCM, opened with "rb"; give a transcript by its path')
    if not hasattr(source, "read"):
        return source  # type: ignore[no-any-return]
    # 100 ms at a time, and enough for a WAV header.
    return iter(lambda: source.read(max(rate // 10 * 2, 512)), b"")


def _until(stopping: threading.Event, items: Iterable[Any]) -> Iterator[Any]:
    return itertools.takewhile(lambda _: not stopping.is_set(), items)


def _until_fault(items: Iterable[Any], faults: list[Exception]) -> Iterator[Any]:
    """A source that breaks just ends, so that what came before is still judged."""
    try:
        yield from items
    except Exception as error:
        faults.append(error)


def _log(notice: Notice) -> None:
    import logging

    logging.getLogger("fullcount").warning("%s", notice.detail)

"""A session: one stretch of speech goes in, as audio or as text, and events come out."""

import itertools
import logging
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from fullcount.core.encoder import Floats
from fullcount.core.errors import ModelError
from fullcount.core.forks import PerProcess
from fullcount.kinds.watch.events import Action, Event, Job, Muted, NewRules, Notice, Started
from fullcount.kinds.watch.files import transcript
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.folder import WatchFolder
from fullcount.kinds.watch.listening import driver
from fullcount.kinds.watch.listening.live import LiveClock
from fullcount.kinds.watch.listening.rule_file import LiveRules
from fullcount.kinds.watch.listening.suggestions import Suggesting
from fullcount.kinds.watch.listening.supervisor import Supervisor
from fullcount.kinds.watch.listening.worker import Worker
from fullcount.kinds.watch.rules import Rule

if TYPE_CHECKING:
    from fullcount.kinds.watch.listening.hearing import AnyRecogniser, SpeechModel

Item = TypeVar("Item")
Events = Generator[Started | Timed | Action, None, None]

_LOG = logging.getLogger("fullcount")


class Models:
    """What sessions share. Each model is loaded by the first session that needs it."""

    def __init__(self, folder: WatchFolder, worker: Worker) -> None:
        self.folder, self.worker = folder, worker
        self._speech: PerProcess[SpeechModel | None] = PerProcess(lambda: None)
        self._loading = PerProcess(threading.Lock)

    def recogniser(
        self, rules: Callable[[], Sequence[Rule]] = tuple, speakers: Sequence[str] = ()
    ) -> "AnyRecogniser":
        from fullcount.kinds.watch.listening import hearing

        with self._loading.value:
            speech = self._speech.value = self._speech.value or hearing.SpeechModel(self.folder)
        return speech.recogniser(rules, speakers)

    def close(self) -> None:
        self.worker.close()
        self._speech.value = None


class Session:
    """It hears one source, once. Nothing happens until its events are iterated."""

    def __init__(self, models: Models, rules: LiveRules) -> None:
        self._models, self._folder, self._rules = models, models.folder, rules
        self._stopping = threading.Event()
        self._supervisor = Supervisor(models.worker, lambda: rules.current, self.stop)
        self._judge = self._supervisor.answers
        self._source_error: Exception | None = None
        self._live: LiveClock | None = None
        # A file can wait for the rules' bars. Live talk starts at once, on cautious ones.
        self._waits = False

    @property
    def unheard_s(self) -> float:
        """How much live audio is waiting for the recogniser."""
        return self._live.unheard_s if self._live else 0.0

    def stop(self) -> None:
        """Hear no more. What was heard is still judged. It may be called from any thread."""
        self._stopping.set()

    def hear_file(
        self,
        path: Path,
        *,
        real_time: bool = False,
        through: Callable[[Iterable[Any]], Iterable[Any]] = iter,
    ) -> Events:
        """Audio or a timed transcript. Its chunks or lines pass `through` on their way in."""
        settings, self._waits = self._folder.settings, True
        if path.suffix.lower() in transcript.SUFFIXES:
            notes: list[str] = []
            said = transcript.read(path, notes, settings.me).lines
            lines = transcript.with_silences(said, settings.timing.silence_s)
            for note in notes:
                _LOG.warning("%s", note)
            return self.hear_text(through(lines), real_time=real_time)
        from fullcount.kinds.watch.listening import hearing

        chunks, speakers = hearing.of_file(path, settings.me)
        hear = self.hear_live if real_time else self.hear_recording
        return hear(through(chunks), speakers)

    def hear_device(self, chunks: Iterable[Floats], *, hurries: bool = False) -> Events:
        """`chunks` come from `hearing.of_microphone`."""
        if speakers := self._folder.live_speakers:
            self._folder = self._folder.with_me(speakers[0])
        return self.hear_live(chunks, speakers, hurries=hurries)

    def hear_text(self, lines: Iterable[Timed], *, real_time: bool = False) -> Events:
        """`lines` include the silences. They go as fast as they can, unless `real_time`."""
        if not real_time:
            return self._run_waiting(self._until_stopped(lines))
        clock = LiveClock(self._judge, stopping=self._stopping)
        return self._run_live(clock, (heard for _, heard in clock.paced(lines)))

    def hear_recording(self, chunks: Iterable[Floats], speakers: Sequence[str] = ()) -> Events:
        """Audio that can wait, so that none of it is lost to a slow recogniser."""
        from fullcount.kinds.watch.listening import hearing

        recogniser = self._models.recogniser(lambda: self._rules.current, speakers)
        lines = hearing.recorded(recogniser, self._until_stopped(chunks), lambda: 0)
        return self._run_waiting(lines)

    def hear_live(
        self, chunks: Iterable[Floats], speakers: Sequence[str] = (), *, hurries: bool = False
    ) -> Events:
        """Audio at the pace of speech; with `hurries`, faster whenever the models are idle."""
        from fullcount.kinds.watch.listening import hearing

        clock = LiveClock(self._judge, stopping=self._stopping, hurries=hurries)
        recogniser = self._models.recogniser(lambda: self._rules.current, speakers)
        stale_s = self._folder.settings.timing.stale_s
        heard = hearing.live(recogniser, self._until_stopped(chunks), clock, stale_s)
        return self._run_live(clock, heard)

    def _run(self, clock: driver.Clock, begin: Callable[[], None] = lambda: None) -> Events:
        is_whole = False
        try:
            self._supervisor.start(waits=self._waits)
            following = _FollowingRules(clock, self._rules)
            machine = self._folder.machine(following.rules)
            begin()
            yield Started()
            suggesting = Suggesting(following, self._models.worker)
            yield from suggesting.following(driver.drive(machine, suggesting))
            if self._supervisor.has_given_up:
                raise ModelError("the judge's worker kept dying, so the watcher stopped")
            if self._source_error:
                raise self._source_error
            is_whole = True
        finally:
            self._supervisor.end(is_whole=is_whole)

    def _run_waiting(self, lines: Iterable[Timed]) -> Events:
        """The speech stands still while a window is judged, so a slow judge loses none of it."""

        def at_once(job: Job) -> driver.Answers:
            return [(event, 0.0) for event, _ in self._judge(job)]

        return self._run(driver.AudioClock(lines, at_once))

    def _run_live(self, clock: LiveClock, heard: Iterable[Event]) -> Events:
        self._live = clock
        with closing(clock):
            yield from self._run(clock, begin=lambda: clock.listen(heard))

    def _until_stopped(self, items: Iterable[Item]) -> Iterator[Item]:
        """A source that breaks just ends, so that what came before is still judged."""
        try:
            yield from itertools.takewhile(lambda _: not self._stopping.is_set(), items)
        except Exception as error:
            self._source_error = error


class _FollowingRules:
    """A clock that reports any change of the rules before the next event."""

    def __init__(self, clock: driver.Clock, live: LiveRules) -> None:
        self.submit, self._clock, self._live, self.rules = clock.submit, clock, live, live.current
        self._held: tuple[Event, float] | None = None
        self._muted = frozenset[str]()

    def wait(self, deadline: float | None, is_idle: bool) -> tuple[Event, float]:
        event, now = self._held or self._clock.wait(deadline, is_idle)
        change: Event | None = self._live.refresh()
        if not change and self.rules is not self._live.current:
            self.rules = self._live.current
            change = NewRules(self.rules)
        if not change and self._muted != (muted := frozenset(self._live.muted())):
            self._muted, change = muted, Muted(muted)
        self._held = (event, now) if change else None
        return change or event, now

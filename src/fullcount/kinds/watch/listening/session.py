"""A session: one stretch of speech goes in, as audio or as text, and events come out."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fullcount.core.encoder import Floats
from fullcount.core.forks import PerProcess
from fullcount.core.speech import RATE
from fullcount.kinds.watch import wording
from fullcount.kinds.watch.events import Action, Alert, Event, NewRules, Started
from fullcount.kinds.watch.files import transcript
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.folder import level_named, open_folder
from fullcount.kinds.watch.listening import driver
from fullcount.kinds.watch.listening.live import POLL_S, LiveClock
from fullcount.kinds.watch.listening.rule_file import LiveRules
from fullcount.kinds.watch.listening.supervisor import Supervisor
from fullcount.kinds.watch.listening.valve import Valve
from fullcount.kinds.watch.listening.worker import JudgeChoice, Worker
from fullcount.kinds.watch.machine import Machine
from fullcount.kinds.watch.rules import Rule
from fullcount.models import names as model_names
from fullcount.models.speech import audio

if TYPE_CHECKING:
    from fullcount.kinds.watch.listening.hearing import AnyRecogniser, SpeechModel

Events = Generator[Started | Timed | Action, None, None]

_LOG = logging.getLogger("fullcount")


@dataclass(frozen=True)
class Source:
    """What a session hears: a file, PCM at `rate`, what opens a microphone, or else `device`."""

    given: Path | Iterable[bytes] | Callable[[Valve], Iterable[Floats]] | None
    real_time: bool = False
    rate: int = RATE
    device: str | None = None


class Setup:
    """What one folder's sessions share. Each model is loaded by the first that needs it."""

    def __init__(
        self,
        path: Path,
        model: str | None = None,
        sensitivity: str | None = None,
        rules: Iterable[Rule | str] | Path | None = None,
        me: str | None = None,
    ) -> None:
        """Each argument replaces what the folder says."""
        self.folder = folder = open_folder(path).with_me(me)
        self.rules = LiveRules(folder, rules)
        own_model = folder.model_for(self.rules.current)
        place = model_names.place(model or own_model, Path() if model else folder.path)
        level = level_named(sensitivity or folder.settings.sensitivity)
        if place == "none" or not folder.settings.judge.alone:
            for note in (*folder.notes, *wording.notes(self.rules.current)):
                _LOG.warning("%s", note)
        self.worker = Worker(folder, JudgeChoice(place, level))
        self._speech: PerProcess[SpeechModel | None] = PerProcess(lambda: None)
        self._loading = PerProcess(threading.Lock)

    def recogniser(self, speakers: Sequence[str] = ()) -> "AnyRecogniser":
        from fullcount.kinds.watch.listening import hearing

        with self._loading.value:
            speech = self._speech.value = self._speech.value or hearing.SpeechModel(self.folder)
        return speech.recogniser(lambda: self.rules.current, speakers)

    def close(self) -> None:
        self.worker.close()
        self._speech.value = None


class Session:
    """It hears one source, once. After `valve` is shut, what was heard is still judged."""

    def __init__(self, setup: Setup, source: Source) -> None:
        self._setup, self._folder, self.source = setup, setup.folder, source
        self.valve = Valve()
        self._supervisor = Supervisor(setup.worker, self.valve.shut)
        self._live = LiveClock(self._supervisor.answers, self.valve, hurries=not source.real_time)
        # The alerts whose suggestions have yet to be written.
        self._owed = deque[Alert]()

    @property
    def unheard_s(self) -> float:
        """How much live audio is waiting for the recogniser."""
        return self._live.unheard_s

    def events(self) -> Events:
        """A source that cannot be opened is refused before any model is loaded."""
        given = self.source.given
        if isinstance(given, Path) and given.suffix.lower() in transcript.SUFFIXES:
            return self._of_transcript(given)
        return self._of_audio()

    def _of_transcript(self, path: Path) -> Events:
        settings, notes = self._folder.settings, list[str]()
        said = transcript.read(path, notes, settings.me, settings.timing.window_s).lines
        for note in notes:
            _LOG.warning("%s", note)
        lines = self.valve.holding(transcript.with_silences(said, settings.timing.silence_s))
        if self.source.real_time:
            return self._as_live(heard for _, heard in self._live.paced(lines))
        return self._waiting(lines)

    def _of_audio(self) -> Events:
        from fullcount.kinds.watch.listening import hearing

        source, valve, timing = self.source, self.valve, self._folder.settings.timing
        speakers: Sequence[str] = ()
        if isinstance(source.given, Path):
            sound, speakers = hearing.of_file(source.given, self._folder.settings.me)
            chunks = valve.holding(sound)
        elif callable(source.given):
            chunks = valve.reopening(partial(source.given, valve), timing.silence_s)
        elif source.given is not None:
            chunks = valve.holding(audio.from_pcm(source.given, source.rate))
        else:
            if speakers := self._folder.live_speakers:
                self._folder = self._folder.with_me(speakers[0])
            opened = hearing.microphone(source.device, self._folder)
            chunks = valve.reopening(opened, timing.silence_s)
        recogniser = self._setup.recogniser(speakers)
        if isinstance(source.given, Path) and not source.real_time:
            return self._waiting(hearing.recorded(recogniser, chunks, timer=lambda: 0))
        return self._as_live(hearing.live(recogniser, chunks, self._live, timing.stale_s))

    def _waiting(self, lines: Iterable[Timed]) -> Events:
        """The speech stands still while a window is judged, so a slow judge loses none of it."""
        answers = self._supervisor.answers
        return self._run(driver.AudioClock(lines, lambda job: [(one, 0) for one in answers(job)]))

    def _as_live(self, heard: Iterable[Event]) -> Events:
        with closing(self._live):
            yield from self._run(self._live, begin=lambda: self._live.listen(heard))

    def _run(self, clock: driver.Clock, begin: Callable[[], None] = lambda: None) -> Events:
        worker, rules = self._setup.worker, self._setup.rules
        with self._supervisor:
            worker.start_if_stopped(rules.current)
            # A file can wait for the rules' bars. Live talk starts at once, on cautious ones.
            if isinstance(self.source.given, Path):
                worker.measure(rules.current)
            machine = self._folder.machine(rules.current)
            begin()
            yield Started()
            for action in driver.drive(machine, clock, partial(self._news, machine)):
                if isinstance(action, Alert) and worker.suggests:
                    self._owed.append(action)
                yield action
            while self._owed:
                time.sleep(POLL_S)
                for written in self._suggestions():
                    yield from machine.receive(written, machine.now)
        if self.valve.error:
            raise self.valve.error

    def _news(self, machine: Machine) -> Iterator[Event]:
        """Bring it up to date with the rules, and with the suggestions that have been written."""
        rules = self._setup.rules
        if notice := rules.refresh():
            yield notice
        if rules.current != machine.rules:
            yield NewRules(rules.current)
        machine.muted = frozenset(rules.muted())
        if machine.is_idle:
            yield from self._suggestions()

    def _suggestions(self) -> Iterator[Event]:
        """Those that are done. Asking starts the next, so ask only while the judge is idle."""
        while self._owed and (written := self._setup.worker.suggestion(self._owed[0])):
            self._owed.popleft()
            yield written

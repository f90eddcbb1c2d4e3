"""The watcher that a program holds."""

import io
import logging
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, Protocol, Self, runtime_checkable

from fullcount.core.errors import InputError
from fullcount.core.forks import PerProcess
from fullcount.core.speech import RATE, Final, Partial
from fullcount.engine.feature import Feature, check_seal
from fullcount.kinds.watch import wording
from fullcount.kinds.watch.events import Alert, Notice, Started, Suggestion
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.folder import level_named, open_folder
from fullcount.kinds.watch.listening.rule_file import LiveRules, RuleFile
from fullcount.kinds.watch.listening.session import Events, Models, Session
from fullcount.kinds.watch.listening.worker import JudgeChoice, Worker
from fullcount.kinds.watch.rules import Rule
from fullcount.models import names as model_names

Source = str | os.PathLike[str] | BinaryIO | Iterable[bytes] | None

_LOG = logging.getLogger("fullcount")


class Watcher:
    """It listens to one source at a time. `set_rules` and `stop` may be called from anywhere."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        model: str | None = None,
        sensitivity: str | None = None,
        rules: Iterable[Rule | str] | Path | None = None,
        me: str | None = None,
        sealed: bool = False,
    ) -> None:
        """Each argument replaces what the folder says.

        With `sealed`, one that differs from its seal.json is refused, and its rules cannot change.
        """
        path = Path(folder)
        if sealed and (sensitivity or rules is not None):
            raise InputError("a sealed watcher takes no other sensitivity or rules than its own")
        self._is_sealed, rules = sealed, _sealed_rules(path, model) if sealed else rules
        self._models, self._rules = prepared(path, model, sensitivity, rules, me)
        self.sensitivity = self._models.worker.level
        self._listening = PerProcess(threading.Lock)
        self._session: Session | None = None

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._rules.current

    def set_rules(self, rules: Iterable[Rule | str]) -> None:
        """Judge by these from the next window on, and no longer follow the folder's file."""
        if self._is_sealed:
            raise InputError("a sealed watcher's rules cannot be changed")
        self._rules.set(rules)

    def stop(self) -> None:
        """End the `listen` that is running, if any. It judges what was heard, and then returns."""
        if self._session:
            self._session.stop()

    def listen(
        self,
        source: Source = None,
        *,
        on_alert: Callable[[Alert], object],
        on_notice: Callable[[Notice], object] | None = None,
        on_text: Callable[[str, bool], object] | None = None,
        on_ready: Callable[[], object] = lambda: None,
        on_message: Callable[[Alert], object] = lambda _: None,
        real_time: bool = False,
        rate: int = RATE,
        device: str | None = None,
    ) -> None:
        """Watch until the source ends or `stop` is called. Callbacks run on this thread.

        `source` is an audio file or timed transcript, a binary stream or blocks of 16-bit PCM at
        `rate`, or None for the microphone. A file goes as fast as it can unless `real_time`.
        `on_text` gets each text heard, and whether it is final. `on_ready` is called once the
        models are loaded. With `messages`, `on_message` gets each alert again, a little later,
        with its `message`. Without `on_notice`, what is dropped or suppressed goes to the
        "fullcount" logger.
        """
        with closing(self.events(source, real_time=real_time, rate=rate, device=device)) as events:
            for event in events:
                match event:
                    case Started():
                        on_ready()
                    case Alert():
                        on_alert(event)
                    case Suggestion(alert=alert):
                        on_message(alert)
                    case Notice() if on_notice:
                        on_notice(event)
                    case Notice():
                        _LOG.warning("%s", event.detail)
                    case Timed(_, Partial() | Final() as heard) if on_text:
                        on_text(heard.text, isinstance(heard, Final))

    def events(
        self,
        source: Source = None,
        *,
        real_time: bool = False,
        rate: int = RATE,
        device: str | None = None,
    ) -> Events:
        """`listen` as a generator. It also yields each window as it closes and is decided."""
        listening = self._listening.value
        if not listening.acquire(blocking=False):
            raise InputError("this watcher is already listening")
        try:
            self._session = session = Session(self._models, self._rules)
            if isinstance(source, str | os.PathLike):
                yield from session.hear_file(Path(source).expanduser(), real_time=real_time)
                return
            from fullcount.kinds.watch.listening import hearing
            from fullcount.models.speech import audio

            if source is None:
                yield from session.hear_device(hearing.of_microphone(device, self._models.folder))
            else:
                chunks = audio.from_pcm(blocks_of(source, rate), rate)
                yield from session.hear_live(chunks, hurries=not real_time)
        finally:
            listening.release()

    def close(self) -> None:
        """Free the models. A later `listen` loads them again."""
        self._models.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


# What a program calls to get one.
watch = Watcher


def prepared(
    path: Path,
    model: str | None,
    sensitivity: str | None,
    rules: Iterable[Rule | str] | Path | None,
    me: str | None = None,
) -> tuple[Models, LiveRules]:
    """What the sessions of one folder share. Nothing is loaded yet."""
    folder = open_folder(path).with_me(me)
    if rules is None or isinstance(rules, Path):
        file = RuleFile(folder, rules)
        live = LiveRules(file.first, file)
    else:
        live = LiveRules(rules)
    place = model_names.place(
        model or folder.model_for(live.current), Path() if model else folder.path
    )
    level = level_named(sensitivity or folder.settings.sensitivity)
    is_proposing = place == "none" or not folder.settings.judge.alone
    for note in (*folder.notes, *wording.notes(live.current)) if is_proposing else ():
        _LOG.warning("%s", note)
    return Models(folder, Worker(folder, JudgeChoice(place, level))), live


def _sealed_rules(path: Path, model: str | None) -> tuple[Rule, ...]:
    folder = open_folder(path)
    rules = folder.rules()
    with Feature(folder.declare(rules), model) as feature:
        check_seal(feature)
    return rules


@runtime_checkable
class _Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...


def blocks_of(source: Iterable[bytes], rate: int) -> Iterable[bytes]:
    if isinstance(source, bytes | bytearray):
        return [bytes(source)]
    if isinstance(source, io.TextIOBase):
        raise InputError('a stream must be PCM, opened with "rb"; give a transcript by its path')
    if not isinstance(source, _Stream):
        return source
    # 100 ms at a time, and enough for a WAV header.
    return iter(lambda: source.read(max(rate // 10 * 2, 512)), b"")

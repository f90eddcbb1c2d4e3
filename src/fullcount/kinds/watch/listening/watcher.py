"""The watcher that a program holds."""

import io
import logging
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, Self

from fullcount.core.errors import InputError
from fullcount.core.forks import PerProcess
from fullcount.core.speech import RATE, Final, Partial
from fullcount.engine.feature import Feature, check_seal
from fullcount.kinds.watch.events import Alert, Notice, Started, Suggestion
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.listening.session import Events, Session, Setup, Source
from fullcount.kinds.watch.rules import Rule

Given = str | os.PathLike[str] | BinaryIO | Iterable[bytes] | None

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
        self._setup = Setup(path, model, sensitivity, rules, me)
        self.sensitivity = self._setup.worker.level
        self._listening = PerProcess(threading.Lock)
        self._session: Session | None = None

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._setup.rules.current

    def set_rules(self, rules: Iterable[Rule | str]) -> None:
        """Judge by these from the next window on, and no longer follow the folder's file."""
        if self._is_sealed:
            raise InputError("a sealed watcher's rules cannot be changed")
        self._setup.rules.set(rules)

    def stop(self) -> None:
        """End the `listen` that is running, if any. It judges what was heard, and then returns."""
        if self._session:
            self._session.valve.shut()

    def listen(
        self,
        source: Given = None,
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
        source: Given = None,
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
            self._session = Session(self._setup, source_of(source, real_time, rate, device))
            yield from self._session.events()
        finally:
            listening.release()

    def close(self) -> None:
        """Free the models. A later `listen` loads them again."""
        self._setup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


# What a program calls to get one.
watch = Watcher


def source_of(given: Given, real_time: bool, rate: int, device: str | None) -> Source:
    if isinstance(given, str | os.PathLike):
        return Source(Path(given).expanduser(), real_time)
    if isinstance(given, io.TextIOBase):
        raise InputError('a stream must be PCM, opened with "rb"; give a transcript by its path')
    if isinstance(given, bytes | bytearray):
        given = [bytes(given)]
    elif read := getattr(given, "read", None):
        # 100 ms at a time, and enough for a WAV header.
        given = iter(lambda: read(max(rate // 10 * 2, 512)), b"")
    return Source(given, real_time, rate, device)


def _sealed_rules(path: Path, model: str | None) -> tuple[Rule, ...]:
    folder = open_folder(path)
    rules = folder.rules()
    with Feature(folder.declare(rules), model) as feature:
        check_seal(feature)
    return rules

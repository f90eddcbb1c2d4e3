"""Follow the file that holds the rules, so that saving it changes a running session."""

import threading
import time
from collections.abc import Iterable
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.forks import PerProcess
from fullcount.kinds.watch.events import Notice
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.folder import WatchFolder, open_folder
from fullcount.kinds.watch.rules import Rule, checked


class LiveRules:
    """The rules in force. They follow the file at `path`, until `set` replaces them."""

    def __init__(self, folder: WatchFolder, given: Iterable[Rule | str] | Path | None) -> None:
        """`given` takes the place of the folder's own rules."""
        self._folder, self._changing = folder, PerProcess(threading.Lock)
        self._muted_until: dict[str, float] = {}
        self.path: Path | None = None
        if given is None or isinstance(given, Path):
            self.path = given or folder.rules_file
            self._seen, self.current = _stamp(self.path), self._read(self.path)
        else:
            self.current = checked(given)

    def set(self, rules: Iterable[Rule | str]) -> None:
        with self._changing.value:
            self.current, self.path = checked(rules), None

    def refresh(self) -> Notice | None:
        """Take up an edit of the file, or say once why it cannot be used.

        A file that is broken, gone or empty, as one is while it is saved, changes nothing.
        """
        with self._changing.value:
            if self.path and (stamp := _stamp(self.path)) != self._seen:
                self._seen = stamp
                try:
                    self.current = self._read(self.path)
                except InputError as error:
                    detail = f"the rules stay as they were: {'; '.join(str(error).splitlines())}"
                    return Notice(kind="rules", reason="unreadable", detail=detail, at=0.0)
        return None

    def mute(self, rule: str, seconds: float) -> None:
        """0 seconds lifts it."""
        self._muted_until = {**self._muted_until, rule: time.time() + seconds}

    def muted(self) -> dict[str, float]:
        """The time until which each muted rule is."""
        return {rule: until for rule, until in self._muted_until.items() if until > time.time()}

    def _read(self, path: Path) -> tuple[Rule, ...]:
        folder = open_folder(path) if path == self._folder.document.path else self._folder
        if rules := folder.rules() if path == self._folder.rules_file else rule_files.read(path):
            return rules
        raise InputError(f"{path}: holds no rule; write one a line")


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino

"""Follow the file that holds the rules, so that saving it changes a running session."""

import threading
import time
from collections.abc import Iterable
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.forks import PerProcess
from fullcount.kinds.watch.events import NewRules, Notice
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.folder import WatchFolder, open_folder
from fullcount.kinds.watch.rules import Rule, checked


class RuleFile:
    def __init__(self, folder: WatchFolder, instead: Path | None) -> None:
        self._folder, self._instead = folder, instead
        self.path = instead or folder.rules_file
        self._seen = self._stamp()
        self.first = self._read()

    def change(self) -> NewRules | Notice | None:
        """A file that is broken, gone or empty, as one is for a moment while it is saved, leaves
        the rules as they were."""
        if (stamp := self._stamp()) == self._seen:
            return None
        self._seen = stamp
        try:
            return NewRules(self._read())
        except InputError as error:
            detail = f"the rules stay as they were: {'; '.join(str(error).splitlines())}"
            return Notice(kind="rules", reason="unreadable", detail=detail, at=0.0)

    def _read(self) -> tuple[Rule, ...]:
        if self._instead:
            rules = rule_files.read(self._instead)
        elif self.path == self._folder.document.path:
            rules = open_folder(self.path).rules()
        else:
            rules = self._folder.rules()
        if not rules:
            raise InputError(f"{self.path}: holds no rule; write one a line")
        return rules

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino


class LiveRules:
    """The rules in force. They follow `file`, if there is one, until `set` replaces them."""

    def __init__(self, rules: Iterable[Rule | str], file: RuleFile | None = None) -> None:
        self.current, self.file = checked(rules), file
        self._reading = PerProcess(threading.Lock)
        self._muted_until: dict[str, float] = {}

    def mute(self, rule: str, seconds: float) -> None:
        """0 seconds lifts it."""
        self._muted_until = {**self._muted_until, rule: time.time() + seconds}

    def muted(self) -> dict[str, float]:
        """The time until which each muted rule is."""
        return {rule: until for rule, until in self._muted_until.items() if until > time.time()}

    def set(self, rules: Iterable[Rule | str]) -> None:
        self.current, self.file = checked(rules), None

    def refresh(self) -> Notice | None:
        """Take up an edit of the file, or say why it cannot be used."""
        with self._reading.value:
            # Another thread may call `set` at any moment.
            change = file.change() if (file := self.file) else None
            if isinstance(change, NewRules) and self.file:
                self.current = tuple(change.rules)
        return change if isinstance(change, Notice) else None

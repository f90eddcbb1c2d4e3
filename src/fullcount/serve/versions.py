"""The version of a feature that is being served, and how the next one takes its place."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fullcount.core.errors import InputError, ModelError
from fullcount.core.text import visible
from fullcount.engine import imports, seal
from fullcount.engine.declaration import Declaration, opened
from fullcount.engine.driver import Driver
from fullcount.engine.feature import Feature
from fullcount.files import named
from fullcount.kinds import kind
from fullcount.kinds.correcting import Corrector, Trial, can_learn
from fullcount.kinds.corrections import Correction
from fullcount.kinds.presenter import Presenter
from fullcount.kinds.target import resolve
from fullcount.models import progress
from fullcount.models.names import LIVE_ENGINES
from fullcount.serve.model_queue import QueuedModel

_LOOK_EVERY_S = 0.5
# What a feature can be made of. A log or a report that is written into its folder is none of these.
_READ_BY_FEATURES = ("*.toml", "*.py", "*.json", "*.txt", "examples.*", "corrections.jsonl")


@dataclass(frozen=True)
class Version:
    """Loaded, fitted and warm. A call keeps the one that it started with."""

    declared: Declaration
    driver: Driver
    presenter: Presenter
    # Those that it has learned, whatever their file has come to hold since.
    corrections: Sequence[Correction]


class Versions:
    def __init__(self, target: str, model: str | None, *, sealed: bool = False) -> None:
        """The feature's files are checked now. Nothing is loaded until `load`."""
        self._target, self._model, self.is_sealed = target, model, sealed
        self.current: Version | None = None
        # Why the last edit was not taken up, while that is so.
        self.problem: str | None = None
        # Held while the next version is being made, so that they come one at a time.
        self._changing = threading.RLock()
        self._home: Mapping[str, Any] | None = None
        self._setting_home = threading.Lock()
        self._declaring = threading.Lock()
        place = Path(target).expanduser()
        self._is_folder, self._folder = place.exists(), place if place.is_dir() else place.parent
        # Always taken before the files are read, so that an edit in between is not missed.
        self._seen = self._stamp()
        self.declared = self._declare(None)
        if sealed:
            seal.check(self.declared)
        self.corrector = Corrector(self.declared.folder, lambda: self._declare(self.declared))

    @property
    def can_learn(self) -> bool:
        return self._is_folder and can_learn(self.declared)

    def load(self) -> None:
        with self._changing:
            # A seal is of the folder's own home, and a live one may have taken its place by now.
            self._go_live(self._declare(self.declared) if self.is_sealed else self.declared)

    def follow_edits(self, stopping: threading.Event, told: Callable[[str], None]) -> None:
        """Until `stopping`. `told` gets "loaded" or "broken" for each edit."""
        last = self._seen
        while self._is_folder and not stopping.wait(_LOOK_EVERY_S):
            with self._changing:
                # Only once it has held still, as an editor saves in several steps.
                if (stamp := self._stamp()) != self._seen and stamp == last:
                    told("loaded" if self._reload() else "broken")
                last = stamp

    def set_home(self, home: Mapping[str, Any]) -> None:
        """It holds for later versions too, in place of their home.json, unless it is refused."""
        with self._setting_home:
            Feature(self.declared, None).set_home(home)
            self._home = home

    def correct(self, added: Sequence[Correction], saves: bool = True) -> Trial:
        """It is checked beside the next version, so that no edit waits for the check."""
        trial = self.corrector.add(added, self._home, saves)
        if saves and not trial.reasons:
            self._take_up("it is saved, but does not act yet")
        return trial

    def undo(self, id_: str) -> Correction | None:
        try:
            current = self._declare(self.declared)
        except InputError as error:
            raise InputError(f"nothing is undone, as the folder has a fault: {error}") from error
        if undone := self.corrector.undo(current, id_):
            self._take_up("it is out of the file, but still acts")
        return undone

    def _take_up(self, otherwise: str) -> None:
        """From the folder, with whatever else has been edited there in the meantime."""
        with self._changing:
            if not self._reload():
                raise InputError(f"{otherwise}, as the folder cannot be served: {self.problem}")

    def _reload(self) -> bool:
        self._seen = self._stamp()
        try:
            self._go_live(self._declare(self.declared))
        except Exception as error:
            self.problem = imports.explained(error)
            said = f"the edit is not served; the feature stays as it was\n{self.problem}"
            for line in said.split("\n"):
                progress.say(f"error: {visible(line)}")
            return False
        progress.say("The edited feature is being served.")
        return True

    def _declare(self, earlier: Declaration | None) -> Declaration:
        """Repacking makes a start slower and every call quicker, which suits a server."""
        with self._declaring:
            found = resolve(self._target)
        if found.in_use:
            found.in_use.close()
        found = opened(replace(found, repack=True), self._model, like=earlier)
        if found.in_use is None or isinstance(found.in_use, QueuedModel):
            return found
        return replace(found, in_use=QueuedModel(found.in_use))

    def _go_live(self, declared: Declaration) -> None:
        driver = Driver(declared, declared.model, declared.folder)
        is_new_model = self.current is None or self.current.driver.model is not driver.model
        engine = driver.describe().engine if is_new_model else None
        if self.is_sealed:
            seal.check(declared, driver.describe())
        driver.warm()
        if engine in LIVE_ENGINES and (error := driver.warm_up()):
            raise ModelError(f"the model does not answer: {error}")
        presenter = kind.of(declared).presenter(declared)
        taught = self.corrector.saved(declared) if self.can_learn else []
        with self._setting_home:
            if self._home is not None:
                Feature(declared, None).set_home(self._home)
            self.current, self.declared = Version(declared, driver, presenter, taught), declared
        self.problem = None

    def _stamp(self) -> list[tuple[str, int, int]]:
        paths = {path for pattern in _READ_BY_FEATURES for path in self._folder.glob(pattern)}
        stamps = []
        for path in sorted(paths | named.files(self._folder)):
            with suppress(OSError):
                stamps.append((str(path), path.stat().st_mtime_ns, path.stat().st_size))
        return stamps

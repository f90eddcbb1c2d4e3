"""The callable that a program holds. Evaluation goes through the same driver."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from fullcount.core.context import Context
from fullcount.core.device import Device
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.forks import PerProcess
from fullcount.core.outcome import Outcome
from fullcount.engine import seal
from fullcount.engine.call_log import CallLog
from fullcount.engine.declaration import Declaration
from fullcount.engine.driver import Driver
from fullcount.models import names as model_names


class Feature:
    """Call it with a text to get an Outcome. It is safe to call from several threads.

    Trouble with one text or with a server comes back in the Outcome. What no retry can mend,
    such as a missing model file or recording, raises a FullcountError.
    """

    def __init__(self, declared: Declaration, model: str | None, log: Path | None = None) -> None:
        self._declared = declared
        self._log = CallLog(log) if log else None
        # A name given by the caller is relative to their folder, not the feature's.
        name, folder = (model, Path()) if model else (declared.model, declared.folder)
        self._model_name, self._model_folder = name, folder
        self._driver: Driver | None = None
        self._opening = PerProcess(threading.Lock)

    def __call__(
        self,
        text: str,
        *,
        lang: str | None = None,
        area: str | None = None,
        conversation: str | None = None,
    ) -> Outcome:
        """`lang` is the code of the language that the text is in, and `area` the speaker's room,
        by id or name. Calls with the same `conversation` may refer to the one before."""
        if not isinstance(text, str):
            raise TypeError(f"a feature takes a str, not {type(text).__name__}")
        for name, given in (("lang", lang), ("area", area)):
            if not isinstance(given, str | None):
                raise TypeError(f"{name} must be a str or None, not {type(given).__name__}")
        context = Context(language=lang, area=area, conversation=conversation)
        outcome = self._opened().run(text, context)
        if self._log:
            self._log.add(text, context, outcome, self.fingerprint, self._model_name)
        return outcome

    async def acall(
        self,
        text: str,
        *,
        lang: str | None = None,
        area: str | None = None,
        conversation: str | None = None,
    ) -> Outcome:
        """The same call, on a worker thread."""
        import asyncio

        return await asyncio.to_thread(self, text, lang=lang, area=area, conversation=conversation)

    @property
    def fingerprint(self) -> str:
        """Of its settings, examples and code, as a run and a seal give it."""
        return self._declared.logic.spec.fingerprint

    @property
    def devices(self) -> tuple[Device, ...]:
        return self._declared.home.devices if self._declared.home else ()

    def set_devices(self, devices: Iterable[Device]) -> None:
        """Replace an intent feature's devices, from the next call on. Nothing is reloaded."""
        if self._declared.home is None:
            raise InputError("only an intent feature has devices")
        self._declared.home.set_devices(devices)
        logic, digest = self._declared.logic, fingerprint(list(map(asdict, self.devices)))
        logic.spec = replace(logic.spec, parts={**logic.spec.parts, "devices": digest})

    def set_home(self, home: Mapping[str, Any]) -> None:
        """Replace a home feature's home, from the next call on. It is shaped like home.json."""
        if self._declared.set_home is None:
            raise InputError('only a feature of kind "home" has a home to set')
        self._declared.set_home(home)

    def warm(self) -> None:
        """Load everything now, so that no call has to wait for it."""
        self._opened().warm()

    def close(self) -> None:
        """Free the model and the connections. A later call opens them again."""
        if self._driver and self._driver.model:
            self._driver.model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Feature {self._declared.name!r} on {self._model_name}>"

    def _opened(self) -> Driver:
        with self._opening.value:
            if self._driver is None:
                self._driver = Driver(self._declared, self._model_name, self._model_folder)
            return self._driver


def check_seal(feature: Feature) -> None:
    seal.check(feature._declared, feature._opened().describe())


def declaration_of(feature: Feature) -> Declaration:
    """For evaluation: what was declared, on the model that this feature really has."""
    place = model_names.place(feature._model_name, feature._model_folder)
    in_use = feature._driver.model if feature._driver else None
    return replace(feature._declared, model=place, in_use=in_use)

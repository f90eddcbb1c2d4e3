"""The callable that a program holds. Evaluation goes through the same `run`."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from fullcount.core import limits
from fullcount.core.errors import InputError, ModelError
from fullcount.core.model import Call, Model, Request
from fullcount.core.outcome import Cause, Outcome
from fullcount.core.text import well_formed
from fullcount.features.loop import Logic, Mode
from fullcount.features.tools import ToolError, ToolUse
from fullcount.runtime import models
from fullcount.runtime.call_log import CallLog
from fullcount.runtime.imports import describe
from fullcount.runtime.tool_runner import run_tool

if TYPE_CHECKING:
    from fullcount.features.intent.catalog import Device

Translate = Callable[[str], str]
Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """A feature as its author declared it, before any model is opened."""

    logic: Logic
    name: str
    # Where its paths start from, and where its cases are looked for.
    folder: Path
    model: str
    needs_model: bool = False
    context: int = 4096
    repack: bool = False
    timeout_s: float = 60.0
    tool_timeout_s: float = 10.0
    # The language of texts that name none, and the translators by language.
    language: str | None = None
    to_english: Mapping[str, Translate] = field(default_factory=dict)
    from_english: Mapping[str, Translate] = field(default_factory=dict)
    encoders: tuple[str, ...] = ()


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
        self._opening = threading.Lock()

    def __call__(self, text: str, *, lang: str | None = None) -> Outcome:
        """`lang` picks a translator, where the feature has them."""
        if not isinstance(text, str):
            raise TypeError(f"a feature takes a str, not {type(text).__name__}")
        outcome = self._opened().run(text, lang=lang)
        if self._log:
            self._log.add(text, lang, outcome)
        return outcome

    async def acall(self, text: str, *, lang: str | None = None) -> Outcome:
        """The same call, on a worker thread."""
        import asyncio

        return await asyncio.to_thread(self, text, lang=lang)

    @property
    def devices(self) -> tuple["Device", ...]:
        return tuple(getattr(self._declared.logic, "devices", ()))

    def set_devices(self, devices: Iterable["Device"]) -> None:
        """Replace an intent feature's devices, from the next call on. Nothing is reloaded."""
        change = getattr(self._declared.logic, "set_devices", None)
        if change is None:
            raise InputError("only an intent feature has devices")
        change(devices)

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

    def _opened(self) -> "Driver":
        with self._opening:
            if self._driver is None:
                self._driver = Driver(self._declared, self._model_name, self._model_folder)
            return self._driver


def declaration_of(feature: Feature) -> tuple[Declaration, str, Path]:
    """For evaluation: what was declared, and the model that it runs on with its paths' folder."""
    return feature._declared, feature._model_name, feature._model_folder


class Driver:
    """Performs what a feature's logic asks for, on one model."""

    def __init__(self, declared: Declaration, model: str, folder: Path) -> None:
        self.declared = declared
        self.model: Model | None = models.open_model(
            model, folder, declared.context, declared.repack
        )
        if self.model is None and declared.needs_model:
            raise InputError(f'{declared.name} cannot answer with the model "none"; name a model')
        compact = bool(self.model and self.model.compact)
        self._modes = {fast: Mode(fast, bool(self.model), compact) for fast in (False, True)}

    def warm(self, *, fast: bool = True) -> None:
        if fast:
            self.declared.logic.fit()
        if self.model:
            self.model.prepare(self.declared.logic.prefix(self.model.compact))

    def warm_up(self, text: str, patience: float) -> None:
        """Have the model answer a first request, with `patience` times the usual time for it."""
        request = next(self.declared.logic.run(text, self._modes[False]))
        if self.model and isinstance(request, Request):
            # The cases will meet any fault again, and report it.
            with suppress(ModelError):
                self.model.reply(
                    request, Call(time.monotonic() + patience * self.declared.timeout_s)
                )

    def run(
        self, text: str, *, lang: str | None = None, fast: bool = True, case_id: str | None = None
    ) -> Outcome:
        """One whole call, timed."""
        began, declared = time.perf_counter(), self.declared
        if len(text) > limits.TEXT.most:
            return self._failed(text, "input", f"the text: {limits.TEXT.breach(len(text))}", began)
        text = well_formed(text)
        language = (lang or declared.language or "").lower().replace("_", "-")
        if translate := declared.to_english.get(language) or declared.to_english.get(language[:2]):
            try:
                text = translated(translate, text)
            except ToolError as error:
                return self._failed(text, "tool", str(error), began)
        outcome = self.perform(declared.logic.run(text, self._modes[fast]), case_id)
        # Nobody else holds it yet, and a copy would be a tenth of an instant call's cost.
        object.__setattr__(outcome, "ms", (time.perf_counter() - began) * 1000)
        return outcome

    def mode(self, fast: bool) -> Mode:
        return self._modes[fast]

    def perform(
        self, steps: Generator[Request | ToolUse, Any, Result], case_id: str | None
    ) -> Result:
        """Answer each request and run each tool, all within the feature's time-out."""
        deadline, turn = 0.0, 0
        try:
            step = next(steps)
            while True:
                result: Any
                if isinstance(step, Request) and self.model and not turn:
                    # Loading is no part of the time allowed, and failing to load is not a reply.
                    self.model.prepare(step.prefix)
                    deadline = time.monotonic() + self.declared.timeout_s
                try:
                    if isinstance(step, Request):
                        assert self.model is not None
                        result, turn = (
                            self.model.reply(step, Call(deadline, case_id, turn)),
                            turn + 1,
                        )
                    else:
                        left = deadline - time.monotonic()
                        result = run_tool(step, min(left, self.declared.tool_timeout_s))
                except (ModelError, ToolError) as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(result)
        except StopIteration as done:
            finished: Result = done.value
            return finished

    def _failed(self, text: str, cause: Cause, reason: str, began: float) -> Outcome:
        output, ms = self.declared.logic.fallback(text), (time.perf_counter() - began) * 1000
        return Outcome("failed", output, "fast", cause=cause, reason=reason, ms=ms)


def translated(translate: Translate, text: str) -> str:
    try:
        result = translate(text)
    except InputError:
        raise
    except Exception as error:
        raise ToolError(f"the translator failed: {describe(error)}") from error
    if not isinstance(result, str):
        raise ToolError(f"the translator gave a {type(result).__name__}, not text")
    return result

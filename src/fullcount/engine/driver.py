"""Make one call of a feature: answer its requests with a model, and run its tools."""

import threading
import time
from collections.abc import Callable, Generator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.errors import InputError, ModelError, RecordingError
from fullcount.core.forks import PerProcess
from fullcount.core.model import Call, Model, ModelInfo, Request
from fullcount.core.outcome import Cause, Outcome
from fullcount.core.text import well_formed
from fullcount.engine.declaration import Declaration, Translate
from fullcount.engine.imports import describe
from fullcount.engine.loop import Mode, with_fallback
from fullcount.engine.tools import ToolError, ToolUse, run_tool
from fullcount.language import pack
from fullcount.models import downloads
from fullcount.models import names as model_names
from fullcount.models.recorded import RecordedModel

Result = TypeVar("Result")

_NO_CONTEXT = Context()
# No case's text, so that nothing about a case is cached before it is timed.
WARM_UP_TEXT = "hello there"
# A server's first call also loads the model and reads the whole prompt.
_WARM_UP_PATIENCE = 5.0


class Driver:
    """Performs what a feature's logic asks for, on one model."""

    def __init__(self, declared: Declaration, model: str, folder: Path) -> None:
        self.declared = declared
        self.model: Model | None = declared.in_use
        if self.model is None or model != declared.model:
            self.model = model_names.open_model(model, folder, declared.context, declared.repack)
        if self.model is None and declared.needs_model:
            raise InputError(f'{declared.name} cannot answer with the model "none"; name a model')
        compact = bool(self.model and self.model.compact)
        job = self.model.job if isinstance(self.model, RecordedModel) else None
        self._modes = {fast: Mode(fast, bool(self.model), compact, job) for fast in (False, True)}
        self._is_tried, self._trying = self.model is None, PerProcess(threading.Lock)

    def describe(self) -> ModelInfo:
        """The model that really answers. An embedded one is loaded for this."""
        if self.model:
            return self.model.describe()
        return ModelInfo("none", "function" if self.declared.has_own_model else "none")

    def warm(self, *, fast: bool = True) -> None:
        encoders = self.declared.encoders if fast else ()
        downloads.fetch(encoders, [self.model.name] if self.model else [])
        if fast:
            self.declared.logic.fit()
        if self.model:
            self.model.prepare(self.declared.logic.prefix(self.model.compact))
        if fast:
            self._try_model()

    def warm_up(self) -> str | None:
        """Have the model answer a first request. Gives the reason if it did not."""
        request = next(self.declared.logic.run(WARM_UP_TEXT, _NO_CONTEXT, self._modes[False]), None)
        if self.model and isinstance(request, Request):
            deadline = time.monotonic() + _WARM_UP_PATIENCE * self.declared.timeout_s
            try:
                self.model.reply(request, Call(deadline))
            except ModelError as error:
                return str(error)
            self.model.prepare(request.prefix)
        return None

    def close(self, *, unload: bool = False) -> None:
        """With `unload`, a server is asked to free the model too. A borrowed one is left alone."""
        if self.model and self.model is not self.declared.in_use:
            self.model.close(unload=unload)

    def run(
        self,
        text: str,
        context: Context = _NO_CONTEXT,
        *,
        fast: bool = True,
        case_id: str | None = None,
    ) -> Outcome:
        """One whole call, timed."""
        if fast and not self._is_tried:
            self._try_model()
        self.declared.logic.prepare(self, self._modes[fast])
        began, declared = time.perf_counter(), self.declared
        language = (context.language or declared.language or "").lower().replace("_", "-")
        if len(text) > limits.TEXT.most:
            return self._failed(
                text, language, "input", f"the text: {limits.TEXT.breach(len(text))}", began
            )
        text = well_formed(text)
        if declared.to_english and (translate := self._translator(language)):
            try:
                text, language = translated(translate, text), "en"
            except ToolError as error:
                return self._failed(text, language, "tool", str(error), began)
        if language != (context.language or ""):
            context = replace(context, language=language)
        steps = declared.logic.run(text, context, self._modes[fast])
        outcome = self.perform(steps, case_id, context)
        # Nobody else holds it yet, and a copy would be a tenth of an instant call's cost.
        object.__setattr__(outcome, "ms", (time.perf_counter() - began) * 1000)
        return outcome

    def mode(self, fast: bool) -> Mode:
        return self._modes[fast]

    def perform(
        self,
        steps: Generator[Request | ToolUse, Any, Result],
        case_id: str | None,
        context: Context = _NO_CONTEXT,
        before_model: Callable[[], object] = lambda: None,
    ) -> Result:
        """Answer each request and run each tool, within the feature's time-out and the caller's."""
        deadline, turn = 0.0, 0
        try:
            step = next(steps)
            while True:
                result: Any
                if isinstance(step, Request) and self.model and not turn:
                    before_model()
                    # Loading is no part of the time allowed, and failing to load is not a reply.
                    self.model.prepare(step.prefix)
                    deadline = min(time.monotonic() + self.declared.timeout_s, context.deadline)
                try:
                    if isinstance(step, Request):
                        assert self.model is not None
                        call = Call(deadline, case_id, turn, context.abandoned)
                        result, turn = self.model.reply(step, call), turn + 1
                    else:
                        left = deadline - time.monotonic()
                        result = run_tool(step, min(left, self.declared.tool_timeout_s))
                except (ModelError, RecordingError, ToolError) as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(result)
        except StopIteration as done:
            finished: Result = done.value
            return finished

    def _translator(self, language: str) -> Translate | None:
        return next(filter(None, map(self.declared.to_english.get, pack.fallbacks(language))), None)

    def _try_model(self) -> None:
        with self._trying.value:
            if not self._is_tried:
                is_trusted = self.declared.logic.trusts(self)
                self._modes[True] = replace(self._modes[True], is_trusted=is_trusted)
                self._is_tried = True

    def _failed(self, text: str, language: str, cause: Cause, reason: str, began: float) -> Outcome:
        ms = (time.perf_counter() - began) * 1000
        outcome = Outcome("failed", None, "fast", cause=cause, reason=reason, ms=ms)
        outcome = with_fallback(outcome, lambda: self.declared.logic.fallback(text))
        return self.declared.logic.screened(text, language, outcome)


def check_model(declared: Declaration, place: str) -> ModelInfo:
    """What a server or a recording says of the model, which is left as it was."""
    driver = Driver(declared, place, Path())
    try:
        return driver.describe()
    finally:
        driver.close()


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

"""Any feature whose answer is a JSON object of a known shape."""

import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fullcount.core.case import Case
from fullcount.core.context import Context
from fullcount.core.errors import RejectedError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.forks import PerProcess
from fullcount.core.model import Json, Message, Prefix, Request
from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.engine import schemas
from fullcount.engine.fast import fields
from fullcount.engine.fast.store import FitStore
from fullcount.engine.loop import Logic, Mode, Steps, ask, with_fallback
from fullcount.kinds.structured import prompt as structured_prompt
from fullcount.kinds.structured.forms import Form

# The fast stage learns it as one more field. With tools, no real field has this name.
_FIRST_TOOL = "tool"


class StructuredLogic(Logic):
    """The fast stage narrows the model's schema to the values or the tool that it expects."""

    def __init__(self, form: Form, base: Spec, fits: FitStore | None = None) -> None:
        self._form, self._fits, self._examples = form, fits, base.examples
        properties = form.schema.get("properties", {})
        choices = {name: values for name, f in properties.items() if (values := schemas.options(f))}
        # The fields that have a list of values, with those values.
        self.choices, names = choices, list(choices)
        if form.policy.tools.tools:
            self._examples = tuple(map(_with_first_tool, base.examples))
            names.append(_FIRST_TOOL)
        self._learned = fields.learnable(names, self._examples) if fits else []
        self._required = set(form.schema.get("required", ()))
        self.works_alone = bool(self._learned) and self._required <= set(self._learned)
        self._stage: fields.Stage | None = None
        self._fitting = PerProcess(threading.Lock)
        self._open = Json(self._reply_schema({}) if form.with_schema else None)
        messages = structured_prompt.messages(form, self._shown(base), list(choices), self._as_shot)
        shown = structured_prompt.looked_up(form, base.examples, messages)
        self._policy = replace(form.policy, tools=replace(form.policy.tools, shown=shown))
        self._prefix = Prefix(messages, base.parts.get("examples", "") if self._learned else "")
        prompt = fingerprint([[message.content for message in messages], self._open.schema])
        self.spec = replace(
            base, parts={**base.parts, "prompt": prompt}, has_fast_stage=bool(self._learned)
        )

    def prefix(self, compact: bool) -> Prefix:
        return self._prefix

    def fallback(self, text: str) -> Any:
        return self._form.fallback(text)

    def fit(self) -> None:
        self._guesses("")

    def stage(self) -> fields.Stage:
        """The fast stage, fitted by its first use."""
        assert self._fits is not None
        encoder, form = self._fits.encoder(), self._form

        def fitted() -> fields.Stage:
            examples = [replace(case, text=self.spec.as_read(case.text)) for case in self._examples]
            return fields.fit(
                self._learned, examples, encoder, form.settings.precision, form.described
            )

        with self._fitting.value:
            if self._stage is None:
                key = [
                    self._learned,
                    self.spec.kind,
                    self.spec.parts["examples"],
                    form.settings.precision,
                ]
                self._stage = self._fits.remember(
                    [*key, encoder.fingerprint, form.described], fitted
                )
            return self._stage

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        text = self.spec.as_read(text)
        guesses = self._guesses(text) if mode.fast else {}
        own = {name: guess for name, guess in guesses.items() if name in self.choices}
        sure = {name for name, guess in own.items() if guess.sure}
        # A tool may know better than the text does, so with tools the model is always asked.
        settled = sure and self._required <= sure and not self._form.policy.tools.tools
        if settled or not mode.model:
            outcome = self._from_guesses(text, own)
            if outcome.ok or not mode.model:
                return outcome
            own = {}
        likely = {name: guess.likely for name, guess in own.items()}
        return (yield from self._asked(text, likely, self._first_tool(guesses)))

    def _asked(self, text: str, likely: Mapping[str, Sequence[Any]], tool: str | None) -> Steps:
        form, constraint = self._form, self._open
        if (likely or tool) and form.with_schema:
            constraint = Json(self._reply_schema(likely, tool), wider=self._open)
        said = Message("user", self._for_model(text))
        request = Request(self._prefix, (said,), constraint, form.settings.max_tokens)
        return ask(request, form.accept, lambda: form.fallback(text), self._policy)

    def _for_model(self, text: str) -> str:
        return text

    def _shown(self, base: Spec) -> Sequence[Case]:
        """The examples that the prompt's are chosen from."""
        return base.examples

    def _as_shot(self, text: str) -> str:
        return text

    def _first_tool(self, guesses: Mapping[str, fields.FieldGuess]) -> str | None:
        guess = guesses.get(_FIRST_TOOL) if self._form.policy.tools.tools else None
        return guess.ranked[0] if guess and guess.sure else None

    def _from_guesses(self, text: str, guesses: Mapping[str, fields.FieldGuess]) -> Outcome:
        form = self._form
        try:
            output = form.accept({n: guesses[n].ranked[0] for n in self.choices if n in guesses})
        except RejectedError as error:
            failed = Outcome("failed", None, "fast", cause="invalid", reason=str(error))
            return with_fallback(failed, lambda: form.fallback(text))
        chance = math.prod(guess.chances[0] for guess in guesses.values())
        return Outcome("answered", output, "fast", chance, all(g.sure for g in guesses.values()))

    def _guesses(self, text: str) -> dict[str, fields.FieldGuess]:
        if not (self._learned and self._fits):
            return {}
        return fields.guess(self.stage(), text, self._fits.encoder())

    def _reply_schema(
        self, likely: Mapping[str, Sequence[Any]], tool: str | None = None
    ) -> dict[str, Any]:
        """An answer or a tool call. One schema has to allow both, or no tool could be called."""
        answer, tools = dict(self._form.schema), self._form.policy.tools.tools
        if tool:
            return tools[tool].call_schema
        if likely:
            narrowed = {name: {"enum": list(values)} for name, values in likely.items()}
            answer["properties"] = {**answer["properties"], **narrowed}
        if not tools:
            return answer
        shelves = {str(key): answer.pop(key) for key in ("$defs", "definitions") if key in answer}
        return {"anyOf": [answer, *(one.call_schema for one in tools.values())], **shelves}


def _with_first_tool(case: Case) -> Case:
    calls = case.meta.get("tool_calls")
    return replace(
        case, expected={**case.expected, _FIRST_TOOL: calls[0]["tool"] if calls else None}
    )

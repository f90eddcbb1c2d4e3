"""Any feature whose answer is a JSON object of a known shape."""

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
from fullcount.engine.fast.calibration import LOWEST_FLOOR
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
        self.works_alone = bool(self._learned) and (
            self._required <= {*self._learned, *form.without_model("")}
        )
        self._heads: Sequence[fields.Head] | None = None
        self._fitting = PerProcess(threading.Lock)
        self._open = Json(self._reply_schema({}) if form.with_schema else None)
        messages = structured_prompt.messages(form, base.examples, list(choices))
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

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        form, constraint = self._form, self._open
        guesses = self._guesses(text) if mode.fast else {}
        tool = guesses.pop(_FIRST_TOOL, None) if form.policy.tools.tools else None
        sure = {name for name, guess in guesses.items() if guess.sure}
        # A tool may know better than the text does, so with tools the model is always asked.
        settled = sure and self._required <= sure and not form.policy.tools.tools
        if settled or not mode.model:
            outcome = self._from_guesses(text, guesses)
            if outcome.ok or not mode.model:
                return outcome
        elif guesses and form.with_schema:
            likely = {name: guess.likely for name, guess in guesses.items()}
            first = tool.likely[0] if tool and tool.sure else None
            constraint = Json(self._reply_schema(likely, first), wider=self._open)
        request = Request(self._prefix, (Message("user", text),), constraint, form.max_tokens)
        return (yield from ask(request, form.accept, lambda: form.fallback(text), form.policy))

    def _from_guesses(self, text: str, guesses: Mapping[str, fields.FieldGuess]) -> Outcome:
        form = self._form
        values = {**form.without_model(text), **{n: g.likely[0] for n, g in guesses.items()}}
        values |= {n: safe for n, safe in form.when_in_doubt.items() if _is_in_doubt(n, guesses)}
        try:
            output = form.accept({n: values[n] for n in form.schema["properties"] if n in values})
        except RejectedError as error:
            failed = Outcome("failed", None, "fast", cause="invalid", reason=str(error))
            return with_fallback(failed, lambda: form.fallback(text))
        score = min(guess.score for guess in guesses.values())
        return Outcome("answered", output, "fast", score, all(g.sure for g in guesses.values()))

    def _guesses(self, text: str) -> dict[str, fields.FieldGuess]:
        if not (self._learned and self._fits):
            return {}
        encoder, precision = self._fits.encoder(), self._form.precision
        with self._fitting.value:
            if self._heads is None:
                key = [self._learned, self.spec.parts["examples"], encoder.fingerprint, precision]
                self._heads = self._fits.remember(
                    key, lambda: fields.fit(self._learned, self._examples, encoder, precision)
                )
        return fields.guess(self._heads, text, encoder)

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


def _is_in_doubt(name: str, guesses: Mapping[str, fields.FieldGuess]) -> bool:
    """Whether the fast stage is unsure of this field, or finds the text like no example."""
    is_strange = any(guess.score < LOWEST_FLOOR for guess in guesses.values())
    return is_strange or (name in guesses and not guesses[name].sure)


def _with_first_tool(case: Case) -> Case:
    calls = case.meta.get("tool_calls")
    return replace(
        case, expected={**case.expected, _FIRST_TOOL: calls[0]["tool"] if calls else None}
    )

"""Any feature whose answer is a JSON object of a known shape."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fullcount.core.case import Case
from fullcount.core.fingerprint import canonical, fingerprint
from fullcount.core.model import Json, Message, Prefix, Request
from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.features import schemas
from fullcount.features.fast import fields
from fullcount.features.fast.source import Workshop
from fullcount.features.loop import Mode, Policy, Steps, ask
from fullcount.features.tools import RejectedError


@dataclass(frozen=True, kw_only=True)
class Form:
    """What is asked of the model, and what is done with its answer."""

    instructions: str
    schema: schemas.Schema
    # Gives the output for a decoded answer, or raises RejectedError.
    accept: Callable[[Any], Any]
    fallback: Callable[[str], Any]
    # With no model: values for the fields that the fast stage cannot learn.
    without_model: Callable[[str], Mapping[str, Any]] = lambda _: {}
    policy: Policy = field(default_factory=Policy)
    with_schema: bool = True
    max_tokens: int = 512
    shots: int = 12
    precision: float = 0.95


class StructuredLogic:
    """A field that the fast stage is sure of is pinned in the schema that the model gets."""

    def __init__(self, form: Form, base: Spec, workshop: Workshop | None = None) -> None:
        self._form, self._workshop, self._examples = form, workshop, base.examples
        properties = form.schema.get("properties", {})
        choices = {name: values for name, f in properties.items() if (values := schemas.options(f))}
        self._learned = fields.learnable(choices, base.examples) if workshop else []
        self._required = set(form.schema.get("required", ()))
        self.works_alone = bool(self._learned) and (
            self._required <= {*self._learned, *form.without_model("")}
        )
        self._heads: Sequence[fields.Head] | None = None
        self._fitting = threading.Lock()
        self._open = Json(self._reply_schema({}) if form.with_schema else None)
        messages = (Message("system", _system(form)), *_shots(form, base.examples, list(choices)))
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

    def run(self, text: str, mode: Mode) -> Steps:
        form = self._form
        guesses = self._guesses(text) if mode.fast else {}
        pins = {name: guess.value for name, guess in guesses.items() if guess.sure}
        # A tool may know better than the text does, so with tools the model is always asked.
        settled = pins and self._required <= pins.keys() and not form.policy.tools.tools
        if settled or not mode.model:
            values = {
                **form.without_model(text),
                **{n: guess.value for n, guess in guesses.items()},
            }
            score = min(guess.score for guess in guesses.values())
            try:
                output = form.accept(
                    {n: values[n] for n in form.schema["properties"] if n in values}
                )
                return Outcome("answered", output, "fast", score, sure=len(pins) == len(guesses))
            except RejectedError as error:
                if not mode.model:
                    return Outcome(
                        "failed", form.fallback(text), "fast", cause="invalid", reason=str(error)
                    )
                pins = {}
        pinned = (
            Json(self._reply_schema(pins), self._open) if pins and form.with_schema else self._open
        )
        request = Request(self._prefix, (Message("user", text),), pinned, form.max_tokens)
        return (yield from ask(request, form.accept, lambda: form.fallback(text), form.policy))

    def _guesses(self, text: str) -> dict[str, fields.FieldGuess]:
        if not (self._learned and self._workshop):
            return {}
        encoder, precision = self._workshop.encoder(), self._form.precision
        with self._fitting:
            if self._heads is None:
                self._heads = self._workshop.remember(
                    [
                        "fields",
                        self._learned,
                        self.spec.parts["examples"],
                        encoder.fingerprint,
                        precision,
                    ],
                    lambda: fields.fit(self._learned, self._examples, encoder, precision),
                )
        return fields.guess(self._heads, text, encoder)

    def _reply_schema(self, pins: Mapping[str, Any]) -> dict[str, Any]:
        """An answer or a tool call. One schema has to allow both, or no tool could be called."""
        answer = dict(self._form.schema)
        if pins:
            answer["properties"] = {
                **answer["properties"],
                **{n: {"enum": [v]} for n, v in pins.items()},
            }
        calls = [tool.call_schema for tool in self._form.policy.tools.tools.values()]
        if not calls:
            return answer
        shelves: dict[str, Any] = {
            key: answer.pop(key) for key in ("$defs", "definitions") if key in answer
        }
        return {"anyOf": [answer, *calls], **shelves}


def _system(form: Form) -> str:
    parts = [
        form.instructions.strip(),
        f"Reply with one JSON object and nothing else. Its keys:\n{schemas.described(form.schema)}",
    ]
    if tools := form.policy.tools.tools:
        usage = "\n".join(tool.usage for tool in tools.values())
        parts.append(
            f"If you need a fact first, reply with a tool call instead. The tools:\n{usage}"
        )
    return "\n\n".join(filter(None, parts))


def _shots(form: Form, examples: Sequence[Case], labelled: Sequence[str]) -> list[Message]:
    """Whole answers as turns: any that show a tool, then one of each label in turn."""
    seen, ranked = Counter[str](), []
    for at, case in enumerate(examples):
        try:
            form.accept(case.expected)
        except RejectedError:
            continue
        kind = canonical(
            [case.expected.get(name) for name in labelled if name in case.expected][:1]
        )
        seen[kind] += 1
        ranked.append((seen[kind] * (not case.meta.get("tool_calls")), at, case))
    turns = []
    # Shuffled by a hash, since a small model copies the pattern of the last few.
    for _, _, case in sorted(sorted(ranked)[: form.shots], key=lambda r: fingerprint(r[2].text)):
        turns.append(Message("user", case.text))
        for call in case.meta.get("tool_calls", ()):
            asked = {"tool": call["tool"], "arguments": call["arguments"]}
            turns += [
                Message("assistant", _line(asked)),
                Message("tool", _line(call["result"]), call["tool"]),
            ]
        order = [
            name for name in form.schema.get("properties", case.expected) if name in case.expected
        ]
        turns.append(Message("assistant", _line({name: case.expected[name] for name in order})))
    return turns


def _line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

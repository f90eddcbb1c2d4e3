"""Route a ticket: the fast stage decides, a doubt goes to a person, and a model may only help."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from fullcount.core.case import Case
from fullcount.core.context import Context
from fullcount.core.errors import RejectedError
from fullcount.core.model import Json, Message, Request
from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.core.text import subject
from fullcount.engine.fast import promise
from fullcount.engine.fast.fields import FieldGuess, learnable
from fullcount.engine.fast.store import FitStore
from fullcount.engine.loop import Mode, Performer, Policy, Steps, ask
from fullcount.engine.tools import closed_object
from fullcount.kinds.structured.forms import Form
from fullcount.kinds.structured.logic import StructuredLogic
from fullcount.kinds.triage import handover, trial
from fullcount.kinds.triage.cleaning import cleaned
from fullcount.kinds.triage.summaries import Summaries
from fullcount.models import cache

# Text takes at least this many bytes a token, unless it is mostly digits.
_BYTES_A_TOKEN = 2
# A dozen longer examples would leave the context little room for the ticket.
_SHOT_BYTES = 400
_MADE_SHOTS = 4


@dataclass(frozen=True, kw_only=True)
class TriageSpec(Spec):
    precision: float
    # How many more examples it needs before that can be promised. None if no number would do.
    examples_lacking: int | None


class TriageLogic(StructuredLogic):
    """With too few examples to promise a precision, it is a plain structured feature."""

    spec: TriageSpec

    def __init__(
        self, form: Form, base: Spec, fits: FitStore, *, context: int, has_rules: bool
    ) -> None:
        """`has_rules` is whether instructions tell a model what is urgent or needs a person."""
        labelled = {case.text for case in base.examples if "category" in case.expected}
        is_learned = bool(learnable(["category"], base.examples))
        needed = promise.examples_needed(form.settings.precision)
        spec = TriageSpec(
            **vars(replace(base, cleaning=cleaned)),
            precision=form.settings.precision,
            examples_lacking=needed and max(needed - len(labelled), int(not is_learned)),
        )
        self._is_promised, self._has_rules = spec.examples_lacking == 0, has_rules
        super().__init__(form, spec, fits)
        self.works_alone = is_learned
        prompt = sum(len(message.content.encode()) for message in self._prefix.messages)
        room = _BYTES_A_TOKEN * (context - form.settings.max_tokens) - prompt * 2 // 3
        self._room = max(room, _SHOT_BYTES)
        self._summaries = Summaries(message.content for message in self._prefix.messages[1:])

    def fitted(self) -> dict[str, float]:
        """The bar, or where there is none, the highest precision that would have one."""
        if not self._is_promised:
            return {}
        if self._bar <= 1:
            return {"bar": self._bar}
        lower = (share / 100 for share in range(round(100 * self.spec.precision), 49, -1))
        shown = (one for one in lower if handover.bar(self.stage(), self._scored, one) <= 1)
        return {"highest_precision": next(shown, 0.0)}

    def trusts(self, performer: Performer) -> bool:
        if not self._is_promised:
            return False
        info = performer.describe()
        if info.engine == "replay":
            # Its replies were held to the categories that the live model was allowed.
            return True
        stage = self.stage()
        at = [head.name for head in stage.heads].index("category")
        calls = trial.close_calls(stage.heads[at], stage.tried[at], self._examples)
        return trial.is_passed(calls, partial(self._tried, performer, info.digest))

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        if not mode.fast or not self._is_promised:
            return (yield from super().run(text, context, mode))
        ticket = cleaned(text)
        guesses = self._guesses(ticket)
        alone = self._from_guesses(ticket, guesses)
        if not mode.model:
            return alone
        allowed = self._allowed(guesses, alone, mode)
        outcome = yield from self._asked(ticket, allowed, self._first_tool(guesses))
        if outcome.ok:
            return self._weighed(alone, outcome, allowed, guesses["category"])
        # Whatever the model might have seen in it, a person now has to.
        needs_human = alone.output["needs_human"] or "needs_human" not in allowed
        output = {**alone.output, "needs_human": needs_human}
        if outcome.cause in ("outage", "tool"):
            return replace(outcome, output=output | {"needs_human": True}, sure=alone.sure)
        return replace(alone, output=output, exchanges=outcome.exchanges, reason=outcome.reason)

    def _asked(self, text: str, likely: Mapping[str, Sequence[Any]], tool: str | None) -> Steps:
        """A summary that is not of this ticket gives way to the ticket's opening."""
        outcome = yield from super()._asked(text, likely, tool)
        looked_up = [str(one.tool["result"]) for one in outcome.exchanges if one.tool]
        source = "\n".join([text, *looked_up])
        if not outcome.ok or self._summaries.is_faithful(outcome.output["summary"], source):
            return outcome
        return replace(outcome, output=outcome.output | {"summary": self.fallback(text)["summary"]})

    def _for_model(self, text: str) -> str:
        return _shortened(text, self._room)

    def _shown(self, base: Spec) -> Sequence[Case]:
        """With no summaries to go by, a small model answers the ticket, or makes one up.

        So it is shown a few tickets with their own openings as summaries.
        """
        has_summaries = any("summary" in case.expected for case in base.examples)
        if has_summaries or self._has_rules or not self._is_promised:
            return base.examples
        one_each = {case.expected.get("category"): case for case in base.examples}
        return [
            replace(case, expected=self._with_opening(case))
            for category, case in list(one_each.items())[:_MADE_SHOTS]
            if category
        ]

    def _with_opening(self, case: Case) -> dict[str, Any]:
        most = self._form.schema["properties"]["summary"]["maxLength"]
        opening = " ".join(subject(cleaned(case.text)).split())
        summary = opening if len(opening) <= most else opening[:most].rsplit(" ", 1)[0]
        return {"priority": 1, "needs_human": False, **case.expected, "summary": summary}

    def _as_shot(self, text: str) -> str:
        return _shortened(cleaned(text), _SHOT_BYTES)

    def _from_guesses(self, text: str, guesses: Mapping[str, FieldGuess]) -> Outcome:
        best = {name: guess.ranked[0] for name, guess in guesses.items() if name in self.choices}
        category, chance = guesses["category"], handover.confidence(guesses, self._scored)
        if self._is_promised:
            is_sure = chance >= self._bar and not category.is_unusual
        else:
            is_sure = all(guess.sure for name, guess in guesses.items() if name in self._scored)
        needs_human = not is_sure or best.get("needs_human", False)
        output = {**self._form.fallback(text), **best, "needs_human": needs_human}
        return Outcome("answered", output, "fast", chance, is_sure)

    @cached_property
    def _scored(self) -> set[str]:
        return {"category", "needs_human", *self.spec.scored}

    @cached_property
    def _bar(self) -> float:
        return handover.bar(self.stage(), self._scored, self.spec.precision)

    def _allowed(
        self, guesses: Mapping[str, FieldGuess], alone: Outcome, mode: Mode
    ) -> dict[str, list[Any]]:
        """The values that the model may give. It is free in any field that is not among these."""
        allowed = {name: [alone.output[name]] for name in self.choices if name in guesses}
        if mode.is_trusted and not alone.sure:
            allowed["category"] = trial.close(
                guesses["category"].ranked, guesses["category"].chances
            )
        knows_more = self._form.policy.tools.tools or (
            self._has_rules and "needs_human" not in guesses
        )
        if knows_more and not alone.output["needs_human"]:
            allowed.pop("needs_human", None)
        else:
            allowed["needs_human"] = [alone.output["needs_human"]]
        return allowed

    def _weighed(
        self, alone: Outcome, asked: Outcome, allowed: Mapping[str, list[Any]], category: FieldGuess
    ) -> Outcome:
        """A retry, a tool's result or a server may have let the model stray from `allowed`."""
        strayed = {n: values[0] for n, values in allowed.items() if asked.output[n] not in values}
        output = asked.output | strayed
        if not self._has_rules:
            # Nothing has told the model what is urgent here.
            output["priority"] = alone.output["priority"]
        share = category.chances[category.ranked.index(output["category"])] / category.chances[0]
        chance = (alone.confidence or 0) * share
        return replace(asked, output=output, confidence=chance, sure=alone.sure)

    def _tried(self, performer: Performer, digest: str | None, call: trial.CloseCall) -> str | None:
        """A model that has a digest is asked about each close call only once, ever."""
        key = ["close call", digest, self.spec.parts["prompt"], call.text, sorted(call.options)]
        if digest and (known := cache.recall(key)) in call.options:
            return str(known)
        schema = closed_object({"category": {"type": "string", "enum": list(call.options)}})
        constraint = Json(schema if self._form.with_schema else None)
        said = Message("user", self._for_model(cleaned(call.text)))
        request = Request(self._prefix, (said,), constraint, self._form.settings.max_tokens)

        def accept(reply: Mapping[str, Any]) -> Any:
            if reply.get("category") not in call.options:
                raise RejectedError("the category is not in the close call")
            return reply["category"]

        steps = ask(request, accept, lambda: call.options[0], Policy(attempts=1))
        outcome = performer.perform(steps, None)
        if outcome.cause in ("outage", "deadline"):
            return None
        if digest:
            cache.note(key, outcome.output)
        return str(outcome.output)


def _shortened(text: str, most_bytes: int) -> str:
    """A text that is too long loses its middle."""
    data, end = text.encode(errors="replace"), most_bytes // 4
    if len(data) <= most_bytes:
        return text
    return (data[: most_bytes - end] + b"\n[...]\n" + data[-end:]).decode(errors="ignore")

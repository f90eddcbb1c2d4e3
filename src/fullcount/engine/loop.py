"""The one way that a model is asked: validate, retry with the error, run tools, fall back."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from fullcount.core import strict_json
from fullcount.core.context import Context
from fullcount.core.errors import DeadlineError, ModelError, OutageError, RejectedError
from fullcount.core.model import Choice, Json, Message, ModelInfo, Prefix, Reply, Request
from fullcount.core.outcome import Cause, Exchange, Outcome, Status
from fullcount.core.spec import Spec
from fullcount.core.text import clip
from fullcount.engine.imports import describe
from fullcount.engine.tools import Toolbox, ToolError, ToolUse

# The driver sends a Reply for a Request and the result for a ToolUse, or throws in the error.
Steps = Generator[Request | ToolUse, Any, Outcome]

_FENCE = re.compile(r"```[A-Za-z]*[^\S\n]*\n(.*)```", re.DOTALL)
_MOST_REASON_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class Mode:
    """Which stages a call may use, and whether the model takes the short encodings."""

    fast: bool
    model: bool
    compact: bool
    # For a recording: the job that its model had, where a kind gives a model more than one.
    recorded_job: str | None = None
    # Whether the model has shown that it can better the fast stage, where a kind puts that to it.
    is_trusted: bool = False


class Performer(Protocol):
    """The driver, as a feature's logic sees it."""

    def describe(self) -> ModelInfo: ...

    def perform(self, steps: Steps, case_id: str | None) -> Outcome: ...


class Logic(ABC):
    """A feature's decisions. They do no I/O: the driver performs each step that `run` yields."""

    spec: Spec

    @abstractmethod
    def run(self, text: str, context: Context, mode: Mode) -> Steps: ...

    def prefix(self, compact: bool) -> Prefix:
        """The messages that open every request, which a model reads ahead of the first call."""
        return Prefix(())

    def fit(self) -> None:  # noqa: B027
        """Make the fast stage ready, if there is one."""

    def prepare(self, performer: Performer, mode: Mode) -> None:  # noqa: B027
        """Ask the model what every call needs to know. That is no part of a call's time."""

    def trusts(self, performer: Performer) -> bool:
        """Try the model on the examples, once. The answer is each later call's `is_trusted`."""
        return False

    def fitted(self) -> dict[str, float]:
        """What a run should record of the fit, by name."""
        return {}

    def screened(self, text: str, language: str | None, outcome: Outcome) -> Outcome:
        """The outcome, with `redacted` set if the text must stay out of logs and pages."""
        return outcome

    def fallback(self, text: str) -> Any:
        """The output when there is no answer."""
        return None


@dataclass(frozen=True, slots=True)
class Policy:
    attempts: int = 2
    tools: Toolbox = field(default_factory=Toolbox)


def ask(
    request: Request, accept: Callable[[Any], Any], fallback: Callable[[], Any], policy: Policy
) -> Steps:
    """Ask until `accept` takes a decoded reply. It returns the output or raises RejectedError."""
    exchanges, results = list[Exchange](), list[Any]()
    attempts = tool_calls = 0
    text = request.messages[-1].content

    def give_up(status: Status, cause: Cause, reason: str) -> Outcome:
        outcome = Outcome(
            status, None, "model", attempts=attempts, tool_calls=tool_calls,
            exchanges=tuple(exchanges), cause=cause, reason=reason,
        )  # fmt: skip
        return with_fallback(outcome, fallback)

    while True:
        try:
            reply: Reply = yield request
        except DeadlineError as error:
            return give_up("fell_back", "deadline", str(error))
        except ModelError as error:
            cause: Cause = "outage" if isinstance(error, OutageError) else "model"
            failed = give_up("failed", cause, str(error))
            return replace(failed, discreet_reason=error.discreet) if error.said else failed

        exchange = Exchange(request, reply, decodes=False)
        try:
            value, as_it_came = _decode(request, reply)
            exchange = Exchange(request, reply, as_it_came)
            if not policy.tools.is_call(value):
                output = accept(value)
                policy.tools.check_answer(value, [text, *results])
                return Outcome(
                    "answered", output, "model", reply.probability, attempts=attempts + 1,
                    tool_calls=tool_calls, exchanges=(*exchanges, exchange),
                )  # fmt: skip
            if tool_calls >= policy.tools.budget:
                reason = f"the model asked for a tool past the budget of {tool_calls} calls"
                exchanges.append(replace(exchange, rejection=reason))
                return give_up("fell_back", "budget", reason)
            use = policy.tools.check(value)
        except RejectedError as rejection:
            attempts, reason = attempts + 1, clip(str(rejection), _MOST_REASON_CHARACTERS)
            exchanges.append(replace(exchange, rejection=reason))
            if attempts >= policy.attempts:
                return give_up("fell_back", "invalid", reason)
            # The text is repeated so that it stays in the last user message.
            follow_up = Message(
                "user", f"That reply was rejected: {reason}. Reply again to:\n{text}"
            )
        else:
            tool_calls += 1
            ran = {"name": use.tool.name, "arguments": value["arguments"]}
            try:
                result = yield use
            except ToolError as error:
                exchanges.append(replace(exchange, tool={**ran, "error": str(error)}))
                return give_up("failed", "tool", str(error))
            exchanges.append(replace(exchange, tool={**ran, "result": result}))
            results.append(result)
            follow_up = Message("tool", json.dumps(result, ensure_ascii=False), use.tool.name)
        said = Message("assistant", request.start + (reply.text or ""))
        request = replace(request, messages=(*request.messages, said, follow_up))
        if isinstance(request.constraint, Json) and request.constraint.wider:
            # The fast stage saw neither a tool's result nor the reason for a rejection.
            request = replace(request, constraint=request.constraint.wider)


def with_fallback(outcome: Outcome, fallback: Callable[[], Any]) -> Outcome:
    """Give a call that has no answer its fallback. That may be a user's function, and raise."""
    try:
        return replace(outcome, output=fallback())
    except (Exception, SystemExit) as error:
        cause = outcome.cause if outcome.status == "failed" else "crash"
        reason = f"{outcome.reason}; then the fallback raised {describe(error)}"
        return replace(outcome, status="failed", cause=cause, reason=reason)


def _decode(request: Request, reply: Reply) -> tuple[Any, bool]:
    """A reply's value, and whether it was there without unwrapping. Nothing is repaired."""
    if reply.text is None:
        raise RejectedError("the reply holds no text")
    text, constraint = reply.text.strip(), request.constraint
    if isinstance(constraint, Choice):
        if reply.text not in constraint.options:
            raise RejectedError(f'"{text}" is not one of the choices')
        return reply.text, True
    fence = _FENCE.fullmatch(text)
    try:
        value = strict_json.loads(fence.group(1).strip() if fence else text)
    except ValueError as error:
        if not reply.finished:
            raise RejectedError(
                f"the reply was cut off at {request.max_tokens} tokens, before it was valid JSON"
            ) from error
        raise RejectedError(f"the reply is not valid JSON ({error})") from error
    if not isinstance(value, dict):
        raise RejectedError("the reply must be one JSON object")
    return value, fence is None

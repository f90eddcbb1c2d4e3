"""What one call of a feature gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal

from fullcount.core.model import Reply, Request

Status = Literal["answered", "fell_back", "failed"]
Stage = Literal["fast", "model", "function"]
Cause = Literal["invalid", "budget", "deadline", "outage", "model", "tool", "input", "crash"]
HIDDEN = "[hidden]"


@dataclass(frozen=True, slots=True)
class Exchange:
    """A request, the raw reply, and why the reply was rejected if it was."""

    request: Request
    reply: Reply
    # Whether the reply parsed just as it came, before any unwrapping.
    decodes: bool
    rejection: str | None = None
    # For a tool call that ran: its name, arguments and result.
    tool: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of one call.

    `status` is "answered", "fell_back" (the model gave nothing usable in time) or "failed" (an
    outage, a tool's fault, or text past a limit). Unless it is "answered", `output` is the
    feature's fallback, and `cause` and `reason` say why.
    """

    status: Status
    output: Any
    stage: Stage
    confidence: float | None = None
    # False where the fast stage was unsure, whether or not a model then answered.
    sure: bool = True
    attempts: int = 0
    tool_calls: int = 0
    exchanges: tuple[Exchange, ...] = ()
    cause: Cause | None = None
    reason: str | None = None
    ms: float = 0.0
    # Where `reason` quotes a server, which may repeat the text: the reason without its words.
    discreet_reason: str | None = None
    # Set where the text may hold a secret: what a log or a page may keep in place of this.
    redacted: "Outcome | None" = None

    def kept(self, text: str) -> tuple[str, "Outcome"]:
        """The call's text and outcome, as they may be recorded or shown to someone else."""
        return (HIDDEN, replace(self.redacted, ms=self.ms)) if self.redacted else (text, self)

    @property
    def ok(self) -> bool:
        return self.status == "answered"

    @property
    def fallback(self) -> bool:
        return self.status == "fell_back"

    @property
    def intent(self) -> str | None:
        """An intent feature's answer, or None if it gave none."""
        return self.output.get("intent") if isinstance(self.output, dict) else None

    @property
    def params(self) -> dict[str, Any]:
        return dict(self.output.get("params") or {}) if isinstance(self.output, dict) else {}

    @property
    def replies(self) -> tuple[str | None, ...]:
        """The model's raw replies, in order."""
        return tuple(exchange.reply.text for exchange in self.exchanges)

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "output": jsonable(self.output),
            "stage": self.stage,
            "confidence": self.confidence,
            "sure": self.sure,
            "fallback": self.fallback,
            "attempts": self.attempts,
            "tool_calls": self.tool_calls,
            "cause": self.cause,
            "reason": self.reason,
            "ms": round(self.ms, 3),
            "replies": list(self.replies),
        }


def jsonable(value: Any) -> Any:
    """`value` as plain JSON data. It may hold pydantic models, dataclasses, enums or dates."""
    kind = type(value)
    if value is None or kind is str or kind is int or kind is bool:
        return value
    if kind is float:
        return value if value - value == 0 else None
    if kind is Decimal:
        return jsonable(float(value))
    if kind is dict:
        return {str(key): jsonable(item) for key, item in value.items()}
    if kind is list:
        return [jsonable(item) for item in value]

    from pydantic_core import to_jsonable_python

    return jsonable(to_jsonable_python(value, by_alias=True, fallback=_unknown_to_json))


def _unknown_to_json(value: Any) -> Any:
    # NumPy's arrays and scalars, which classifiers often return.
    return value.tolist() if hasattr(value, "tolist") else repr(value)

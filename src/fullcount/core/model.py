"""What a feature may ask of a language model, and what comes back."""

import json
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

from fullcount.core.fingerprint import fingerprint

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    content: str
    name: str | None = None

    def to_json(self) -> dict[str, str]:
        named = {"name": self.name} if self.name else {}
        return {"role": self.role, "content": self.content, **named}

    def as_chat(self) -> dict[str, str]:
        """The message for any chat template. Many know no tool role, or drop it in silence."""
        if self.role == "tool":
            return {"role": "user", "content": f"Result of {self.name}: {self.content}"}
        return {"role": self.role, "content": self.content}


@dataclass(frozen=True)
class Prefix:
    """The messages that open every call of a feature, so that an engine can keep their state.

    `basis` fingerprints what the fast stage's hints are worked out from. It stands in for them in
    a request's key, because their last digits differ from one processor to the next.
    """

    messages: tuple[Message, ...]
    basis: str = ""
    # Whether the turns are a list of worked examples, each a line and its short answer. An
    # engine may then leave out the chat markup, which is half the tokens of a short text.
    is_list: bool = False

    @classmethod
    def of(cls, instructions: str, examples: Iterable[tuple[str, object]]) -> "Prefix":
        """Each example is a question and its answer, which is shown as JSON."""
        turns = [Message("system", instructions)]
        for question, answer in examples:
            reply = json.dumps(answer, ensure_ascii=False)
            turns += [Message("user", question), Message("assistant", reply)]
        return cls(tuple(turns))

    @cached_property
    def digest(self) -> str:
        return fingerprint([[message.to_json() for message in self.messages], self.basis])


@dataclass(frozen=True)
class Json:
    """The reply is JSON that fits `schema`, or any JSON object if that is None.

    A schema narrowed by the fast stage names the one that it came from as `wider`.
    """

    schema: Mapping[str, Any] | None
    wider: "Json | None" = None

    @cached_property
    def digest(self) -> str:
        return self.wider.digest if self.wider else fingerprint(["json", self.schema])


@dataclass(frozen=True)
class Choice:
    """The reply is one of the options.

    Each has a prior, which is added to its log-probability; minus infinity rules it out.
    """

    options: Mapping[str, float]

    @cached_property
    def digest(self) -> str:
        return fingerprint(["choice", sorted(self.options)])


Constraint = Json | Choice


@dataclass(frozen=True, slots=True)
class Request:
    """One turn of a conversation. `start` is text that the reply continues."""

    prefix: Prefix
    messages: tuple[Message, ...]
    constraint: Constraint
    max_tokens: int
    start: str = ""
    # The text as it was said, where the last message rewords it. No model sees it.
    original: str | None = None

    @property
    def conversation(self) -> tuple[Message, ...]:
        return self.prefix.messages + self.messages

    @property
    def key(self) -> str:
        """What a recording of this request is filed under."""
        turns = [[message.role, message.content, message.name] for message in self.messages]
        parts = [self.prefix.digest, turns, self.constraint.digest, self.max_tokens, self.start]
        return fingerprint(parts)


@dataclass(frozen=True, slots=True)
class Reply:
    """A raw reply. `text` is None where the model gave none."""

    text: str | None
    finished: bool = True
    prompt_tokens: int | None = None
    written_tokens: int | None = None
    # The name that a server gave, where it is not the one asked for.
    answered_as: str | None = None
    # For a Choice: the chosen option's share of the probability.
    probability: float | None = None
    # For a recorded reply: whether it was found by its text, and so may answer another prompt.
    found_by_text: bool = False


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """The model that really answers. What an adapter cannot find out stays None."""

    name: str
    engine: str
    digest: str | None = None
    parameters: int | None = None
    size_bytes: int | None = None
    quantisation: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Call:
    """The call that a request belongs to. `deadline` is on the `time.monotonic` clock."""

    deadline: float
    # Recordings that people write are looked up by these two. No model sees them.
    case_id: str | None = None
    turn: int = 0
    abandoned: threading.Event | None = None

    @property
    def is_abandoned(self) -> bool:
        return bool(self.abandoned and self.abandoned.is_set())

    @property
    def is_over(self) -> bool:
        """Whether nobody is waiting for the reply any more."""
        return self.is_abandoned or time.monotonic() > self.deadline


class Model(Protocol):
    """A language model. `reply` is safe to call from several threads."""

    name: str
    # Whether it enforces Choice and `start`, which make for shorter replies.
    compact: bool

    def describe(self) -> ModelInfo:
        """Load the model, or check that its server has it."""

    def prepare(self, prefix: Prefix) -> None:
        """Do ahead of the first call whatever takes longer than a call may."""

    def reply(self, request: Request, call: Call) -> Reply:
        """Answer, or raise a ModelError. A constraint is enforced or refused, never dropped."""

    def close(self, *, unload: bool = False) -> None:
        """Free what this process holds. With `unload`, ask a server to free the model too."""

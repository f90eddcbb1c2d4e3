"""What the HTTP routes take and give. The OpenAPI description is made from these."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.outcome import Cause, Stage, Status

_Name = Annotated[str, Meta(max_length=limits.NAME.most)]
_Text = Annotated[str, Meta(extra_json_schema={"maxLength": limits.TEXT.most})]


class CallRequest(Struct, forbid_unknown_fields=True):
    """A text. `area` is the speaker's room, and calls that share a `conversation` follow on."""

    text: _Text
    lang: _Name | None = None
    area: _Name | None = None
    conversation: _Name | None = None

    def context(self) -> Context:
        return Context(language=self.lang, area=self.area, conversation=self.conversation)


class CallReply(Struct):
    """Unless `status` is "answered", `output` is the fallback, and `cause` and `reason` say why."""

    status: Status
    output: Any
    stage: Stage
    confidence: float | None
    sure: bool
    fallback: bool
    attempts: int
    tool_calls: int
    cause: Cause | None
    reason: str | None
    ms: float
    replies: list[str | None]


class ParseRequest(Struct):
    """Rasa's request."""

    text: _Text
    message_id: str | None = None
    token: str | None = None


class RasaIntent(Struct):
    name: str
    confidence: float


class RasaEntity(Struct):
    entity: str
    value: Any
    start: int
    end: int
    extractor: str = "fullcount"


class ParseReply(Struct):
    """Rasa's reply. A param that no words state has no place in `entities`; `params` has all."""

    text: str
    intent: RasaIntent
    intent_ranking: list[RasaIntent]
    entities: list[RasaEntity]
    params: dict[str, Any]


class RasaError(Struct):
    version: str
    status: str
    reason: str
    message: str
    code: int


class Health(Struct, omit_defaults=True):
    """`status` is "loading", "ready" or "stalled". `home_assistant` is there if one is followed:
    "connecting", "up", "down", "refused" (the token) or "unreadable" (the house).
    `fingerprint` is the served feature's, and `sealed` says that it is held to a seal."""

    status: str
    home_assistant: str | None = None
    fingerprint: str | None = None
    sealed: bool = False


class Problem(Struct):
    cause: str
    message: str


class ErrorReply(Struct):
    error: Problem


class CorrectionRequest(Struct, forbid_unknown_fields=True):
    """A text and its right answer: as a line of examples.jsonl has it, or as the page's form gives
    it, with a label and values for each command. Without `saves`, it is only tried."""

    text: Annotated[str, Meta(min_length=1, max_length=limits.TEXT.most)]
    expected: dict[str, Any] | list[tuple[str, dict[str, Any]]]
    lang: _Name | None = None
    area: _Name | None = None
    earlier: Annotated[tuple[_Text, ...], Meta(max_length=limits.EARLIER.most)] = ()
    saves: bool = True

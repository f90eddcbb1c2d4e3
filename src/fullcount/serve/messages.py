"""What the HTTP routes take and give, and the OpenAPI description that is made from that."""

from typing import Annotated, Any

from msgspec import Meta, Struct, json

from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.outcome import Cause, Stage, Status
from fullcount.core.version import __version__

Name = Annotated[str, Meta(max_length=limits.NAME.most)]
Text = Annotated[str, Meta(extra_json_schema={"maxLength": limits.TEXT.most})]
_ERRORS = {
    "400": "The body is not what the route takes.",
    "401": "The token is missing or wrong.",
    "403": "The call comes from another site, or under another host name.",
    "404": "The feature is not of a kind that this route serves.",
    "408": "The body came too slowly.",
    "413": "The body or the text is past its limit.",
    "503": "The feature is loading, or too busy, or its model is down. See Retry-After.",
}
_HEALTH = {
    "200": "The models are loaded and warm.",
    "503": "They are loading, or calls are stalled.",
}


class CallRequest(Struct, forbid_unknown_fields=True):
    """A text. `area` is the speaker's room, and calls that share a `conversation` follow on."""

    text: Text
    lang: Name | None = None
    area: Name | None = None
    conversation: Name | None = None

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

    text: Text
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


def description(*, has_token: bool) -> dict[str, Any]:
    """In OpenAPI, of the routes that programs call."""
    shapes = CallRequest, CallReply, ParseRequest, ParseReply, RasaError, Health, ErrorReply
    references, schemas = json.schema_components(shapes, ref_template="#/components/schemas/{name}")

    def content(shape: type) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": references[shapes.index(shape)]}}}

    def responses(shape: type, described: dict[str, str]) -> dict[str, Any]:
        return {code: {"description": about, **content(shape)} for code, about in described.items()}

    def post(summary: str, request: type, reply: type, error: type) -> dict[str, Any]:
        body = {"required": True, **content(request)}
        answers = responses(reply, {"200": "The answer."}) | responses(error, _ERRORS)
        return {"post": {"summary": summary, "requestBody": body, "responses": answers}}

    text = {"text/plain": {"schema": {"type": "string"}}}
    metrics = {"200": {"description": "Prometheus text.", "content": text}}
    metrics |= responses(ErrorReply, {code: _ERRORS[code] for code in ("401", "403")})
    health = {"summary": "Whether it is ready.", "responses": responses(Health, _HEALTH)}
    as_rasa = "Call an intent feature as Rasa is called."
    return {
        "openapi": "3.1.0",
        "info": {"title": "fullcount", "version": __version__},
        "paths": {
            "/v1/call": post("Call the feature.", CallRequest, CallReply, ErrorReply),
            "/model/parse": post(as_rasa, ParseRequest, ParseReply, RasaError),
            "/health": {"get": {**health, "security": []}},
            "/metrics": {"get": {"summary": "Counts and times.", "responses": metrics}},
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if has_token else [],
    }

"""The OpenAPI description of the routes that programs call."""

from typing import Any

import msgspec

from fullcount.core.version import __version__
from fullcount.serve import messages

_ERRORS = {
    "400": "The body is not what the route takes.",
    "401": "The token is missing or wrong.",
    "403": "The call comes from another site, or under another host name.",
    "404": "The feature is not of a kind that this route serves.",
    "408": "The body came too slowly.",
    "413": "The body or the text is past its limit.",
    "503": "The feature is loading, or too busy, or its model is down. See Retry-After.",
}
_SHAPES = (
    messages.CallRequest, messages.CallReply, messages.ParseRequest, messages.ParseReply,
    messages.RasaError, messages.Health, messages.ErrorReply,
)  # fmt: skip


def description(*, has_token: bool) -> dict[str, Any]:
    references, schemas = msgspec.json.schema_components(
        _SHAPES, ref_template="#/components/schemas/{name}"
    )

    def content(shape: type) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": references[_SHAPES.index(shape)]}}}

    def errors(shape: type, *codes: str) -> dict[str, Any]:
        return {code: {"description": _ERRORS[code], **content(shape)} for code in codes}

    def post(summary: str, request: type, reply: type, error: type) -> dict[str, Any]:
        responses = {
            "200": {"description": "The answer.", **content(reply)},
            **errors(error, *_ERRORS),
        }
        body = {"required": True, **content(request)}
        return {"post": {"summary": summary, "requestBody": body, "responses": responses}}

    health = {
        "200": {"description": "The models are loaded and warm.", **content(messages.Health)},
        "503": {
            "description": "They are loading, or calls are stalled.",
            **content(messages.Health),
        },
    }
    metrics = {
        "200": {
            "description": "Prometheus text.",
            "content": {"text/plain": {"schema": {"type": "string"}}},
        },
        **errors(messages.ErrorReply, "401", "403"),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "fullcount", "version": __version__},
        "paths": {
            "/v1/call": post(
                "Call the feature.", messages.CallRequest, messages.CallReply, messages.ErrorReply
            ),
            "/model/parse": post(
                "Call an intent feature as Rasa is called.",
                messages.ParseRequest,
                messages.ParseReply,
                messages.RasaError,
            ),
            "/health": {
                "get": {"summary": "Whether it is ready.", "security": [], "responses": health}
            },
            "/metrics": {"get": {"summary": "Counts and times.", "responses": metrics}},
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if has_token else [],
    }

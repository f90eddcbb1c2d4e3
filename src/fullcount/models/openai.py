"""A model on an OpenAI-style server: llama-server, LM Studio, vLLM and the like."""

import json
import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fullcount.core import strict_json
from fullcount.core.errors import InputError, ModelError, OutageError, suggest
from fullcount.core.model import Call, Json, ModelInfo, Prefix, Reply, Request
from fullcount.models import progress
from fullcount.models.http import RefusedError, Server, field

# A word between spaces, or three characters of a script that is written without them.
_WORD = re.compile(r"[\u3040-\u9fff]{1,3}|[^\W\u3040-\u9fff][^\s\u3040-\u9fff]*")
# Each such word takes a token or more. This leaves a margin, for a tokenizer that joins a few.
_TOKENS_A_WORD = 0.9
# Contexts are powers of two, and a cut prompt is within a few tokens of one.
_SMALLEST_CONTEXT, _MARKUP_TOKENS = 512, 4
_OTHER_LIMIT_KEY = re.compile(r"\buse \W*max_completion_tokens", re.IGNORECASE)
# Greedy decoding, with penalties and thinking off, in each server's own words. Where a server
# refuses a value the next is tried, and after the last the option is left out.
_OPTIONS: dict[str, tuple[Any, ...]] = {
    "temperature": (0,),
    "top_p": (1,),
    "seed": (0,),
    "presence_penalty": (0,),
    "frequency_penalty": (0,),
    "repeat_penalty": (1,),  # llama-server and LM Studio
    "repetition_penalty": (1,),  # vLLM, which otherwise takes the model's own
    "chat_template_kwargs": ({"enable_thinking": False},),  # llama-server and vLLM
    "reasoning_effort": ("none", "minimal", "low"),  # Ollama's /v1 and OpenAI
}
_OPTION = re.compile(rf"\b(?:{'|'.join(_OPTIONS)})\b")
# OpenAI takes a choice of schemas only under a key, which is this one.
_WRAPPER = "reply"
_ROOT_REFUSED = re.compile(r"anyOf|\broot\b|top.level|type\W+object", re.IGNORECASE)


class OpenAIModel:
    compact = False

    def __init__(self, name: str) -> None:
        self.name, self._id = name, name.removeprefix("openai:")
        url = os.environ.get("OPENAI_BASE_URL", "").strip()
        if not url:
            raise InputError(
                f"{name} needs its server's address, such as "
                "OPENAI_BASE_URL=http://127.0.0.1:8080/v1"
            )
        self._server = Server(url, os.environ.get("OPENAI_API_KEY"), "OPENAI_BASE_URL")
        # Local servers and OpenAI's own differ in these, and say so when they refuse.
        self._limit_key, self._options, self._wraps_choices = "max_tokens", dict(_OPTIONS), False
        self._only_served: str | None = None

    def describe(self) -> ModelInfo:
        try:
            listed = self._server.listing("/models", "Start the server, or mend OPENAI_BASE_URL.")
        except RefusedError as error:
            if error.status in (401, 403):
                raise ModelError(error.what, error.said, "Check OPENAI_API_KEY.") from error
            listed = {}
        served = {field(e, str, "id") or "": e for e in field(listed, list, "data") or []}
        mine = served.get(self._id) or served.get(f"{self._id}:latest")
        if mine is None and len(served) > 1:
            hint = suggest(self._id, served)
            raise ModelError(f'{self._server.url} has no model "{self._id}"{hint}')
        # A server with one model answers to any name, and its replies may only echo that name.
        self._only_served = next(iter(served), None) if mine is None else None
        entry: Any = mine or next(iter(served.values()), {})
        return ModelInfo(
            name=self.name,
            engine="openai",
            parameters=field(entry, int, "meta", "n_params"),
            size_bytes=field(entry, int, "meta", "size"),
            quantisation=field(entry, str, "meta", "ftype"),
            details={"server": self._server.url, "id": field(entry, str, "id")},
        )

    def prepare(self, prefix: Prefix) -> None:
        """Nothing: the server decides what stays loaded."""

    def reply(self, request: Request, call: Call) -> Reply:
        while True:
            body = self._body(request)
            try:
                answer = self._server.call(
                    "/chat/completions", body, call.deadline, lambda: call.is_abandoned
                )
                break
            except RefusedError as error:
                if not self._adapt(body, error):
                    raise _explained(error) from error
        _check_all_was_read(request, answer)
        message = field(answer, dict, "choices", 0, "message")
        text = field(message, str, "content")
        thinking = field(message, str, "reasoning_content") or field(message, str, "reasoning")
        self._server.check_not_only_thinking(text, thinking)
        asked = request.constraint
        if text and isinstance(asked, Json) and asked.schema and asked.schema != _sent_schema(body):
            text = _unwrapped(text)
        answered = field(answer, str, "model")
        if not answered or answered in (self._id, f"{self._id}:latest"):
            answered = self._only_served
        return Reply(
            text=text,
            finished=field(answer, str, "choices", 0, "finish_reason") != "length",
            prompt_tokens=field(answer, int, "usage", "prompt_tokens"),
            written_tokens=field(answer, int, "usage", "completion_tokens"),
            answered_as=answered or None,
        )

    def close(self, *, unload: bool = False) -> None:
        self._server.close()

    def _adapt(self, body: dict[str, Any], error: RefusedError) -> bool:
        """Change what the server refused in `body`, for this request and all later ones."""
        said = error.said
        if "max_tokens" in body and _OTHER_LIMIT_KEY.search(said):
            self._limit_key = "max_completion_tokens"
            return True
        if "anyOf" in (_sent_schema(body) or ()) and _ROOT_REFUSED.search(said):
            self._wraps_choices = True
            return True
        blamed = _OPTION.findall(field(error.detail, str, "param") or said)
        name = next((name for name in blamed if name in body), None)
        if name is None or error.status not in (400, 422):
            return False
        is_value_refused = re.search(rf"\b{re.escape(str(body[name]))}\b|\bvalue", said, re.I)
        later = _OPTIONS[name][_OPTIONS[name].index(body[name]) + 1 :] if is_value_refused else ()
        # Never back to an earlier value, which another thread may have found to be refused too.
        self._options[name] = min(later, self._options[name], key=len)
        if name == "temperature":
            progress.warn_once(f"{self.name} refuses temperature 0, so its answers may vary")
        return True

    def _body(self, request: Request) -> dict[str, Any]:
        if not isinstance(request.constraint, Json) or request.start:
            raise ModelError(
                "an OpenAI-style server can hold a reply to JSON, but to no other form"
            )
        form: dict[str, Any] = {"type": "json_object"}
        if schema := request.constraint.schema:
            if self._wraps_choices and "anyOf" in schema:
                schema = _wrapped(schema)
            strict = schema.get("type") == "object" and _is_strict(schema)
            named = {"name": "reply", "schema": schema, "strict": strict}
            form = {"type": "json_schema", "json_schema": named}
        return {
            "model": self._id,
            "messages": [message.as_chat() for message in request.conversation],
            "response_format": form,
            "stream": False,
            self._limit_key: request.max_tokens,
            **{name: values[0] for name, values in self._options.items() if values},
        }


def _sent_schema(body: Mapping[str, Any]) -> Any:
    return body["response_format"].get("json_schema", {}).get("schema")


def _wrapped(schema: Mapping[str, Any]) -> dict[str, Any]:
    """References start from the root, so the definitions stay there."""
    inner = dict(schema)
    shelves = {str(key): inner.pop(key) for key in ("$defs", "definitions") if key in inner}
    closed = {"required": [_WRAPPER], "additionalProperties": False}
    return {"type": "object", "properties": {_WRAPPER: inner}, **closed, **shelves}


def _unwrapped(text: str) -> str:
    """Any other text is left as it came, for validation to judge."""
    with suppress(ValueError):
        value = strict_json.loads(text)
        if isinstance(value, dict) and list(value) == [_WRAPPER]:
            return json.dumps(value[_WRAPPER], ensure_ascii=False)
    return text


def _check_all_was_read(request: Request, answer: Mapping[str, Any]) -> None:
    """Some servers cut a long prompt to fit, and only their count of its tokens shows it.

    A low count is not enough, as some count only what was not in their cache. It must also be
    the size of a context, or too low for even the last message, which is new.
    """
    read = field(answer, int, "usage", "prompt_tokens") or 0
    cached = field(answer, int, "usage", "prompt_tokens_details", "cached_tokens") or 0
    if read < _SMALLEST_CONTEXT - _MARKUP_TOKENS or cached > read:
        return
    words = [len(_WORD.findall(message.content)) for message in request.conversation]
    is_context_size = abs(read - 2 ** round(math.log2(read))) <= _MARKUP_TOKENS
    if read < _TOKENS_A_WORD * (sum(words) if is_context_size else words[-1]):
        raise ModelError(
            f"the prompt has {sum(words):,} words, but the server read only {read:,} tokens of it. "
            "Shorten the text, or start the server with a larger context."
        )


def _is_strict(schema: Mapping[str, Any]) -> bool:
    """Whether strict mode takes it: in every object, all keys required and no others allowed."""
    properties = schema.get("properties", {})
    if "uniqueItems" in schema:
        return False
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(properties)
    ):
        return False
    inner = [*properties.values(), *schema.get("anyOf", ()), *schema.get("$defs", {}).values()]
    return all(_is_strict(s) for s in [*inner, schema.get("items")] if isinstance(s, Mapping))


def _explained(error: RefusedError) -> ModelError:
    prompt, room = (field(error.detail, int, key) for key in ("n_prompt_tokens", "n_ctx"))
    if prompt and room:
        return ModelError(
            f"the prompt has {prompt:,} tokens, but the server's context holds {room:,}. "
            "Shorten the text, or start the server with a larger context."
        )
    what, said = error.what, error.said
    if "response_format" in said:
        return ModelError(what, said, "Try the other `json_mode` in feature.toml.")
    # These never reached a model, so they say nothing about how good it is.
    if error.status == 404:
        return OutageError(what, said, "Check the model's name, and that the address ends in /v1.")
    if error.status in (401, 403):
        return OutageError(what, said, "Check OPENAI_API_KEY.")
    return ModelError(what, said)

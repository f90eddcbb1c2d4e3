"""A model on an Ollama server, through its native API."""

import functools
import os
import re
import time
import weakref
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from fullcount.core.errors import ModelError, OutageError
from fullcount.core.model import Call, Json, ModelInfo, Prefix, Reply, Request
from fullcount.models import http, progress
from fullcount.models.http import CHECK_S, RefusedError, Server, field

_PORT = 11434
# A client that gives up makes Ollama stop loading.
_LOAD_S = 600.0
_FOR_EVER, _USUAL_STAY = -1, "5m"
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([KMBT])", re.IGNORECASE)
_CLOUD, _CLOUD_TAG = "ollama.com", re.compile(r"[-:]cloud$", re.IGNORECASE)
_OVERFLOW = re.compile(r"context (length|size|window)", re.IGNORECASE)


def address(host: str) -> str:
    """The URL that OLLAMA_HOST stands for. Only an address without a scheme defaults to 11434."""
    host = host.strip().strip("\"'")
    if "://" in host:
        return host
    place, slash, path = host.partition("/")
    if place.count(":") > 1 and not place.startswith("["):
        place = f"[{place}]"
    name, port = re.fullmatch(r"(.*?)(?::(\d*))?", place, re.DOTALL).groups()  # type: ignore[union-attr]
    # The server listens on 0.0.0.0 when told to, but not every system can connect to it.
    name = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(name, name)
    if http.means_https(name, int(port) if port else None):
        return f"https://{name}{f':{port}' if port else ''}{slash}{path}"
    return f"http://{name}:{port or _PORT}{slash}{path}"


class OllamaModel:
    compact = False

    def __init__(self, name: str, context: int) -> None:
        self.name, self._tag, self._context = name, name.removeprefix("ollama:"), context
        url = address(os.environ.get("OLLAMA_HOST", ""))
        self._server = Server(url, os.environ.get("OLLAMA_API_KEY"), "OLLAMA_HOST")
        is_cloud = _CLOUD_TAG.search(self._tag) or urlsplit(url).hostname == _CLOUD
        self._cloud = _CLOUD if is_cloud else None
        # It does not hold `self`, so that it can still run once `self` is gone.
        self._keep = functools.partial(_keep_loaded, self._server, self._tag, context)
        # Hands the model's stay back to the server, at `close` or when the program ends.
        self._kept: weakref.finalize[..., Any] | None = None

    def describe(self) -> ModelInfo:
        try:
            advice = "Start Ollama with `ollama serve`, or set OLLAMA_HOST."
            listed = self._server.listing("/api/tags", advice)
        except RefusedError as error:
            variable = "OLLAMA_API_KEY" if error.status in (401, 403) else "OLLAMA_HOST"
            raise ModelError(error.what, error.said, f"Check {variable}.") from error
        for entry in field(listed, list, "models") or []:
            if self._is_mine(field(entry, str, "name") or field(entry, str, "model") or ""):
                size = _SIZE.match(field(entry, str, "details", "parameter_size") or "")
                self._note_cloud(entry)
                return ModelInfo(
                    name=self.name,
                    engine="ollama",
                    digest=field(entry, str, "digest"),
                    parameters=_count(*size.groups()) if size else None,
                    size_bytes=field(entry, int, "size"),
                    quantisation=field(entry, str, "details", "quantization_level"),
                    details={
                        "server": self._server.url,
                        "cloud": self._cloud,
                        "was_loaded": self._is_loaded(),
                    },
                )
        raise self._missing()

    def prepare(self, prefix: Prefix) -> None:
        """Load it, and have it stay. Ollama would unload it after five idle minutes."""
        if not (self._kept and self._kept.alive):
            self._note_cloud({})
            self._kept = weakref.finalize(self, self._keep, _USUAL_STAY, CHECK_S)
            self._keep(_FOR_EVER, _LOAD_S)

    def reply(self, request: Request, call: Call) -> Reply:
        try:
            answer = self._server.call(
                "/api/chat", self._body(request), call.deadline, lambda: call.is_abandoned
            )
        except RefusedError as error:
            if error.status == 404:
                raise self._missing() from error
            if _OVERFLOW.search(str(error)):
                raise self._overflow(request, error.said) from error
            raise
        read = field(answer, int, "prompt_eval_count")
        if read is not None and read >= self._context:
            # Older servers ignore `truncate`, and cut the prompt to fit.
            raise self._overflow(request, f"the server cut it to {read:,} tokens")
        if answer.get("done") is False:
            raise OutageError(f"{self._server.url} stopped before the end of its reply")
        self._note_cloud(answer)
        text = field(answer, str, "message", "content")
        self._server.check_not_only_thinking(text, field(answer, str, "message", "thinking"))
        answered = field(answer, str, "model")
        return Reply(
            text=text,
            finished=answer.get("done_reason") != "length",
            prompt_tokens=read,
            written_tokens=field(answer, int, "eval_count"),
            answered_as=None if not answered or self._is_mine(answered) else answered,
        )

    def close(self, *, unload: bool = False) -> None:
        if unload:
            self._keep(0, CHECK_S)
        if self._kept:
            # Asking a model that was just unloaded to stay would load it again.
            (self._kept.detach if unload else self._kept)()
        self._server.close()

    def _body(self, request: Request) -> dict[str, Any]:
        if not isinstance(request.constraint, Json) or request.start:
            raise ModelError("Ollama can hold a reply to JSON, but to no other form")
        return {
            "model": self._tag,
            "messages": [message.as_chat() for message in request.conversation],
            "format": request.constraint.schema or "json",
            "stream": False,
            "keep_alive": _FOR_EVER,
            "think": False,
            "truncate": False,
            "shift": False,
            "options": {
                "temperature": 0,
                "top_k": 1,
                "top_p": 1,
                "seed": 0,
                "repeat_penalty": 1,
                "presence_penalty": 0,
                "frequency_penalty": 0,
                "num_predict": request.max_tokens,
                "num_ctx": self._context,
            },
        }

    def _note_cloud(self, said: Any) -> None:
        """A cloud model can be copied under any name, and then only the server knows it."""
        self._cloud = field(said, str, "remote_host") or self._cloud
        if self._cloud:
            progress.warn_once(f"{self.name} is a cloud model: every text goes to {self._cloud}")

    def _is_loaded(self) -> bool | None:
        """None if the server does not say."""
        with suppress(ModelError):
            running = self._server.call("/api/ps", None, time.monotonic() + CHECK_S)
            models = field(running, list, "models") or []
            return any(self._is_mine(field(one, str, "name") or "") for one in models)
        return None

    def _is_mine(self, tag: str) -> bool:
        return tag.lower().removesuffix(":latest") == self._tag.lower().removesuffix(":latest")

    def _missing(self) -> ModelError:
        return ModelError(
            f"Ollama at {self._server.url} has no model {self._tag}. Run: ollama pull {self._tag}"
        )

    def _overflow(self, request: Request, said: str) -> ModelError:
        size = sum(len(message.content) for message in request.conversation)
        return ModelError(
            f"a prompt of {size:,} characters does not fit the context of {self._context:,} tokens",
            said,
            "Shorten the text, or raise `context`.",
        )


def _keep_loaded(server: Server, tag: str, context: int, stay: int | str, wait_s: float) -> None:
    """A fault is left for a call to meet and report.

    The context and `shift` are a call's, or the first call would load the model again.
    """
    loading = {"shift": False, "options": {"num_ctx": context}}
    body = {"model": tag, "keep_alive": stay, "stream": False, **loading}
    with suppress(ModelError):
        server.call("/api/generate", body, time.monotonic() + wait_s)


def _count(number: str, unit: str) -> int:
    return round(float(number) * 1000.0 ** ("KMBT".index(unit.upper()) + 1))

"""What every HTTP server here shares: who may call, how a body is read, and how errors look."""

import asyncio
import inspect
import ipaddress
import secrets
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import Route

from fullcount.core import limits, strict_json
from fullcount.core.errors import FullcountError, InputError
from fullcount.evaluate.records import encode
from fullcount.models import progress

Body = TypeVar("Body")
# It gives a Response, or what is to be sent as JSON.
Endpoint = Callable[[Request], Awaitable[Any]]
# The status and cause that each type of error is answered with. The first that fits holds.
Statuses = Mapping[type[Exception], tuple[int, str]]

_BODY_S = 10
_STATUSES: Statuses = {InputError: (400, "input"), FullcountError: (503, "model")}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_PAGE_HEADERS = {
    **HEADERS,
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}


class HttpError(Exception):
    """A request is turned away. `cause` is one word for programs."""

    def __init__(
        self, status: int, cause: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.cause, self.headers = status, cause, headers

    def response(self) -> Response:
        error = {"cause": self.cause, "message": str(self)}
        return answer({"error": error}, self.status, self.headers)


def answering(
    endpoint: Endpoint,
    statuses: Statuses,
    refused: Callable[[HttpError], Response] = HttpError.response,
) -> Callable[[Request], Awaitable[Response]]:
    """Whatever `endpoint` gives or raises becomes a response."""

    async def answered(request: Request) -> Response:
        try:
            result = await endpoint(request)
        except Exception as error:
            # A frame that holds its own error is a cycle, which would keep the request's body in
            # memory until the collector came by.
            traceback.clear_frames(error.__traceback__)
            return refused(_as_refusal(error, {**statuses, **_STATUSES}))
        return result if isinstance(result, Response) else answer(result)

    return answered


def from_body(action: Callable[..., Awaitable[Any]]) -> Endpoint:
    """An endpoint that calls `action`. The body has its arguments, and its types check them."""
    fields: list[Any] = [
        (one.name, one.annotation, msgspec.NODEFAULT if one.default is one.empty else one.default)
        for one in inspect.signature(action).parameters.values()
    ]
    shape = msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True)

    async def endpoint(request: Request) -> Any:
        return await action(**msgspec.structs.asdict(await body(request, shape)))

    return endpoint


def _as_refusal(error: Exception, statuses: Statuses) -> HttpError:
    if isinstance(error, HttpError):
        return error
    for kind, (status, cause) in statuses.items():
        if isinstance(error, kind):
            return HttpError(status, cause, str(error))
    # Where it happened and not what it said, since its message may quote the text.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    progress.say(f"error: a call raised {type(error).__name__} at {frame.filename}:{frame.lineno}")
    return HttpError(500, "crash", f"the call raised {type(error).__name__}: {error}")


def answer(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    sent = {**HEADERS, **({"Retry-After": "1"} if status == 503 else {}), **(headers or {})}
    return Response(encode(value), status, sent, "application/json")


def page_files(*folders: str) -> list[Route]:
    """The files of these folders in this package. The root is the first one's HTML."""

    def route(file: Path) -> Route:
        page = Response(file.read_bytes(), 200, _PAGE_HEADERS, _TYPES[file.suffix])
        return Route("/" if file.suffix == ".html" else f"/{file.name}", page, methods=["GET"])

    found = (file for name in folders for file in Path(__file__).parent.joinpath(name).iterdir())
    return [route(file) for file in found if file.suffix in _TYPES]


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_site(request: HTTPConnection, *, any_host: bool = False) -> None:
    """Refuse a page on another site, and one whose own name was pointed at this machine."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        name, origin_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin or "").netloc
    except ValueError:
        raise HttpError(403, "host", "the Host or Origin header is not an address") from None
    if not any_host and not is_loopback(name):
        raise HttpError(403, "host", "without FULLCOUNT_TOKEN, call this server as localhost")
    # A link from elsewhere may open a page. Nothing else from elsewhere may happen.
    is_link = (
        request.headers.get("sec-fetch-dest") == "document" and request.scope.get("method") == "GET"
    )
    site = request.headers.get("sec-fetch-site")
    is_own = site in ("same-origin", "none") if site else origin is None or origin_host == host
    if not is_own and not is_link:
        raise HttpError(403, "origin", "a page on another site may not call this server")


def is_secret(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())


async def body(request: Request, shape: type[Body]) -> Body:
    """JSON, whatever the Content-Type says: `curl -d` and many of Rasa's clients say otherwise."""
    data = await raw_body(request)
    try:
        return msgspec.convert(strict_json.loads(data.decode("utf-8-sig")), shape)
    except msgspec.ValidationError as error:
        raise HttpError(400, "input", str(error)) from None
    except ValueError as error:
        raise HttpError(400, "input", f"the body is not valid JSON: {error}") from None


async def raw_body(request: Request) -> bytes:
    try:
        async with asyncio.timeout(_BODY_S):
            return b"".join([piece async for piece in pieces(request, limits.BODY)])
    except (TimeoutError, ClientDisconnect):
        raise HttpError(408, "timeout", f"the body did not come within {_BODY_S} s") from None


async def pieces(request: Request, limit: limits.Limit) -> AsyncIterator[bytes]:
    """The body as it comes. One that says it is past the limit is refused before any is read."""

    def check(size: int) -> None:
        if size > limit.most:
            said = f"the body is {limit.breach()}"
            raise HttpError(413, "too_large", said, {"Connection": "close"})

    check(int(request.headers.get("content-length", 0)))
    size = 0
    async for piece in request.stream():
        check(size := size + len(piece))
        yield piece

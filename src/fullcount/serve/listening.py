"""Listen on a port with uvicorn, within stated limits, until told to stop."""

import asyncio
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from fullcount.core import limits
from fullcount.core.errors import InputError

# A connection that has not sent a whole request's headers in this time is closed.
_HEADERS_S = 10
_KEEP_ALIVE_S = 30
_TOO_MANY = (
    b'{"error":{"cause":"busy","message":"the server is %s"}}'
    % limits.CONNECTIONS.breach().encode()
)
_TOO_MANY = (
    b"HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(_TOO_MANY), _TOO_MANY)
)


def bound(host: str, port: int) -> socket.socket:
    """Bound now, so that a port that is taken is known before any model loads."""
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        listener = socket.create_server(
            (host, port), family=family, backlog=limits.CONNECTIONS.most
        )
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from error
    # Connections inherit it. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(scheme: str, listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def stopped_by_signal() -> asyncio.Event:
    """The first SIGTERM or Ctrl-C sets it. A second one has its usual effect."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    numbers = signal.SIGINT, signal.SIGTERM

    def asked(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop.set)

    for number in numbers:
        signal.signal(number, asked)
    return stop


async def serve(app: ASGIApp, listener: socket.socket, stop: asyncio.Event, grace_s: float) -> None:
    """After `stop`, requests that have begun get `grace_s` to finish."""
    config = uvicorn.Config(
        app,
        http=_Protocol,
        ws="none",
        lifespan="off",
        # An address can hold a token, and an error a text.
        log_config=None,
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_graceful_shutdown=round(grace_s),
    )
    server = _Server(config)
    stopping = asyncio.ensure_future(stop.wait())
    stopping.add_done_callback(lambda _: setattr(server, "should_exit", True))
    await server.serve([listener])


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the caller's, who has more than this server to stop."""
        yield


class _Protocol(H11Protocol):
    """uvicorn would hold any number of connections, for as long as their headers trickle in."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        if len(self.connections) > limits.CONNECTIONS.most:
            transport.write(_TOO_MANY)
            transport.close()
        else:
            self._expect_request(_HEADERS_S)

    def on_response_complete(self) -> None:
        self._expect_request(_KEEP_ALIVE_S + _HEADERS_S)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _expect_request(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        last = self.cycle

        def close_if_none_came() -> None:
            if self.cycle is last:
                self.transport.close()

        self._timer = self.loop.call_later(seconds, close_if_none_came)

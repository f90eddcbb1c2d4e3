"""JSON over HTTP, with kept connections, a few quick retries, and one deadline over it all.

It is built on http.client because the usual clients time each read on its own, so a server
that sends a byte a second would never time out; and they cost several times as much a call.
"""

import http.client
import io
import json
import math
import re
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, urlsplit

from fullcount.core import limits, strict_json
from fullcount.core.errors import DeadlineError, InputError, ModelError, OutageError
from fullcount.core.text import clip

_CONNECT_S = 5.0
# The pauses before each retry. A busy server is given longer than a broken one.
_PAUSES_S = (0.05, 0.15)
_BUSY_PAUSES_S = (0.1, 0.2, 0.4, 0.8)
_BUSY = (429, 503)
_RETRIED = (408, 409, 429)
# How many rounds of requests a busy server has to take before it is sent one more at a time.
_CALM_ROUNDS = 4
# Shorter keys are placeholders such as "none", and hiding them in a reply would garble it.
_SHORTEST_SECRET = 8


class RefusedError(ModelError):
    """The server understood the request and will not serve it."""

    def __init__(self, message: str, status: int, detail: Any) -> None:
        super().__init__(message)
        self.status, self.detail = status, detail


@dataclass(frozen=True, slots=True)
class _Response:
    status: int
    body: str
    retry_after: float | None


class Server:
    """Safe to share between threads. No redirect or proxy is followed: it talks to `url` alone."""

    def __init__(self, url: str, key: str | None, variable: str) -> None:
        """`variable` names where the address came from, for messages."""
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port
        except ValueError as error:
            raise InputError(f"{variable} is not a valid address") from error
        if parts.scheme not in ("http", "https") or not self._host:
            raise InputError(f"{variable} must be an address that starts with http:// or https://")
        if "@" in parts.netloc or parts.query:
            raise InputError(f"{variable} must not hold a password or a query; see docs/models.md")
        self._key = (key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("the API key holds characters that a key cannot have")
        self._path = quote(parts.path.rstrip("/"), safe="/%:@+=,")
        self.url = f"{parts.scheme}://{parts.netloc}{self._path}"
        self._secure = parts.scheme == "https"
        self._headers = {"Content-Type": "application/json", "User-Agent": "fullcount"}
        if self._key:
            self._headers["Authorization"] = f"Bearer {self._key}"
        self._idle: deque[http.client.HTTPConnection] = deque()
        self._throttle = _Throttle()
        # JSON may spell any character of the key as an escape.
        spelt = "".join(rf"(?:\\?{re.escape(c)}|\\u00(?i:{ord(c):02x}))" for c in self._key)
        is_long = len(self._key) >= _SHORTEST_SECRET
        self._secret = re.compile(spelt if is_long else rf"(?<!\w){spelt}(?!\w)")

    def call(self, path: str, body: Any, deadline: float) -> dict[str, Any]:
        """POST `body`, or GET if it is None, and give the object that comes back."""
        data = None if body is None else json.dumps(body).encode()
        retries = 0
        while True:
            if not self._throttle.enter(deadline):
                raise OutageError(f"{self.url} is busy for longer than a call has")
            status, asked = 0, None
            try:
                response = self._exchange(path, data, deadline)
                status, asked = response.status, response.retry_after
                return self._parsed(response)
            except OutageError:
                pauses = _BUSY_PAUSES_S if status in _BUSY else _PAUSES_S
                if retries >= len(pauses):
                    raise
                pause = pauses[retries] if asked is None else asked
                if time.monotonic() + pause >= deadline:
                    raise
                if status in _BUSY:
                    self._throttle.hold(pause)
            finally:
                self._throttle.leave(was_busy=status in _BUSY)
            time.sleep(pause)
            retries += 1

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _parsed(self, response: _Response) -> dict[str, Any]:
        body = response.body
        value = _last_object(self._hidden(body) if len(self._key) >= _SHORTEST_SECRET else body)
        status, detail = response.status, (value or {}).get("error")
        if status == 200 and value is not None and not detail:
            return value
        said = detail.get("message", detail) if isinstance(detail, dict) else detail
        said = clip(" ".join(self._hidden(str(said or body)).split()), 300)
        if status == 200:
            what = "failed in mid-reply" if detail else "sent something other than JSON"
            raise OutageError(f"{self.url} {what}: {said}")
        message = f"{self.url} answered {status}: {said}"
        if status >= 500 or status in _RETRIED:
            raise OutageError(message)
        raise RefusedError(message, status, detail)

    def _exchange(self, path: str, data: bytes | None, deadline: float) -> _Response:
        while True:
            try:
                connection, kept = self._idle.pop(), True
            except IndexError:
                connection, kept = self._connect(deadline), False
            try:
                return self._send(connection, path, data, deadline)
            except BaseException as error:
                connection.close()
                if isinstance(error, TimeoutError):
                    raise DeadlineError(f"{self.url} did not answer in time") from None
                if not isinstance(error, OSError | http.client.HTTPException):
                    raise
                # A kept connection may have been closed since, as when the server restarts.
                if not kept:
                    cause = clip(self._hidden(str(error)), 100) or type(error).__name__
                    raise OutageError(f"the connection to {self.url} broke: {cause}") from None
                self.close()

    def _connect(self, deadline: float) -> http.client.HTTPConnection:
        left = deadline - time.monotonic()
        if left <= 0:
            raise DeadlineError(f"no time was left to ask {self.url}")
        kind = http.client.HTTPSConnection if self._secure else http.client.HTTPConnection
        try:
            port = self._port or kind.default_port
            connection = kind(self._host, port, timeout=min(left, _CONNECT_S))
            connection.connect()
        except (OSError, UnicodeError, http.client.InvalidURL) as error:
            cause = getattr(error, "strerror", None) or error
            raise OutageError(f"cannot connect to {self.url}: {cause}") from None
        return connection

    def _send(
        self, connection: http.client.HTTPConnection, path: str, data: bytes | None, deadline: float
    ) -> _Response:
        reader = _Reader(connection.sock, deadline)
        reader.arm()
        connection.response_class = lambda _, **how: http.client.HTTPResponse(reader, **how)  # type: ignore[assignment,arg-type]
        connection.request(
            "GET" if data is None else "POST", self._path + path, data, self._headers
        )
        with connection.getresponse() as response:
            too_long = (response.length or 0) > limits.REPLY.most
            body = b"" if too_long else response.read(response.length or limits.REPLY.most + 1)
            if too_long or len(body) > limits.REPLY.most:
                raise ModelError(f"the reply from {self.url} is {limits.REPLY.breach()}")
            if response.length:
                raise http.client.IncompleteRead(body, response.length)
        if not response.will_close:
            self._idle.append(connection)
        wait = None if response.status == 200 else _retry_after(response)
        return _Response(response.status, body.decode(errors="replace"), wait)

    def _hidden(self, text: str) -> str:
        """Servers quote a key back when they refuse it."""
        return self._secret.sub("[key]", text) if self._key else text


class _Throttle:
    """Once a server says that it is busy, every thread waits, and fewer then ask at a time.

    Waiting alone would send them all back at once, until the unlucky ones ran out of retries.
    """

    def __init__(self) -> None:
        self._changed, self._queue = threading.Condition(), deque[object]()
        self._asking, self._most, self._not_before = 0, math.inf, 0.0

    def enter(self, deadline: float) -> bool:
        """Take a turn, in the order of asking, unless there is none before the deadline."""
        with self._changed:
            self._queue.append(mine := object())
            try:
                while True:
                    now = time.monotonic()
                    has_room = self._queue[0] is mine and self._asking + 1 <= self._most
                    if has_room and now >= self._not_before:
                        self._asking += 1
                        return True
                    if max(now, self._not_before) >= deadline:
                        return False
                    until = self._not_before if now < self._not_before else deadline
                    self._changed.wait(min(until - now, threading.TIMEOUT_MAX))
            finally:
                self._queue.remove(mine)
                self._changed.notify_all()

    def hold(self, seconds: float) -> None:
        with self._changed:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    def leave(self, *, was_busy: bool) -> None:
        with self._changed:
            self._asking -= 1
            if was_busy:
                self._most = max(1, min(self._most, self._asking))
            else:
                self._most += 1 / (_CALM_ROUNDS * self._most)
            self._changed.notify_all()


class _Reader(io.RawIOBase):
    """Reads a socket, giving each read only the time that is left."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock, self._deadline = sock, deadline
        # This file keeps the socket open when the connection closes ahead of the body.
        self._file = sock.makefile("rb", buffering=0)

    def arm(self) -> None:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        self._sock.settimeout(left)

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self.arm()
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


def _last_object(body: str) -> dict[str, Any] | None:
    """The body's object. A server that streams anyway reports a failure on its last line."""
    with suppress(ValueError):
        value = strict_json.loads(body)
        return value if isinstance(value, dict) else None
    with suppress(ValueError):
        last = strict_json.loads(body.strip().rpartition("\n")[2].removeprefix("data:"))
        if isinstance(last, dict) and last.get("error"):
            return last
    return None


def _retry_after(response: http.client.HTTPResponse) -> float | None:
    for header, scale in (("retry-after-ms", 1e-3), ("retry-after", 1.0)):
        with suppress(ValueError):
            return max(0.0, float(response.getheader(header, "")) * scale)
    with suppress(ValueError, OverflowError):
        when = parsedate_to_datetime(response.getheader("retry-after", ""))
        return max(0.0, when.timestamp() - time.time())
    return None


def field(value: Any, kind: type, *path: str | int) -> Any:
    """What is at `path` in a server's reply, or None if that is missing or not a `kind`."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value if type(value) is kind else None

"""JSON over HTTP, with a few quick retries, and one deadline over it all.

libcurl makes the requests. Its time-out covers a whole exchange, even with a server that sends
a byte a second, which httpx's and urllib3's do not; and a call costs far less than theirs.
"""

import io
import json
import math
import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import pycurl

from fullcount.core import limits, strict_json
from fullcount.core.errors import DeadlineError, InputError, ModelError, OutageError
from fullcount.core.forks import PerProcess
from fullcount.core.text import clip
from fullcount.models import progress
from fullcount.models.throttle import Throttle

_CONNECT_S = 5
# For a request that needs no model.
CHECK_S = 10.0
# The pauses before each retry. A busy server is given longer than a broken one.
_PAUSES_S = (0.05, 0.15)
_BUSY_PAUSES_S = (0.1, 0.2, 0.4, 0.8)
_BUSY = (429, 503)
_RETRIED = (408, 409, 429)
# Shorter keys are placeholders such as "none", and hiding them in a reply would garble it.
_SHORTEST_SECRET = 8
# The makers' own services, which are reached by https alone.
_HTTPS_ONLY = re.compile(r"(?i)(?:.*\.)?(?:ollama|openai)\.com\.?")


class RefusedError(ModelError):
    """The server understood the request and will not serve it."""

    def __init__(self, what: str, said: str, status: int, detail: Any) -> None:
        super().__init__(what, said)
        self.status, self.detail = status, detail


class _Response(NamedTuple):
    status: int
    body: str
    retry_after: float | None


def means_https(host: str, port: int | None) -> bool:
    return port == 443 or _HTTPS_ONLY.fullmatch(host) is not None


class Server:
    """Safe to share between threads. No redirect or proxy is followed: it talks to `url` alone."""

    def __init__(self, url: str, key: str | None, variable: str) -> None:
        """`variable` names where the address came from, for messages."""
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port
        except ValueError:
            raise InputError(f"{variable} is not a valid address") from None
        if parts.scheme not in ("http", "https") or not host:
            raise InputError(f"{variable} must be an address that starts with http:// or https://")
        if "@" in parts.netloc or parts.query:
            raise InputError(f"{variable} must not hold a password or a query; see docs/models.md")
        self._key = (key or "").strip()
        if self._key and parts.scheme == "http" and means_https(host, port):
            raise InputError(f"{variable} would send the key unencrypted; start it with https://")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("the API key holds characters that a key cannot have")
        path = quote(parts.path.rstrip("/"), safe="/%:@+=,")
        self.url = f"{parts.scheme}://{parts.netloc}{path}"
        # Each holds one connection open, and serves one call at a time.
        self._idle, self._throttle = PerProcess(deque[pycurl.Curl]), PerProcess(Throttle)
        # JSON may spell any character of the key as an escape.
        spelt = "".join(rf"(?:\\?{re.escape(c)}|\\u00(?i:{ord(c):02x}))" for c in self._key)
        is_long = len(self._key) >= _SHORTEST_SECRET
        self._secret = re.compile(spelt if is_long else rf"(?<!\w){spelt}(?!\w)")

    def call(
        self,
        path: str,
        body: Any,
        deadline: float,
        is_abandoned: Callable[[], bool] = lambda: False,
    ) -> dict[str, Any]:
        """POST `body`, or GET if it is None, and give the object that comes back."""
        data = None if body is None else json.dumps(body).encode()
        throttle, retries = self._throttle.value, 0
        while True:
            if not throttle.enter(deadline):
                raise OutageError(f"{self.url} is busy for longer than a call has")
            status, asked = 0, None
            try:
                response = self._exchange(path, data, deadline, is_abandoned)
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
                    throttle.hold(pause)
            finally:
                throttle.leave(was_busy=status in _BUSY)
            time.sleep(pause)
            retries += 1

    def listing(self, path: str, advice: str) -> dict[str, Any]:
        """What the server has. `advice` says how to mend one that cannot be reached."""
        try:
            return self.call(path, None, time.monotonic() + CHECK_S)
        except (OutageError, DeadlineError) as error:
            raise OutageError(error.what, error.said, advice) from error

    def check_not_only_thinking(self, text: str | None, thinking: str | None) -> None:
        """A model that thinks can spend all its tokens on it, or file its answer as thought."""
        if not (thinking and thinking.strip()):
            return
        cause = f"{self.url} left the model's thinking on"
        if not (text or "").strip():
            raise ModelError(
                f"the reply is empty, and its text is in a reasoning field: {cause}. "
                "Turn it off in the server, or use a model that does not think."
            )
        progress.warn_once(f"{cause}, which makes replies slow")

    def close(self) -> None:
        self._idle.value.clear()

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
            raise OutageError(f"{self.url} {what}", said)
        what = f"{self.url} answered {status}"
        if status >= 500 or status in _RETRIED:
            raise OutageError(what, said)
        raise RefusedError(what, said, status, detail)

    def _exchange(
        self, path: str, data: bytes | None, deadline: float, is_abandoned: Callable[[], bool]
    ) -> _Response:
        if (left := deadline - time.monotonic()) <= 0:
            raise DeadlineError(f"no time was left to ask {self.url}")
        try:
            curl = self._idle.value.pop()
        except IndexError:
            curl = self._connection()
        body, headers = io.BytesIO(), list[bytes]()
        curl.setopt(pycurl.URL, (self.url + path).encode())
        curl.setopt(*((pycurl.HTTPGET, True) if data is None else (pycurl.POSTFIELDS, data)))
        curl.setopt(pycurl.TIMEOUT_MS, math.ceil(left * 1000))
        curl.setopt(pycurl.WRITEDATA, body)
        curl.setopt(pycurl.HEADERFUNCTION, headers.append)
        # libcurl calls this as it waits, which also lets Python notice Ctrl-C.
        curl.setopt(pycurl.XFERINFOFUNCTION, lambda *_: int(is_abandoned()))
        try:
            curl.perform()
        except pycurl.error as error:
            raise self._explained(*error.args, was_sent=curl.getinfo(pycurl.REQUEST_SIZE)) from None
        status = curl.getinfo(pycurl.RESPONSE_CODE)
        self._idle.value.append(curl)
        wait = None if status == 200 else _retry_after(headers)
        return _Response(status, body.getvalue().decode(errors="replace"), wait)

    def _connection(self) -> pycurl.Curl:
        curl = pycurl.Curl()
        headers = ["Content-Type: application/json", "User-Agent: fullcount", "Expect:"]
        headers += [f"Authorization: Bearer {self._key}"] if self._key else []
        curl.setopt(pycurl.HTTPHEADER, headers)
        curl.setopt(pycurl.PROXY, "")
        curl.setopt(pycurl.CONNECTTIMEOUT, _CONNECT_S)
        curl.setopt(pycurl.MAXFILESIZE, limits.REPLY.most)
        curl.setopt(pycurl.NOSIGNAL, True)
        curl.setopt(pycurl.NOPROGRESS, False)
        if self.url.startswith("https"):
            import ssl

            # The certificates that Python trusts, which SSL_CERT_FILE can replace.
            trusted = ssl.get_default_verify_paths()
            for option, place in ((pycurl.CAINFO, trusted.cafile), (pycurl.CAPATH, trusted.capath)):
                if place:
                    curl.setopt(option, place)
        return curl

    def _explained(self, code: int, said: str, *, was_sent: bool) -> ModelError:
        if code == pycurl.E_ABORTED_BY_CALLBACK:
            return DeadlineError("the caller stopped waiting")
        if not was_sent:
            return OutageError(f"cannot connect to {self.url}: {said}")
        if code == pycurl.E_OPERATION_TIMEDOUT:
            return DeadlineError(f"{self.url} did not answer in time")
        if code == pycurl.E_FILESIZE_EXCEEDED:
            return ModelError(f"the reply from {self.url} is {limits.REPLY.breach()}")
        return OutageError(f"the connection to {self.url} broke: {self._hidden(said)}")

    def _hidden(self, text: str) -> str:
        """Servers quote a key back when they refuse it."""
        return self._secret.sub("[key]", text) if self._key else text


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


def _retry_after(lines: Sequence[bytes]) -> float | None:
    pairs = (line.decode("latin-1").partition(":") for line in lines)
    headers = {name.lower(): value.strip() for name, _, value in pairs}
    for header, scale in (("retry-after-ms", 1e-3), ("retry-after", 1.0)):
        with suppress(ValueError):
            return max(0.0, float(headers.get(header, "")) * scale)
    with suppress(ValueError, OverflowError):
        when = parsedate_to_datetime(headers.get("retry-after", ""))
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

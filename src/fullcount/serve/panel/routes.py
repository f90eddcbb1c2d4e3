"""What the panel's page asks of its server. These routes are the page's own, and may change."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.evaluate.records import encode
from fullcount.kinds.watch import quotes
from fullcount.kinds.watch.events import Notice
from fullcount.kinds.watch.files.rule_edits import EditedElsewhereError
from fullcount.kinds.watch.listening.outlets import Notifying
from fullcount.kinds.watch.listening.session import Source
from fullcount.kinds.watch.rules import Rule
from fullcount.models import cache
from fullcount.models.speech import audio
from fullcount.serve import web
from fullcount.serve.panel import exports
from fullcount.serve.panel.browser_audio import BrowserAudio
from fullcount.serve.panel.listener import Listener
from fullcount.serve.panel.rulebook import Rulebook, reading
from fullcount.serve.panel.talk import AlertEntry, Line
from fullcount.serve.web import HttpError

Endpoint = Callable[[Request], Awaitable[Any]]
Kind = TypeVar("Kind", Line, AlertEntry)

# How often the meter moves.
_TICK_S = 0.1
# A browser opens six connections to one server at most, and each tab's updates take one for good.
_MOST_TABS = 4
_RATES = range(4_000, 384_001)


class _Listen(Struct):
    action: Literal["start", "pause", "resume", "stop", "forget"]
    # A microphone's name. Without one, it is the browser's.
    device: str | None = None


class _Edit(Struct):
    was: Rule | None = None
    now: Rule | None = None


class _Trial(Struct):
    rule: Rule
    text: Annotated[str, Meta(max_length=limits.UTTERANCE.most)] = ""


class _Mute(Struct):
    rule: str
    seconds: Annotated[float, Meta(ge=0, le=86_400)]


class _AlertState(Struct):
    alert: int
    state: Literal["open", "dismissed", "wrong"]


class _Line(Struct):
    line: int


class _Miss(_Line):
    rule: str
    # Which of the line's teachable texts is meant.
    part: Annotated[int, Meta(ge=0)] = 0
    undo: bool = False


class _Settings(Struct):
    sensitivity: str | None = None
    notifying: Notifying | None = None


class Routes:
    def __init__(self, listener: Listener, closing: asyncio.Event) -> None:
        self._listener, self._closing = listener, closing
        self._setup, folder = listener.setup, listener.setup.folder.path.resolve()
        self._book, self._name, self._tabs = Rulebook(self._setup), folder.name, 0
        self._browser, self._sender = BrowserAudio(), ""
        # The text that each line taught each rule.
        self._taught: dict[tuple[int, str], str] = {}
        self._options = ["panel options", str(folder)]
        # Those that were on last time, with any that the command line has switched on.
        last = cache.recall(self._options) or {}
        listener.outlets.notifying = replace(
            listener.outlets.notifying, **{key: True for key, is_on in last.items() if is_on}
        )

    def routes(self) -> list[Route]:
        posted: dict[str, Endpoint] = {
            "listen": self._listen, "audio": self._audio, "recording": self._recording,
            "rule": self._rule, "try": self._try, "mute": self._mute, "alert": self._alert,
            "teachable": self._teachable, "miss": self._miss, "settings": self._settings,
        }  # fmt: skip
        got = {"events": self._events, "devices": self._devices, "export/{name}": self._export}
        return [
            Route(f"/{name}", self._guarded(endpoint), methods=[method])
            for method, endpoints in (("POST", posted), ("GET", got))
            for name, endpoint in endpoints.items()
        ]

    def _guarded(self, endpoint: Endpoint) -> Endpoint:
        async def checked(request: Request) -> Response:
            try:
                result = await endpoint(request)
            except EditedElsewhereError as error:
                return HttpError(409, "edited_elsewhere", str(error)).response()
            except Exception as error:
                return web.as_refusal(error).response()
            self._listener.announce()
            return result if isinstance(result, Response) else web.answer(result or {})

        return checked

    async def _events(self, _: Request) -> Response:
        return StreamingResponse(self._updates(), 200, web.HEADERS, "text/event-stream")

    async def _updates(self) -> AsyncIterator[bytes]:
        """A tab that is turned away asks again each second."""
        is_crowded = self._tabs >= _MOST_TABS
        self._tabs += not is_crowded
        try:
            yield b"retry: 1000\n\n"
            if is_crowded:
                yield b"data: %s\n\n" % encode({"is_crowded": True})
                return
            async for update in self._changes():
                yield b"data: %s\n\n" % encode(update | {"is_crowded": False})
        finally:
            self._tabs -= not is_crowded

    async def _changes(self) -> AsyncIterator[dict[str, Any]]:
        """Everything at first, and then whatever has changed."""
        listener, talk, seen, sent = self._listener, None, 0, dict[str, Any]()
        while not self._closing.is_set():
            now = {"status": listener.status(), "rules": self._book.shown(), "about": self._about()}
            update: dict[str, Any] = {key: v for key, v in now.items() if v != sent.get(key)}
            if talk is not listener.talk:
                talk, seen, update["is_new_talk"] = listener.talk, 0, True
            if changed := sorted(set(talk.changes[seen:])):
                update["entries"] = [talk.entries[number] for number in changed]
            seen, sent = len(talk.changes), now
            if update:
                yield update
            else:
                await listener.news(_TICK_S)

    def _about(self) -> dict[str, Any]:
        return {
            "name": self._name,
            "file": self._book.path.name,
            "sensitivity": self._setup.worker.level,
            "notifying": self._listener.outlets.notifying,
        }

    async def _devices(self, _: Request) -> Any:
        with suppress(InputError):
            return {"devices": await asyncio.to_thread(audio.microphones)}
        return {"devices": []}

    async def _listen(self, request: Request) -> None:
        asked, listener = await web.body(request, _Listen), self._listener
        match asked.action:
            case "start" if asked.device is None:
                listener.start(Source(self._browser.chunks))
            case "start":
                listener.start(Source(None, device=asked.device or None))
            case "pause" | "resume":
                listener.pause(asked.action == "pause")
            case "stop":
                listener.stop()
            case "forget":
                listener.forget()
        self._sender = ""

    async def _audio(self, request: Request) -> None:
        data, listener = await web.raw_body(request), self._listener
        rate, sender = request.query_params.get("rate", ""), request.query_params.get("tab", "")
        if not rate.isdecimal() or len(rate) > 6 or int(rate) not in _RATES:
            raise InputError(f"rate must be from {_RATES[0]} to {_RATES[-1]}")
        if listener.reading != "browser":
            return
        if self._sender not in ("", sender):
            detail = "nothing was heard while the microphone passed to another tab, or a reload"
            listener.take(Notice(kind="dropped", reason="tab_changed", detail=detail, at=0.0))
        self._sender = sender
        self._browser.add(int(rate), data)

    async def _recording(self, request: Request) -> None:
        """It is kept in a private temporary folder, and only until it has been heard."""
        if self._listener.is_busy:
            raise InputError("the watcher is already listening; stop it first")
        given = request.query_params.get("name", "")
        # Its end, which says what it is, in characters that any system allows in a name.
        name = re.sub(r"[^\w.-]+", " ", given).strip(". ")[-60:] or "recording"
        folder = Path(tempfile.mkdtemp(prefix="fullcount-"))
        path, remove = folder / name, partial(shutil.rmtree, folder, ignore_errors=True)
        try:
            await _save(request, path)
            self._listener.start(Source(path), then=remove)
        except BaseException:
            remove()
            raise

    async def _rule(self, request: Request) -> None:
        asked = await web.body(request, _Edit)
        self._book.change(asked.was, asked.now)

    async def _try(self, request: Request) -> Any:
        asked = await web.body(request, _Trial)
        read = {"read": reading(asked.rule)}
        if not asked.text:
            return read
        waits = not self._listener.is_busy
        return read | await asyncio.to_thread(self._book.tried, asked.rule, asked.text, waits=waits)

    async def _mute(self, request: Request) -> None:
        asked = await web.body(request, _Mute)
        if all(rule.id != asked.rule for rule in self._setup.rules.current):
            raise InputError(f'there is no rule "{asked.rule}"')
        self._setup.rules.mute(asked.rule, asked.seconds)

    async def _alert(self, request: Request) -> None:
        asked = await web.body(request, _AlertState)
        alert = self._entry(asked.alert, AlertEntry)
        if asked.state == "wrong":
            self._book.teach(alert.id, alert.rule, alert.sentences, "quiet")
        elif alert.state == "wrong":
            self._book.unteach(alert.id, alert.rule, alert.sentences)
        alert.state = asked.state
        self._listener.talk.changed(alert)

    async def _teachable(self, request: Request) -> Any:
        return {"texts": _parts(self._entry((await web.body(request, _Line)).line, Line))}

    async def _miss(self, request: Request) -> None:
        asked = await web.body(request, _Miss)
        line = self._entry(asked.line, Line)
        if not asked.undo:
            if asked.part >= len(parts := _parts(line)):
                raise HttpError(404, "entry", "that is not part of this line")
            self._book.teach(line.id, asked.rule, parts[asked.part], "fires")
            self._taught[line.id, asked.rule] = parts[asked.part]
        elif asked.rule in line.missed:
            self._book.unteach(line.id, asked.rule, self._taught[line.id, asked.rule])
        line.missed = [rule for rule in line.missed if rule != asked.rule]
        line.missed += [] if asked.undo else [asked.rule]
        self._listener.talk.changed(line)

    async def _settings(self, request: Request) -> None:
        asked = await web.body(request, _Settings)
        if asked.sensitivity:
            self._book.set_sensitivity(asked.sensitivity)
        if asked.notifying:
            self._listener.outlets.notifying = asked.notifying
            cache.note(self._options, asdict(asked.notifying))

    async def _export(self, request: Request) -> Response:
        name, rules = request.path_params["name"], self._setup.rules.current
        if name not in exports.FILES:
            raise HttpError(404, "export", f"the exports are {', '.join(exports.FILES)}")
        subject = exports.Subject(
            self._name, self._listener.talk, rules, self._book.are_the_features
        )
        headers = {**web.HEADERS, "Content-Disposition": f'attachment; filename="{name}"'}
        return Response(exports.FILES[name](subject), 200, headers, "text/plain")

    def _entry(self, number: int, kind: type[Kind]) -> Kind:
        entries = self._listener.talk.entries
        if not (0 <= number < len(entries) and isinstance(entry := entries[number], kind)):
            raise HttpError(404, "entry", "that is not part of this talk")
        return entry


def _parts(line: Line) -> list[str]:
    """What can be taught of a line: all of it if that is short enough, or one of its sentences."""
    whole = [line.text] if len(line.text) <= limits.RULE.most else []
    return list(dict.fromkeys([*whole, *quotes.sentences(line.text)]))


async def _save(request: Request, path: Path) -> None:
    try:
        with path.open("wb") as file:
            async for piece in web.pieces(request, limits.RECORDING):
                file.write(piece)
    except ClientDisconnect:
        raise HttpError(400, "input", "the recording did not arrive whole") from None
    except OSError as error:
        raise InputError(f"the recording cannot be kept: {error.strerror}") from error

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

from msgspec import Meta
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
from fullcount.serve.web import Endpoint, HttpError

Kind = TypeVar("Kind", Line, AlertEntry)

# How often the meter moves.
_TICK_S = 0.1
# A browser opens six connections to one server at most, and each tab's updates take one for good.
_MOST_TABS = 4
_RATES = range(4_000, 384_001)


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
        actions: dict[str, Callable[..., Awaitable[Any]]] = {
            "listen": self._listen, "rule": self._rule, "try": self._try, "mute": self._mute,
            "alert": self._alert, "teachable": self._teachable, "miss": self._miss,
            "settings": self._settings,
        }  # fmt: skip
        return [
            *(self._route("POST", name, web.from_body(one)) for name, one in actions.items()),
            self._route("POST", "audio", self._audio),
            self._route("POST", "recording", self._recording),
            self._route("GET", "events", self._events),
            self._route("GET", "devices", self._devices),
            self._route("GET", "export/{name}", self._export),
        ]

    def _route(self, method: str, name: str, endpoint: Endpoint) -> Route:
        async def announced(request: Request) -> object:
            result = await endpoint(request)
            self._listener.announce()
            return result or {}

        answered = web.answering(announced, {EditedElsewhereError: (409, "edited_elsewhere")})
        return Route(f"/{name}", answered, methods=[method])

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

    async def _listen(
        self,
        action: Literal["start", "pause", "resume", "stop", "forget"],
        device: str | None = None,
    ) -> None:
        """`device` is a microphone's name. Without one, it is the browser's."""
        listener = self._listener
        match action:
            case "start" if device is None:
                listener.start(Source(self._browser.chunks))
            case "start":
                listener.start(Source(None, device=device or None))
            case "pause" | "resume":
                listener.pause(action == "pause")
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

    async def _rule(self, was: Rule | None = None, now: Rule | None = None) -> None:
        self._book.change(was, now)

    async def _try(
        self, rule: Rule, text: Annotated[str, Meta(max_length=limits.UTTERANCE.most)] = ""
    ) -> object:
        waits = not self._listener.is_busy
        tried = await asyncio.to_thread(self._book.tried, rule, text, waits=waits) if text else {}
        return {"read": reading(rule), **tried}

    async def _mute(self, rule: str, seconds: Annotated[float, Meta(ge=0, le=86_400)]) -> None:
        if all(one.id != rule for one in self._setup.rules.current):
            raise InputError(f'there is no rule "{rule}"')
        self._setup.rules.mute(rule, seconds)

    async def _alert(self, alert: int, state: Literal["open", "dismissed", "wrong"]) -> None:
        entry = self._entry(alert, AlertEntry)
        if state == "wrong":
            self._book.teach(alert, entry.rule, entry.sentences, "quiet")
        elif entry.state == "wrong":
            self._book.unteach(alert, entry.rule, entry.sentences)
        entry.state = state
        self._listener.talk.changed(entry)

    async def _teachable(self, line: int) -> object:
        return {"texts": _parts(self._entry(line, Line))}

    async def _miss(
        self, line: int, rule: str, part: Annotated[int, Meta(ge=0)] = 0, undo: bool = False
    ) -> None:
        """`part` says which of the line's teachable texts should have fired."""
        entry = self._entry(line, Line)
        if not undo:
            if part >= len(parts := _parts(entry)):
                raise HttpError(404, "entry", "that is not part of this line")
            self._book.teach(line, rule, parts[part], "fires")
            self._taught[line, rule] = parts[part]
        elif rule in entry.missed:
            self._book.unteach(line, rule, self._taught[line, rule])
        entry.missed = [one for one in entry.missed if one != rule] + ([] if undo else [rule])
        self._listener.talk.changed(entry)

    async def _settings(self, sensitivity: str = "", notifying: Notifying | None = None) -> None:
        if sensitivity:
            self._book.set_sensitivity(sensitivity)
        if notifying:
            self._listener.outlets.notifying = notifying
            cache.note(self._options, asdict(notifying))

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

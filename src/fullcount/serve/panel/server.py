"""`fullcount watch --panel`: the page under its secret address, until Ctrl-C."""

import asyncio
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send

from fullcount.core.errors import InputError
from fullcount.kinds.watch.listening.outlets import Outlets
from fullcount.kinds.watch.listening.session import Setup, Source
from fullcount.models import progress
from fullcount.serve import listening, web
from fullcount.serve.panel.listener import Listener
from fullcount.serve.panel.routes import Routes
from fullcount.serve.web import HttpError

_FOLLOW_S = 0.25


def run(
    setup: Setup,
    outlets: Outlets,
    *,
    port: int,
    first: Source | None,
    on_event: Callable[[object], None],
) -> None:
    """Without a `first` input, nothing is heard until the user starts it on the page."""
    if first and isinstance(first.given, Path) and not first.given.exists():
        raise InputError(f"{first.given}: no such file")

    async def served(socket: socket.socket) -> None:
        listener = Listener(setup, outlets, on_event)
        stop, closing = listening.stopped_by_signal(), asyncio.Event()
        routes = [*web.page_files("panel/page", "page"), *Routes(listener, closing).routes()]
        guarded = _SecretPath(Router(routes, redirect_slashes=False))
        serving = asyncio.ensure_future(listening.serve(guarded, socket, closing, grace_s=1))
        base = listening.address("http", socket)
        progress.say(f"The panel is at {base}/{guarded.secret}/")
        _open_browser(f"{base}/{guarded.ticket}/")
        if first:
            listener.start(first)
        else:
            listener.load_early()
        while not stop.is_set():
            # A session follows the file too. This is for the time between sessions.
            if notice := setup.rules.refresh():
                listener.take(notice)
            await asyncio.sleep(_FOLLOW_S)
        await listener.finish()
        closing.set()
        await serving

    with listening.bound("127.0.0.1", port) as bound:
        asyncio.run(served(bound))


class _SecretPath:
    """Only this machine's own pages get in, and only under the secret.

    The browser is opened at `ticket`, which works once: other users can read its command line.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.secret, self.ticket = secrets.token_urlsafe(18), secrets.token_urlsafe(18)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given, slash, rest = scope["path"].removeprefix("/").partition("/")
        answer = self._app
        try:
            web.check_site(Request(scope))
            is_ticket = bool(self.ticket) and web.is_secret(given, self.ticket)
            if not is_ticket and not web.is_secret(given, self.secret):
                raise HttpError(404, "address", "open the address that fullcount watch printed")
            if is_ticket or not slash:
                self.ticket = "" if is_ticket else self.ticket
                answer = RedirectResponse(f"/{self.secret}/", 303, web.HEADERS)
        except HttpError as error:
            answer = error.response()
        await answer({**scope, "path": f"/{rest}"}, receive, send)


def _open_browser(address: str) -> None:
    """Only for a person at a desktop: elsewhere, a text browser would take over the terminal."""
    has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if has_desktop and sys.stderr.isatty():
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

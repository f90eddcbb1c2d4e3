"""Start the servers, load the feature behind them, and stop it all cleanly."""

import asyncio
import ipaddress
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.text import visible
from fullcount.engine.call_log import CallLog
from fullcount.files import rows
from fullcount.kinds import kind
from fullcount.models import progress
from fullcount.serve import house_link, listening, threads, web
from fullcount.serve.house_link import HouseLink
from fullcount.serve.http import Routes
from fullcount.serve.passing import Passer
from fullcount.serve.service import OVERRUN_S, Service
from fullcount.serve.versions import Versions
from fullcount.serve.wyoming import Agent, Network

TOKEN = "FULLCOUNT_TOKEN"
_HOME_FILE = "home.json"


def run(
    feature: str,
    *,
    model: str | None,
    host: str,
    port: int,
    wyoming: int | None,
    house: str | None,
    allow: Sequence[str],
    log: Path | None,
    sealed: bool,
) -> None:
    """`house` is Home Assistant's address, and `allow` who may use Wyoming in its place.

    Everything that can be wrong with the command is found before anything listens.
    """
    token, allowed = os.environ.get(TOKEN, "").strip() or None, _networks(allow)
    _check_access(host, token, is_voice_open=wyoming is not None and not (house or allowed))
    versions = Versions(feature, model, sealed=sealed)
    declared = versions.declared
    presenter = kind.of(declared).presenter(declared)
    if wyoming is not None and not presenter.speaks:
        raise InputError(
            f"--wyoming is for home and intent features, and {declared.name} is neither"
        )
    if house and not (declared.folder / _HOME_FILE).exists():
        raise InputError(
            "--home-assistant is for a home feature; to start one: fullcount init home DIR"
        )
    link = HouseLink(house, versions.set_home) if house else None
    service = Service(versions, CallLog(log) if log else None)
    if link:
        service.telemetry.show_link(house_link.STATES, lambda: link.state)
    agent, app = Agent(service, presenter, link, allowed), Routes(service, token, link).app()
    listener = listening.bound(host, port)
    voice = None if wyoming is None else listening.bound(host, wyoming)

    async def serve() -> None:
        stop, stopping = listening.stopped_by_signal(), threading.Event()
        progress.say(visible(f"Serving {declared.name} at {listening.address('http', listener)}"))
        servers = [listening.serve(app, listener, stop, declared.timeout_s + OVERRUN_S + 1)]
        if voice:
            progress.say(f"Wyoming at {listening.address('tcp', voice)}")
            servers.append(agent.serve(voice, stop))
        passer = agent.passer if voice else None
        works = [threads.apart(lambda: _load(service, link, passer, stopping))]
        if link:
            saved = rows.json_document(declared.folder / _HOME_FILE)
            works.append(threads.apart(lambda: link.follow(stopping, saved)))
        working = asyncio.gather(*works)
        working.add_done_callback(lambda _: stop.set() if working.exception() else None)
        try:
            await asyncio.gather(*servers)
        finally:
            stopping.set()
        await service.wind_down()
        if working.done():
            working.result()

    asyncio.run(serve())
    if versions.current and versions.current.driver.model:
        versions.current.driver.model.close()


def _check_access(host: str, token: str | None, *, is_voice_open: bool) -> None:
    """Beyond loopback, HTTP needs a token, and Wyoming has to be told who may use it."""
    if token and not (token.isascii() and token.isprintable()):
        raise InputError(f"{TOKEN} is sent in a header, so it may hold only printable ASCII")
    if web.is_loopback(host):
        return
    if not token:
        raise InputError(f"to listen on {host}, set {TOKEN} to a long random secret")
    if is_voice_open:
        raise InputError(
            "Wyoming has no password, so say who may use it: "
            "--home-assistant URL, or --allow ADDRESS"
        )


def _load(
    service: Service, link: HouseLink | None, passer: Passer | None, stopping: threading.Event
) -> None:
    """Load the feature, and then each edit of it, until `stopping`."""
    versions = service.versions
    if link:
        link.tried.wait()
        if link.refusal:
            raise link.refusal
    versions.load()
    if passer and versions.declared.fallback_agent:
        passer.check(versions.declared.fallback_agent)
    progress.say("Ready.")
    versions.follow_edits(stopping, lambda how: service.telemetry.reloads.labels(how).inc())


def _networks(given: Sequence[str]) -> list[Network]:
    try:
        return [ipaddress.ip_network(one.strip(), strict=False) for one in given]
    except ValueError as error:
        raise InputError(
            f"--allow takes an address or a network, as 192.168.1.0/24: {error}"
        ) from None

"""Start the servers, load the feature behind them, and stop it all cleanly."""

import asyncio
import ipaddress
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.text import visible
from fullcount.core.threads import in_background
from fullcount.engine.call_log import CallLog
from fullcount.files import rows
from fullcount.kinds import kind
from fullcount.models import progress
from fullcount.serve import house_link, listening, web
from fullcount.serve.house_link import HouseLink
from fullcount.serve.http import Routes
from fullcount.serve.service import OVERRUN_S, Service
from fullcount.serve.versions import Versions
from fullcount.serve.wyoming import Agent, Network

TOKEN = "FULLCOUNT_TOKEN"
_HOME_FILE = "home.json"


@dataclass(frozen=True, kw_only=True)
class Settings:
    feature: str
    model: str | None
    host: str
    port: int
    wyoming: int | None
    # Home Assistant's address, and who else may use Wyoming in its place.
    house: str | None
    allow: Sequence[str]
    log: Path | None
    sealed: bool = False


def run(settings: Settings) -> None:
    """Everything that can be wrong with the command is found before anything listens."""
    token, allowed = os.environ.get(TOKEN, "").strip() or None, _networks(settings.allow)
    if token and not (token.isascii() and token.isprintable()):
        raise InputError(f"{TOKEN} is sent in a header, so it may hold only printable ASCII")
    if not web.is_loopback(settings.host):
        if not token:
            raise InputError(f"to listen on {settings.host}, set {TOKEN} to a long random secret")
        if settings.wyoming is not None and not (settings.house or allowed):
            raise InputError(
                "Wyoming has no password, so say who may use it: "
                "--home-assistant URL, or --allow ADDRESS"
            )
    versions = Versions(settings.feature, settings.model, sealed=settings.sealed)
    declared = versions.declared
    presenter = kind.of(declared).presenter(declared)
    if settings.wyoming is not None and not presenter.speaks:
        raise InputError(
            f"--wyoming is for home and intent features, and {declared.name} is neither"
        )
    if settings.house and not (declared.folder / _HOME_FILE).exists():
        raise InputError(
            "--home-assistant is for a home feature; to start one: fullcount init home DIR"
        )
    link = HouseLink(settings.house, versions.set_home) if settings.house else None
    service = Service(versions, CallLog(settings.log) if settings.log else None)
    if link:
        service.telemetry.show_link(house_link.STATES, lambda: link.state)
    agent = Agent(service, presenter, link, allowed)
    asyncio.run(_serve(settings, service, Routes(service, token, link), agent, link))


async def _serve(
    settings: Settings, service: Service, routes: Routes, agent: Agent, link: HouseLink | None
) -> None:
    stop, stopping, versions = asyncio.Event(), threading.Event(), service.versions
    loop, errors = asyncio.get_running_loop(), list[BaseException]()
    listener = listening.bound(settings.host, settings.port)
    voice = None if settings.wyoming is None else listening.bound(settings.host, settings.wyoming)
    listening.on_stop_signals(stop)

    def stop_on_error(work: Future[None]) -> None:
        if error := work.exception():
            errors.append(error)
            loop.call_soon_threadsafe(stop.set)

    def load() -> None:
        if link:
            saved = rows.json_document(versions.declared.folder / _HOME_FILE)
            in_background(lambda: link.follow(stopping, saved)).add_done_callback(stop_on_error)
            link.tried.wait()
            if link.refusal:
                raise link.refusal
        versions.load()
        if versions.declared.fallback_agent and voice:
            agent.passer.check(versions.declared.fallback_agent)
        progress.say("Ready.")
        versions.follow_edits(stopping, lambda how: service.telemetry.reloads.labels(how).inc())

    address = listening.address("http", listener)
    progress.say(visible(f"Serving {versions.declared.name} at {address}"))
    grace_s = versions.declared.timeout_s + OVERRUN_S + 1
    servers = [listening.serve(routes.app(), listener, stop, grace_s)]
    if voice:
        progress.say(f"Wyoming at {listening.address('tcp', voice)}")
        servers.append(agent.serve(voice, stop))
    in_background(load).add_done_callback(stop_on_error)
    try:
        await asyncio.gather(*servers)
    finally:
        stopping.set()
    await service.wind_down()
    if errors:
        raise errors[0]
    if versions.current and versions.current.driver.model:
        versions.current.driver.model.close()


def _networks(given: Sequence[str]) -> list[Network]:
    try:
        return [ipaddress.ip_network(one.strip(), strict=False) for one in given]
    except ValueError as error:
        raise InputError(
            f"--allow takes an address or a network, as 192.168.1.0/24: {error}"
        ) from None

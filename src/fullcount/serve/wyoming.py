"""Be a conversation agent for Home Assistant, over the Wyoming protocol."""

import asyncio
import ipaddress
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from wyoming.event import Event, async_read_event, async_write_event
from wyoming.handle import Handled, NotHandled
from wyoming.info import Attribution, Info, IntentModel, IntentProgram
from wyoming.intent import Entity, Intent, IntentsStart, IntentsStop, NotRecognized
from wyoming.ping import Ping, Pong

from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.errors import BusyError, FullcountError
from fullcount.core.text import well_formed
from fullcount.core.version import __version__
from fullcount.kinds.presenter import Presenter, Spoken
from fullcount.serve import web
from fullcount.serve.house_link import HouseLink
from fullcount.serve.service import Service

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_IDLE_S = 30
# Before this release, Home Assistant runs only the first of several intents.
_TAKES_SEVERAL = (2026, 6)
# Home Assistant renders a reply as a template if it has braces in it.
_NO_TEMPLATE = str.maketrans("{}", "()")
_NOT_UNDERSTOOD = "Sorry, I did not understand that."
_ONE_AT_A_TIME = "Please ask for one thing at a time."


class Agent:
    def __init__(
        self,
        service: Service,
        presenter: Presenter,
        link: HouseLink | None,
        allowed: Sequence[Network],
    ) -> None:
        """`presenter` describes the feature while it loads. With nothing `allowed`, Home
        Assistant's own addresses are, and so is this machine."""
        self._service, self._presenter, self._link, self._allowed = (
            service,
            presenter,
            link,
            allowed,
        )
        self._connections: set[asyncio.Task[Any]] = set()
        self._answering: set[asyncio.Task[Any]] = set()

    async def serve(self, listener: socket.socket, stop: asyncio.Event) -> None:
        server = await asyncio.start_server(self._connected, sock=listener, limit=limits.BODY.most)
        async with _announced(listener, self._presenter.declared.name):
            await stop.wait()
            server.close()
        for idle in self._connections - self._answering:
            idle.cancel()
        if self._answering:
            await asyncio.wait(self._answering)

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        assert task
        self._connections.add(task)
        try:
            if len(self._connections) > limits.CONNECTIONS.most:
                self._service.telemetry.rejected.labels("busy").inc()
            elif not await self._is_allowed(writer.get_extra_info("peername")[0]):
                self._service.telemetry.rejected.labels("address").inc()
            else:
                # Whoever sends what is not Wyoming, or nothing at all, is just hung up on.
                with suppress(
                    OSError, EOFError, LookupError, TypeError, AttributeError, RecursionError
                ):
                    await self._converse(_Bounded(reader), writer, task)
        except asyncio.CancelledError:
            pass
        finally:
            self._connections.discard(task)
            self._answering.discard(task)
            writer.close()

    async def _converse(
        self, reader: Any, writer: asyncio.StreamWriter, task: "asyncio.Task[Any]"
    ) -> None:
        while event := await asyncio.wait_for(async_read_event(reader), _IDLE_S):
            self._answering.add(task)
            for reply in await self._replies(event, reader):
                await async_write_event(reply, writer)
            self._answering.discard(task)

    async def _replies(self, event: Event, reader: "_Bounded") -> list[Event]:
        match event.type:
            case "describe":
                return [self._info().event()]
            case "ping":
                return [Pong(Ping.from_event(event).text).event()]
            case "transcript" | "recognize":
                return await self._answered(event.data, reader)
        return []

    async def _answered(self, data: dict[str, Any], reader: "_Bounded") -> list[Event]:
        about, text = data.get("context") or {}, data["text"]
        speaker = (about.get("satellite_id"), about.get("device_id"))
        context = Context(
            language=_name(data.get("language")),
            area=self._link.area_of(*speaker) if self._link else None,
            conversation=_name(about.get("conversation_id")),
        )
        try:
            call = await self._service.call(well_formed(text), context, reader.closed)
        except BusyError:
            return [NotHandled("I am busy. Please try again in a moment.").event()]
        except FullcountError:
            return [NotHandled("Something went wrong.").event()]
        spoken = self._service.version().presenter.spoken(call.outcome)
        if len(spoken.calls) > 1 and not self._takes_several(about):
            return [NotHandled(_ONE_AT_A_TIME).event()]
        return events(spoken)

    def _takes_several(self, about: dict[str, Any]) -> bool:
        """Without the link, the one sign is `device_id`, which came in the same release."""
        house = self._link and self._link.house
        return house.version >= _TAKES_SEVERAL if house else "device_id" in about

    def _info(self) -> Info:
        about: dict[str, Any] = {
            "attribution": Attribution(name="fullcount", url=""),
            "installed": True,
            "description": f"The fullcount feature {self._presenter.declared.name}",
            "version": __version__,
        }
        name, languages = self._presenter.declared.name, self._presenter.languages()
        model = IntentModel(name=name, languages=languages, **about)
        return Info(intent=[IntentProgram(name="fullcount", models=[model], **about)])

    async def _is_allowed(self, peer: str) -> bool:
        address = ipaddress.ip_address(peer.partition("%")[0])
        if self._allowed:
            return any(address in network for network in self._allowed)
        if address.is_loopback:
            return True
        return self._link is not None and address in await asyncio.to_thread(self._link.addresses)


def events(spoken: Spoken) -> list[Event]:
    """No reply can be a template, whatever the speaker said or a thing is named."""
    reply = spoken.reply and spoken.reply.translate(_NO_TEMPLATE)
    if not spoken.calls:
        if spoken.asks:
            return [Handled(reply, continue_conversation=True).event()]
        return [NotRecognized(reply or _NOT_UNDERSTOOD).event()]
    intents = [
        # A null slot fails the intent. The replies of several are joined, so only one has it.
        Intent(
            name, [Entity(k, v) for k, v in slots.items() if v is not None], None if at else reply
        ).event()
        for at, (name, slots) in enumerate(spoken.calls)
    ]
    return (
        intents if len(intents) == 1 else [IntentsStart().event(), *intents, IntentsStop().event()]
    )


class _Bounded:
    """The library would read as many bytes as an event says that it has."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, count: int) -> bytes:
        if count > limits.BODY.most:
            raise EOFError(limits.BODY.breach(count))
        return await self._reader.readexactly(count)

    async def closed(self) -> None:
        while not self._reader.at_eof() and not self._reader.exception():
            await asyncio.sleep(0.05)


def _name(value: object) -> str | None:
    return value[: limits.NAME.most] if isinstance(value, str) else None


@asynccontextmanager
async def _announced(listener: socket.socket, name: str) -> AsyncIterator[None]:
    """By zeroconf, where other machines can reach it."""
    host, port = listener.getsockname()[:2]
    if web.is_loopback(host):
        yield
        return
    import ifaddr
    from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

    own = [
        ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips if isinstance(ip.ip, str)
    ]
    is_everywhere = ipaddress.ip_address(host).is_unspecified
    addresses = [one for one in own if not web.is_loopback(one)] if is_everywhere else [host]
    service = "_wyoming._tcp.local."
    label = "".join(c if c.isascii() and c.isalnum() else "-" for c in f"fullcount-{name}")[:40]
    info = AsyncServiceInfo(service, f"{label}.{service}", port, parsed_addresses=addresses)
    async with AsyncZeroconf() as zeroconf:
        await zeroconf.async_register_service(info, allow_name_change=True)
        yield

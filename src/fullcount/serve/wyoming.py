"""Be a conversation agent for Home Assistant, over the Wyoming protocol."""

import asyncio
import ipaddress
import json
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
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
from fullcount.models import progress
from fullcount.serve import discovery, threads
from fullcount.serve.house_link import HouseLink
from fullcount.serve.passing import Passer
from fullcount.serve.service import Service
from fullcount.serve.shedding import Caller

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_IDLE_S = 30
# A client that takes no reply for this long has stopped reading.
_WRITE_S = 5
# Home Assistant ran only the first of several intents until this release. It was also the first to
# use the release of the wyoming library that brought intents-start, and each event names that.
_HOUSE_TAKES_SEVERAL, _LIBRARY_TAKES_SEVERAL = (2026, 6), (1, 9)
_MOST_HINTS = 32
_ASKING = ("HassGetState", "HassClimateGetTemperature", "HassGetWeather")
# Home Assistant renders a reply as a template if it has braces in it.
_NO_TEMPLATE = str.maketrans("{}", "()")
_NOT_UNDERSTOOD = "Sorry, I did not understand that."
_UPDATE = (
    "Home Assistant needs updating to do several things at once. "
    "Until then, please ask for one thing at a time."
)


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
        self._service, self._presenter = service, presenter
        self._link, self._allowed = link, allowed
        self._connections: set[asyncio.Task[Any]] = set()
        self._answering: set[asyncio.Task[Any]] = set()
        self._is_stopping, self._hinted = False, set[str]()
        self.passer = Passer(link)

    async def serve(self, listener: socket.socket, stop: asyncio.Event) -> None:
        server = await asyncio.start_server(self._connected, sock=listener, limit=limits.BODY.most)
        async with discovery.announced(listener, self._presenter.declared.name, self._callers):
            await stop.wait()
            self._is_stopping = True
            self.passer.stop()
            server.close()
        for idle in self._connections - self._answering:
            idle.cancel()
        if self._answering:
            await asyncio.wait(self._answering)

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        assert task
        self._connections.add(task)
        # So that a reply which has been written has left, and hanging up loses nothing.
        writer.transport.set_write_buffer_limits(0)
        try:
            if len(self._connections) > limits.CONNECTIONS.most:
                self._service.telemetry.rejected.labels("busy").inc()
            elif not await self._is_allowed(peer := writer.get_extra_info("peername")[0]):
                self._service.telemetry.rejected.labels("address").inc()
                self._hint(peer.partition("%")[0])
            else:
                # Whoever sends what is not Wyoming, or nothing at all, is just hung up on.
                with suppress(
                    OSError, EOFError, LookupError, TypeError, AttributeError, RecursionError
                ):
                    await self._converse(_Bounded(reader, peer), writer, task)
        except asyncio.CancelledError:
            pass
        finally:
            self._connections.discard(task)
            self._answering.discard(task)
            writer.transport.abort()

    async def _converse(
        self, reader: Any, writer: asyncio.StreamWriter, task: "asyncio.Task[Any]"
    ) -> None:
        while not self._is_stopping:
            async with asyncio.timeout(_IDLE_S):
                if not (event := await async_read_event(reader)):
                    return
            self._answering.add(task)
            replies = await self._replies(event, reader)
            async with asyncio.timeout(_WRITE_S):
                for reply in replies:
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
        if self.passer.is_own(context.conversation):
            return [NotHandled(_NOT_UNDERSTOOD).event()]
        try:
            call = await self._service.call(well_formed(text), context, reader.caller)
        except BusyError:
            return [NotHandled("I am busy. Please try again in a moment.").event()]
        except FullcountError:
            return [NotHandled("Something went wrong.").event()]
        version = self._service.version()
        spoken, output = version.presenter.spoken(call.outcome), call.outcome.output
        if isinstance(output, dict) and output.get("pass_on") and not spoken.calls:
            agent = version.declared.fallback_agent
            if answer := await self.passer.answer(agent, well_formed(text), context, reader.closed):
                return [Handled(answer.reply, continue_conversation=answer.asks).event()]
        if len(spoken.calls) > 1 and spoken.reply and all(n in _ASKING for n, _ in spoken.calls):
            # The reply is the whole answer, and one intent that failed would replace it.
            return [Handled(spoken.reply).event()]
        if len(spoken.calls) > 1 and self._runs_only_the_first(reader.header):
            return [NotHandled(_UPDATE).event()]
        return events(spoken)

    def _runs_only_the_first(self, header: bytes) -> bool:
        """Whether that is known of the client. Any other is taken to speak the whole protocol."""
        if self._link and self._link.house and self._link.house.version:
            return self._link.house.version < _HOUSE_TAKES_SEVERAL
        found = re.match(r"(\d{1,9})\.(\d{1,9})", str(json.loads(header).get("version")))
        return found is not None and (int(found[1]), int(found[2])) < _LIBRARY_TAKES_SEVERAL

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
        return self._link is not None and address in await threads.apart(self._link.addresses)

    def _callers(self) -> list[str]:
        """Home Assistant's addresses, and then one from each network that is allowed."""
        house = sorted(map(str, self._link.addresses())) if self._link else []
        return house + [str(net[min(1, net.num_addresses - 1)]) for net in self._allowed]

    def _hint(self, peer: str) -> None:
        if peer not in self._hinted and len(self._hinted) < _MOST_HINTS:
            self._hinted.add(peer)
            progress.say(
                f"warning: hung up on a Wyoming client at {peer}; "
                f"if that is Home Assistant, start the server with --allow {peer}"
            )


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
    return [IntentsStart().event(), *intents, IntentsStop().event()] if intents[1:] else intents


class _Bounded:
    """The library would read as many bytes as an event says that it has, and drop its version."""

    def __init__(self, reader: asyncio.StreamReader, peer: str) -> None:
        self._reader, self.header = reader, b""
        # Home Assistant opens a connection for each sentence, so they count as one.
        self.caller = Caller(("wyoming", peer), ("wyoming", peer), self.closed)

    async def readline(self) -> bytes:
        self.header = await self._reader.readline()
        return self.header

    async def readexactly(self, count: int) -> bytes:
        if count > limits.BODY.most:
            raise EOFError(limits.BODY.breach(count))
        return await self._reader.readexactly(count)

    async def closed(self) -> None:
        while not self._reader.at_eof() and not self._reader.exception():
            await asyncio.sleep(0.05)


def _name(value: object) -> str | None:
    return value[: limits.NAME.most] if isinstance(value, str) else None

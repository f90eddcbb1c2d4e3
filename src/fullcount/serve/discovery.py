"""Announce the Wyoming agent by zeroconf, so that Home Assistant offers to add it."""

import ipaddress
import socket
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress

from fullcount.serve import threads, web

_SERVICE = "_wyoming._tcp.local."
# Zeroconf's own group, which is reached by the default route.
_GROUP = "224.0.0.251"


@asynccontextmanager
async def announced(
    listener: socket.socket, name: str, callers: Callable[[], Iterable[str]]
) -> AsyncIterator[None]:
    """Only where other machines can reach it. `callers` looks up the addresses that may call."""
    host, port = listener.getsockname()[:2]
    if web.is_loopback(host):
        yield
        return
    from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

    is_everywhere = ipaddress.ip_address(host).is_unspecified
    addresses = _facing(await threads.apart(callers)) if is_everywhere else [host]
    label = "".join(c if c.isascii() and c.isalnum() else "-" for c in f"fullcount-{name}")[:40]
    info = AsyncServiceInfo(_SERVICE, f"{label}.{_SERVICE}", port, parsed_addresses=addresses)
    async with AsyncZeroconf() as zeroconf:
        await zeroconf.async_register_service(info, allow_name_change=True)
        yield


def _facing(callers: Iterable[str]) -> list[str]:
    """This machine's address on the way to the first caller that it has a route to.

    Home Assistant tries just one of those announced, and a container's bridge does not reach it.
    """
    for caller in (*callers, _GROUP):
        with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            # This only asks for a route. Nothing is sent.
            probe.connect((caller, 9))
            own: str = probe.getsockname()[0]
            if not (web.is_loopback(own) or ipaddress.ip_address(own).is_unspecified):
                return [own]
    import ifaddr

    every = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
    return [one for one in every if isinstance(one, str) and not web.is_loopback(one)]

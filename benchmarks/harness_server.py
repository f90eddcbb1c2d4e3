"""A server on loopback that answers both chat APIs at once. It prints its port."""

import asyncio
import json
import re

ANSWER = json.dumps({"intent": "on", "params": {}})
BODY = json.dumps({
    "message": {"content": ANSWER},
    "choices": [{"message": {"content": ANSWER}, "finish_reason": "stop"}],
    "models": [{"name": "instant"}],
}).encode()  # fmt: skip
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY)
LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Instant(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport, self.held = transport, b""

    def data_received(self, data: bytes) -> None:
        self.held += data
        head, ended, body = self.held.partition(b"\r\n\r\n")
        length = LENGTH.search(head)
        if ended and len(body) >= (int(length.group(1)) if length else 0):
            self.held = b""
            self.transport.write(RESPONSE)


async def main() -> None:
    server = await asyncio.get_running_loop().create_server(Instant, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())

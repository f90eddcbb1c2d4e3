"""A Wyoming client that frames its events as Home Assistant does."""

import json
import socket

LAST = ("info", "pong", "intents-stop", "handled", "not-handled", "not-recognized")


def exchange(port, kind, data=None, source="127.0.0.1", version=None):
    """The (type, data) of each event that answers one; none if the server hangs up."""
    body = json.dumps(data or {}).encode()
    head = json.dumps({"type": kind, "data_length": len(body), "version": version}).encode()
    events = []
    with (
        socket.create_connection(("127.0.0.1", port), 60, (source, 0)) as link,
        link.makefile("rb") as file,
    ):
        link.sendall(head + b"\n" + body)
        try:
            while line := file.readline():
                event = json.loads(line)
                events.append(
                    (event["type"], json.loads(file.read(event.get("data_length", 0)) or "{}"))
                )
                if event["type"] in LAST or [name for name, _ in events] == ["intent"]:
                    break
        except ConnectionResetError:
            pass
    return events


def say(port, text, version=None, **context):
    return exchange(
        port, "transcript", {"text": text, "language": "en", "context": context}, version=version
    )

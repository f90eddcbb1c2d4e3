"""A stand-in model that gives set replies and keeps the requests."""

from pathlib import Path

from fullcount.core.model import ModelInfo, Reply
from fullcount.engine.driver import Driver
from fullcount.engine.feature import declaration_of
from fullcount.kinds.folder import declare


class Scripted:
    name = "scripted"

    def __init__(self, replies, compact=False):
        self.replies, self.compact, self.requests = list(replies), compact, []

    def describe(self):
        return ModelInfo(self.name, "scripted")

    def prepare(self, prefix):
        pass

    def reply(self, request, call):
        self.requests.append(request)
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, Reply) else Reply(reply)

    def close(self, *, unload=False):
        pass


def driven(feature, monkeypatch, *replies, compact=False):
    """A folder or a Feature on a scripted model: its driver, and that model."""
    declared = declare(feature) if isinstance(feature, Path) else declaration_of(feature)
    model = Scripted(replies, compact)
    monkeypatch.setattr("fullcount.models.names.open_model", lambda *_: model)
    return Driver(declared, "scripted", Path()), model

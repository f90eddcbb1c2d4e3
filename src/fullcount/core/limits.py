"""The sizes past which input is refused. docs/files.md lists them for users."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limit:
    name: str
    most: int
    unit: str

    def breach(self, size: int | None = None) -> str:
        """What to say about input that is past this limit."""
        measured = "" if size is None else f"{size:,} {self.unit} is "
        return f"{measured}over the {self.name} limit of {self.most:,} {self.unit}"


TEXT = Limit("text", 100_000, "characters")
LINE = Limit("line", 4_000_000, "characters")
NESTING = Limit("nesting", 64, "levels")
REPLY = Limit("reply", 4_000_000, "bytes")
CATALOG = Limit("catalog", 20_000, "entries")
SETTINGS = Limit("settings file", 4_000_000, "bytes")
RULE = Limit("rule", 400, "characters")
RULES = Limit("rules", 200, "rules")
UTTERANCE = Limit("utterance", 1_500, "characters")
RECORDING = Limit("dropped recording", 2_000_000_000, "bytes")
DOCUMENT = Limit("document", 100_000_000, "bytes")
# How many days ahead a calendar's `events` in a home are taken to reach.
CALENDAR_DAYS = 60
# What `fullcount serve` takes at most. docs/serving.md lists these.
BODY = Limit("request body", 1_000_000, "bytes")
NAME = Limit("name", 200, "characters")
EARLIER = Limit("earlier turns", 4, "turns")
CONNECTIONS = Limit("connections", 512, "connections")
CALLS = Limit("calls in progress", 128, "calls")
MODEL_QUEUE = Limit("model's queue", 8, "calls")

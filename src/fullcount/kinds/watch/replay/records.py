"""What a watch run stores, beyond what every run does. Times are seconds of audio."""

from dataclasses import dataclass
from typing import Any

import msgspec

from fullcount.core.model import ModelInfo
from fullcount.evaluate.records import (
    End,
    Event,
    FeatureRecord,
    Halt,
    Header,
    Item,
    Pass,
    PassEvent,
    Record,
)
from fullcount.kinds.watch.events import Ruling
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.strategies import Level

FORMAT = 1
UNIT = "block"
EXPECTED, TRANSCRIPT = "expected.jsonl", "transcript.jsonl"
WINDOWS, LABELS = "windows.jsonl", "labels.jsonl"


class WatchFeature(FeatureRecord, kw_only=True):
    sensitivity: Level


class WatchPass(Pass, kw_only=True):
    sensitivity: Level
    strategy: str


class Origin(Record, kw_only=True):
    """How the timeline of what was heard came to be."""

    # "script", "synthesis", "recording" or "transcript".
    origin: str
    words_a_minute: float | None = None
    voices: dict[str, str] | None = None
    # For audio: its fingerprint and length, the time to recognise it, and each model's fingerprint.
    audio: str | None = None
    audio_s: float | None = None
    recognition_s: float | None = None
    recognisers: dict[str, str] | None = None
    # Whether it was read from an earlier run's transcript.
    reused: bool = False
    # The fingerprint of the scenario's words.
    script: str = ""


class Watched(Record, kw_only=True):
    format: int
    # As a feature's file has them.
    rules: list[dict[str, Any]]
    # False where the scenario brought its own.
    own_rules: bool
    timing: dict[str, Any]
    timeline: Origin
    # For each level of the baseline run, whether each of its blocks was right.
    baseline: dict[str, dict[str, bool]] | None

    @property
    def asked_every_rule(self) -> bool:
        """The first runs settled no rule without the model. Their timing has no `by_phrase`."""
        return "by_phrase" not in self.timing


class WatchHeader(Header, kw_only=True):
    feature: WatchFeature
    passes: tuple[WatchPass, ...]
    watch: Watched

    @property
    def rules(self) -> list[Rule]:
        return [Rule(**one) for one in self.watch.rules]

    def has_own_settings(self, planned: Pass) -> bool:
        return isinstance(planned, WatchPass) and planned.sensitivity == self.feature.sensitivity


class Block(Item, kw_only=True):
    """A stretch of the scenario, and when it was spoken."""

    language: str
    parts: list[tuple[str, float]]
    start: float
    end: float

    def pieces(self) -> list[str]:
        return [text for text, _ in self.parts]


class Expected(Record, kw_only=True):
    """A line of expected.jsonl: a block's rules at each level."""

    id: str
    expected_rules: dict[str, list[str]]


class Window(Record, kw_only=True):
    """A line of windows.jsonl."""

    window: int
    start: float
    end: float
    closed: float
    hash: str
    text: str
    blocks: list[str]


class Label(Record, kw_only=True):
    """A line of labels.jsonl. The first is its header, and has only `labelled_by`."""

    labelled_by: Any = None
    window: int = 0
    hash: str = ""
    expected_rules: dict[str, list[str]] = msgspec.field(default_factory=dict)
    # A draft's doubt, which stays until a person has looked.
    review: Any = msgspec.UNSET

    @property
    def is_unreviewed(self) -> bool:
        return self.review is not msgspec.UNSET


@dataclass(frozen=True, slots=True)
class JudgeInfo(ModelInfo):
    threads: int | None = None


class Start(PassEvent, kw_only=True, tag="start"):
    info: JudgeInfo
    load_s: float


class StoredAlert(Event, kw_only=True, tag="alert"):
    """A line of its own once it is shown, and part of its window's decision before that."""

    number: int | None = msgspec.field(name="pass", default=None)
    rule: str
    rule_text: str
    quote: str
    message: str | None
    score: float
    start: float
    end: float
    at: float
    window: int
    delay: float
    speaker: str | None = None


class Decision(PassEvent, kw_only=True, tag="decision"):
    window: int
    began: float
    at: float
    carried: str | None
    rulings: list[Ruling] = msgspec.field(name="verdicts")
    # Validated, but before the cool-down and the cap.
    alerts: list[StoredAlert]


class StoredNotice(PassEvent, kw_only=True, tag="notice"):
    kind: str
    reason: str
    detail: str
    at: float
    window: int | None
    rule: str | None


class Done(PassEvent, kw_only=True, tag="done"):
    """The pass reached the end of the talk."""


WatchEvent = Start | Decision | StoredAlert | StoredNotice | Done | Halt | End

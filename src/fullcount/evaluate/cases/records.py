"""What a run of labelled cases stores, beyond what every run does."""

from typing import Any

from fullcount.core.model import ModelInfo, Reply
from fullcount.core.outcome import Cause, Stage, Status
from fullcount.evaluate.records import (
    CasesRecord,
    Event,
    FeatureRecord,
    Header,
    Item,
    Machine,
    OptionsRecord,
    Pass,
    PassEvent,
    Record,
    encode,
)
from fullcount.files.repeats import setting

UNIT = "case"
Message = dict[str, str]


class CaseFeature(FeatureRecord, kw_only=True):
    labels: list[str]
    # The fields of an answer, where they are known.
    fields: list[str]
    has_fast_stage: bool
    # The rest is filled in and read by a kind's Scoring: the fields that are scored, the
    # catch-all label, the labels that make nothing happen, and those that must never be wrong.
    scored: list[str]
    otherwise: str | None
    harmless: list[str]
    sensitive: tuple[str, ...] = ()
    # Whether it has rooms or devices to act on.
    has_things: bool = False
    # For one that hands cases over: the precision that it aims at, and how many more examples it
    # needs to promise that. None is lacking where no number would do.
    precision: float | None = None
    examples_lacking: int | None = None


class CaseOptionsRecord(OptionsRecord, kw_only=True):
    runs: int
    columns: dict[str, str]
    # The run whose failures are the only cases here.
    only_failed: str | None


class CaseSet(CasesRecord, kw_only=True):
    # The fields that any case lists.
    fields: list[str]
    gone_from_baseline: int
    # Filled in and read by a kind's Scoring: whether the cases name intents.
    intents: bool


class CasePass(Pass, kw_only=True):
    # With --round-trip: the cases are English, whatever the feature's own language.
    in_english: bool = False
    # The language that each case is translated into before it is sent.
    round_trip: str | None = None

    @property
    def title(self) -> str:
        alone = " alone" if self.subject == "model" else ""
        return self.model + alone + (f" through {self.round_trip}" if self.round_trip else "")


class CaseHeader(Header, kw_only=True):
    feature: CaseFeature
    options: CaseOptionsRecord
    cases: CaseSet
    passes: tuple[CasePass, ...]


class StoredCase(Item, kw_only=True):
    expected: Any
    meta: dict[str, Any] = {}  # noqa: RUF012
    # For a bare `expected`: the heading of the column that it came from.
    column: str | None = None
    label: str | None = None
    # Whether it was right in the baseline run, if that answered it.
    baseline: bool | None = None
    # And for each of the kind's own metrics there, whether it had the fault.
    baseline_faults: dict[str, bool] | None = None

    def answer(self) -> int:
        language, where = (self.meta.get("lang"), setting(self.meta)) if self.meta else (None, ())
        return hash(encode((self.expected, language, *where)))


class Start(PassEvent, kw_only=True, tag="start"):
    """A pass begins, or is resumed."""

    concurrent: bool
    info: ModelInfo
    # Whether the model takes the short encodings, which a recording has to know.
    compact: bool
    # The format of recordings that the keys of its requests belong to.
    keys_format: int = 1
    fitted: dict[str, float] = {}  # noqa: RUF012
    load_ms: float
    warm_ms: float
    # Why the model gave the warm-up request no reply.
    warm_up_error: str | None = None
    # On a cluster: the first worker's.
    machine: Machine | None = None


class Prompt(Event, kw_only=True, tag="prompt"):
    """The messages that open many requests. They are stored once, and exchanges name them."""

    id: str
    messages: list[Message]


class StoredExchange(Record, kw_only=True):
    key: str
    prompt: str
    messages: list[Message]
    reply: Reply
    decodes: bool
    start: str = ""
    rejection: str | None = None
    tool: dict[str, Any] | None = None


class Call(PassEvent, kw_only=True, tag="call"):
    """One call of the feature. A kind that stores marks of its own extends this."""

    # The case's line in cases.jsonl and which of its repeats this is, both from 0.
    case: int
    run: int
    translated: str | None = None
    correct: bool
    why: str | None = None
    # The label that the output has.
    got: str | None = None
    # What the output holds in each scored field that it has wrong, by the field's path.
    missed: dict[str, Any] | None = None
    status: Status
    stage: Stage
    output: Any
    # None for a call that crashed.
    ms: float | None = None
    confidence: float | None = None
    sure: bool = True
    cause: Cause | None = None
    attempts: int | None = None
    tool_calls: int | None = None
    exchanges: tuple[StoredExchange, ...] = ()
    # On a cluster: the machine that made it.
    host: str | None = None

"""What a run of any kind stores. An evaluation extends these with keys of its own.

A field with a default is left out of the JSON while it has that value. Keys may be added within a
format, and none changes its meaning; docs/formats.md describes the files.
"""

import json
import os
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from fullcount.core.numbers import counted
from fullcount.models import cores

FORMAT = 1
# The edition of the verdict's rules. A run is always scored by the one that it was made under.
# From 2, default bars stay beside a feature's own, and every field is counted and guarded.
RULES = 2
_ENCODER = msgspec.json.Encoder()
_PROCESSOR = re.compile(r"(?m)^(?:model name|Model)\s*:\s*(.+)")


class Record(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    pass


class Machine(Record, kw_only=True):
    processor: str
    cores: int
    memory_gib: float | None
    system: str
    python: str

    @classmethod
    def here(cls) -> "Machine":
        processor, memory = platform.machine(), None
        with suppress(OSError):
            named = _PROCESSOR.search(Path("/proc/cpuinfo").read_text())
            processor = named.group(1) if named else processor
        with suppress(AttributeError, ValueError, OSError):
            memory = round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30, 1)
        return cls(
            processor=processor,
            cores=cores.available(),
            memory_gib=memory,
            system=f"{platform.system()} {platform.machine()}",
            python=platform.python_version(),
        )

    def __str__(self) -> str:
        return f"{counted(self.cores, 'core')} of {self.processor}"


class FeatureRecord(Record, kw_only=True):
    name: str
    kind: str
    fingerprint: str
    # A fingerprint for each thing that it is made of, so that a change can be named.
    parts: dict[str, str]
    # The production model.
    model: str
    # The finer parts that a seal holds.
    made_of: dict[str, str] = {}


class OptionsRecord(Record, kw_only=True):
    min_accuracy: float | None
    no_latency_gate: bool
    baseline: str | None
    # Whether the cases were made by --stress, so that the gate under [gate.stress] applies.
    stress: bool = False
    # For a run made by `rescore`: the run that was measured, and the gate that it had.
    rescored_from: str | None = None
    original_gate: dict[str, Any] | msgspec.UnsetType | None = msgspec.UNSET
    rules: int = 1


class CasesRecord(Record, kw_only=True):
    source: str
    count: int
    fingerprint: str
    # Of the source's bytes, so that `rescore` can tell when its labels are out of date.
    source_digest: str | None = None


class Pass(Record, kw_only=True):
    """One trip through all the cases, on one model."""

    model: str
    # The model's name with any path made whole.
    place: str
    # "feature" is the feature as shipped, and "model" the model with the fast stage off.
    subject: Literal["feature", "model"]
    production: bool


class Header(Record, kw_only=True):
    """run.json: everything that was planned."""

    version: str
    # What was named on the command line, and from where. None for an object in memory.
    target: str | None
    directory: str
    feature: FeatureRecord
    # None where the kind's default applies.
    gate: dict[str, Any] | None
    options: OptionsRecord
    cases: CasesRecord
    passes: tuple[Pass, ...]
    machine: Machine
    notes: list[str]
    format: int
    tag: str | None
    created: str
    # Whether anyone could read every file that it was made from. If not, its views are private.
    is_public: bool = False

    @property
    def judges_production(self) -> bool:
        return any(one.production for one in self.passes)

    @property
    def lead(self) -> int:
        """The number of the pass that the verdict is about: the one nearest to production."""
        distances = [(not one.production, not self.has_own_settings(one)) for one in self.passes]
        return distances.index(min(distances))

    def has_own_settings(self, planned: Pass) -> bool:
        """Whether the pass overrides none of the feature's settings, its model aside."""
        return True

    def is_as_shipped(self, planned: Pass) -> bool:
        is_whole = planned.subject == "feature"
        return planned.production and is_whole and self.has_own_settings(planned)


class Item(Record, kw_only=True):
    """A line of cases.jsonl: a case, or a block of speech."""

    id: str
    text: str
    # Whether it is also one of the feature's examples, or nearly.
    leaked: bool = False
    # The line, from 0, of an earlier one with the same answer that it nearly copies.
    near: int | None = None

    def answer(self) -> int:
        """A hash of what has to be the same, beside the wording, for one to repeat another."""
        return 0

    def pieces(self) -> Iterable[str]:
        """The parts of its text that could each be a leak."""
        return ()


class Event(Record, kw_only=True, tag_field="type"):
    """A line of results.jsonl."""


class PassEvent(Event, kw_only=True):
    # The pass's place in the header, from 0.
    number: int = msgspec.field(name="pass")


class Halt(PassEvent, kw_only=True, tag="halt"):
    """The pass could not go on."""

    reason: str


class End(Event, kw_only=True, tag="end"):
    """A run whose last line is anything else is unfinished."""

    at: str | None = None

    @classmethod
    def now(cls) -> "End":
        return cls(at=datetime.now(UTC).isoformat(timespec="seconds"))


def encode(value: Any) -> bytes:
    """Compact JSON in ASCII, which can hold the lone surrogates that a reply may have."""
    try:
        if (data := _ENCODER.encode(value)).isascii():
            return data
    except UnicodeError:
        pass
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode()


def readable(lines: Iterable[Any]) -> bytes:
    """JSON lines in UTF-8, for files that people open."""
    text = (json.dumps(msgspec.to_builtins(line), ensure_ascii=False) + "\n" for line in lines)
    return "".join(text).encode(errors="backslashreplace")


def fields(record: Record, **changed: Any) -> dict[str, Any]:
    """A record's fields, to build a record that extends it."""
    return msgspec.structs.asdict(record) | changed

"""Read a saved run into a few bytes a case, from which every figure is worked out."""

import math
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from fullcount.core.batches import read_ahead
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import canonical
from fullcount.core.text import identity
from fullcount.evaluate.cases.fields import Held, held
from fullcount.evaluate.cases.records import Call, CaseHeader, CasePass, Prompt, Start, StoredCase
from fullcount.evaluate.cases.scoring import Scoring, Share
from fullcount.evaluate.records import End, Halt, encode
from fullcount.evaluate.store import CASES, RESULTS, Run

# A flag says that something happened in at least one of a case's calls. So a case is right only
# if it always was. Each of a kind's shares has a flag for its fault, after these.
WRONG, FALLBACK, ERROR, OUTAGE, UNRUN, REPLIED, UNDECODED, CHANGED, PASSED_OVER, AUTOMATED = (
    1 << bit for bit in range(10)
)
_FIRST_SHARE = AUTOMATED << 1


@dataclass
class Cases:
    """What scoring needs to know of each case."""

    # The kind's own metrics, by their flags.
    shares: dict[int, Share]
    scoring: Scoring
    header: CaseHeader
    # Where each case starts in its file.
    offsets: "array[int]" = field(default_factory=lambda: array("q"))
    labels: list[str | None] = field(default_factory=list)
    # The scored fields that it lists.
    listed: list[Held] = field(default_factory=list)
    languages: list[str | None] = field(default_factory=list)
    # Under --stress: the kind of change that made it.
    changes: list[str | None] = field(default_factory=list)
    # The flags of the shares that it counts towards.
    counts_for: "array[int]" = field(default_factory=lambda: array("I"))
    leaked: bytearray = field(default_factory=bytearray)
    # The first case with the same text, language and label, which for most is the case itself.
    originals: "array[int]" = field(default_factory=lambda: array("I"))
    # The same, but for a near copy, where it is the case that was copied.
    families: "array[int]" = field(default_factory=lambda: array("I"))
    # For a case that the baseline answered: the flags that it was paired on, and those it had.
    baseline: dict[int, tuple[int, int]] = field(default_factory=dict)
    _first: dict[int, int] = field(default_factory=dict)
    _kept: dict[int, tuple[Held, int]] = field(default_factory=dict)

    @property
    def faults(self) -> int:
        """Every flag that makes a case a failure."""
        return WRONG | sum(self.shares)

    def add(self, offset: int, case: StoredCase) -> None:
        at, language, change = len(self.offsets), None, ""
        if case.meta:
            stated, change = case.meta.get("lang"), sys.intern(str(case.meta.get("change", "")))
            language = None if stated is None else sys.intern(str(stated).strip().lower())
        self.offsets.append(offset)
        self.labels.append(_shared(case.label))
        self.changes.append(change)
        self.languages.append(language)
        self.leaked.append(case.leaked)
        key = hash((identity(case.text), language, change, case.label))
        original = self._first.setdefault(key, at)
        self.originals.append(original)
        first = original if case.near is None or original < at else case.near
        self.families.append(self.families[first] if first < at else at)
        # Most cases expect what another does.
        if not (kept := self._kept.get(answer := hash(encode(case.expected)))):
            flags = sum(flag for flag, share in self.shares.items() if share.applies(case.expected))
            kept = self._kept[answer] = held(self._listed(case)), flags
        self.listed.append(kept[0])
        self.counts_for.append(kept[1])
        if case.baseline is not None:
            had = case.baseline_faults or {}
            before = {flag: had[s.name] for flag, s in self.shares.items() if s.name in had}
            before[WRONG] = not case.baseline
            self.baseline[at] = sum(before), sum(flag for flag, has in before.items() if has)

    def _listed(self, case: StoredCase) -> Mapping[str, Any]:
        if self.header.options.rules >= 2:
            return self.scoring.listed(self.header, case)
        return {} if case.label is None else {"label": case.label}


class Tally:
    """One pass: a model, as shipped or alone, over all the cases."""

    def __init__(self, planned: CasePass, cases: Cases, repeats: int) -> None:
        count = len(cases.offsets)
        self.planned, self.cases, self._repeats = planned, cases, repeats
        self._faults = cases.faults
        # A case with no answer is wrong, and is not free of any fault either.
        self._unanswered = WRONG | sum(f for f, s in cases.shares.items() if not s.is_ceiling)
        self.flags = array("I", [0]) * count
        # The same, from only those calls that were made and met no outage.
        self.own_flags = array("I", [0]) * count
        # Where the call that stands for each case is in the results: its first fault, if any.
        self.shown = array("q", [-1]) * count
        self.stages: list[str | None] = [None] * count
        self.got: list[str | None] = [None] * count
        # For a case that had fields wrong in a call that met no outage: what they held.
        self.missed: dict[int, Held] = {}
        # Each call's case and time. An outage has no time (NaN); at worst, any error never ends.
        self.timed_cases, self.times, self.worst_times = array("I"), array("d"), array("d")
        self.host_times: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self.stage_times: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self.tokens, self.answered_as = Counter[str](), Counter[str]()
        self.right_calls = 0
        # The cases that took a recorded reply by its text, as its key was missed.
        self.replayed_by_text: set[int] = set()
        # Why the model gave no reply, the first time that it gave none.
        self.model_error: str | None = None
        self.start: Start | None = None
        self.concurrent = False
        self.halt: str | None = None
        self._seen = bytearray(count * repeats)
        self._answers = array("q", [0]) * (count if repeats > 1 else 0)

    @property
    def engine(self) -> str | None:
        return self.start.info.engine if self.start else None

    def is_lost(self, case: int) -> bool:
        """Whether only an outage or an early end made it wrong."""
        return bool(self.flags[case] & ~self.own_flags[case] & WRONG)

    def add(self, offset: int, call: Call, case: StoredCase | None) -> None:
        """`case` is needed where the kind has shares."""
        at = call.case
        if self._seen[at * self._repeats + call.run]:
            return
        self._seen[at * self._repeats + call.run] = 1
        self.right_calls += call.correct
        flags, ms = self._faults_of(call, case), call.ms
        if call.stage == "model" or call.exchanges:
            self._note_replies(call)
        if call.cause == "outage":
            flags, ms = flags | OUTAGE, None
        else:
            flags = self._add_own(call, flags)
        self.timed_cases.append(at)
        self.times.append(math.nan if ms is None else ms)
        self.worst_times.append(math.inf if call.status == "failed" else call.ms or 0)
        if self.shown[at] < 0 or flags & self._faults & ~self.flags[at]:
            self.shown[at], self.stages[at], self.got[at] = offset, call.stage, _shared(call.got)
        self.flags[at] |= flags

    def _note_replies(self, call: Call) -> None:
        for reply in (exchange.reply for exchange in call.exchanges):
            self.tokens["prompt_tokens"] += reply.prompt_tokens or 0
            self.tokens["written_tokens"] += reply.written_tokens or 0
            if reply.found_by_text:
                self.replayed_by_text.add(call.case)
            if reply.answered_as:
                self.answered_as[reply.answered_as] += 1
        if not call.exchanges and call.cause in ("outage", "model"):
            self.model_error = self.model_error or call.why

    def _add_own(self, call: Call, flags: int) -> int:
        """Count what only a call that met no outage can show. Gives its flags, with those."""
        at = call.case
        if call.exchanges:
            flags |= REPLIED if call.exchanges[0].decodes else REPLIED | UNDECODED
        if call.ms is not None:
            self.stage_times[call.stage].append(call.ms)
            if call.host:
                self.host_times[call.host].append(call.ms)
        if self._answers:
            answer = hash(canonical([call.status, call.output])) or 1
            flags |= CHANGED if self._answers[at] not in (0, answer) else 0
            self._answers[at] = answer
        self.own_flags[at] |= flags
        if call.missed or not call.correct:
            self.missed[at] = tuple((self._missed(call) | dict(self.missed.get(at, ()))).items())
        return flags

    def finish(self) -> None:
        at = self._seen.find(0)
        while at >= 0:
            self.flags[at // self._repeats] |= UNRUN | ERROR | self._unanswered
            at = self._seen.find(0, at + 1)

    def _missed(self, call: Call) -> dict[str, tuple[str, ...]]:
        """A call that does not name its wrong fields has only its label to show."""
        listed = dict(self.cases.listed[call.case])
        if call.missed is None:
            given = () if call.got is None else (call.got,)
            return {path: given for path, wanted in listed.items() if wanted != given}
        # A wrong value can have the right one's name, as "5" has 5's. It is still not found.
        return {
            path: () if given == listed.get(path) else given for path, given in held(call.missed)
        }

    def _faults_of(self, call: Call, case: StoredCase | None) -> int:
        if call.status != "answered":
            return self._unanswered | (FALLBACK if call.status == "fell_back" else ERROR)
        flags, counts_for = 0 if call.correct else WRONG, self.cases.counts_for[call.case]
        for flag, share in self.cases.shares.items():
            if case and flag & counts_for and share.has_fault(case, call):
                flags |= flag
        scoring = self.cases.scoring
        if scoring.hands_over and scoring.is_automated(call):
            flags |= AUTOMATED
        return flags | (PASSED_OVER if case and scoring.passes_over(case, call) else 0)


def events(
    run: Run[CaseHeader], call: type[Call]
) -> Iterator[tuple[int, Start | Prompt | Call | Halt | End]]:
    record: Any = Start | Prompt | call | Halt | End
    return run.lines(RESULTS, record)


def read(run: Run[CaseHeader], scoring: Scoring) -> tuple[list[Tally], bool]:
    """Each pass, and whether the run was finished."""
    header, event = run.header, None
    shares = {_FIRST_SHARE << at: share for at, share in enumerate(scoring.shares(header))}
    cases = Cases(shares, scoring, header)
    for offset, case in read_ahead(run.cases(StoredCase)):
        cases.add(offset, case)
    passes = [Tally(planned, cases, header.options.runs) for planned in header.passes]
    try:
        with run.reader(CASES, StoredCase) as case_at:
            for offset, event in read_ahead(events(run, scoring.call)):
                if isinstance(event, Call):
                    asked = case_at(cases.offsets[event.case]) if cases.shares else None
                    passes[event.number].add(offset, event, asked)
                elif isinstance(event, Start):
                    tally = passes[event.number]
                    tally.start, tally.halt = event, None
                    tally.concurrent |= event.concurrent
                elif isinstance(event, Halt):
                    passes[event.number].halt = event.reason
    except IndexError as error:
        raise InputError(f"{run.folder}: the run's files are damaged") from error
    for tally in passes:
        tally.finish()
    return passes, isinstance(event, End)


def _shared(name: str | None) -> str | None:
    """One copy of a name that many cases have."""
    return name and sys.intern(name)

"""Read a saved run into a grade for each case of each pass. Every figure comes from those."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from fullcount.core.batches import read_ahead
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import canonical
from fullcount.core.text import identity
from fullcount.evaluate.cases.fields import Held, held
from fullcount.evaluate.cases.records import Call, CaseHeader, CasePass, Prompt, Start, StoredCase
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.records import End, Halt, encode
from fullcount.evaluate.stats import Latency
from fullcount.evaluate.store import CASES, RESULTS, Run

# A flag says that something happened in at least one of a case's calls. So a case is right only
# if it always was. The fault of each of a kind's shares is a flag too, under the share's name.
WRONG, FALLBACK, ERROR, OUTAGE, UNRUN = "wrong", "fallback", "error", "outage", "unrun"
REPLIED, UNDECODED, CHANGED = "replied", "undecoded", "changed"
PASSED_OVER, AUTOMATED = "passed over", "automated"


class Grade(Struct, frozen=True, kw_only=True, gc=False):
    """A case and how it went, without its text. The many cases that are alike share one."""

    label: str | None
    language: str | None
    # Under --stress: the kind of change that made it.
    change: str | None
    # The scored fields that it lists, and the names of the shares that it counts towards.
    listed: Held
    counts_for: frozenset[str]
    leaked: bool
    is_repeat: bool
    # If the baseline answered it: each flag that it was scored on there, and whether it had it.
    baseline: tuple[tuple[str, bool], ...]

    flags: frozenset[str] = frozenset()
    # The flags, and what each wrong field held, of only the calls that met no outage.
    own_flags: frozenset[str] = frozenset()
    missed: Held = ()
    # Of the call that stands for the case: its first fault, if it has any.
    stage: str | None = None
    got: str | None = None

    @property
    def is_right(self) -> bool:
        return WRONG not in self.flags

    @property
    def is_lost(self) -> bool:
        """Whether only an outage or an early end made it wrong."""
        return WRONG in self.flags and WRONG not in self.own_flags

    def plus(self, flags: Set[str], own_flags: Set[str], missed: Held = ()) -> "Grade":
        """With what happened in more calls."""
        both = tuple((dict(missed) | dict(self.missed)).items()) if missed else self.missed
        return replace(
            self, flags=self.flags | flags, own_flags=self.own_flags | own_flags, missed=both
        )


class Calls(Struct, frozen=True, gc=False):
    """What the calls whose times are kept together have in common."""

    stage: str
    host: str | None
    is_error: bool
    # Whether their cases are leaks or repeats.
    flatters: bool


class Cases:
    """What the passes of a run have in common."""

    def __init__(self, run: Run[CaseHeader], scoring: Scoring) -> None:
        self.run, self.header, self.scoring = run, run.header, scoring
        self.shares = {share.name: share for share in scoring.shares(run.header)}
        # Every flag that makes a case a failure. One with no answer is free of no share's fault.
        self.faults = {WRONG, *self.shares}
        self.unanswered = {WRONG, *(name for name, s in self.shares.items() if not s.is_ceiling)}
        # Each case's grade before any call, and where it starts in its file.
        self.blanks, self.offsets = list[Grade](), array("q")
        # For each case, the first with the same text, language and label, which for most is the
        # case itself. In `families`, a near copy has the case that it copies.
        self.originals, self.families = array("I"), array("I")
        self._alike: dict[Grade, Grade] = {}
        self._first: dict[int, int] = {}
        self._by_answer: dict[int, tuple[Held, frozenset[str]]] = {}
        for offset, case in read_ahead(run.cases(StoredCase)):
            self.offsets.append(offset)
            self._add(case)

    def shared(self, grade: Grade) -> Grade:
        return self._alike.setdefault(grade, grade)

    def _add(self, case: StoredCase) -> None:
        at, stated, change = len(self.blanks), case.meta.get("lang"), case.meta.get("change")
        language = None if stated is None else str(stated).strip().lower()
        change = None if change is None else str(change)
        key = hash((identity(case.text), language, change, case.label))
        original = self._first.setdefault(key, at)
        self.originals.append(original)
        first = original if case.near is None or original < at else case.near
        self.families.append(self.families[first] if first < at else at)
        listed, counts_for = self._scored_on(case)
        had = {WRONG: not case.baseline, **(case.baseline_faults or {})}
        blank = Grade(
            label=case.label,
            language=language,
            change=change,
            listed=listed,
            counts_for=counts_for,
            leaked=case.leaked,
            is_repeat=first < at,
            baseline=() if case.baseline is None else tuple(had.items()),
        )
        self.blanks.append(self.shared(blank))

    def _scored_on(self, case: StoredCase) -> tuple[Held, frozenset[str]]:
        """Worked out once for each answer, as most cases expect what another does."""
        if (answer := hash(encode(case.expected))) not in self._by_answer:
            if self.header.options.rules >= 2:
                listed = self.scoring.listed(self.header, case)
            else:
                listed = {} if case.label is None else {"label": case.label}
            names = (name for name, share in self.shares.items() if share.applies(case.expected))
            self._by_answer[answer] = held(listed), frozenset(names)
        return self._by_answer[answer]


class Tally:
    """One pass: a model, as shipped or alone, over all the cases."""

    def __init__(self, planned: CasePass, cases: Cases) -> None:
        count, self._repeats = len(cases.blanks), cases.header.options.runs
        self.planned, self.cases, self.grades = planned, cases, list(cases.blanks)
        # Where the call that stands for each case is in the results.
        self.shown = array("q", [-1]) * count
        # In milliseconds. An outage or a crash has no time, which is NaN here.
        self.times: dict[Calls, array[float]] = defaultdict(lambda: array("d"))
        self.tokens, self.answered_as = Counter[str](), Counter[str]()
        self.right_calls = 0
        # The cases that took a recorded reply by its text, as its key was missed.
        self.replayed_by_text: set[int] = set()
        # Why the model gave no reply, the first time that it gave none.
        self.model_error: str | None = None
        self.start: Start | None = None
        self.concurrent = False
        self.halt: str | None = None
        self._seen = bytearray(count * self._repeats)
        self._answers = array("q", [0]) * (count if self._repeats > 1 else 0)

    @property
    def engine(self) -> str | None:
        return self.start.info.engine if self.start else None

    def latency(self, of: Callable[[Calls], bool], errors_never_end: bool = False) -> Latency:
        """Recorded replies come at once, so their times mean nothing."""
        times = (
            math.inf if errors_never_end and calls.is_error else ms
            for calls, times in self.times.items()
            if of(calls) and self.engine != "replay"
            for ms in times
        )
        return Latency(ms for ms in times if not math.isnan(ms))

    def add(self, offset: int, call: Call, case: StoredCase | None) -> None:
        """`case` is needed where the kind has shares."""
        at, grade = call.case, self.grades[call.case]
        if self._seen[at * self._repeats + call.run]:
            return
        self._seen[at * self._repeats + call.run] = 1
        self.right_calls += call.correct
        if call.stage == "model" or call.exchanges:
            self._note_replies(call)
        is_outage, flags = call.cause == "outage", self._faults_of(call, case, grade)
        calls = Calls(call.stage, call.host, ERROR in flags, grade.leaked or grade.is_repeat)
        self.times[calls].append(math.nan if is_outage or call.ms is None else call.ms)
        if self.shown[at] < 0 or flags & self.cases.faults - grade.flags:
            self.shown[at], grade = offset, replace(grade, stage=call.stage, got=call.got)
        if is_outage:
            grade = grade.plus(flags | {OUTAGE}, own_flags=set())
        else:
            flags.update(self._traits_of(call))
            grade = grade.plus(flags, flags, _missed(call, grade.listed))
        self.grades[at] = self.cases.shared(grade)

    def finish(self) -> None:
        unrun = {UNRUN, ERROR, *self.cases.unanswered}
        for at in {call // self._repeats for call, seen in enumerate(self._seen) if not seen}:
            self.grades[at] = self.cases.shared(self.grades[at].plus(unrun, own_flags=set()))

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

    def _faults_of(self, call: Call, case: StoredCase | None, grade: Grade) -> set[str]:
        if call.status != "answered":
            return {*self.cases.unanswered, FALLBACK if call.status == "fell_back" else ERROR}
        flags, scoring = set() if call.correct else {WRONG}, self.cases.scoring
        for name in grade.counts_for:
            if case and self.cases.shares[name].has_fault(case, call):
                flags.add(name)
        if scoring.hands_over and scoring.is_automated(call):
            flags.add(AUTOMATED)
        if case and scoring.passes_over(case, call):
            flags.add(PASSED_OVER)
        return flags

    def _traits_of(self, call: Call) -> Iterator[str]:
        """The flags that only a call that met no outage can show."""
        if call.exchanges:
            yield REPLIED
            if not call.exchanges[0].decodes:
                yield UNDECODED
        if self._answers:
            answer = hash(canonical([call.status, call.output])) or 1
            if self._answers[call.case] not in (0, answer):
                yield CHANGED
            self._answers[call.case] = answer


def _missed(call: Call, listed: Held) -> Held:
    if call.missed is not None:
        # A wrong value can have the right one's name, as "5" has 5's. It is still not found.
        return tuple((one[0], ()) if one in listed else one for one in held(call.missed))
    if call.correct:
        return ()
    # A call that does not name its wrong fields has only its label to show.
    given = () if call.got is None else (call.got,)
    return tuple((path, given) for path, wanted in listed if wanted != given)


def events(
    run: Run[CaseHeader], call: type[Call]
) -> Iterator[tuple[int, Start | Prompt | Call | Halt | End]]:
    record: Any = Start | Prompt | call | Halt | End
    return run.lines(RESULTS, record)


def read(run: Run[CaseHeader], scoring: Scoring) -> tuple[list[Tally], bool]:
    """Each pass, and whether the run was finished."""
    cases, event = Cases(run, scoring), None
    passes = [Tally(planned, cases) for planned in run.header.passes]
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

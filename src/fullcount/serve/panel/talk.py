"""What the panel has heard and shown since it was opened. It lives in memory only."""

import time
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct, field

from fullcount.core.speech import Final, Partial
from fullcount.kinds.watch import quotes
from fullcount.kinds.watch.events import FAILURES, Alert, Closed, Decided, Notice, Suggestion
from fullcount.kinds.watch.files.transcript import Timed


class Mark(Struct):
    """The characters of a line that an alert quotes."""

    start: int
    end: int
    alert: int


class Line(Struct, tag="line"):
    id: int
    start: float
    end: float
    text: str
    marks: list[Mark] = field(default_factory=list)
    # The rules that the user says it should have fired.
    missed: list[str] = field(default_factory=list)
    speaker: str | None = None


class AlertEntry(Struct, tag="alert"):
    id: int
    start: float
    end: float
    rule: str
    rule_text: str
    quote: str
    message: str | None
    score: float
    # The whole sentences around the quote, which is what "not this" teaches.
    sentences: str
    # By the wall clock, in seconds.
    decided_at: float
    state: Literal["open", "dismissed", "wrong"] = "open"
    speaker: str | None = None


class NoticeEntry(Struct, tag="note"):
    """A notice. For a suppressed alert, it has the words that were not alerted on."""

    id: int
    start: float
    kind: str
    reason: str
    detail: str
    rule: str | None = None
    quote: str | None = None


Entry = Line | AlertEntry | NoticeEntry


class Passage(Struct):
    """The lines of one window, and the rules that they were judged to meet."""

    lines: list[Line]
    # None until every rule has its ruling.
    met: set[str] | None = None
    # The rules that were in force then.
    judged_by: frozenset[str] = frozenset()
    alerts: list[AlertEntry] = field(default_factory=list)
    # Whether they are someone else's words, or an answer to someone else's question.
    depends_on_speaker: bool = False


class Talk:
    """An entry's id is its place. `changes` lists each id as its entry is added or changed."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.changes: list[int] = []
        self.passages: list[Passage] = []
        self.partial, self.end = "", 0.0
        # Of the present session, whose windows are numbered from 1.
        self._lines: dict[Final, Line] = {}
        self._windows: dict[int, Passage] = {}
        self._waiting: dict[int, float] = {}
        self._decided: Decided | None = None
        # The time in the talk at which it started.
        self.offset = 0.0

    def begin(self) -> None:
        """A new session."""
        self._lines, self._windows, self._waiting, self.partial = {}, {}, {}, ""
        self.offset = self.end + 1.0 if self.entries else 0.0

    @property
    def unjudged_s(self) -> float:
        """How long the oldest window has waited for its decision."""
        return time.monotonic() - min(self._waiting.values(), default=time.monotonic())

    def take(self, event: object, now: float) -> None:
        match event:
            case Timed(_, Partial(text)):
                self.partial = text
            case Timed(_, Final(text, start, end) as said):
                self.partial = ""
                line = Line(
                    len(self.entries), self._time(start), self._time(end), quotes.joined([text])
                )
                line.speaker, self._lines[said] = said.speaker, line
                self._add(line)
            case Closed(window=window):
                self._waiting[window.number] = time.monotonic()
                self._windows[window.number] = Passage([self._lines[p] for p in window.pieces])
                self.passages.append(self._windows[window.number])
            case Decided(job=job):
                self._decided = event
                self._waiting.pop(job.window.number, None)
                passage = self._windows[job.window.number]
                passage.depends_on_speaker = not job.is_mine or job.after.endswith("?")
                if not any(ruling.decision in FAILURES for ruling in event.rulings):
                    passage.met = set(event.alerts)
                    passage.judged_by = frozenset(rule.id for rule in job.rules if not rule.off)
            case Alert():
                self._raise(event, now)
            case Suggestion(alert=alert):
                for raised in self._windows[alert.window].alerts:
                    if raised.rule == alert.rule:
                        raised.message = alert.message
                        self.changed(raised)
            case Notice():
                self._note(event)

    def changed(self, entry: Entry) -> None:
        self.changes.append(entry.id)

    def _time(self, seconds: float) -> float:
        at = round(self.offset + seconds, 3)
        self.end = max(self.end, at)
        return at

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.changed(entry)

    def _raise(self, alert: Alert, now: float) -> None:
        assert self._decided
        lines = [self._lines[piece] for piece in self._decided.job.pieces(alert.rule)]
        whole, number = quotes.joined([line.text for line in lines]), len(self.entries)
        first = max(whole.rfind(alert.quote), 0)
        quoted = range(first, first + len(alert.quote))
        for line, part in zip(lines, _within(whole, [x.text for x in lines], quoted), strict=True):
            if part:
                line.marks.append(Mark(part.start, part.stop, number))
                self.changed(line)
        sentences = quotes.sentences(whole)
        touched = zip(sentences, _within(whole, sentences, quoted), strict=True)
        raised = AlertEntry(
            number, self._time(alert.start), self._time(alert.end), alert.rule, alert.rule_text,
            alert.quote, alert.message, round(alert.score, 3),
            quotes.joined([sentence for sentence, part in touched if part]), now,
            speaker=alert.speaker,
        )  # fmt: skip
        self._windows[alert.window].alerts.append(raised)
        self._add(raised)

    def _note(self, notice: Notice) -> None:
        if notice.kind == "dropped" and notice.window:
            self._waiting.pop(notice.window, None)
        alerts = self._decided.alerts if self._decided and notice.kind == "suppressed" else {}
        quote = alert.quote if (alert := alerts.get(notice.rule or "")) else None
        at = self._time(notice.at) if notice.at else self.end
        about = notice.kind, notice.reason, notice.detail, notice.rule
        self._add(NoticeEntry(len(self.entries), at, *about, quote))


def _within(whole: str, parts: Sequence[str], span: range) -> Iterator[range]:
    """For each of the `parts` that make up `whole`, which of its own characters are in `span`."""
    at = 0
    for part in parts:
        start = whole.find(part, at)
        at = max(at, start + len(part))
        yield range(max(span.start - start, 0), min(span.stop - start, len(part)))

"""Set one pass's decisions against the labels, by block and by window."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from fullcount.core.text import words
from fullcount.evaluate.records import Halt, fields
from fullcount.evaluate.stats import Rate
from fullcount.kinds.watch.events import FAILURES
from fullcount.kinds.watch.quotes import sentences, simplified
from fullcount.kinds.watch.replay.labels import Span, overlap
from fullcount.kinds.watch.replay.records import (
    Block,
    Decision,
    JudgeInfo,
    Label,
    Start,
    StoredAlert,
    StoredNotice,
    WatchEvent,
    Window,
)

# Why a rule that should have alerted did not, in the order in which they are looked for.
CAUSES = {
    "transcription": "lost in transcription",
    "unexecuted": "never judged",
    "dropped": "its window was dropped",
    "outage": "an outage",
    "timeout": "the judge timed out",
    "invalid": "invalid output",
    "routing": "not routed",
    "elsewhere": "its window's alert quoted another block",
    "deferred": "deferred and never settled",
    "judge": "judged as not met",
}
# Without window labels, a missed block counts as lost if less of it than this was heard.
LEAST_HEARD = 0.7
# It does too if most of one sentence is missing, as the trigger is seldom more than that.
_LEAST_OF_SENTENCE, _LEAST_WORDS = 0.4, 4


class MatchedAlert(StoredAlert, kw_only=True, tag="alert"):
    # Why it was not shown, if it was not.
    suppressed: str | None
    # The block that it is counted for, and whether the rest of that block could have undone it.
    block: str
    early: bool


class Played:
    """What one pass did, by window number."""

    def __init__(self, events: Iterable[WatchEvent]) -> None:
        self.info: JudgeInfo | None = None
        self.halt: str | None = None
        self.decisions: dict[int, Decision] = {}
        self.dropped: dict[int | None, str] = {}
        # Why an alert was not shown, by window and rule.
        self.suppressed: dict[tuple[int | None, str | None], str] = {}
        for event in events:
            self._take(event)
        self.rulings = [ruling for one in self.decisions.values() for ruling in one.rulings]
        # Rulings that were invalid, timed out or lost to an outage.
        self.failures = Counter[str](r.decision for r in self.rulings if r.decision in FAILURES)
        self.drops = Counter(why for why in self.dropped.values() if why in ("stale", "queue_full"))
        self.unshown = Counter(self.suppressed.values())

    def _take(self, event: WatchEvent) -> None:
        match event:
            case Start():
                self.info = event.info
            case Decision():
                self.decisions[event.window] = event
            case StoredNotice(kind="dropped"):
                self.dropped[event.window] = event.reason
            case StoredNotice(kind="suppressed"):
                self.suppressed[event.window, event.rule] = event.reason
            case StoredNotice(kind="worker"):
                self.halt = event.detail or event.reason
            case Halt():
                self.halt = event.reason

    @property
    def alerts(self) -> list[StoredAlert]:
        return [alert for decision in self.decisions.values() for alert in decision.alerts]

    def outages(self, window: int) -> list[str]:
        rulings = self.decisions[window].rulings if window in self.decisions else ()
        return [ruling.rule for ruling in rulings if ruling.decision == "outage"]

    def fates(self, window: int, rule: str | None = None) -> set[str]:
        """What became of a rule in a window; or, with no rule, of any."""
        if window not in self.decisions:
            is_lost = self.dropped.get(window, "worker") in ("worker", "unexecuted")
            return {"unexecuted" if is_lost else "dropped"}
        names = {"no_alert": "judge", "alert": "elsewhere", "defer": "deferred"}
        rulings, after = self.decisions[window].rulings, self.decisions.get(window + 1)
        found = {names.get(r.decision, r.decision) for r in rulings if rule in (None, r.rule)}
        if "deferred" in found and after and after.carried:
            is_settled = any(r.rule == rule and r.decision == "no_alert" for r in after.rulings)
            return {"judge"} if is_settled else found
        return found


@dataclass(frozen=True, kw_only=True)
class Marked:
    """A block or a window, with what was expected of it and what came."""

    id: str
    text: str
    language: str
    windows: Sequence[int]
    expected: Sequence[str]
    alerts: Sequence[MatchedAlert]
    # The rules that alerted and were not expected, and each missed rule's cause.
    false: Sequence[str]
    misses: Mapping[str, str]
    # What kept it from being judged in full.
    troubles: Sequence[str]

    @property
    def alerted(self) -> list[str]:
        return sorted({alert.rule for alert in self.alerts})

    @property
    def is_lost(self) -> bool:
        """Through no fault of the judge's, so it says nothing of how good that is."""
        return bool({"unexecuted", "outage"} & {*self.troubles})

    @property
    def correct(self) -> bool:
        """Silence from a judge that failed is not the right silence."""
        return not self.misses and not self.false and bool(self.expected or not self.troubles)

    @property
    def why(self) -> str | None:
        reasons = [f"missed {rule}: {CAUSES[cause]}" for rule, cause in self.misses.items()]
        reasons += [f"false alert {rule}" for rule in self.false]
        unjudged = f"not judged in full: {', '.join(CAUSES[one] for one in self.troubles)}"
        return None if self.correct else "; ".join(reasons) or unjudged

    def at_best(self) -> "Marked":
        """Each ruling that an outage took was right."""
        if "outage" not in self.troubles:
            return self
        misses = {rule: cause for rule, cause in self.misses.items() if cause != "outage"}
        return replace(self, misses=misses, troubles=())

    def at_worst(self, played: Played) -> "Marked":
        """Each was a miss, or else a false alert."""
        lost = {rule for window in self.windows for rule in played.outages(window)}
        return replace(self, false=sorted({*self.false, *lost} - {*self.expected}))


class Counts:
    """Alerts count once for each block or window and rule, so a wrong rule is false and a miss."""

    def __init__(self, marked: Sequence[Marked]) -> None:
        self.causes = Counter(cause for one in marked for cause in one.misses.values())
        self.misses, expected = self.causes.total(), sum(len(one.expected) for one in marked)
        self.true_alerts = expected - self.misses
        self.false_alerts = sum(len(one.false) for one in marked)
        self.precision = Rate(self.true_alerts, self.true_alerts + self.false_alerts)
        self.recall = Rate(self.true_alerts, expected)
        self.accuracy = Rate.of(one.correct for one in marked)
        self.rightly_quiet = Rate.of(one.correct for one in marked if not one.expected)
        self.early = sum(len({a.rule for a in one.alerts if a.early}) for one in marked)
        shown = Counter(
            rule in one.expected
            for one in marked
            for rule in {alert.rule for alert in one.alerts if not alert.suppressed}
        )
        self.true_shown, self.false_shown = shown[True], shown[False]


@dataclass(frozen=True)
class Source:
    """The parts of a run that no model wrote."""

    blocks: Sequence[Block]
    expected: Mapping[str, Mapping[str, Sequence[str]]]
    windows: Sequence[Window]
    labels: Mapping[int, Label] | None
    # For each rule: the words that its triggers turn on.
    keywords: Mapping[str, Set[str]] = field(default_factory=dict)

    def windows_of(self, block: Block) -> list[Window]:
        return [window for window in self.windows if block.id in window.blocks]

    def block_of(self, alert: Span) -> Block:
        """The block that holds most of its quote. No label has a say in this."""
        return max(self.blocks, key=lambda block: overlap(alert, block))

    def heard(self, block: Block, part: str | None = None) -> float:
        """The share of its words, or Chinese characters, that reached the transcript in order."""
        said, written = (
            [word.text for word in words(simplified(text))]
            for text in (part or block.text, " ".join(one.text for one in self.windows_of(block)))
        )
        matches = SequenceMatcher(None, said, written, autojunk=False).get_matching_blocks()
        return sum(match.size for match in matches) / len(said)

    def by_block(self, played: Played, level: str) -> list[Marked]:
        alerts: dict[str, list[MatchedAlert]] = {block.id: [] for block in self.blocks}
        for alert in self._matched(played):
            alerts[alert.block].append(alert)
        return [
            _marked(
                (block.id, block.text, block.language),
                [window.window for window in self.windows_of(block)],
                expected := self.expected[block.id][level], alerts[block.id], played,
                lost=[rule for rule in expected if self._was_not_heard(block, rule, level)],
            )
            for block in self.blocks
        ]  # fmt: skip

    def by_window(self, played: Played, level: str) -> list[Marked] | None:
        if self.labels is None:
            return None
        alerts, languages = self._matched(played), {b.id: b.language for b in self.blocks}
        marked = []
        for window in self.windows:
            number, spoken = window.window, {languages[name] for name in window.blocks}
            item = f"w{number}", window.text, spoken.pop() if len(spoken) == 1 else "mixed"
            own = [alert for alert in alerts if alert.window == number]
            expected = self.labels[number].expected_rules[level]
            marked.append(_marked(item, [number], expected, own, played, lost=()))
        return marked

    def _matched(self, played: Played) -> list[MatchedAlert]:
        """An alert is early if its block went on after its window: the rest could undo it.

        Window labels say where the trigger is, and only an alert before that window is early.
        Without them, only one that its block turned out not to deserve is.
        """
        matched = []
        for alert in played.alerts:
            block = self.block_of(alert)
            later = [w.window for w in self.windows_of(block) if w.window > alert.window]
            early = any(self._decides(block, number, alert.rule) for number in later)
            why = played.suppressed.get((alert.window, alert.rule))
            matched.append(
                MatchedAlert(**fields(alert), suppressed=why, block=block.id, early=early)
            )
        return matched

    def _decides(self, block: Block, window: int, rule: str) -> bool:
        if self.labels is None:
            return all(rule not in names for names in self.expected[block.id].values())
        return any(rule in names for names in self.labels[window].expected_rules.values())

    def _was_not_heard(self, block: Block, rule: str, level: str) -> bool:
        if self.labels is None:
            long = (one for one in sentences(block.text) if len(words(one)) >= _LEAST_WORDS)
            is_sentence_lost = any(self.heard(block, one) < _LEAST_OF_SENTENCE for one in long)
            own = self.keywords.get(rule, set()) & {
                one.text for one in words(simplified(block.text))
            }
            is_word_lost = any(not self.heard(block, word) for word in own)
            return is_word_lost or is_sentence_lost or self.heard(block) < LEAST_HEARD
        labels = [self.labels[window.window] for window in self.windows_of(block)]
        return not any(rule in label.expected_rules[level] for label in labels)


def _marked(
    item: tuple[str, str, str],
    windows: Sequence[int],
    expected: Sequence[str],
    alerts: Sequence[MatchedAlert],
    played: Played,
    lost: Sequence[str],
) -> Marked:
    """`item` is the id, text and language of a block or a window."""
    misses = {}
    for rule in expected:
        if all(alert.rule != rule for alert in alerts):
            fates = {fate for window in windows for fate in played.fates(window, rule)}
            # A window that nobody judged could have alerted, however it was heard.
            fates |= {"transcription"} if rule in lost and "unexecuted" not in fates else set()
            misses[rule] = min(fates, key=list(CAUSES).index, default="routing")
    fates = {fate for window in windows for fate in played.fates(window)}
    return Marked(
        id=item[0], text=item[1], language=item[2], windows=windows,
        expected=expected, alerts=alerts, misses=misses,
        false=sorted({alert.rule for alert in alerts} - {*expected}),
        troubles=[one for one in ("unexecuted", "dropped", *FAILURES) if one in fates],
    )  # fmt: skip

"""Set one pass's decisions against the labels, by block and by window."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from fullcount.core.text import words
from fullcount.evaluate.stats import Rate
from fullcount.evaluate.store import Line
from fullcount.kinds.watch.events import FAILURES
from fullcount.kinds.watch.quotes import simplified
from fullcount.kinds.watch.replay.labels import overlap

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


@dataclass(frozen=True)
class Played:
    """What one pass did, by window number."""

    decisions: dict[int, Line] = field(default_factory=dict)
    dropped: dict[int, str] = field(default_factory=dict)
    # Why an alert was not shown, by window and rule.
    suppressed: dict[tuple[int, str], str] = field(default_factory=dict)

    @property
    def alerts(self) -> list[Line]:
        """Validated, and before the cool-down and the cap."""
        return [
            {**alert, "suppressed": self.suppressed.get((alert["window"], alert["rule"]))}
            for decision in self.decisions.values()
            for alert in decision["alerts"]
        ]

    def outages(self, window: int) -> list[str]:
        verdicts = self.decisions.get(window, {}).get("verdicts", ())
        return [verdict["rule"] for verdict in verdicts if verdict["decision"] == "outage"]

    def fates(self, window: int, rule: str | None = None) -> set[str]:
        """What became of a rule in a window; or, with no rule, of any."""
        if window not in self.decisions:
            is_lost = self.dropped.get(window, "worker") in ("worker", "unexecuted")
            return {"unexecuted" if is_lost else "dropped"}
        names = {"no_alert": "judge", "alert": "elsewhere", "defer": "deferred"}
        verdicts = self.decisions[window]["verdicts"]
        found = {
            names.get(v["decision"], v["decision"]) for v in verdicts if rule in (None, v["rule"])
        }
        if rule and "deferred" in found and self.decisions.get(window + 1, {}).get("carried"):
            later = self.decisions[window + 1]["verdicts"]
            if any(v["rule"] == rule and v["decision"] == "no_alert" for v in later):
                return {"judge"}
        return found


@dataclass(frozen=True, kw_only=True)
class Marked:
    """A block or a window, with what was expected of it and what came."""

    id: str
    text: str
    language: str
    windows: Sequence[int]
    expected: Sequence[str]
    alerts: Sequence[Line]
    # Each missed rule's cause.
    misses: Mapping[str, str]
    # What kept it from being judged in full.
    troubles: Sequence[str]

    @property
    def alerted(self) -> list[str]:
        return sorted({alert["rule"] for alert in self.alerts})

    @property
    def false(self) -> list[str]:
        return [rule for rule in self.alerted if rule not in self.expected]

    @property
    def is_unanswered(self) -> bool:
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


@dataclass(frozen=True)
class Counts:
    """Alerts count once for each block or window and rule, so a wrong rule is false and a miss."""

    true_alerts: int
    false_alerts: int
    misses: int
    true_shown: int
    false_shown: int
    early: int
    right: Rate
    rightly_quiet: Rate
    causes: Counter[str]

    @property
    def precision(self) -> Rate:
        return Rate(self.true_alerts, self.true_alerts + self.false_alerts)

    @property
    def recall(self) -> Rate:
        return Rate(self.true_alerts, self.true_alerts + self.misses)


def count(marked: Iterable[Marked]) -> Counts:
    items = list(marked)
    shown = [
        rule in one.expected
        for one in items
        for rule in {alert["rule"] for alert in one.alerts if not alert["suppressed"]}
    ]
    quiet = [one.correct for one in items if not one.expected]
    return Counts(
        true_alerts=sum(len(one.expected) - len(one.misses) for one in items),
        false_alerts=sum(len(one.false) for one in items),
        misses=sum(len(one.misses) for one in items),
        true_shown=sum(shown),
        false_shown=len(shown) - sum(shown),
        early=sum(len({a["rule"] for a in one.alerts if a.get("early")}) for one in items),
        right=Rate(sum(one.correct for one in items), len(items)),
        rightly_quiet=Rate(sum(quiet), len(quiet)),
        causes=Counter(cause for one in items for cause in one.misses.values()),
    )


@dataclass(frozen=True)
class Source:
    """The parts of a run that no model wrote."""

    blocks: Sequence[Line]
    expected: Mapping[str, Mapping[str, Sequence[str]]]
    windows: Sequence[Line]
    labels: Mapping[int, Line] | None

    def windows_of(self, block: Line) -> list[Line]:
        return [window for window in self.windows if block["id"] in window["blocks"]]

    def block_of(self, alert: Line) -> Line:
        """The block that holds most of its quote. No label has a say in this."""
        return max(self.blocks, key=lambda block: overlap(alert, block))

    def heard(self, block: Line) -> float:
        """The share of its words, or Chinese characters, that reached the transcript in order."""
        said, written = (
            [word.text for word in words(simplified(text))]
            for text in (block["text"], " ".join(one["text"] for one in self.windows_of(block)))
        )
        matches = SequenceMatcher(None, said, written, autojunk=False).get_matching_blocks()
        return sum(match.size for match in matches) / len(said)

    def by_block(self, played: Played, level: str) -> list[Marked]:
        alerts: dict[str, list[Line]] = {block["id"]: [] for block in self.blocks}
        for alert in self._placed(played):
            alerts[alert["block"]].append(alert)
        return [
            _marked(
                block, [window["window"] for window in self.windows_of(block)],
                expected := self.expected[block["id"]][level], alerts[block["id"]], played,
                lost=[rule for rule in expected if self._is_lost(block, rule, level)],
            )
            for block in self.blocks
        ]  # fmt: skip

    def by_window(self, played: Played, level: str) -> list[Marked] | None:
        if self.labels is None:
            return None
        alerts, languages = self._placed(played), {b["id"]: b["language"] for b in self.blocks}
        marked = []
        for window in self.windows:
            number, spoken = window["window"], {languages[name] for name in window["blocks"]}
            item = {**window, "id": f"w{number}", "language": "mixed"}
            item |= {"language": spoken.pop()} if len(spoken) == 1 else {}
            own = [alert for alert in alerts if alert["window"] == number]
            expected = self.labels[number]["expected_rules"][level]
            marked.append(_marked(item, [number], expected, own, played, lost=()))
        return marked

    def _placed(self, played: Played) -> list[Line]:
        """An alert is early if its block went on after its window: the rest could undo it.

        Labels say where the trigger is, and then only an alert before that window is early.
        """
        placed = []
        for alert in played.alerts:
            block = self.block_of(alert)
            later = [w["window"] for w in self.windows_of(block) if w["window"] > alert["window"]]
            early = any(self._may_hold(number, alert["rule"]) for number in later)
            placed.append({**alert, "block": block["id"], "early": early})
        return placed

    def _may_hold(self, window: int, rule: str) -> bool:
        return self.labels is None or any(
            rule in names for names in self.labels[window]["expected_rules"].values()
        )

    def _is_lost(self, block: Line, rule: str, level: str) -> bool:
        if self.labels is None:
            return self.heard(block) < LEAST_HEARD
        labels = [self.labels[window["window"]] for window in self.windows_of(block)]
        return not any(rule in label["expected_rules"][level] for label in labels)


def _marked(
    item: Line,
    windows: Sequence[int],
    expected: Sequence[str],
    alerts: Sequence[Line],
    played: Played,
    lost: Sequence[str],
) -> Marked:
    misses = {}
    for rule in expected:
        if all(alert["rule"] != rule for alert in alerts):
            fates = {fate for window in windows for fate in played.fates(window, rule)}
            # A window that nobody judged could have alerted, however it was heard.
            fates |= {"transcription"} if rule in lost and "unexecuted" not in fates else set()
            misses[rule] = min(fates, key=list(CAUSES).index, default="routing")
    fates = {fate for window in windows for fate in played.fates(window)}
    return Marked(
        id=item["id"], text=item["text"], language=item["language"], windows=windows,
        expected=expected, alerts=alerts, misses=misses,
        troubles=[one for one in ("unexecuted", "dropped", *FAILURES) if one in fates],
    )  # fmt: skip

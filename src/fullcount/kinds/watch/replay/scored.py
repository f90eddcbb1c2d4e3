"""A saved watch run, with each pass counted and held against its gate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from fullcount.core.errors import InputError, other_format
from fullcount.core.fingerprint import fingerprint
from fullcount.core.gate import Gate
from fullcount.core.numbers import counted
from fullcount.core.text import identity
from fullcount.evaluate import verdict
from fullcount.evaluate.gate import Applied
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.records import End, Halt, Header
from fullcount.evaluate.report import Row, Scored
from fullcount.evaluate.stats import Latency, Paired, Rate
from fullcount.evaluate.store import RESULTS, Run
from fullcount.evaluate.verdict import Count, Flattery, Measured, Unanswered, Verdict
from fullcount.kinds.watch import wording
from fullcount.kinds.watch.events import FAILURES
from fullcount.kinds.watch.replay import labels, records, scoring
from fullcount.kinds.watch.replay.records import Block, Label, WatchEvent, WatchHeader
from fullcount.kinds.watch.replay.scoring import Counts, Marked, Played, Source
from fullcount.kinds.watch.settings import DEFAULT_GATE

_DEFAULT = Applied(
    Gate(DEFAULT_GATE), kept={key: DEFAULT_GATE[key] for key in ("precision", "recall")}
)


class ScoredPass:
    """One model at one sensitivity."""

    def __init__(
        self,
        header: WatchHeader,
        source: Source,
        planned: records.WatchPass,
        events: Iterable[WatchEvent],
    ) -> None:
        self._header, self._source, self.planned = header, source, planned
        self.model, self.level = planned.model, planned.sensitivity
        self.played = Played()
        self.info: records.JudgeInfo | None = None
        self.halt: str | None = None
        for event in events:
            self._add(event)
        self.blocks = source.by_block(self.played, self.level)
        self.counts = scoring.count(self.blocks)
        self.leaked = {block.id for block in source.blocks if block.leaked}
        windows = source.by_window(self.played, self.level)
        self.window_counts = None if windows is None else scoring.count(windows)
        self.not_run = sum("unexecuted" in self.played.fates(w.window) for w in source.windows)
        self.rulings = [ruling for one in self.played.decisions.values() for ruling in one.rulings]
        # Rulings that were invalid, timed out or lost to an outage.
        self.failures = Counter[str](r.decision for r in self.rulings if r.decision in FAILURES)
        dropped = self.played.dropped.values()
        self.drops = Counter(why for why in dropped if why in ("stale", "queue_full"))
        self.unshown = Counter(self.played.suppressed.values())
        # Recorded replies come at once, so no time that depends on the judge is measured.
        self.is_timed = not self.info or self.info.engine != "replay"
        self._time(self.played.decisions if self.is_timed else {})

    def _time(self, decided: Mapping[int, records.Decision]) -> None:
        closed = {window.window: window.closed for window in self._source.windows}
        self.waits = Latency.of(one.began - closed[number] for number, one in decided.items())
        self.inference = Latency.of(one.at - one.began for one in decided.values())
        # From the quote to the decision. Alerts that were never shown count too.
        alerts = [alert for one in decided.values() for alert in one.alerts]
        self.delays = Latency.of(alert.at - alert.end for alert in alerts)
        self.delays_from_start = Latency.of(alert.at - alert.start for alert in alerts)

    @cached_property
    def languages(self) -> dict[str, scoring.Counts]:
        names = sorted({one.language for one in self.blocks})
        return {n: scoring.count(one for one in self.blocks if one.language == n) for n in names}

    @cached_property
    def common_recall(self) -> Rate:
        """Of the rules that any level expects, those that this one alerted on."""
        found = [
            rule in block.alerted
            for block in self.blocks
            for rule in set().union(*self._source.expected[block.id].values())
        ]
        return Rate(sum(found), len(found))

    @cached_property
    def count(self) -> Count:
        return self._count(self.blocks, self.counts)

    @cached_property
    def verdict(self) -> Verdict:
        fresh = [one for one in self._distinct(self.blocks) if one.id not in self.leaked]
        uncredited = [one for one in self.blocks if one.id not in self.leaked or not one.correct]
        flattery = Flattery(
            leaked=len(self.leaked),
            repeats=len(self.blocks) - len(fresh) - len(self.leaked),
            strictly=lambda: self._measured(fresh),
            without_credit=lambda: self._measured(uncredited),
        )
        measured = replace(self._measured(self.blocks), obstacle=self._obstacle())
        return verdict.decide(self._header, _DEFAULT, measured, flattery)

    def _distinct(self, blocks: Sequence[Marked]) -> list[Marked]:
        """Each block once, with its near copies. A copy that went wrong stands for all."""
        every = self._source.blocks
        copied = {one.id: one if one.near is None else every[one.near] for one in every}
        found: dict[tuple[str, ...], Marked] = {}
        for block in blocks:
            key = (identity(copied[block.id].text), *block.expected)
            if key not in found or (found[key].correct and not block.correct):
                found[key] = block
        return list(found.values())

    def _add(self, event: WatchEvent) -> None:
        match event:
            case records.Start():
                self.info = event.info
            case records.Decision():
                self.played.decisions[event.window] = event
            case records.StoredNotice(kind="dropped"):
                self.played.dropped[event.window] = event.reason
            case records.StoredNotice(kind="suppressed"):
                self.played.suppressed[event.window, event.rule] = event.reason
            case records.StoredNotice(kind="worker"):
                self.halt = event.detail or event.reason
            case Halt():
                self.halt = event.reason

    def _measured(self, blocks: Sequence[Marked]) -> Measured:
        counts = scoring.count(blocks)
        unanswered = self._outages(blocks, counts) if self.failures["outage"] else None
        return Measured(unit=records.UNIT, count=self._count(blocks, counts), unanswered=unanswered)

    def _count(self, blocks: Sequence[Marked], counts: Counts) -> Count:
        untimed = "was not measured" if self.played.alerts and not self.is_timed else None
        once = scoring.count(self._distinct(blocks))
        metrics = {
            name: Metric.of(name, Rate(rate.hits, rate.total, min(rate.total, distinct.total)))
            for name, rate, distinct in (
                ("precision", counts.precision, once.precision),
                ("recall", counts.recall, once.recall),
                ("accuracy", counts.right, once.right),
            )
        }
        metrics["accuracy"] = replace(metrics["accuracy"], is_listed=False)
        timed = partial(Metric, is_ceiling=True, is_listed=False)
        for name in ("p50", "p95"):
            delay, took = getattr(self.delays, name), getattr(self.inference, name)
            metrics[f"{name}_delay_s"] = timed(f"{name}_delay_s", delay, "s", not_measured=untimed)
            metrics[f"{name}_ms"] = timed(f"{name}_ms", took and round(1000 * took, 3), "ms")
        if (baseline := self._header.watch.baseline) is None:
            return Count(metrics)
        earlier = baseline.get(self.level, {})
        both = ((key, one) for key, one in keyed(blocks) if key in earlier and not one.is_lost)
        return Count(metrics, {"accuracy": Paired.of((earlier[k], b.correct) for k, b in both)})

    def _obstacle(self) -> str | None:
        if not self.blocks:
            return "there are no blocks"
        if not any(block.windows for block in self.blocks):
            return "nothing was heard within any block's span"
        if self.halt or self.not_run:
            left = counted(self.not_run, "window")
            return f"{self.halt or 'the run is unfinished'}: {left} not run"
        return None

    def _outages(self, blocks: Sequence[Marked], counts: Counts) -> Unanswered:
        """At best each lost ruling was right, and at worst it was a miss or a false alert."""
        could_be_right = could_be_wrong = could_be_false = 0
        for block in (one for one in blocks if "outage" in one.troubles):
            is_right_otherwise = not block.false and {*block.misses.values()} <= {"outage"}
            could_be_right += is_right_otherwise - block.correct
            lost = {rule for window in block.windows for rule in self.played.outages(window)}
            unexpected = lost - {*block.expected, *block.alerted}
            could_be_false += len(unexpected)
            could_be_wrong += bool(block.correct and unexpected)
        found, right = counts.causes["outage"], counts.right
        at_best = replace(
            counts, true_alerts=counts.true_alerts + found, misses=counts.misses - found,
            right=Rate(right.hits + could_be_right, right.total),
        )  # fmt: skip
        at_worst = replace(
            counts, false_alerts=counts.false_alerts + could_be_false,
            right=Rate(right.hits - could_be_wrong, right.total),
        )  # fmt: skip
        extent = f"outages on {counted(self.failures['outage'], 'ruling')}"
        return Unanswered(extent, self._count(blocks, at_best), self._count(blocks, at_worst))


@dataclass(frozen=True)
class ScoredRun(Scored[WatchHeader, ScoredPass]):
    source: Source
    labelled_by: str | None

    @property
    def cut_short(self) -> list[str]:
        """The headline model's other levels that were asked for, and not run to the end."""
        own = (p for p in self.passes if p.model == self.headline.model and p is not self.headline)
        return [one.level for one in own if one.not_run]

    def title(self, scored: ScoredPass) -> str:
        """The heading of its column."""
        several = len({one.model for one in self.passes}) > 1
        return f"{scored.model}, {scored.level}" if several else scored.level


def keyed(blocks: Iterable[Marked | Row]) -> Iterator[tuple[str, Marked | Row]]:
    """A baseline's blocks are known by their text and expectations, and repeats by their order."""
    seen = Counter[str]()
    for block in blocks:
        key = fingerprint([block.text, list(block.expected)])[:24]
        yield f"{key}-{seen[key]}" if seen[key] else key, block
        seen[key] += 1


def score(saved: Run[Header]) -> ScoredRun:
    if (kind := saved.header.feature.kind) != "watch":
        raise InputError(f"{saved.name} is a run of kind {kind}, not watch")
    run = saved.read_as(WatchHeader)
    if (version := run.header.watch.format) != records.FORMAT:
        raise InputError(f"{run.folder / 'run.json'}: {other_format(version, records.FORMAT)}")
    events: list[WatchEvent] = run.file(RESULTS, WatchEvent)  # type: ignore[arg-type]
    during = [event for event in events if not isinstance(event, End)]
    try:
        source, labelled_by = _source(run)
        passes = [
            ScoredPass(run.header, source, planned, (e for e in during if e.number == number))
            for number, planned in enumerate(run.header.passes)
        ]
    except (LookupError, ValueError) as error:
        raise InputError(f"{run.folder}: one of the run's files is damaged") from error
    return ScoredRun(run, len(during) < len(events), passes, source, labelled_by)


def _source(run: Run[WatchHeader]) -> tuple[Source, str | None]:
    """The source, and who its window labels say made them."""
    windows, by_number, heading = run.file(records.WINDOWS, records.Window), None, Label()
    if (path := run.folder / records.LABELS).exists():
        heading, *written = run.file(records.LABELS, Label)
        by_number = {label.window: label for label in written}
        for window in windows:
            if by_number.get(window.window, Label()).hash != labels.text_hash(window.text):
                raise InputError(
                    f"{path}: window {window.window} has other text now than when it was labelled"
                )
    expected = {
        line.id: line.expected_rules for line in run.file(records.EXPECTED, records.Expected)
    }
    blocks = [block for _, block in run.cases(Block)]
    if run.header.options.rules < 2:
        _mark_first_leaks(blocks, run.header)
        return Source(blocks, expected, windows, by_number), heading.labelled_by
    keywords = {rule.id: wording.read(rule.text).keywords for rule in run.header.rules}
    return Source(blocks, expected, windows, by_number, keywords), heading.labelled_by


def _mark_first_leaks(blocks: Sequence[Block], header: WatchHeader) -> None:
    """A run under the first rules stored no leaks. One was an example in any order, with one word
    more or fewer, or with up to three at its ends."""
    texts = [text for rule in header.rules for text in (*rule.fires, *rule.quiet)]
    examples = [Counter(identity(text).split()) for text in texts]
    for block in blocks:
        words = identity(block.text).split()
        said = Counter(words)
        trimmed = (words[a : max(len(words) - b, 0)] for a in range(4) for b in range(4 - a))
        block.leaked = any(Counter(some) in examples for some in trimmed) or any(
            (said - example).total() + (example - said).total() == 1 for example in examples
        )

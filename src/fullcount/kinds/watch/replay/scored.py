"""A saved watch run, with each pass counted and held against its gate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from fullcount.core.errors import InputError, other_format
from fullcount.core.fingerprint import fingerprint
from fullcount.core.gate import Gate
from fullcount.core.numbers import counted
from fullcount.core.text import identity
from fullcount.evaluate import verdict
from fullcount.evaluate.gate import Applied
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.records import End, Header
from fullcount.evaluate.report import Row
from fullcount.evaluate.stats import Latency, Paired, Rate
from fullcount.evaluate.store import RESULTS, Run
from fullcount.evaluate.verdict import Count, Errors, Leaks, Measured
from fullcount.kinds.watch import wording
from fullcount.kinds.watch.replay import labels, records
from fullcount.kinds.watch.replay.records import Block, Label, WatchEvent, WatchHeader
from fullcount.kinds.watch.replay.scoring import Counts, Marked, Played, Source
from fullcount.kinds.watch.settings import DEFAULT_GATE

_DEFAULT = Applied(
    Gate(DEFAULT_GATE), kept={key: DEFAULT_GATE[key] for key in ("precision", "recall")}
)


class Times:
    """How long each window waited and was judged, and how late each alert was, shown or not."""

    def __init__(
        self, decided: Mapping[int, records.Decision], windows: Iterable[records.Window]
    ) -> None:
        closed = {window.window: window.closed for window in windows}
        self.waits = Latency(one.began - closed[number] for number, one in decided.items())
        self.inference = Latency(one.at - one.began for one in decided.values())
        alerts = [alert for one in decided.values() for alert in one.alerts]
        self.delays = Latency(alert.at - alert.end for alert in alerts)
        self.delays_from_start = Latency(alert.at - alert.start for alert in alerts)


class ScoredPass:
    """One model at one sensitivity."""

    def __init__(
        self, header: WatchHeader, source: Source, planned: records.WatchPass, played: Played
    ) -> None:
        self._header, self._source, self.planned, self.played = header, source, planned, played
        self.model, self.level, self.info = planned.model, planned.sensitivity, played.info
        self.blocks = source.by_block(played, self.level)
        self.counts = Counts(self.blocks)
        windows = source.by_window(played, self.level)
        self.window_counts = None if windows is None else Counts(windows)
        self.leaked = {block.id for block in source.blocks if block.leaked}
        self.not_run = sum("unexecuted" in played.fates(w.window) for w in source.windows)
        # Recorded replies come at once, so no time that depends on the judge is measured.
        self.is_timed = not self.info or self.info.engine != "replay"
        self.times = Times(played.decisions if self.is_timed else {}, source.windows)
        self.verdict = verdict.decide(header, _DEFAULT, self._measured())

    @property
    def languages(self) -> dict[str, Counts]:
        return {
            name: Counts([one for one in self.blocks if one.language == name])
            for name in sorted({one.language for one in self.blocks})
        }

    @property
    def common_recall(self) -> Rate:
        """Of the rules that any level expects, those that this one alerted on."""
        return Rate.of(
            rule in block.alerted
            for block in self.blocks
            for rule in set().union(*self._source.expected[block.id].values())
        )

    def _measured(self) -> Measured:
        outages = self.played.failures["outage"]
        return Measured(
            unit=records.UNIT,
            count=self._count,
            leaked=len(self.leaked),
            repeats=len(self.blocks) - len(self._kept("left out")) - len(self.leaked),
            obstacle=self._obstacle(),
            unanswered=f"outages on {counted(outages, 'ruling')}" if outages else None,
        )

    def _kept(self, leaks: Leaks) -> list[Marked]:
        if leaks == "left out":
            return [one for one in self._distinct(self.blocks) if one.id not in self.leaked]
        uncredited = self.leaked if leaks == "without credit" else ()
        return [one for one in self.blocks if one.id not in uncredited or not one.correct]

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

    def _count(self, leaks: Leaks, errors: Errors) -> Count:
        supposed = blocks = self._kept(leaks)
        if errors != "as they went":
            supposed = [
                b.at_best() if errors == "at best" else b.at_worst(self.played) for b in blocks
            ]
        counts, once, metrics = Counts(supposed), Counts(self._distinct(blocks)), {}
        for name in ("precision", "recall", "accuracy"):
            rate = getattr(counts, name)
            rate = replace(rate, distinct=min(rate.total, getattr(once, name).total))
            metrics[name] = Metric.of(name, rate, is_listed=name != "accuracy")
        untimed = "was not measured" if self.played.alerts and not self.is_timed else None
        timed = partial(Metric, is_ceiling=True, is_listed=False)
        for name in ("p50", "p95"):
            delay, took = getattr(self.times.delays, name), getattr(self.times.inference, name)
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
        if self.played.halt or self.not_run:
            left = counted(self.not_run, "window")
            return f"{self.played.halt or 'the run is unfinished'}: {left} not run"
        return None


@dataclass(frozen=True)
class ScoredRun:
    run: Run[WatchHeader]
    finished: bool
    passes: Sequence[ScoredPass]
    source: Source
    labelled_by: str | None

    @property
    def header(self) -> WatchHeader:
        return self.run.header

    @property
    def headline(self) -> ScoredPass:
        return self.passes[self.header.lead]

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
            ScoredPass(run.header, source, planned, Played(e for e in during if e.number == number))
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

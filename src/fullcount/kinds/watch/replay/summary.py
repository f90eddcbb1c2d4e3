"""A saved watch run, scored. This needs no model, and writes nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fullcount.core.errors import InputError, other_format
from fullcount.core.fingerprint import fingerprint
from fullcount.evaluate import stats
from fullcount.evaluate.stats import Rate
from fullcount.evaluate.store import Line, Run
from fullcount.evaluate.verdict import EXIT_CODES, Check, State, Verdict, counted
from fullcount.kinds.watch.events import FAILURES
from fullcount.kinds.watch.replay import labels, scoring
from fullcount.kinds.watch.replay.scoring import Counts, Marked, Played, Source
from fullcount.kinds.watch.settings import DEFAULT_GATE

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Result:
    """One model at one sensitivity."""

    planned: Line
    start: Line
    played: Played
    blocks: Sequence[Marked]
    windows: Sequence[Marked] | None
    # Of the rules that any level expects, those that this one alerted on.
    common_recall: Rate
    # Seconds that each decided window waited for the judge.
    waited: Sequence[float]
    not_run: int
    halt: str | None
    checks: Sequence[Check] = ()
    verdict: Verdict = "cannot_judge"
    reasons: Sequence[str] = ()

    @property
    def level(self) -> str:
        return str(self.planned["sensitivity"])

    @property
    def model(self) -> str:
        return str(self.planned["model"])

    @property
    def info(self) -> dict[str, Any]:
        return dict(self.start.get("info", {}))

    @cached_property
    def counts(self) -> Counts:
        return scoring.count(self.blocks)

    @cached_property
    def window_counts(self) -> Counts | None:
        return None if self.windows is None else scoring.count(self.windows)

    @cached_property
    def languages(self) -> dict[str, Counts]:
        names = sorted({one.language for one in self.blocks})
        return {n: scoring.count(one for one in self.blocks if one.language == n) for n in names}

    @cached_property
    def failures(self) -> Counter[str]:
        """Verdicts that were invalid, timed out or lost to an outage."""
        verdicts = (v for one in self.played.decisions.values() for v in one["verdicts"])
        return Counter(v["decision"] for v in verdicts if v["decision"] in FAILURES)

    @property
    def drops(self) -> Counter[str]:
        return Counter(
            why for why in self.played.dropped.values() if why in ("stale", "queue_full")
        )

    @property
    def unshown(self) -> Counter[str]:
        return Counter(self.played.suppressed.values())

    @property
    def is_timed(self) -> bool:
        """Recorded replies come at once, so no time that depends on the judge is measured."""
        return self.info.get("engine") != "replay"

    @property
    def waits(self) -> list[float]:
        return self._timed(self.waited)

    @property
    def inference(self) -> list[float]:
        return self._timed([one["at"] - one["began"] for one in self.played.decisions.values()])

    def delays(self, since: str = "end") -> list[float]:
        """From the quote to the decision. Alerts that were never shown count too."""
        return self._timed([alert["at"] - alert[since] for alert in self.played.alerts])

    def _timed(self, seconds: Sequence[float]) -> list[float]:
        return sorted(seconds) if self.is_timed else []


@dataclass(frozen=True)
class WatchSummary:
    run: Run
    source: Source
    results: Sequence[Result]
    finished: bool
    labelled_by: str | None

    @cached_property
    def headline(self) -> Result:
        """The production model at the feature's own level, or the first that stands in."""
        level = self.run.header["feature"]["sensitivity"]
        return min(
            self.results, key=lambda one: (not one.planned["production"], one.level != level)
        )

    @property
    def cut_short(self) -> list[str]:
        """The headline model's other levels that were asked for, and not run to the end."""
        own = (r for r in self.results if r.model == self.headline.model and r is not self.headline)
        return [result.level for result in own if result.not_run]

    @property
    def verdict(self) -> Verdict:
        is_partial = self.headline.verdict == "pass" and self.cut_short
        return "cannot_judge" if is_partial else self.headline.verdict

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def gate_source(self) -> str:
        return "its own gate" if self.run.header["gate"] else "the default gate"

    def title(self, result: Result) -> str:
        several = len({one.model for one in self.results}) > 1
        return f"{result.model}, {result.level}" if several else result.level

    @property
    def caveats(self) -> list[str]:
        header, result = self.run.header, self.headline
        options, level = header["options"], header["feature"]["sensitivity"]
        own, asked = gate_of(header["gate"], None).get("accuracy"), options["min_accuracy"]
        was = gate_of(options.get("original_gate", header["gate"]), None)
        said = {
            "production model not judged": not result.planned["production"],
            f"production sensitivity not judged ({level})": result.level != level,
            f"{' and '.join(self.cut_short)} not run to the end": self.cut_short,
            "window labels not reviewed": any(
                "review" in one for one in (self.source.labels or {}).values()
            ),
            "latency gate waived": options["no_latency_gate"],
            f"gate lowered (accuracy from {own})": None not in (own, asked) and asked < own,
            f"scored again from {options.get('rescored_from')}": options.get("rescored_from"),
            "gate lowered since the run was made": lowered(was, gate_of(header["gate"], None)),
        }
        return [text for text, holds in said.items() if holds]


def gate_of(written: Line | None, min_accuracy: float | None) -> Line:
    return {
        **(written or DEFAULT_GATE),
        **({} if min_accuracy is None else {"accuracy": min_accuracy}),
    }


def lowered(before: Line, after: Line) -> list[str]:
    return [
        key
        for key, bar in before.items()
        if key not in after or (after[key] > bar if key.endswith("_s") else after[key] < bar)
    ]


def keyed(blocks: Sequence[Marked]) -> dict[str, Marked]:
    """Blocks are paired across runs by their text and expectations, and repeats in their order."""
    found, seen = {}, Counter[str]()
    for block in blocks:
        key = fingerprint([block.text, list(block.expected)])[:24]
        found[f"{key}-{seen[key]}" if seen[key] else key] = block
        seen[key] += 1
    return found


def source_of(run: Run) -> tuple[Source, str | None]:
    """The source, and who its window labels say made them."""
    if (version := run.header["watch"]["format"]) != FORMAT:
        raise InputError(f"{run.folder / 'run.json'}: {other_format(version, FORMAT)}")
    windows, by_number, header = list(run.file("windows.jsonl")), None, {}
    if (run.folder / "labels.jsonl").exists():
        header, *written = run.file("labels.jsonl")
        by_number = {label["window"]: label for label in written}
        for window in windows:
            if by_number.get(window["window"], {}).get("hash") != labels.text_hash(window["text"]):
                raise InputError(
                    f"{run.folder / 'labels.jsonl'}: window {window['window']} has other text "
                    "now than when it was labelled"
                )
    expected = {line["id"]: line["expected_rules"] for line in run.file("expected.jsonl")}
    return Source(list(run.cases()), expected, windows, by_number), header.get("labelled_by")


def score(run: Run) -> WatchSummary:
    try:
        source, labelled_by = source_of(run)
        lines = [line for _, line in run.lines()]
        results = [
            _result(source, planned, [line for line in lines if line.get("pass") == number])
            for number, planned in enumerate(run.header["passes"])
        ]
        finished = any(line["type"] == "end" for line in lines)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{run.folder}: one of the run's files is damaged") from error
    judged = [_judged(run.header, result) for result in results]
    return WatchSummary(run, source, judged, finished, labelled_by)


def _result(source: Source, planned: Line, lines: Sequence[Line]) -> Result:
    played, start, halt = Played(), {}, None
    for line in lines:
        match line["type"], line.get("kind"):
            case "start", _:
                start = line
            case "decision", _:
                played.decisions[line["window"]] = line
            case "notice", "dropped":
                played.dropped[line["window"]] = line["reason"]
            case "notice", "suppressed":
                played.suppressed[line["window"], line["rule"]] = line["reason"]
            case ("notice", "worker") | ("halt", _):
                halt = line.get("detail") or line["reason"]
    level, blocks = planned["sensitivity"], source.by_block(played, planned["sensitivity"])
    common = [
        rule in block.alerted
        for block in blocks
        for rule in {name for names in source.expected[block.id].values() for name in names}
    ]
    closed = {window["window"]: window["closed"] for window in source.windows}
    return Result(
        planned=planned, start=start, played=played, blocks=blocks, halt=halt,
        windows=source.by_window(played, level), common_recall=Rate(sum(common), len(common)),
        waited=[one["began"] - closed[n] for n, one in played.decisions.items()],
        not_run=sum("unexecuted" in played.fates(number) for number in closed),
    )  # fmt: skip


def _judged(header: Line, result: Result) -> Result:
    checks, pairs = _checks(header, result), _paired(header, result)
    missed = [str(check) for check in checks if check.state == "missed"] + _regression(pairs)
    outages = result.failures["outage"]
    at_best, at_worst = (
        bool(_regression(pairs))
        or any(check.state == "missed" for check in _checks(header, result, outages_as))
        for outages_as in ("right", "wrong")
    )
    verdict: Verdict = "cannot_judge"
    if not result.blocks:
        reasons = ["there are no blocks"]
    elif not any(block.windows for block in result.blocks):
        reasons = ["nothing was heard within any block's span"]
    elif result.halt or result.not_run:
        left = f"{counted(result.not_run, 'window')} not run"
        reasons = [f"{result.halt or 'the run is unfinished'}: {left}"]
    elif outages and at_worst and not at_best:
        reasons = [f"outages on {counted(outages, 'verdict')} decide the result"]
    elif missed:
        verdict, reasons = "fail", missed
    else:
        reasons = [
            f"{check.name} is gated, but was {check.state}"
            + "; --no-latency-gate waives it" * check.is_time
            for check in checks
            if check.blocks
        ]
        if header["options"]["baseline"] and not pairs:
            reasons.append(f"the baseline judged none of these blocks at {result.level}")
        verdict = "cannot_judge" if reasons else "pass"
    return replace(result, checks=checks, verdict=verdict, reasons=reasons)


def _checks(header: Line, result: Result, outages_as: str | None = None) -> list[Check]:
    """With `outages_as`, as if each verdict lost to an outage had been "right", or "wrong"."""
    gate, counts = gate_of(header["gate"], header["options"]["min_accuracy"]), result.counts
    true, false, right = counts.true_alerts, counts.false_alerts, counts.right.hits
    hit = [one for one in result.blocks if "outage" in one.troubles]
    if outages_as == "right":
        true += counts.causes["outage"]
        right += sum(not one.false and {*one.misses.values()} <= {"outage"} for one in hit)
        right -= sum(one.correct for one in hit)
    elif outages_as == "wrong":
        for one in hit:
            lost = {rule for window in one.windows for rule in result.played.outages(window)}
            could_be_false = lost - {*one.expected, *one.alerted}
            false += len(could_be_false)
            right -= bool(one.correct and could_be_false)
    delay = stats.percentile(result.delays(), 0.95)
    measured = {
        "precision": Rate(true, true + false).value,
        "recall": Rate(true, counts.recall.total).value,
        "accuracy": Rate(right, counts.right.total).value,
        "p95_delay_s": delay,
    }
    checks = []
    for name, bar in gate.items():
        value, is_time = measured[name], name.endswith("_s")
        state: State = "not exercised"
        if is_time and header["options"]["no_latency_gate"]:
            state = "waived"
        elif value is not None:
            state = "met" if (value <= bar if is_time else value >= bar) else "missed"
        elif is_time and result.played.alerts:
            state = "not measured"
        checks.append(Check(name, bar, is_time, value, state))
    return checks


def _paired(header: Line, result: Result) -> list[tuple[bool, bool]]:
    """Whether each block that both answered was right in the baseline, and is now."""
    earlier = (header["watch"]["baseline"] or {}).get(result.level, {})
    return [
        (earlier[key], one.correct)
        for key, one in keyed(result.blocks).items()
        if key in earlier and not one.is_unanswered
    ]


def _regression(pairs: Sequence[tuple[bool, bool]]) -> list[str]:
    fixed, broken = pairs.count((False, True)), pairs.count((True, False))
    if stats.is_regression(fixed, broken):
        return [f"a regression on the baseline: {broken} blocks broken, {fixed} fixed"]
    return []

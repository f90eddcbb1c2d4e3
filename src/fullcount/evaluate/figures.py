"""The figures of one pass. Every planned case is in every denominator that it belongs to."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fullcount.evaluate import stats
from fullcount.evaluate import tally as flag
from fullcount.evaluate.stats import Rate
from fullcount.evaluate.tally import Cases, Tally


@dataclass(frozen=True)
class Latency:
    calls: int
    p50: float | None
    p95: float | None
    mean: float | None
    p50_interval: tuple[float | None, float | None]
    p95_interval: tuple[float | None, float | None]

    @classmethod
    def of(cls, times: Iterable[float], repeats: int = 1) -> "Latency":
        ordered = sorted(times)
        cases = max(len(ordered) // repeats, 1)
        return cls(
            len(ordered),
            stats.percentile(ordered, 0.5),
            stats.percentile(ordered, 0.95),
            sum(ordered) / len(ordered) if ordered else None,
            stats.percentile_interval(ordered, 0.5, cases),
            stats.percentile_interval(ordered, 0.95, cases),
        )


@dataclass(frozen=True)
class Figures:
    accuracy: Rate
    params_acc: Rate
    json_valid: Rate
    fallbacks: Rate
    errors: int
    outages: int
    unrun: int
    wrong_actions: Rate
    # Of the cases that ask for no action, those that caused one.
    false_triggers: Rate
    # Requests that got the catch-all.
    refusals: int
    leaked: int
    without_leaks: Rate
    changed: int
    # Empty of calls where the replies were recorded.
    latency: Latency
    stages: Mapping[str, Rate]
    stage_latency: Mapping[str, Latency]
    host_latency: Mapping[str, Latency]
    recall: Mapping[str, Rate]
    precision: Mapping[str, Rate]
    confusions: Counter[tuple[str, str]]
    languages: Mapping[str, Rate]
    # Against the baseline run, among the cases that both have.
    fixed: int
    broken: int
    paired: int


def of(
    header: Mapping[str, Any], cases: Cases, tally: Tally, *, forgiving: bool = False
) -> Figures:
    """With `forgiving`, the figures as they would be had every outage been a right answer."""
    flags, feature, total = tally.flags, header["feature"], len(tally.flags)
    wrong = flag.OWN_WRONG if forgiving else flag.WRONG
    wrong_params = flag.OWN_WRONG_PARAMS if forgiving else flag.WRONG_PARAMS
    right = [not bits & wrong for bits in flags]
    counts = Counter(flags)

    def having(bit: int) -> int:
        return sum(count for bits, count in counts.items() if bits & bit)

    harmless = set(feature["harmless"])
    quiet = [bits for bits, label in zip(flags, cases.labels, strict=True) if label in harmless]
    with_params = list(itertools.compress(flags, cases.has_params))
    confusions = Counter(
        (label, got)
        for label, got in zip(cases.labels, tally.got, strict=True)
        if label is not None and got is not None and label != got
    )
    is_live = tally.start.get("info", {}).get("engine") != "replay"
    repeats = header["options"]["runs"]
    earlier = cases.baseline if has_baseline(header, tally) else [None] * total
    pairs = Counter(zip(earlier, right, strict=True))
    return Figures(
        accuracy=Rate(sum(right), total),
        params_acc=Rate(sum(not bits & wrong_params for bits in with_params), len(with_params)),
        json_valid=Rate(having(flag.REPLIED) - having(flag.UNDECODED), having(flag.REPLIED)),
        fallbacks=Rate(having(flag.FALLBACK), total),
        errors=having(flag.ERROR),
        outages=having(flag.OUTAGE),
        unrun=having(flag.UNRUN),
        wrong_actions=Rate(having(flag.WRONG_ACTION), total if feature["kind"] == "intent" else 0),
        false_triggers=Rate(sum(bool(bits & flag.WRONG_ACTION) for bits in quiet), len(quiet)),
        refusals=sum(
            count for (_, got), count in confusions.items() if got == feature["otherwise"]
        ),
        leaked=sum(cases.leaked),
        without_leaks=_rates(cases.leaked, right).get(0, Rate(0, 0)),
        changed=having(flag.CHANGED),
        latency=Latency.of(itertools.chain(*tally.latencies.values()) if is_live else (), repeats),
        stages=_rates(tally.stages, right),
        stage_latency={
            k: Latency.of(v, repeats) for k, v in tally.stage_latencies.items() if is_live
        },
        host_latency={
            k: Latency.of(v, repeats) for k, v in tally.latencies.items() if k and is_live
        },
        recall=_rates(cases.labels, right),
        precision=_rates(tally.got, [a == b for a, b in zip(cases.labels, tally.got, strict=True)]),
        confusions=confusions,
        languages=_rates([name or "unstated" for name in cases.languages], right)
        if any(cases.languages)
        else {},
        fixed=pairs[False, True],
        broken=pairs[True, False],
        paired=total - pairs[None, True] - pairs[None, False],
    )


def has_baseline(header: Mapping[str, Any], tally: Tally) -> bool:
    """The passes that a run adds, alone or through a translator, measure something else."""
    return (
        bool(header["options"]["baseline"])
        and tally.planned["subject"] == header["passes"][0]["subject"]
        and not tally.planned.get("round_trip")
    )


def _rates(keys: Collection[Any], right: Sequence[bool]) -> dict[Any, Rate]:
    totals, hits = Counter(keys), Counter(itertools.compress(keys, right))
    return {key: Rate(hits[key], total) for key, total in totals.items() if key is not None}

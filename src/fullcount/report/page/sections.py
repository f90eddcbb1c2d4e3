"""The rows of the tables that only the HTML report has."""

from dataclasses import dataclass
from pathlib import PureWindowsPath

from fullcount.core.fingerprint import short
from fullcount.evaluate import tally
from fullcount.evaluate.ranking import Ranking
from fullcount.evaluate.stats import Rate
from fullcount.evaluate.summary import Result, Summary
from fullcount.report.page import charts

_FAILED = tally.WRONG | tally.WRONG_PARAMS | tally.WRONG_ACTION


@dataclass(frozen=True)
class Label:
    name: str
    recall: Rate
    precision: Rate


@dataclass(frozen=True)
class Contest:
    # Each pass with its judgement, which is empty for a model as shipped.
    entries: list[tuple[Result, str]]
    axis: charts.Axis


def failures(result: Result) -> int:
    return sum(bool(bits & _FAILED) for bits in result.tally.flags)


def labels(result: Result) -> list[Label]:
    """Those with the most mistakes first."""
    recall, precision, none = result.figures.recall, result.figures.precision, Rate(0, 0)
    found = [
        Label(name, recall.get(name, none), precision.get(name, none))
        for name in {*recall, *precision}
    ]
    return sorted(
        found,
        key=lambda one: (sum(r.hits - r.total for r in (one.recall, one.precision)), one.name),
    )


def contest(ranked: Ranking) -> Contest:
    entries = []
    for standing in ranked.standings:
        if standing.shipped and standing.shipped is not standing.basis:
            entries.append((standing.shipped, ""))
        entries.append((standing.basis, f"{standing.word}: {standing.detail}".strip(": ")))
    reach = [(result.figures.accuracy.interval or (0, 0))[0] for result, _ in entries]
    reach += [bar for result, _ in entries if (bar := result.applied.gate.accuracy) is not None]
    return Contest(entries, charts.rate_axis(reach))


def about(summary: Summary) -> list[tuple[str, str]]:
    """What is true of the whole run, and of the machine."""
    header = summary.run.header
    feature, cases, machine = header["feature"], header["cases"], header["machine"]
    memory = f", {machine['memory_gib']} GiB" if machine["memory_gib"] else ""
    # The name alone, since reports are passed around. This class splits at either kind of slash.
    source = PureWindowsPath(cases["source"]).name
    runs = header["options"]["runs"]
    return [
        ("run", summary.run.name),
        ("began", header["created"][:19].replace("T", " ") + " UTC"),
        ("feature", f"{feature['name']} ({feature['kind']}, {short(feature['fingerprint'], 12)})"),
        ("cases", f"{cases['count']:,} from {source} ({short(cases['fingerprint'], 12)})"),
        *([("repeats", f"{runs:,} calls of each case")] if runs > 1 else []),
        ("machine", f"{machine['cores']} cores of {machine['processor']}{memory}"),
        ("system", f"{machine['system']}, Python {machine['python']}"),
        ("fullcount", header["version"]),
        *(("note", note) for note in header["notes"]),
    ]

"""What the templates about labelled cases are given."""

from collections.abc import Container
from pathlib import PureWindowsPath
from types import SimpleNamespace
from typing import Any

from fullcount.core.fingerprint import short
from fullcount.evaluate.cases import ranking
from fullcount.evaluate.cases.fields import Field
from fullcount.evaluate.cases.scored import ScoredPass, ScoredRun
from fullcount.evaluate.report import Page
from fullcount.report.cases_page import case_data, charts


def page(run: ScoredRun) -> Page:
    def values() -> dict[str, Any]:
        from markupsafe import Markup

        return {
            "scored": run,
            "ranked": ranking.rank(run),
            "data": map(Markup, case_data.chunks(run)),
            "sections": SimpleNamespace(labels=labels, models_axis=models_axis, about=about),
            "charts": charts,
            "ranking": ranking,
        }

    return Page(__name__.rpartition(".")[0], "cases", values)


def labels(result: ScoredPass, field: Field) -> Container[str]:
    """The values that cases can be chosen by: all of the field that holds their labels."""
    expected = {name for name, value in field.values.items() if value.expected}
    return field.values if expected == result.recall.keys() else ()


def models_axis(ranked: ranking.Ranking) -> charts.Axis:
    """It reaches every model's interval and every gate."""
    reach = []
    for one, _ in ranked.entries():
        low = (one.accuracy.interval or (0, 0))[0]
        reach += [low, one.verdict.applied.gate.bars.get("accuracy", low)]
    return charts.rate_axis(reach)


def about(run: ScoredRun) -> list[tuple[str, str]]:
    """What is true of the whole run, and of the machine."""
    header, runs = run.header, run.header.options.runs
    feature, cases, machine = header.feature, header.cases, header.machine
    memory = f", {machine.memory_gib} GiB" if machine.memory_gib else ""
    # The name alone, since reports are passed around. This class splits at either kind of slash.
    source = PureWindowsPath(cases.source).name
    return [
        ("run", run.run.name),
        ("began", header.created[:19].replace("T", " ") + " UTC"),
        ("feature", f"{feature.name} ({feature.kind}, {short(feature.fingerprint, 12)})"),
        ("cases", f"{cases.count:,} from {source} ({short(cases.fingerprint, 12)})"),
        *([("repeats", f"{runs:,} calls of each case")] if runs > 1 else []),
        ("machine", f"{machine}{memory}"),
        ("system", f"{machine.system}, Python {machine.python}"),
        ("fullcount", header.version),
        *(("note", note) for note in header.notes),
    ]

"""What the templates about labelled cases are given."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

from fullcount.core.fingerprint import short
from fullcount.evaluate.cases import ranking
from fullcount.evaluate.cases.fields import Field
from fullcount.evaluate.cases.records import CaseHeader
from fullcount.evaluate.cases.scored import ScoredPass
from fullcount.evaluate.report import Page
from fullcount.evaluate.store import Run
from fullcount.report.cases_page import case_data, charts


def page(passes: Sequence[ScoredPass]) -> Page:
    def values() -> dict[str, Any]:
        from markupsafe import Markup

        headline = passes[passes[0].header.lead]
        return {
            "passes": passes,
            "leading": headline,
            "ranked": ranking.rank(passes, headline),
            "size": ranking.size,
            "about": _about(headline.run),
            "data": map(Markup, case_data.lines(passes)),
            "choosable": _choosable,
            "charts": charts,
        }

    return Page(__name__.rpartition(".")[0], "cases", values)


def _choosable(result: ScoredPass, field: Field) -> bool:
    """Cases can be chosen by the values of the field that holds their labels."""
    return {value.name for value in field.values if value.expected} == result.labels.keys()


def _about(run: Run[CaseHeader]) -> list[tuple[str, str]]:
    """What is true of the whole run, and of the machine."""
    header, runs = run.header, run.header.options.runs
    feature, cases, machine = header.feature, header.cases, header.machine
    memory = f", {machine.memory_gib} GiB" if machine.memory_gib else ""
    # The name alone, since reports are passed around. This class splits at either kind of slash.
    source = PureWindowsPath(cases.source).name
    return [
        ("run", run.name),
        ("began", header.created[:19].replace("T", " ") + " UTC"),
        ("feature", f"{feature.name} ({feature.kind}, {short(feature.fingerprint, 12)})"),
        ("cases", f"{cases.count:,} from {source} ({short(cases.fingerprint, 12)})"),
        *([("repeats", f"{runs:,} calls of each case")] if runs > 1 else []),
        ("machine", f"{machine}{memory}"),
        ("system", f"{machine.system}, Python {machine.python}"),
        ("fullcount", header.version),
        *(("note", note) for note in header.notes),
    ]

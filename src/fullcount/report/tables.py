"""The lines and tables that the terminal, Markdown and HTML views share, as plain text."""

import re
import textwrap

from fullcount.evaluate.report import Report, Result, Table

# Of 80 columns, two stand between the verdict's word and its reason.
_WIDTH = 78


def opening(report: Report, result: Result) -> list[str]:
    """What follows the verdict's word: its main reason, then a line for each thing that weakens
    it, and last what was measured."""
    verdict, name = result.verdict, report.run.header.feature.name
    # A run can fall short outside the pass that it leads with, which its caveats then say.
    is_short = result is report.headline and report.verdict != verdict.word
    main = "a part of the run was not judged" if is_short else verdict.main_reason
    rest = [*verdict.reasons[not is_short :], *result.caveats]
    if len(main) > (room := _WIDTH - len(report.verdict)):
        # Its first clause says what is wrong, and the others give detail or advice.
        clause = re.split(r"; |: | \(", main, maxsplit=1)[0]
        main, rest = textwrap.shorten(clause, room, placeholder="..."), [main, *rest]
    return [main, *rest, f"{name}: {result.subject}, against {verdict.applied.source}"]


def figures(result: Result) -> Table:
    """Each metric that is listed or gated, with its bar."""
    shown = {metric.name: metric for metric in result.metrics.values() if metric.is_listed}
    bars = {}
    for check in result.verdict.checks:
        metric = shown.setdefault(check.metric.name, check.metric)
        side = "<=" if metric.is_ceiling else ">="
        bars[metric.name] = f"{side} {metric.shown(check.bar)}", check.state
    body = []
    for name, metric in shown.items():
        value = metric.shown(metric.value) + (f" ({metric.remark})" if metric.remark else "")
        body.append((name, value, metric.share, metric.span, *bars.get(name, ("", ""))))
    return Table(("figure", "measured", "cases", "95% interval", "gate", ""), body)

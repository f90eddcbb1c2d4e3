"""The lines and tables that the terminal, Markdown and HTML views share, as plain text."""

from fullcount.evaluate.report import Report, Result, Table


def verdict_line(report: Report, result: Result) -> str:
    """What follows the verdict's word."""
    about = f"{result.subject}, against {result.verdict.applied.source}"
    return f"{report.run.header.feature.name}: {'; '.join([about, *result.caveats])}"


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

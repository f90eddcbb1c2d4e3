"""A run as one HTML file that works offline."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files

import jinja2
from markupsafe import Markup

from fullcount.core.text import visible
from fullcount.evaluate import evidence, ranking
from fullcount.evaluate.summary import Summary
from fullcount.evaluate.verdict import milliseconds, percent
from fullcount.report import page, rows
from fullcount.report.page import case_data, charts, sections


def chunks(summary: Summary) -> Iterator[str]:
    style, script = _asset("report.css") + _asset("cases.css"), _asset("report.js")
    ranked = ranking.rank(summary)
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(rows=rows, sections=sections, charts=charts)
    environment.filters.update(percent=percent, ms=milliseconds, grouped="{:,}".format)
    return environment.get_template("report.html.j2").generate(
        summary=summary,
        header=summary.run.header,
        evidence=evidence.of(summary, summary.headline),
        ranked=ranked,
        policy=(
            f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
            "base-uri 'none'; form-action 'none'"
        ),
        style=Markup(style),
        script=Markup(script),
        data=map(Markup, case_data.chunks(summary)),
    )


def _asset(name: str) -> str:
    return files(page).joinpath(name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _as_text(value: object) -> object:
    """Autoescape deals with markup, but lets control characters and lone surrogates through."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value

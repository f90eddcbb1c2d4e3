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
    return rendered(
        "report",
        summary=summary,
        header=summary.run.header,
        evidence=evidence.of(summary, summary.headline),
        ranked=ranking.rank(summary),
        data=map(Markup, case_data.chunks(summary)),
    )


def rendered(name: str, **values: object) -> Iterator[str]:
    """The page of this name, with its own script and any style of its own."""
    sheets = dict.fromkeys(["report.css", "cases.css", f"{name}.css"])
    style, script = "".join(map(_asset, sheets)), _asset(f"{name}.js")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(rows=rows, sections=sections, charts=charts)
    environment.filters.update(percent=percent, ms=milliseconds, grouped="{:,}".format, zip=zip)
    return environment.get_template(f"{name}.html.j2").generate(
        **values,
        policy=(
            f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
            "base-uri 'none'; form-action 'none'"
        ),
        style=Markup(style),
        script=Markup(script),
    )


def _asset(name: str) -> str:
    return files(page).joinpath(name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _as_text(value: object) -> object:
    """Autoescape deals with markup, but lets control characters and lone surrogates through."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value

"""A run as one HTML file that works offline."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files

import jinja2
from markupsafe import Markup

from fullcount.core.numbers import milliseconds, percent
from fullcount.core.text import visible
from fullcount.evaluate.report import Report
from fullcount.report import page, tables


def chunks(report: Report) -> Iterator[str]:
    """The kind's template extends report.html.j2, and its style follows the shared one."""
    own = report.page

    def asset(name: str) -> str:
        file = files(own.package) / name
        return (file if file.is_file() else files(page) / name).read_text(encoding="utf-8")

    has_style = (files(own.package) / f"{own.name}.css").is_file()
    sheets = ["report.css", "rows.css", *([f"{own.name}.css"] if has_style else [])]
    style, script = "".join(map(asset, sheets)), asset(f"{own.name}.js")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(own.values(), report=report, header=report.run.header, tables=tables)
    environment.filters.update(percent=percent, ms=milliseconds, grouped="{:,}".format, zip=zip)
    return environment.get_template(f"{own.name}.html.j2").generate(
        policy=(
            f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
            "base-uri 'none'; form-action 'none'"
        ),
        style=Markup(style),
        script=Markup(script),
    )


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _as_text(value: object) -> object:
    """Autoescape deals with markup, but lets control characters and lone surrogates through."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value

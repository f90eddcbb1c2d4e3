"""The arguments and options that several commands share."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from fullcount.core.errors import InputError
from fullcount.core.places import DEFAULT_RUNS as DEFAULT_RUNS

# Headings in the help of `fullcount eval`. Other commands list their few options together.
WHAT, GATE, RESULTS, WATCH = "What to measure", "The gate", "Results", "Watch features"


class GroupedOptions(TyperCommand):
    """Help with each option under its heading. Typer does that only through rich, which is slow."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if record := param.get_help_record(ctx):
                heading = param.rich_help_panel if isinstance(param, TyperOption) else "Arguments"
                groups.setdefault(heading or "Other", []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records)


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f'this needs {error.name}. Run: pip install ".[{extra}]"') from error


def model_names(models: str | None) -> list[str]:
    names = [name.strip() for name in (models or "").split(",") if name.strip()]
    if models is not None and not names:
        raise InputError("--models names no model")
    return names


def _a_rate(value: float | None) -> float | None:
    if value is not None and (math.isnan(value) or not 0 <= value <= 1):
        raise typer.BadParameter("it is a fraction from 0 to 1, such as 0.85")
    return value


FeatureName = Annotated[
    str, typer.Argument(metavar="FEATURE", help="A feature's folder, or module:object.")
]
WatchFolder = Annotated[str, typer.Argument(metavar="FEATURE", help="A watch feature's folder.")]
Model = Annotated[
    str | None,
    typer.Option("--model", "--models", metavar="NAME", help="A model in place of the feature's."),
]
Models = Annotated[
    str | None,
    typer.Option(
        "--models",
        "--model",
        metavar="A,B",
        help="Models in place of the feature's, one after another.",
        rich_help_panel=WHAT,
    ),
]
Labels = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Score each window by these labels.", rich_help_panel=WATCH),
]
Me = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help='The speaker that a rule\'s "I" means, or left or right.',
        rich_help_panel=WATCH,
    ),
]
Sealed = Annotated[
    bool, typer.Option("--sealed", help="Refuse a feature that differs from its seal.json.")
]
RunName = Annotated[str, typer.Argument(metavar="RUN", help='A tag, a path, or "latest".')]
RunsDir = Annotated[
    Path,
    typer.Option(
        metavar="DIR", envvar="FULLCOUNT_RUNS", help="Where runs are kept.", rich_help_panel=RESULTS
    ),
]
Tag = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="A name for the new run. It is never reused.", rich_help_panel=RESULTS
    ),
]
MinAccuracy = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        callback=_a_rate,
        help="Replace the gate's accuracy. Lowering it is reported.",
        rich_help_panel=GATE,
    ),
]
NoLatencyGate = Annotated[
    bool,
    typer.Option(
        "--no-latency-gate",
        help="Waive the latency gate. The verdict says so.",
        rich_help_panel=GATE,
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Columns = Annotated[
    str | None,
    typer.Option(
        metavar="ROLE=NAME,...",
        help="Which columns hold what, as text=Title+Body,intent=Class.",
        rich_help_panel=WHAT,
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the results as JSON.", rich_help_panel=RESULTS),
]
Junit = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.", rich_help_panel=RESULTS)
]
Markdown = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Append a Markdown summary.", rich_help_panel=RESULTS),
]
Csv = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the cases as CSV.", rich_help_panel=RESULTS),
]
Record = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Save the model's replies, for replay:FILE.", rich_help_panel=RESULTS
    ),
]

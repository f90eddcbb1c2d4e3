"""The arguments and options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fullcount.core.errors import InputError
from fullcount.core.places import DEFAULT_RUNS as DEFAULT_RUNS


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
    if value is not None and (not 0 <= value <= 1):
        raise typer.BadParameter("it is a fraction from 0 to 1, such as 0.85")
    return value


FeatureName = Annotated[
    str, Argument(metavar="FEATURE", help="A feature's folder, or module:object.")
]
Folder = Annotated[Path, Argument(metavar="FEATURE", help="A feature's folder.")]
Lang = Annotated[str | None, Option(metavar="CODE", help="The text's language.")]
Model = Annotated[
    str | None,
    Option("--model", "--models", metavar="NAME", help="A model in place of the feature's."),
]
Models = Annotated[
    str | None,
    Option(
        "--models",
        "--model",
        metavar="A,B",
        help="Models in place of the feature's, one after another.",
    ),
]
Labels = Annotated[Path | None, Option(metavar="FILE", help="Score each window by these labels.")]
Me = Annotated[
    str | None,
    Option(metavar="NAME", help='The speaker that a rule\'s "I" means, or left or right.'),
]
Sealed = Annotated[
    bool, Option("--sealed", help="Refuse a feature that differs from its seal.json.")
]
RunName = Annotated[str, Argument(metavar="RUN", help='A tag, a path, or "latest".')]
RunsDir = Annotated[
    Path, Option(metavar="DIR", envvar="FULLCOUNT_RUNS", help="Where runs are kept.")
]
Tag = Annotated[
    str | None, Option(metavar="NAME", help="A name for the new run. It is never reused.")
]
MinAccuracy = Annotated[
    float | None,
    Option(
        metavar="X", callback=_a_rate, help="Replace the gate's accuracy. Lowering it is reported."
    ),
]
NoLatencyGate = Annotated[
    bool, Option("--no-latency-gate", help="Waive the latency gate. The verdict says so.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Columns = Annotated[
    str | None,
    Option(
        metavar="ROLE=NAME,...", help="Which columns hold what, as text=Title+Body,intent=Class."
    ),
]
Out = Annotated[Path | None, Option(metavar="FILE", help="Write the results as JSON.")]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")]
Markdown = Annotated[Path | None, Option(metavar="FILE", help="Append a Markdown summary.")]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Write the cases as CSV.")]
Record = Annotated[
    Path | None, Option(metavar="FILE", help="Save the model's replies, for replay:FILE.")
]

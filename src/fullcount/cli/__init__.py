"""The `fullcount` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from fullcount.cli import correct, evaluate, features, reviews, runs, tuning, watch
from fullcount.core.errors import FullcountError, InputError
from fullcount.core.text import visible
from fullcount.core.version import __version__
from fullcount.models import processor


class _Commands(TyperGroup):
    """Exit 1 means a failed gate, so no error may reach Typer or Python, which both exit 1."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (OSError, EOFError) as error:
            _fail(error)


app = typer.Typer(
    cls=_Commands,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
command: Callable[..., None]
for command in (features.init, features.ask, features.serve, watch.watch):
    app.command()(command)
app.command("eval", cls=evaluate.GroupedOptions)(evaluate.evaluate)
for command in (
    *(runs.report, runs.compare, runs.runs, runs.rescore, runs.seal, runs.export),
    *(reviews.harvest, reviews.audit, correct.correct),
    *(tuning.profiles, tuning.label, tuning.calibrate, features.doctor),
):
    app.command()(command)


def _version(asked: bool) -> None:
    if asked:
        print(f"fullcount {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Run a feature on a small local model, measure that same call, and gate the release.

    Exit codes: 0 pass, 1 fail, 2 wrong usage or unreadable input, 3 cannot judge.
    """


def main() -> None:
    # At Python's own threshold, a tenth of start-up goes on collecting what was just imported.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # And as much again on collecting it all at the end.
    # NumPy's threads would spin for 2 ** 26 cycles once started, and after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        processor.check_numpy()
        app(prog_name="fullcount")
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        _fail(error)


def _fail(error: BaseException) -> NoReturn:
    said = str(error)
    if isinstance(error, BrokenPipeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if os.environ.get("FULLCOUNT_DEBUG"):
        traceback.print_exception(error)
    if not isinstance(error, FullcountError | OSError):
        said = (
            f"fullcount crashed with {type(error).__name__}: {error}\n"
            "This is a fault in fullcount, and says nothing about your feature. "
            "To see the traceback, run again with FULLCOUNT_DEBUG=1."
        )
    with suppress(OSError):
        for line in said.split("\n"):
            print(f"error: {visible(line)}", file=sys.stderr)
    sys.exit(2 if isinstance(error, InputError) else 3)

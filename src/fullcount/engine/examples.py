"""A folder's examples, with a note on any that repeat or contradict each other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from fullcount.core import limits
from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.shape import Shape
from fullcount.core.text import identity
from fullcount.files import cases
from fullcount.files.repeats import Repeats

# Examples that were added by `fullcount correct` or on the server's page. They have a file of
# their own, so that the user's is never rewritten.
CORRECTIONS = "corrections.jsonl"
_proposed = ContextVar[Path | None]("proposed corrections", default=None)


@contextmanager
def proposing(corrections: Path) -> Iterator[None]:
    """Within this, a feature is declared with these corrections in place of its own."""
    token = _proposed.set(corrections)
    try:
        yield
    finally:
        _proposed.reset(token)


def read(folder: Path, shape: Shape, notes: list[str]) -> tuple[Case, ...]:
    """A correction takes the place of any example with the same text."""
    path, added = cases.find(folder, "examples"), _proposed.get() or folder / CORRECTIONS
    examples = tuple(cases.read(path, shape, notes)) if path else ()
    if added.exists():
        corrections = tuple(cases.read(added, replace(shape, columns={}), notes))
        corrected = {identity(case.text) for case in corrections}
        examples = (*(one for one in examples if identity(one.text) not in corrected), *corrections)
    if long := [case for case in examples if len(case.text) > limits.TEXT.most]:
        raise InputError.listing([f"{c.where}: {limits.TEXT.breach(len(c.text))}" for c in long])
    repeats = Repeats(shape.label_field)
    for case in examples:
        repeats.add(case)
    notes += repeats.notes("example")
    return examples


def digest(examples: Sequence[Case]) -> str:
    return fingerprint([[case.text, case.expected] for case in examples])

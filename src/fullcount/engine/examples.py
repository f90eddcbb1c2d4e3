"""A folder's examples, with a note on any that repeat or contradict each other."""

from collections.abc import Sequence
from pathlib import Path

from fullcount.core import limits
from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.shape import Shape
from fullcount.files import cases
from fullcount.files.repeats import Repeats


def read(folder: Path, shape: Shape, notes: list[str]) -> tuple[Case, ...]:
    path = cases.find(folder, "examples")
    examples = tuple(cases.read(path, shape, notes)) if path else ()
    if long := [case for case in examples if len(case.text) > limits.TEXT.most]:
        raise InputError.listing([f"{c.where}: {limits.TEXT.breach(len(c.text))}" for c in long])
    repeats = Repeats(shape.label_field)
    for case in examples:
        repeats.add(case)
    notes += repeats.notes("example")
    return examples


def digest(examples: Sequence[Case]) -> str:
    return fingerprint([[case.text, case.expected] for case in examples])

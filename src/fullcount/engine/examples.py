"""A folder's examples, with a note on any that repeat or contradict each other."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any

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
    """A correction takes the place of any example with the same text and situation."""
    path, added = cases.find(folder, "examples"), _proposed.get() or folder / CORRECTIONS
    examples = tuple(cases.read(path, shape, notes)) if path else ()
    if added.exists():
        corrections = tuple(cases.read(added, replace(shape, columns={}), notes))
        corrected: dict[str, list[Case]] = {}
        for case in corrections:
            corrected.setdefault(identity(case.text), []).append(case)
        kept = (
            old
            for old in examples
            if not any(_replaces(new, old) for new in corrected.get(identity(old.text), ()))
        )
        examples = (*kept, *corrections)
    if long := [case for case in examples if len(case.text) > limits.TEXT.most]:
        raise InputError.listing([f"{c.where}: {limits.TEXT.breach(len(c.text))}" for c in long])
    repeats = Repeats(shape.label_field)
    for case in examples:
        repeats.add(case)
    notes += repeats.notes("example")
    return examples


def situation(meta: Mapping[str, Any]) -> dict[str, Any]:
    """The language, room and earlier turns that an example names, as they are compared."""
    earlier = meta.get("earlier")
    found = {
        "lang": str(meta.get("lang") or "").lower().replace("_", "-"),
        "area": identity(str(meta.get("area") or "")),
        "earlier": [identity(str(turn)) for turn in earlier] if isinstance(earlier, list) else [],
    }
    return {key: value for key, value in found.items() if value}


def _replaces(correction: Case, example: Case) -> bool:
    """One that is for a room or a conversation leaves the example for everywhere else."""
    new, old = situation(correction.meta), situation(example.meta)
    return all(
        old.get(key, value if key == "lang" else None) == value for key, value in new.items()
    )


def digest(examples: Sequence[Case]) -> str:
    return fingerprint([[case.text, case.expected] for case in examples])

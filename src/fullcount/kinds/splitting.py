"""Split a user's labelled texts into the examples and the cases of a new feature."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.text import identity, well_formed
from fullcount.files.copies import Copies, HashedText
from fullcount.files.repeats import Repeats

# Of each label's distinct texts, this share is held out as cases.
_CASE_SHARE = 0.3

Groups = Mapping[str, list[Case]]


def split(source: Path, labelled: Iterable[Case], field: str, notes: list[str]) -> dict[str, str]:
    """The two files, by name. A text and its near copies go to one side, so none leaks."""
    repeats, groups = Repeats(field), dict[str, list[Case]]()
    for case in labelled:
        groups.setdefault(repeats.add(case), []).append(case)
    if not groups:
        raise InputError(f"{source}: holds no labelled texts")
    notes += repeats.notes("row")
    by_label: dict[str, list[str]] = {}
    families = _families(groups, field)
    for text in families:
        by_label.setdefault(groups[text][0].expected[field], []).append(text)
    held_out: set[str] = set()
    for label, texts in by_label.items():
        if len(texts) == 1:
            notes.append(f'"{label}" has one text, so it gets an example and no case')
        # By a hash, so that the split does not depend on the order of the rows.
        for head in sorted(texts, key=fingerprint)[: round(_CASE_SHARE * len(texts))]:
            held_out.update(families[head])
    # A copy of a copy can be near a text of another family.
    while leaked := _leaked(groups, held_out, field):
        held_out -= leaked
    sides = {"examples.jsonl": False, "cases.jsonl": True}
    return {
        name: _lines([c for text in groups if (text in held_out) == is_held for c in groups[text]])
        for name, is_held in sides.items()
    }


def _families(groups: Groups, field: str) -> dict[str, list[str]]:
    """Each text that copies no other of its label, with itself and those that copy it."""
    heads, families = Copies[Case](), dict[str, list[str]]()
    for text in sorted(groups, key=lambda text: (len(text), text)):
        case = groups[text][0]
        head = _copied(heads, case, field)
        if head is None:
            heads.add(HashedText(case.text), case)
        families.setdefault(identity((head or case).text), []).append(text)
    order = {text: at for at, text in enumerate(groups)}
    return dict(sorted(families.items(), key=lambda family: order[family[0]]))


def _leaked(groups: Groups, held_out: set[str], field: str) -> set[str]:
    examples = Copies[Case]()
    for text, group in groups.items():
        for case in () if text in held_out else group:
            examples.add(HashedText(case.text), case)
    return {text for text in held_out if any(_copied(examples, c, field) for c in groups[text])}


def _copied(others: Copies[Case], case: Case, field: str) -> Case | None:
    near = others.near(HashedText(case.text))
    return next((one for one in near if one.expected[field] == case.expected[field]), None)


def _lines(chosen: Sequence[Case]) -> str:
    rows = ({"id": c.id, "text": c.text, "expected": c.expected, **c.meta} for c in chosen)
    return well_formed("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))

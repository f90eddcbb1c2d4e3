"""Start an intent feature from a user's labelled file, split into examples and cases."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.text import identity, well_formed
from fullcount.files import cases
from fullcount.files.copies import Copies, Wording
from fullcount.files.repeats import Repeats
from fullcount.kinds.intent.spec import SHAPE

# Of each intent's distinct texts, this share is held out as cases.
_CASE_SHARE = 0.3
_CATCH_ALLS = (
    "unknown",
    "other",
    "none",
    "chat",
    "fallback",
    "nlu_fallback",
    "out_of_scope",
    "oos",
)


def split(source: Path, columns: Mapping[str, str], notes: list[str]) -> dict[str, str]:
    """A text and its near copies go to one side, so none leaks."""
    repeats, groups = Repeats("intent"), dict[str, list[Case]]()
    for case in cases.read(source, SHAPE, notes, columns):
        groups.setdefault(repeats.add(case), []).append(case)
    if not groups:
        raise InputError(f"{source}: holds no labelled texts")
    notes += repeats.notes("row")
    by_intent: dict[str, list[str]] = {}
    families = _families(groups)
    for text in families:
        group = groups[text]
        by_intent.setdefault(group[0].expected["intent"], []).append(text)
    held_out: set[str] = set()
    for intent, texts in by_intent.items():
        if len(texts) == 1:
            notes.append(f'"{intent}" has one text, so it gets an example and no case')
        # By a hash, so that the split does not depend on the order of the rows.
        for head in sorted(texts, key=fingerprint)[: round(_CASE_SHARE * len(texts))]:
            held_out.update(families[head])
    # A copy of a copy can be near a text of another family.
    while leaked := _leaked(groups, held_out):
        held_out -= leaked
    otherwise = next((name for name in by_intent if name.lower() in _CATCH_ALLS), "unknown")
    return {
        "feature.toml": (
            'kind = "intent"\n'
            'model = "none"  # Name a language model to answer what the fast stage is unsure of.\n'
            f"otherwise = {json.dumps(otherwise)}  # The answer for text that fits no intent.\n"
            "\n[gate]\n"
            "exact_acc = 0.85  # The share of cases whose whole answer has to be right.\n"
            "max_wrong_action_rate = 0.05\n"
        ),
        "examples.jsonl": _lines(
            [c for text, group in groups.items() if text not in held_out for c in group]
        ),
        "cases.jsonl": _lines(
            [c for text, group in groups.items() if text in held_out for c in group]
        ),
    }


def _families(groups: Mapping[str, list[Case]]) -> dict[str, list[str]]:
    """Each text that copies no other of its intent, with itself and those that copy it."""
    heads, families = Copies[Case](), dict[str, list[str]]()
    for text in sorted(groups, key=lambda text: (len(text), text)):
        case = groups[text][0]
        head = _copied(heads, case)
        if head is None:
            heads.add(Wording(case.text), case)
        families.setdefault(identity((head or case).text), []).append(text)
    order = {text: at for at, text in enumerate(groups)}
    return dict(sorted(families.items(), key=lambda family: order[family[0]]))


def _leaked(groups: Mapping[str, list[Case]], held_out: set[str]) -> set[str]:
    examples = Copies[Case]()
    for text, group in groups.items():
        for case in () if text in held_out else group:
            examples.add(Wording(case.text), case)
    return {text for text in held_out if any(_copied(examples, case) for case in groups[text])}


def _copied(others: Copies[Case], case: Case) -> Case | None:
    near = others.near(Wording(case.text))
    return next((one for one in near if one.expected["intent"] == case.expected["intent"]), None)


def _lines(chosen: Sequence[Case]) -> str:
    rows = ({"id": c.id, "text": c.text, "expected": c.expected, **c.meta} for c in chosen)
    return well_formed("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))

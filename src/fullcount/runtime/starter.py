"""Write a new feature folder, from a template or from a user's labelled file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import resources
from pathlib import Path

from fullcount.core.case import Case
from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.core.text import well_formed
from fullcount.files import cases
from fullcount.files.repeats import Repeats
from fullcount.runtime.folder import KINDS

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


def create(
    kind: str, folder: Path, source: Path | None, columns: Mapping[str, str], notes: list[str]
) -> list[str]:
    """Returns the names written. No file is ever replaced."""
    if kind not in KINDS:
        raise InputError(f'unknown kind "{kind}"{suggest(kind, KINDS)}')
    if source and kind != "intent":
        raise InputError("--from makes an intent feature only")
    if source:
        files = _split(source, columns, notes)
    else:
        template = resources.files("fullcount") / "templates" / kind
        files = {f.name: f.read_text(encoding="utf-8") for f in template.iterdir() if f.is_file()}
    stems = {Path(name).stem for name in files}
    if folder.is_dir() and (taken := sorted(p.name for p in folder.iterdir() if p.stem in stems)):
        raise InputError(f"{folder}: already holds {', '.join(taken)}; name another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from error
    return sorted(files)


def _split(source: Path, columns: Mapping[str, str], notes: list[str]) -> dict[str, str]:
    """Texts that differ only in letter case or punctuation go to one side, so none leaks."""
    from fullcount.runtime.intent_folder import SHAPE

    repeats, groups = Repeats("intent"), dict[str, list[Case]]()
    for case in cases.read(source, replace(SHAPE, columns=columns), notes):
        groups.setdefault(repeats.add(case), []).append(case)
    if not groups:
        raise InputError(f"{source}: holds no labelled texts")
    notes += repeats.notes("row")
    by_intent: dict[str, list[str]] = {}
    for text, group in groups.items():
        by_intent.setdefault(group[0].expected["intent"], []).append(text)
    held_out: set[str] = set()
    for intent, texts in by_intent.items():
        if len(texts) == 1:
            notes.append(f'"{intent}" has one text, so it gets an example and no case')
        # By a hash, so that the split does not depend on the order of the rows.
        held_out.update(sorted(texts, key=fingerprint)[: round(_CASE_SHARE * len(texts))])
    otherwise = next((name for name in by_intent if name.lower() in _CATCH_ALLS), None)
    catch_all = f"otherwise = {json.dumps(otherwise)}" if otherwise else '# otherwise = "unknown"'
    return {
        "feature.toml": (
            'kind = "intent"\n'
            'model = "none"  # Name a language model to answer what the fast stage is unsure of.\n'
            f"{catch_all}  # The answer for text that fits no intent.\n"
        ),
        "examples.jsonl": _lines(
            [c for text, group in groups.items() if text not in held_out for c in group]
        ),
        "cases.jsonl": _lines(
            [c for text, group in groups.items() if text in held_out for c in group]
        ),
    }


def _lines(chosen: Sequence[Case]) -> str:
    rows = ({"id": c.id, "text": c.text, "expected": c.expected, **c.meta} for c in chosen)
    return well_formed("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))

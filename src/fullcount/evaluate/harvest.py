"""Pick from a log of calls the texts that are worth labelling."""

from collections.abc import Container
from pathlib import Path
from typing import Any

from fullcount.core import strict_json
from fullcount.core.errors import InputError, other_format
from fullcount.core.text import plain
from fullcount.engine.call_log import FORMAT
from fullcount.engine.declaration import Declaration
from fullcount.files import cases, decode


def known_texts(declared: Declaration) -> set[str]:
    spec, path = declared.logic.spec, cases.find(declared.folder, "cases")
    labelled = [*spec.examples, *(cases.read(path, spec.shape, []) if path else ())]
    return {plain(case.text) for case in labelled}


def doubtful(log: Path, known: Container[str], notes: list[str]) -> list[dict[str, Any]]:
    """Each text once, the most frequent first. The feature's answer is never made the label."""
    found: dict[str, dict[str, Any]] = {}
    good, bad = 0, list[int]()
    for number, line in enumerate(decode.lines(log), 1):
        try:
            call = strict_json.loads(line)
            if call["format"] != FORMAT:
                raise InputError(f"{log}:{number}: {other_format(call['format'], FORMAT)}")
            text, why = plain(call["text"]), "fell back" if call["fallback"] else "unsure"
            is_doubtful = call["fallback"] or (call["status"] == "answered" and not call["sure"])
        except (ValueError, LookupError, TypeError, AttributeError):
            bad += [number] if line.strip() else []
            continue
        good += 1
        if is_doubtful and text and text not in known:
            entry = {
                "text": call["text"],
                "expected": None,
                "why": why,
                "answer": call.get("output"),
                "seen": 0,
            }
            found.setdefault(text, entry | ({"lang": call["lang"]} if "lang" in call else {}))[
                "seen"
            ] += 1
    if bad and not good:
        raise InputError(f"{log}:{bad[0]}: not a log of calls")
    if bad:
        notes.append(f"{log}:{bad[0]}: passed over {len(bad):,} damaged lines, starting here")
    return sorted(found.values(), key=lambda entry: -entry["seen"])

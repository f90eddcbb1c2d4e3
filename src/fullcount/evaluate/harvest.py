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
    """Each text once a room, the most frequent first. The feature's answer is never the label."""
    found: dict[tuple[str, str], dict[str, Any]] = {}
    good, bad = 0, list[int]()
    for number, line in enumerate(decode.lines(log), 1):
        try:
            call = strict_json.loads(line)
            if call["format"] != FORMAT:
                raise InputError(f"{log}:{number}: {other_format(call['format'], FORMAT)}")
            text, why = plain(call["text"]), _doubt(call)
            situation = {key: call[key] for key in ("lang", "area") if key in call}
        except (ValueError, LookupError, TypeError, AttributeError):
            bad += [number] if line.strip() else []
            continue
        good += 1
        if why and text and text not in known:
            entry = {
                "text": call["text"],
                "expected": None,
                "why": why,
                "answer": call.get("output"),
                "seen": 0,
            }
            found.setdefault((text, str(call.get("area"))), entry | situation)["seen"] += 1
    if bad and not good:
        raise InputError(f"{log}:{bad[0]}: not a log of calls")
    if bad:
        notes.append(f"{log}:{bad[0]}: passed over {len(bad):,} damaged lines, starting here")
    return sorted(found.values(), key=lambda entry: -entry["seen"])


def _doubt(call: dict[str, Any]) -> str | None:
    if call["fallback"] or call["status"] != "answered":
        return "fell back" if call["fallback"] else None
    if not call["sure"]:
        return "unsure"
    output = call["output"] if isinstance(call.get("output"), dict) else {}
    # A command that waits for a yes was understood.
    is_declined = isinstance(output.get("declined"), str | dict) and not output.get("pending")
    return "declined" if is_declined else None

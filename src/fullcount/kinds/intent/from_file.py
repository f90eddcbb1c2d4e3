"""Start an intent feature from a user's labelled file, split into examples and cases."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from fullcount.core.case import Case
from fullcount.files import cases
from fullcount.kinds import splitting
from fullcount.kinds.intent.spec import SHAPE
from fullcount.language import pack

_CATCH_ALLS = re.compile("unknown|other|none|chat|(nlu_)?fallback|out_of_scope|oos", re.IGNORECASE)


def split(source: Path, columns: Mapping[str, str], notes: list[str]) -> dict[str, str]:
    labelled = list(cases.read(source, SHAPE, notes, columns))
    intents = (case.expected["intent"] for case in labelled)
    otherwise = next((name for name in intents if _CATCH_ALLS.fullmatch(name)), "unknown")
    return {
        "feature.toml": (
            'kind = "intent"\n'
            'model = "none"  # Name a language model to answer what the fast stage is unsure of.\n'
            f"otherwise = {json.dumps(otherwise)}  # The answer for text that fits no intent.\n"
            f"{_language_settings(labelled)}"
            "\n[gate]\n"
            "exact_acc = 0.85  # The share of cases whose whole answer has to be right.\n"
            "max_wrong_action_rate = 0.05\n"
        ),
        **splitting.split(source, labelled, "intent", notes),
    }


def _language_settings(labelled: Sequence[Case]) -> str:
    """A call that names no language has to be read as most of the cases are."""
    counts = Counter(str(case.meta.get("lang") or pack.DEFAULT) for case in labelled)
    language = max(counts, key=counts.__getitem__, default=pack.DEFAULT)
    if pack.for_commands(language) is pack.default():
        return ""
    return f'language = {json.dumps(language)}\nencoder = "multilingual"\n'

"""Start an intent feature from a user's labelled file, split into examples and cases."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from fullcount.files import cases
from fullcount.kinds import splitting
from fullcount.kinds.intent.spec import SHAPE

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
            "\n[gate]\n"
            "exact_acc = 0.85  # The share of cases whose whole answer has to be right.\n"
            "max_wrong_action_rate = 0.05\n"
        ),
        **splitting.split(source, labelled, "intent", notes),
    }

"""A watch run's replies by window, which `replay:FILE` plays back on the same timeline."""

import json
from collections.abc import Iterator

from fullcount.core.errors import InputError
from fullcount.kinds.watch.replay.summary import WatchSummary
from fullcount.models.recorded import FORMAT


def chunks(summary: WatchSummary) -> Iterator[str]:
    result = summary.headline
    if result.info.get("engine") not in ("embedded", "ollama", "openai"):
        raise InputError(f"{summary.run.name} ran no language model, so there is nothing to record")
    replies = {
        f"w{number}": [reply for verdict in one["verdicts"] for reply in verdict["replies"]]
        for number, one in result.played.decisions.items()
    }
    model = {"name": result.model, "parameters": result.info["parameters"]}
    yield json.dumps({"format": FORMAT, "model": model, "replies": replies}, indent=1) + "\n"

"""A run's replies as recordings, which `replay:FILE` plays back."""

import json
from collections.abc import Iterator

from fullcount.core.errors import InputError
from fullcount.core.text import well_formed
from fullcount.evaluate.summary import Summary
from fullcount.models.recorded import FORMAT

_KEPT = ("text", "finished", "probability")


def chunks(summary: Summary) -> Iterator[str]:
    """Those of the model that the verdict is about, one a line. A repeat keeps its first reply."""
    result = summary.headline
    if result.info.get("engine") not in ("embedded", "ollama", "openai"):
        raise InputError(f"{summary.run.name} ran no live model, so there is nothing to record")
    passes = {n for n, one in enumerate(summary.results) if one.model == result.model}
    model = {key: result.info[key] for key in ("digest", "parameters", "quantisation")}
    top = {
        "format": FORMAT,
        "model": {"name": result.model, **model},
        "compact": result.tally.start["compact"],
    }
    yield json.dumps(top, indent=1).removesuffix("\n}") + ',\n "requests": ['
    ids, seen = [case["id"] for case in summary.run.cases()], set[str]()
    for _, line in summary.run.lines():
        for exchange in line.get("exchanges", ()) if line.get("pass") in passes else ():
            if exchange["key"] not in seen:
                entry = {
                    "case": ids[line["case"]],
                    "text": exchange["messages"][-1]["content"],
                    "reply": {
                        key: exchange["reply"][key] for key in _KEPT if key in exchange["reply"]
                    },
                    "key": exchange["key"],
                }
                yield (",\n  " if seen else "\n  ") + well_formed(
                    json.dumps(entry, ensure_ascii=False)
                )
                seen.add(exchange["key"])
    yield "\n ]\n}\n"

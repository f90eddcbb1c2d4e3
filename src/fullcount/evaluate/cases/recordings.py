"""A run's replies as recordings, which `replay:FILE` plays back."""

import json
from collections.abc import Iterator

from fullcount.core.errors import InputError
from fullcount.core.text import well_formed
from fullcount.evaluate.cases import tally
from fullcount.evaluate.cases.records import Call, StoredCase
from fullcount.evaluate.cases.scored import ScoredRun
from fullcount.models.names import LIVE_ENGINES


def chunks(run: ScoredRun) -> Iterator[str]:
    """Those of the model that the verdict is about, one a line. A repeat keeps its first reply."""
    name, start = run.headline.planned.model, run.headline.tally.start
    if start is None or start.info.engine not in LIVE_ENGINES:
        raise InputError(f"{run.run.name} ran no live model, so there is nothing to record")
    model = {key: getattr(start.info, key) for key in ("digest", "parameters", "quantisation")}
    top = {"format": start.keys_format, "model": {"name": name, **model}, "compact": start.compact}
    yield json.dumps(top, indent=1).removesuffix("\n}") + ',\n "requests": ['
    ids, seen = [case.id for _, case in run.run.cases(StoredCase)], set[str]()
    for _, call in tally.events(run.run, Call):
        if not isinstance(call, Call) or run.header.passes[call.number].model != name:
            continue
        for exchange in (one for one in call.exchanges if one.key not in seen):
            reply, chance = exchange.reply, exchange.reply.probability
            entry = {
                "case": ids[call.case],
                "text": exchange.messages[-1]["content"],
                "reply": {"text": reply.text, "finished": reply.finished}
                | ({} if chance is None else {"probability": chance}),
                "key": exchange.key,
            }
            yield (",\n  " if seen else "\n  ") + well_formed(json.dumps(entry, ensure_ascii=False))
            seen.add(exchange.key)
    yield "\n ]\n}\n"

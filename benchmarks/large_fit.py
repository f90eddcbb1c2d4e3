"""Time and memory to fit 50,000 made-up examples in 500 intents, from an empty cache."""

import argparse
import itertools
import json
import random
import tempfile
from pathlib import Path

from measuring import evaluate, keep

VERBS = (
    "open close book cancel renew share print rename copy move sign check order return pay "
    "find send save lock compare"
)
THINGS = (
    "ticket invoice account parcel flight table policy report photo folder contract lesson loan "
    "visa room car bike recipe meeting survey badge coupon licence playlist poster"
)
OPENINGS = ("", "please", "can you", "i need to", "help me", "i want to", "quickly", "kindly")
OWNERS = ("my", "the", "our", "this", "that", "a")
ENDINGS = ("", "now", "today", "for me", "again", "soon", "first", "online", "tonight", "as usual")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="small")
    options = parser.parse_args()
    draw, forms = random.Random(0), list(itertools.product(OPENINGS, OWNERS, ENDINGS))
    examples, cases = [], []
    for verb, thing in itertools.product(VERBS.split(), THINGS.split()):
        rows = [
            json.dumps({
                "text": f"{opening} {verb} {owner} {thing} {ending}".strip(),
                "expected": {"intent": f"{verb}_{thing}"},
            })
            for opening, owner, ending in draw.sample(forms, 101)
        ]  # fmt: skip
        examples, cases = examples + rows[1:], cases + rows[:1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = f'kind = "intent"\nmodel = "none"\nencoder = "{options.encoder}"\n'
        (folder / "feature.toml").write_text(settings)
        (folder / "examples.jsonl").write_text("\n".join(examples))
        (folder / "cases.jsonl").write_text("\n".join(cases))
        result = evaluate(folder, env={"FULLCOUNT_CACHE": str(folder / "cache")})
    figures = {key: result[key] for key in ("accuracy", "p50_ms", "peak_mb")}
    keep("large-fit", {"fit_s": result["load_ms"] / 1000, **figures})


if __name__ == "__main__":
    main()

"""The example on the held-out scenarios, from audio. Arguments go to `fullcount eval`.

The first may be a pattern for the scenarios' names in place of test-*-?.
"""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from measuring import RESULTS, ROOT, WATCHER, keep, python

from fullcount.evaluate.stats import Rate

pattern, *more = (
    sys.argv[1:] if sys.argv[1:] and sys.argv[1][0] != "-" else ["test-*-?", *sys.argv[1:]]
)
pooled = defaultdict(Counter)
for path in sorted((ROOT / "benchmarks" / "watch").glob(f"{pattern}.json")):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.json")
        options = ("--corpus", path, "--out", out, "--runs-dir", RESULTS / "runs", *more)
        print(python("-m", "fullcount", "eval", WATCHER, *options).output, file=sys.stderr)
        for result in json.loads(out.read_text())["results"]:
            counts = pooled[path.stem.rpartition("-")[0], result["model"], result["sensitivity"]]
            counts.update({key: result[key] for key in ("true_alerts", "false_alerts", "misses")})
for (name, model, level), counts in pooled.items():
    figures = {"model": model, **counts}
    for rate, wrong in (("precision", "false_alerts"), ("recall", "misses")):
        found = Rate(counts["true_alerts"], counts["true_alerts"] + counts[wrong])
        figures[rate] = found.value
        figures[f"{rate}_interval"] = [round(end, 3) for end in found.interval or ()]
    keep(f"watch-{name}-{level}", figures)

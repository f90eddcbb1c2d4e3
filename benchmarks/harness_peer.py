"""The same evaluation in pydantic-evals. Give it CASES [URL]; it prints cases a second."""

import json
import sys
import time
from pathlib import Path

import httpx
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

client = httpx.AsyncClient(trust_env=False)


async def classify(text: str) -> str:
    if len(sys.argv) == 2:
        return "on"
    body = {"model": "instant", "messages": [{"role": "user", "content": text}]}
    response = await client.post(f"{sys.argv[2]}/chat/completions", json=body)
    return str(json.loads(response.json()["choices"][0]["message"]["content"])["intent"])


began = time.perf_counter()
rows = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
cases = [Case(inputs=row["text"], expected_output=row["expected"]["intent"]) for row in rows]
dataset = Dataset(name="peer", cases=cases, evaluators=[EqualsExpected()])
# One at a time is its fastest setting against an instant server.
report = dataset.evaluate_sync(classify, max_concurrency=1, progress=False)
assert len(report.cases) == len(cases)
print(len(cases) / (time.perf_counter() - began))

"""What serving adds to a call, and how it holds up. See docs/benchmarks.md.

Usage: serving.py added | clients | overload [SECONDS] | correction
"""

import asyncio
import itertools
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from measuring import EXAMPLE, keep

import fullcount
from fullcount.evaluate.stats import percentile

TEXTS = [json.loads(line)["text"] for line in (EXAMPLE / "cases.jsonl").read_text().splitlines()]
CLIENTS = 32
OVERLOAD = 10
SLOW_MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
Link = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@contextmanager
def served(*options: str) -> Iterator[tuple[int, int, psutil.Process]]:
    """A copy of the example, so that a correction leaves the real one alone."""
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(EXAMPLE, Path(name, "home"))
        command = [
            sys.executable,
            "-m",
            "fullcount",
            "serve",
            folder,
            "--port",
            "0",
            "--wyoming",
            "0",
        ]
        server, log = subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True), ""
        try:
            assert server.stderr
            while "Ready." not in log:
                log += server.stderr.readline() or sys.exit(log)
            http, wyoming = map(int, re.findall(r"//127.0.0.1:(\d+)", log))
            yield http, wyoming, psutil.Process(server.pid)
        finally:
            server.kill()


async def connect(port: int) -> Link:
    return await asyncio.open_connection("127.0.0.1", port)


async def post(
    link: Link, body: object, path: str = "/v1/call", how: str = "POST"
) -> tuple[int, Any]:
    """A bare client, so that its own cost on the same two cores is small."""
    reader, writer = link
    data = json.dumps(body).encode()
    writer.write(
        f"{how} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n".encode()
        + data
    )
    head = await reader.readuntil(b"\r\n\r\n")
    length = int(re.findall(rb"content-length: (\d+)", head)[0])
    return int(head[9:12]), json.loads(await reader.readexactly(length))


async def added(http: int, wyoming: int) -> None:
    """The whole exchange, less the time that the server's own clock gives for the call."""
    link, by_http, by_wyoming = await connect(http), [], []
    for text in TEXTS:
        began = time.perf_counter()
        _, reply = await post(link, {"text": text})
        by_http.append((time.perf_counter() - began) * 1000 - reply["ms"])
    for text in TEXTS:
        began = time.perf_counter()
        # Home Assistant opens a connection for each sentence.
        reader, writer = await connect(wyoming)
        writer.write(json.dumps({"type": "transcript", "data": {"text": text}}).encode() + b"\n")
        await reader.readline()
        took = (time.perf_counter() - began) * 1000
        writer.close()
        recent = (await post(link, None, "/page/state", "GET"))[1]["recent"]
        by_wyoming.append(took - max(recent, key=lambda call: call["number"])["ms"])
    medians = {"http_ms": statistics.median(by_http), "wyoming_ms": statistics.median(by_wyoming)}
    keep("serving-added", {"calls": len(TEXTS), **medians})


async def clients(http: int) -> None:
    feature, texts = fullcount.load(EXAMPLE, model="none"), TEXTS * 2
    right = {text: feature(text).output for text in TEXTS}
    link = await connect(http)
    for text in TEXTS:
        await post(link, {"text": text})
    began = time.perf_counter()
    for text in texts:
        feature(text)
    loop_s, waiting, matches = time.perf_counter() - began, iter(texts), []

    async def client() -> None:
        link = await connect(http)
        for text in waiting:
            matches.append((await post(link, {"text": text}))[1].get("output") == right[text])

    began = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    served_s = time.perf_counter() - began
    rates = {"library_a_second": len(texts) / loop_s, "served_a_second": len(texts) / served_s}
    keep(
        "serving-clients",
        {**rates, "ratio": loop_s / served_s, "crossed_or_lost": len(texts) - sum(matches)},
    )


async def overload(http: int, server: psutil.Process, seconds: float) -> None:
    link = await connect(http)
    replies = {text: (await post(link, {"text": text}))[1] for text in TEXTS}
    quick, slow = (
        [t for t, r in replies.items() if r["stage"] == stage] for stage in ("fast", "model")
    )
    model_s = statistics.mean(replies[text]["ms"] for text in slow) / 1000
    statuses, memory, chance = list[int](), list[float](), random.Random(0)
    quick_statuses = list[int]()

    async def quick_p95(seconds: float) -> float:
        """Five calls a second, as from a busy household."""
        times, until = [], time.monotonic() + seconds
        while time.monotonic() < until:
            began = time.perf_counter()
            quick_statuses.append((await post(link, {"text": chance.choice(quick)}))[0])
            times.append((time.perf_counter() - began) * 1000)
            memory.append(server.memory_info().rss / 1e6)
            await asyncio.sleep(0.2)
        return percentile(sorted(times), 0.95) or 0

    async def one_slow(text: str) -> None:
        own = await connect(http)
        # A conversation of its own, so that the server cannot know it for a retry.
        body = {"text": text, "conversation": str(chance.random())}
        statuses.append((await post(own, body))[0])
        own[1].close()

    async def flood() -> None:
        async with asyncio.TaskGroup() as calls:
            for text in itertools.cycle(slow):
                calls.create_task(one_slow(text))
                await asyncio.sleep(model_s / OVERLOAD)

    idle, flooding = await quick_p95(min(seconds, 30)), asyncio.create_task(flood())
    memory.clear()
    loaded = await quick_p95(seconds)
    flooding.cancel()
    fifth = len(memory) // 5
    keep("serving-overload", {
        "seconds": seconds, "model_s": model_s, "idle_p95_ms": idle, "loaded_p95_ms": loaded,
        "ratio": loaded / idle, "answered": statuses.count(200), "refused": statuses.count(503),
        "quick_calls": len(quick_statuses), "quick_refused": quick_statuses.count(503),
        "first_fifth_mb": max(memory[:fifth]), "last_fifth_mb": max(memory[-fifth:]),
    })  # fmt: skip


async def correction(http: int) -> None:
    """The first also runs the cases as they are, which the page does when it is opened."""
    for number, text in enumerate(
        ("is the weekend looking soggy", "what is the sky up to", "do I want wellies")
    ):
        began = time.perf_counter()
        body = {"text": text, "expected": {"intent": "chat"}}
        _, trial = await post(await connect(http), body, "/page/corrections")
        assert trial["is_live"], trial
        keep(f"serving-correction-{number}", {"seconds": time.perf_counter() - began})


def main() -> None:
    mode = sys.argv[1] if sys.argv[1:] else sys.exit(__doc__)
    model = {"added": "none", "clients": "none", "overload": SLOW_MODEL}.get(mode)
    with served(*(("--model", model) if model else ())) as (http, wyoming, server):
        match mode:
            case "added":
                asyncio.run(added(http, wyoming))
            case "clients":
                asyncio.run(clients(http))
            case "overload":
                asyncio.run(overload(http, server, float(sys.argv[2]) if sys.argv[2:] else 120))
            case "correction":
                asyncio.run(correction(http))


if __name__ == "__main__":
    main()

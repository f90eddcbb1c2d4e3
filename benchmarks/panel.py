"""How soon an alert is on the panel, in a new talk and in a long one. See docs/benchmarks.md."""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import keep
from playwright.sync_api import Page, sync_playwright

# Both are the rule's own examples, so the judge's models take no time.
HIT, FILLER = "You will have it on Friday.", "We went through the figures for the last quarter."
RULES = f"[date] Alert when I promise a date.\n  fires: {HIT}\n  quiet: {FILLER}\n"
ALERTS, LINE_S, LONG_S = 30, 4, 3 * 3600
# The time of the first frame that is drawn after each change to the alerts.
OBSERVE = """() => {
    window.drawn = [];
    const note = () => drawn.push(Date.now());
    new MutationObserver(() => requestAnimationFrame(() => setTimeout(note)))
        .observe(document.getElementById("alerts"), { childList: true });
}"""


def hear(tab: Page, texts: list[str]) -> None:
    rows = [{"text": t, "start": n * LINE_S, "end": n * LINE_S + 3} for n, t in enumerate(texts)]
    data = "\n".join(map(json.dumps, rows)).encode()
    lines = tab.locator(".line").count() + len(texts)
    tab.locator("#file").set_input_files({"name": "a.jsonl", "mimeType": "", "buffer": data})
    tab.locator(".line").nth(lines - 1).wait_for(state="attached")
    tab.locator("#stop").wait_for(state="hidden")


def delays_ms(tab: Page) -> dict[str, float]:
    tab.evaluate(OBSERVE)
    for count in range(1, ALERTS + 1):
        hear(tab, [HIT])
        tab.wait_for_function(f"() => drawn.length >= {count}")
    alerts = tab.request.get(f"{tab.url}export/talk.json").json()["alerts"][-ALERTS:]
    drawn = tab.evaluate("() => drawn")
    delays = [at - one["decided_at"] * 1000 for at, one in zip(drawn, alerts, strict=True)]
    return {"p50": round(statistics.median(delays)), "most": round(max(delays))}


def measure(tab: Page) -> None:
    new = delays_ms(tab)
    hear(tab, [FILLER if n % 15 else HIT for n in range(LONG_S // LINE_S)])
    began = time.perf_counter()
    tab.reload()
    tab.locator("#alerts li").first.wait_for()
    reload_s = round(time.perf_counter() - began, 2)
    long = delays_ms(tab)
    keep("panel-new", new)
    keep("panel-long", long | {"reload_s": reload_s})


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    Path(folder, "feature.toml").write_text('kind = "watch"\n[speech]\nlanguages = ["en"]\n')
    Path(folder, "rules.txt").write_text(RULES)
    command = [sys.executable, "-m", "fullcount", "watch", folder, "--panel"]
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    try:
        address = re.search(r"http\S+", process.stderr.readline())[0]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 380, "height": 720})
        page.set_default_timeout(600_000)
        page.goto(address)
        measure(page)
    finally:
        process.terminate()

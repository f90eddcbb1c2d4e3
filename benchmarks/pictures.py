"""Take the README's two pictures of a saved run. Usage: pictures.py RUN. Needs Chromium."""

import html
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import ROOT, python
from playwright.sync_api import sync_playwright

COLOURS = {"31": "#ff7b72", "32": "#56d364", "33": "#e3b341"}
STYLE = (
    "margin:0;padding:20px;background:#0d1117;color:#d7dde4;"
    "font:13px/1.45 monospace;white-space:pre-wrap"
)


def terminal(run: str) -> str:
    """The verdict and the figures, which are its first two paragraphs."""
    whole = python("-m", "fullcount", "export", run, env={"FORCE_COLOR": "1"}).output
    text = "\n\n".join(whole.split("\n\n")[:2])
    coloured = re.sub(
        r"\x1b\[(\d+)m(.*?)\x1b\[0m",
        lambda match: f'<b style="color:{COLOURS[match[1]]}">{match[2]}</b>',
        html.escape(text),
    )
    return f'<body style="margin:0"><pre style="{STYLE}">{coloured}</pre>'


def main(run: str) -> None:
    images = ROOT / "docs" / "images"
    flags = ["--disable-background-networking", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        python("-m", "fullcount", "report", run, "--out", report)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 720, "height": 1000})
        page.set_content(terminal(run))
        page.locator("pre").screenshot(path=images / "terminal.png")
        page.set_viewport_size({"width": 1100, "height": 1000})
        page.goto(report.as_uri())
        page.screenshot(path=images / "report.png")


if __name__ == "__main__":
    main(sys.argv[1])

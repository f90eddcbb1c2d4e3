"""A real `fullcount watch --panel` process, and a browser tab on it."""

import os
import re
import shutil
import threading

from support.features import needs
from support.watching import until

PATIENCE_MS = 120_000


class Panel:
    def __init__(self, process):
        self.process, self.log, self.faults = process, "", []
        threading.Thread(target=self._read_log, daemon=True).start()
        until(lambda: "http://" in self.log or process.poll() is not None)
        self.url = re.search(r"http://\S+", self.log)[0]

    def tab(self, browser, **options):
        """`browser` may be a context, to open a second tab in it."""
        tab = browser.new_page(**options)
        tab.on("pageerror", self.faults.append)
        tab.set_default_timeout(PATIENCE_MS)
        tab.goto(self.url)
        return tab

    def _read_log(self):
        for line in self.process.stderr:
            self.log += line


def chromium(playwright, *more):
    needs(shutil.which("chromium"), "chromium")
    arguments = ["--disable-background-networking", *more]
    if os.name == "posix" and os.geteuid() == 0:
        arguments.append("--no-sandbox")
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).first.click()


def in_state(tab, state):
    tab.locator("#state").get_by_text(state, exact=True).wait_for()


def exported(tab, link):
    tab.get_by_role("tab", name="Options").click()
    with tab.expect_download() as started:
        tab.get_by_role("link", name=link, exact=True).click()
    started.value.save_as(started.value.suggested_filename)
    return started.value.suggested_filename

"""Pass alerts on to someone who is looking elsewhere: a desktop notification, or a command."""

import asyncio
import html
import json
import logging
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.text import clip, visible
from fullcount.kinds.watch.events import Alert
from fullcount.models.speech import require

_NOTIFY_S = 5.0
_COMMAND_S, _MOST_COMMANDS = 60.0, 32
# At the end, commands get this long to finish. After that they are left running.
_LAST_WAIT_S = 5.0


@dataclass
class Notifying:
    is_on: bool = False
    has_sound: bool = False
    hides_quote: bool = False


class Outlets:
    """`send` returns at once. `failed` is told, on any thread, of an alert that did not arrive."""

    def __init__(self, notifying: Notifying, command: str | None) -> None:
        self.notifying = notifying
        self.failed: Callable[[str], object] = logging.getLogger("fullcount").warning
        self._command = None if command is None else _arguments(command)
        self._running: list[threading.Thread] = []
        self._desktop = _Desktop()
        if notifying.is_on:
            require("desktop_notifier")

    def send(self, alert: Alert) -> None:
        if self.notifying.is_on:
            said = "" if self.notifying.hides_quote else f"\u201c{alert.quote}\u201d"
            self._desktop.show(alert.rule_text, said, self.notifying.has_sound, self.failed)
        if not self._command:
            return
        self._running = [thread for thread in self._running if thread.is_alive()]
        if len(self._running) >= _MOST_COMMANDS:
            self.failed(f"--on-alert missed an alert: {_MOST_COMMANDS} commands are still running")
            return
        self._running.append(threading.Thread(target=self._run, args=[alert], daemon=True))
        self._running[-1].start()

    def stopped(self, cause: str) -> None:
        """Someone who relies on notifications must learn that no more will come."""
        if self.notifying.is_on:
            title = "fullcount has stopped listening"
            self._desktop.show(title, cause, self.notifying.has_sound, self.failed)

    def close(self) -> None:
        self._desktop.close()
        deadline = time.monotonic() + _LAST_WAIT_S
        for thread in self._running:
            thread.join(max(deadline - time.monotonic(), 0))

    def _run(self, alert: Alert) -> None:
        assert self._command
        line = (json.dumps(alert.to_json()) + "\n").encode()
        command = f"--on-alert's command for {alert.rule}"
        # A file, which a command that outlives this process can still write to.
        with tempfile.TemporaryFile() as output:
            try:
                code = subprocess.run(
                    self._command, input=line, stdout=output, stderr=output, timeout=_COMMAND_S,
                    check=False,
                ).returncode  # fmt: skip
            except subprocess.TimeoutExpired:
                self.failed(f"{command} was stopped after {_COMMAND_S:.0f} s")
            except OSError as error:
                self.failed(f"{command} could not be run: {error.strerror}")
            else:
                if code:
                    output.seek(0)
                    said = clip(" ".join(output.read(1_000).decode(errors="replace").split()), 200)
                    self.failed(f"{command} ended with {code}: {said or 'no output'}")


def _arguments(command: str) -> list[str]:
    try:
        arguments = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"--on-alert: {str(error).lower()}") from error
    if not arguments or not (program := shutil.which(arguments[0])):
        raise InputError(f'--on-alert: no program is called "{"".join(arguments[:1])}"')
    return [program, *arguments[1:]]


class _Desktop:
    """The system's notifications, from one thread with an event loop of its own."""

    def __init__(self) -> None:
        self._thread, self._runner = ThreadPoolExecutor(1, "notify"), asyncio.Runner()
        self._notifier: Any = None

    def show(self, title: str, body: str, sound: bool, failed: Callable[[str], object]) -> None:
        def send() -> None:
            try:
                self._runner.run(self._sent(visible(title), visible(body), sound))
            except (InputError, TimeoutError) as error:
                # The next one connects afresh, as the desktop's service may have been restarted.
                self._notifier = None
                failed(f"an alert's notification was not shown: {str(error) or 'it timed out'}")

        self._thread.submit(send)

    def close(self) -> None:
        self._thread.submit(self._runner.close)
        self._thread.shutdown()

    async def _sent(self, title: str, body: str, sound: bool) -> None:
        library, shown = require("desktop_notifier"), list[bool]()
        # It would log a failure as a traceback.
        logging.getLogger("desktop_notifier").setLevel(logging.CRITICAL)
        self._notifier = self._notifier or library.DesktopNotifier("fullcount", app_icon=None)
        async with asyncio.timeout(_NOTIFY_S):
            await self._notifier.send(
                title,
                # Linux reads a notification's body as markup.
                html.escape(body, quote=False) if sys.platform == "linux" else body,
                sound=library.DEFAULT_SOUND if sound else None,
                on_dispatched=lambda: shown.append(True),
            )
        if not shown:
            raise InputError("no notification service answered")

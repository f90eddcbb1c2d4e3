"""A running session in the terminal: alerts on standard output, and all else on standard error."""

import json
import shutil
import sys
from collections import Counter

from fullcount.core.console import painted, wants_colour
from fullcount.core.numbers import clock, counted
from fullcount.core.speech import Final
from fullcount.core.text import visible
from fullcount.kinds.watch.events import FAILURES, Alert, Decided, Notice, Suggestion
from fullcount.kinds.watch.files import transcript
from fullcount.kinds.watch.files.transcript import Timed


class Display:
    def __init__(self, *, as_json: bool, show_text: bool) -> None:
        self._as_json, self._show_text = as_json, show_text
        self._seen = Counter[str]()
        self._has_partial = False

    @property
    def could_not_judge(self) -> bool:
        """Whether a lack of alerts proves nothing: the server was out, or no ruling was usable."""
        return bool(self._seen["outage"] or (self._seen["failed"] and not self._seen["ruled"]))

    def begin(self, rules: int, level: str, *, is_live: bool) -> None:
        ending = " Ctrl-C ends it." if is_live else ""
        self._aside(f"Watching {counted(rules, 'rule')} at {level} sensitivity.{ending}")

    def show(self, event: object) -> None:
        if isinstance(event, Decided):
            self._seen["window"] += 1
            self._seen["ruled"] += sum(one.decision not in FAILURES for one in event.rulings)
        elif isinstance(event, Alert):
            self._seen["alert"] += 1
            self._say(json.dumps(event.to_json()) if self._as_json else _alert(event))
        elif isinstance(event, Suggestion):
            line = f"{clock(event.alert.start):>6}  {'TIP':7}{visible(event.alert.message or '')}"
            self._say(json.dumps(event.to_json()) if self._as_json else line)
        elif isinstance(event, Notice):
            self._seen.update([event.kind, event.reason])
            if self._as_json:
                self._say(json.dumps(event.to_json()))
            else:
                self._aside(f"{clock(event.at):>6}  {event.kind}: {event.detail}")
        elif isinstance(event, Timed) and self._show_text:
            self._text(event)

    def end(self) -> None:
        seen = self._seen
        losses = [f", {seen[k]} {k}" for k in ("suppressed", "dropped", "failed") if seen[k]]
        judged = counted(seen["window"], "window")
        self._aside(f"{judged} judged, {counted(seen['alert'], 'alert')}{''.join(losses)}.")

    def _text(self, line: Timed) -> None:
        said = transcript.line_to_json(line)
        if self._as_json:
            self._say(json.dumps(said))
        elif isinstance(line.heard, Final):
            who = f"{line.heard.speaker}: " if line.heard.speaker else ""
            self._aside(f"{clock(said['start']):>6}  {who}{said['text']}")
        elif sys.stderr.isatty():
            # Its end, on one line even where each character takes two columns.
            room = max((shutil.get_terminal_size().columns - 14) // (2 - said["text"].isascii()), 1)
            self._aside(f"{clock(said['start']):>6}  {said['text'][-room:]} ...", end="")
            self._has_partial = True

    def _say(self, text: str) -> None:
        self._wipe()
        print(text, flush=True)

    def _aside(self, text: str, end: str = "\n") -> None:
        self._wipe()
        print(visible(text), end=end, file=sys.stderr, flush=True)

    def _wipe(self) -> None:
        if self._has_partial:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._has_partial = False


def _alert(alert: Alert) -> str:
    who = f"{visible(alert.speaker)}: " if alert.speaker else ""
    word = painted("ALERT", wants_colour())
    lines = [f'{clock(alert.start):>6}  {word}  {who}"{visible(alert.quote)}"']
    lines += [f"{'':15}{visible(text)}" for text in (alert.rule_text, alert.message) if text]
    return "\n".join(lines)

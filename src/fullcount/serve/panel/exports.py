"""A talk as a file to keep: Markdown, JSON, captions, or a scenario for `fullcount eval`."""

import html
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import webvtt
from webvtt.models import Timestamp

from fullcount.core.numbers import clock, counted
from fullcount.core.text import words
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.rules import Rule
from fullcount.report.markdown import escaped
from fullcount.serve.panel.talk import AlertEntry, Line, NoticeEntry, Passage, Talk

FORMAT = 1
# Long enough that each block of a scenario is a window of its own.
_BLOCK_PAUSE_S = 2.0
_MARKUP = re.compile(r"<(?=[/A-Za-z])|(?<=--)>")


class Subject(NamedTuple):
    name: str
    talk: Talk
    rules: Sequence[Rule]
    # If so, a scenario leaves them out, and so follows the feature as it is edited.
    are_the_features: bool


def as_markdown(subject: Subject) -> str:
    entries = subject.talk.entries
    alerts = [
        f"- {clock(one.start)} **{escaped(one.rule_text)}** \u201c{escaped(one.quote)}\u201d"
        + (" (marked as wrong)" if one.state == "wrong" else "")
        for one in entries
        if isinstance(one, AlertEntry)
    ]
    said = [
        f"{clock(one.start)} *{escaped(one.detail)}*\n"
        if isinstance(one, NoticeEntry)
        else f"{clock(one.start)} {escaped(_with_speaker(one))}"
        + (f" *(should have fired: {escaped(', '.join(one.missed))})*\n" if one.missed else "\n")
        for one in entries
        if not isinstance(one, AlertEntry)
    ]
    heading = f"# {escaped(subject.name)}\n\n## Alerts\n"
    return "\n".join([heading, *(alerts or ["None."]), "\n## Transcript\n", *said])


def _with_speaker(line: Line) -> str:
    return f"{line.speaker}: {line.text}" if line.speaker else line.text


def as_json(subject: Subject) -> str:
    entries = subject.talk.entries

    def listed(kind: type) -> Any:
        return msgspec.to_builtins([one for one in entries if isinstance(one, kind)])

    return _json({
        "format": FORMAT,
        "feature": subject.name,
        "rules": rule_files.to_json(subject.rules),
        # Named as Whisper names them, so that the file is also a timed transcript.
        "segments": [{**line, "type": "final"} for line in listed(Line)],
        "alerts": listed(AlertEntry),
        "notices": listed(NoticeEntry),
    })  # fmt: skip


def as_captions(form: str) -> Callable[[Subject], str]:
    def written(subject: Subject) -> str:
        captions = [
            webvtt.Caption(_stamp(one.start), _stamp(one.end), _cue_text(one, form))
            for one in subject.talk.entries
            if isinstance(one, Line)
        ]
        file = io.StringIO()
        webvtt.WebVTT(captions=captions).write(file, form)
        return file.getvalue() + "\n"

    return written


def _cue_text(line: Line, form: str) -> str:
    """SRT has no entities, but its players and our own reader obey tags."""
    if form == "srt":
        who = f"[{line.speaker}]: " if line.speaker else ""
        return _MARKUP.sub(lambda found: html.escape(found.group()), who + line.text)
    who = f"<v {html.escape(line.speaker)}>" if line.speaker else ""
    return who + html.escape(line.text, quote=False)


def as_scenario(subject: Subject) -> str:
    """A window has no label for a rule that was not in force.

    So such a rule is left out, unless it was corrected, and then those windows are.
    """
    passages, in_force = subject.talk.passages, [rule for rule in subject.rules if not rule.off]
    rules = _labelled_rules(subject)
    are_the_features = subject.are_the_features and rules == in_force
    blocks = list(_blocks(subject.talk, {rule.id for rule in rules}))
    corrected = counted(sum(block["corrected"] for block in blocks), "block")
    about = [f"The watcher's own decisions, but for {corrected} that its user corrected."]
    if left_out := [rule.id for rule in in_force if rule not in rules]:
        about.append(f"Left out, as they were not in force throughout: {', '.join(left_out)}.")
    by_speaker = sum(one.depends_on_speaker and not _is_corrected(one) for one in passages)
    if unlabelled := len(passages) - len(blocks) - by_speaker:
        about.append(f"Left out, as not judged by every rule: {counted(unlabelled, 'window')}.")
    if by_speaker:
        about.append(f"Left out, as they depend on who spoke: {counted(by_speaker, 'window')}.")
    return _json({
        "format": scenario.FORMAT,
        "labels": " ".join(about),
        **({} if are_the_features else {"rules": rule_files.to_json(rules)}),
        "blocks": blocks,
    })  # fmt: skip


def _labelled_rules(subject: Subject) -> list[Rule]:
    """Those that were corrected, and those in force that judged every window."""
    passages = subject.talk.passages
    taught = {rule for passage in passages for rule in (*_missed(passage), *_wrong(passage))}
    judges = {passage.judged_by for passage in passages if passage.met is not None}
    return [
        replace(rule, off=False)
        for rule in subject.rules
        if rule.id in taught or (not rule.off and all(rule.id in names for names in judges))
    ]


def _blocks(talk: Talk, known: set[str]) -> Iterator[dict[str, Any]]:
    """One for each window that was corrected, or whose decisions hold for its words alone."""
    for number, passage in enumerate(talk.passages, 1):
        missed, wrong = _missed(passage), _wrong(passage)
        is_judged = passage.met is not None and known <= passage.judged_by
        has_label = _is_corrected(passage) or (is_judged and not passage.depends_on_speaker)
        if has_label and any(words(line.text) for line in passage.lines):
            pauses = [0.0] * (len(passage.lines) - 1) + [_BLOCK_PAUSE_S]
            yield {
                "id": f"window-{number}",
                "corrected": _is_corrected(passage),
                "expected_rules": sorted(((passage.met or set()) - wrong | missed) & known),
                "parts": [
                    {"text": line.text, "pause_after": pause}
                    for line, pause in zip(passage.lines, pauses, strict=True)
                ],
            }


def _is_corrected(passage: Passage) -> bool:
    return bool(_missed(passage) or _wrong(passage))


def _missed(passage: Passage) -> set[str]:
    return {rule for line in passage.lines for rule in line.missed}


def _wrong(passage: Passage) -> set[str]:
    return {alert.rule for alert in passage.alerts if alert.state == "wrong"}


def _stamp(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return str(Timestamp(whole // 3600, whole // 60 % 60, whole % 60, milliseconds))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


# By the name that each is saved under.
FILES: dict[str, Callable[[Subject], str]] = {
    "talk.md": as_markdown,
    "talk.json": as_json,
    "talk.vtt": as_captions("vtt"),
    "talk.srt": as_captions("srt"),
    "scenario.json": as_scenario,
}

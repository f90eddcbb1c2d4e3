"""Replies from a file, in place of a model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from fullcount.core.errors import InputError, RecordingError, other_format
from fullcount.core.fingerprint import file_fingerprint
from fullcount.core.model import Call, Choice, ModelInfo, Prefix, Reply, Request
from fullcount.core.text import clip
from fullcount.files.rows import json_document

FORMAT = 2
# What a recording is of, unless it names another job.
ONLY_JOB = "answer"
_AGAIN = "Record again with: fullcount eval FEATURE --record"


class _Recorded(msgspec.Struct):
    key: str
    reply: Reply
    case: str | int | None = None
    text: str | None = None


class _File(msgspec.Struct):
    """`requests` are tied to what was asked. `replies` go by case id, whatever is asked."""

    format: int = 1
    requests: Sequence[_Recorded] = ()
    replies: dict[str, list[Any]] = msgspec.field(default_factory=dict)
    model: Any = None
    compact: bool = False
    job: str = ONLY_JOB


class RecordedModel:
    def __init__(self, name: str, path: Path) -> None:
        self.name, self._path, file = name, path, _read(path)
        self.compact, self.job, self._by_case = file.compact, file.job, file.replies
        self._by_key = {entry.key: entry.reply for entry in file.requests}
        self._by_text = _ByText(file.requests if file.format == 1 else ())
        self._asked = {entry.text for entry in file.requests}
        self._model = file.model if isinstance(file.model, dict) else {}

    def describe(self) -> ModelInfo:
        size = self._model.get("parameters")
        return ModelInfo(
            name=self.name,
            engine="replay",
            digest=file_fingerprint(self._path),
            parameters=size if isinstance(size, int) else None,
            details={"recorded_from": self._model.get("name")},
        )

    def prepare(self, prefix: Prefix) -> None:
        """Nothing to do."""

    def reply(self, request: Request, call: Call) -> Reply:
        if self._by_key and (recorded := self._by_key.get(request.key)):
            return recorded
        case = f"case {call.case_id}" if call.case_id is not None else "this text"
        if call.case_id is not None and (replies := self._by_case.get(call.case_id)):
            if call.turn >= len(replies):
                raise RecordingError(
                    f"{self._path}: the recordings for {case} ran out after {len(replies)}"
                )
            given = replies[call.turn]
            if isinstance(given, dict):
                with suppress(msgspec.ValidationError):
                    return msgspec.convert(given, Reply)
            return Reply(given if isinstance(given, str) else None)
        if migrated := self._by_text.reply(request, call):
            return migrated
        text = request.messages[-1].content
        if text in self._asked:
            raise RecordingError(
                f"{self._path}: the recording for {case} was made with another prompt, schema "
                f"or set of examples. {_AGAIN} {self._path}"
            )
        again = f". {_AGAIN} {self._path}" if self._by_key else ""
        raise RecordingError(f'{self._path}: no recording for {case} ("{clip(text, 60)}"){again}')

    def close(self, *, unload: bool = False) -> None:
        """Nothing to free."""


def _read(path: Path) -> _File:
    if not path.exists():
        raise RecordingError(f"{path}: no such file of recordings. {_AGAIN} {path}")
    document = json_document(path)
    if not isinstance(document, dict) or not document.keys() & {"requests", "replies"}:
        raise InputError(f'{path}: recordings are an object with "requests" or "replies"')
    if document.get("format", 1) not in (1, FORMAT):
        raise InputError(f"{path}: {other_format(document['format'], FORMAT)}")
    try:
        return msgspec.convert(document, _File)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}") from error


class _Entry(NamedTuple):
    case_id: str
    turn: int
    reply: Reply


class _ByText:
    """The migration from format 1, whose keys came from prompts that are now worded otherwise."""

    def __init__(self, requests: Sequence[_Recorded]) -> None:
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        turns = Counter[str]()
        for entry in requests:
            case_id, reply = str(entry.case), replace(entry.reply, found_by_text=True)
            if entry.text is not None:
                self._entries[entry.text].append(_Entry(case_id, turns[case_id], reply))
            turns[case_id] += 1

    def reply(self, request: Request, call: Call) -> Reply | None:
        """One text may have had several requests. That of the same case and turn goes first."""
        texts = filter(None, (request.original, request.messages[-1].content))
        entries = [entry for text in texts for entry in self._entries.get(text, ())]
        if isinstance(request.constraint, Choice):
            entries = [one for one in entries if one.reply.text in request.constraint.options]
        entries.sort(key=lambda one: (one.case_id != call.case_id, one.turn != call.turn))
        return entries[0].reply if entries else None

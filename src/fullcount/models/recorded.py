"""Replies from a file, in place of a model."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from fullcount.core.errors import InputError, RecordingError, other_format
from fullcount.core.fingerprint import file_fingerprint
from fullcount.core.model import Call, Choice, ModelInfo, Prefix, Reply, Request
from fullcount.core.text import clip
from fullcount.files.rows import json_document

FORMAT = 2
# What a recording is of, unless it names another job.
ONLY_JOB = "answer"
_REPLY_KEYS = {field.name for field in fields(Reply)}
_AGAIN = "Record again with: fullcount eval FEATURE --record"


class RecordedModel:
    """`requests` are tied to what was asked. `replies` go by case id, whatever is asked."""

    def __init__(self, name: str, path: Path) -> None:
        self.name, self._path = name, path
        if not path.exists():
            raise RecordingError(f"{path}: no such file of recordings. {_AGAIN} {path}")
        document = json_document(path)
        if not isinstance(document, dict) or not document.keys() & {"requests", "replies"}:
            raise InputError(f'{path}: recordings are an object with "requests" or "replies"')
        version = document.get("format", 1)
        if version not in (1, FORMAT):
            raise InputError(f"{path}: {other_format(version, FORMAT)}")
        self.compact = document.get("compact") is True
        self.job = str(document.get("job", ONLY_JOB))
        self._by_case, requests = document.get("replies", {}), document.get("requests", [])
        if not isinstance(self._by_case, dict) or not all(
            isinstance(replies, list) for replies in self._by_case.values()
        ):
            raise InputError(f'{path}: "replies" must map each case id to a list of replies')
        if not isinstance(requests, list) or not all(map(_is_recording, requests)):
            raise InputError(f'{path}: each of "requests" must have a "key" and a "reply"')
        self._by_key = {entry["key"]: Reply(**entry["reply"]) for entry in requests}
        self._by_text = _ByText(requests if version == 1 else ())
        self._asked = {
            entry.get("text") for entry in requests if isinstance(entry.get("text"), str)
        }
        self._model = document["model"] if isinstance(document.get("model"), dict) else {}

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
        if replies := self._by_case.get(call.case_id):
            if call.turn >= len(replies):
                raise RecordingError(
                    f"{self._path}: the recordings for {case} ran out after {len(replies)}"
                )
            given = replies[call.turn]
            if _is_reply(given):
                return Reply(**given)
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


class _Entry(NamedTuple):
    case_id: str
    turn: int
    reply: Reply


class _ByText:
    """The migration from format 1, whose keys came from prompts that are now worded otherwise."""

    def __init__(self, requests: Sequence[Mapping[str, Any]]) -> None:
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        turns = Counter[str]()
        for entry in requests:
            case_id, reply = str(entry.get("case")), entry["reply"] | {"found_by_text": True}
            if isinstance(text := entry.get("text"), str):
                self._entries[text].append(_Entry(case_id, turns[case_id], Reply(**reply)))
            turns[case_id] += 1

    def reply(self, request: Request, call: Call) -> Reply | None:
        """One text may have had several requests. That of the same case and turn goes first."""
        texts = filter(None, (request.original, request.messages[-1].content))
        entries = [entry for text in texts for entry in self._entries.get(text, ())]
        if isinstance(request.constraint, Choice):
            entries = [one for one in entries if one.reply.text in request.constraint.options]
        entries.sort(key=lambda one: (one.case_id != call.case_id, one.turn != call.turn))
        return entries[0].reply if entries else None


def _is_recording(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("key"), str)
        and _is_reply(entry.get("reply"))
    )


def _is_reply(reply: Any) -> bool:
    return (
        isinstance(reply, dict)
        and isinstance(reply.get("text", 0), str | None)
        and isinstance(reply.get("probability"), int | float | None)
        and reply.keys() <= _REPLY_KEYS
    )

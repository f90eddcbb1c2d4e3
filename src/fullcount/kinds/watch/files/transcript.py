"""A timed transcript: subtitles, or rows with a text, a start and an end."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from fullcount.core import limits
from fullcount.core.errors import InputError, other_format, suggest
from fullcount.core.speech import Cuts, Final, Heard, Partial, Silence, start_of
from fullcount.core.text import clip, fold, well_formed, words
from fullcount.files import decode, rows
from fullcount.files.records import NoHeaderError, Row
from fullcount.kinds.watch import quotes
from fullcount.kinds.watch.files import speakers

FORMAT = 1
_SUBTITLES = (".srt", ".vtt", ".sbv")
SUFFIXES = (*_SUBTITLES, *rows.FORMATS, ".ndjson", ".txt")
# Nobody takes this long over a word, and in milliseconds nobody is this quick.
_LONGEST_WORD_S = 20
# Where recognisers' own JSON keeps its lines, and the names that tools give to who speaks.
_LISTS = ("segments", "transcription", "chunks")
_SPEAKERS = ("speaker", "speaker_name", "speaker_label")
_CLOCK = re.compile(r"(?:(\d+):)?(?:(\d+):)?(\d+(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?)\s*s?")

# A line of a file, which has no silences, after the time at which its text was ready.
_Line = tuple[float, Partial | Final]


class Timed(NamedTuple):
    """Something heard, and when its text was ready."""

    at: float
    heard: Heard


class Transcript(NamedTuple):
    lines: list[Timed]
    # What a recorded timeline says of where it came from.
    header: dict[str, Any]


def read(
    path: Path, notes: list[str], me: str | None = None, window_s: float = Cuts.longest_s
) -> Transcript:
    """One that names its speakers is refused if `me` is not among them."""
    lines, header = _as_written(path, notes)
    if not any(heard.text for _, heard in lines):
        notes.append(f"{path}: holds no speech")
    # One with a header is our own, and is played just as it was written.
    if not header:
        named = _with_speakers(_in_seconds(path, lines, notes))
        lines = [part for line in named for part in _in_sentences(*line, window_s)]
    known = _speakers(lines)
    if me and not known:
        notes.append(f'{path}: names no speakers, so all of it counts as said by "{me}"')
    elif me and fold(me) not in map(fold, known) and not header:
        raise InputError(f'{path}: nobody who speaks is "{me}"{suggest(me, known)}')
    return Transcript(sorted((Timed(*line) for line in lines), key=lambda line: line.at), header)


def with_silences(lines: Sequence[Timed], silence_s: float) -> Iterator[Timed]:
    """Add what a recogniser would report of the pauses."""
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        yield line
        until = line.heard.end + silence_s
        resumes = start_of(following.heard) if following else math.inf
        if isinstance(line.heard, Final) and resumes >= until:
            at = min(max(line.at, until), following.at if following else math.inf)
            yield Timed(at, Silence(until))


def to_json(lines: Iterable[Timed], header: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "header", "format": FORMAT, **header}
    yield from (line_to_json(line) for line in lines if not isinstance(line.heard, Silence))


def line_to_json(line: Timed) -> dict[str, Any]:
    at, heard = line
    assert not isinstance(heard, Silence)
    times = {"start": heard.start, "end": heard.end, "at": at}
    kind = "final" if isinstance(heard, Final) else "partial"
    row = {"type": kind, **{key: round(t, 3) for key, t in times.items()}, "text": heard.text}
    more = {"closes": heard.closes, "speaker": heard.speaker} if isinstance(heard, Final) else {}
    return row | {key: value for key, value in more.items() if value}


def _as_written(path: Path, notes: list[str]) -> tuple[list[_Line], dict[str, Any]]:
    lines, problems, header = [], [], dict[str, Any]()
    for row in _rows(path, notes):
        try:
            if row.problem or not isinstance(row.value, dict):
                raise ValueError(row.problem or 'a line must have "text", "start" and "end"')
            fields = {str(key).strip().lower(): value for key, value in row.value.items()}
            if fields.get("type") == "header":
                header = fields
            else:
                lines.append(_line(fields))
        except ValueError as error:
            problems.append(f"{path}:{row.line}: {error}")
    if str(header.get("format", FORMAT)) != str(FORMAT):
        raise InputError(f"{path}: {other_format(header['format'], FORMAT)}")
    if problems:
        raise InputError.listing(problems)
    return lines, header


def _speakers(lines: Sequence[_Line]) -> list[str]:
    finals = (heard for _, heard in lines if isinstance(heard, Final))
    return list(dict.fromkeys(final.speaker for final in finals if final.speaker))


def _with_speakers(lines: list[_Line]) -> list[_Line]:
    if _speakers(lines):
        return lines
    labelled = speakers.named([heard for _, heard in lines])
    return [(at, heard) for (at, _), heard in zip(lines, labelled, strict=True)]


def _in_seconds(path: Path, lines: list[_Line], notes: list[str]) -> list[_Line]:
    """Whole numbers that make most lines too slow are milliseconds, as in Whisper's TSV."""
    said = [heard for _, heard in lines if words(heard.text)]
    too_slow = sum(one.end - one.start > _LONGEST_WORD_S * len(words(one.text)) for one in said)
    is_whole = all(time.is_integer() for one in said for time in (one.start, one.end))
    if path.suffix.lower() in _SUBTITLES or not is_whole or too_slow <= len(said) / 2:
        return lines
    notes.append(f"{path}: its times were read as milliseconds")
    return [(at / 1000, replace(h, start=h.start / 1000, end=h.end / 1000)) for at, h in lines]


def _in_sentences(at: float, heard: Partial | Final, window_s: float) -> list[_Line]:
    """A line that outlasts a window is cut, as if it were spoken at an even pace.

    Whole, it would raise one alert a rule at most, and one on its first words would be stale.
    """
    length = heard.end - heard.start
    is_long = isinstance(heard, Final) and not heard.closes and length > window_s
    if not is_long or len(said := quotes.sentences(heard.text)) < 2:
        return [(at, heard)]
    offsets = list(accumulate(map(len, said), initial=0))
    times = (heard.start + length * offset / offsets[-1] for offset in offsets)
    return [
        (end + (at - heard.end), replace(heard, text=text, start=start, end=end))
        for text, (start, end) in zip(said, pairwise(times), strict=True)
    ]


def _rows(path: Path, notes: list[str]) -> Iterator[Row]:
    suffix = path.suffix.lower()
    if suffix in _SUBTITLES:
        from fullcount.kinds.watch.files import captions

        yield from captions.read(path)
        return
    if suffix == ".txt" and not next(decode.lines(path), "").startswith("{"):
        raise InputError(f"{path}: plain text has no times; use .srt, .vtt, .jsonl or .csv")
    try:
        found = list(rows.read(path, _is_header, notes))
    except NoHeaderError as error:
        raise InputError(
            f"{path}:1: no header row names the columns text, start and end"
        ) from error
    for row in found:
        held = (row.value.get(key) for key in _LISTS) if isinstance(row.value, dict) else ()
        inner = next((one for one in held if isinstance(one, list)), None)
        yield from [row] if inner is None else (Row(row.line, one) for one in inner)


def _is_header(cells: Sequence[str]) -> bool:
    return any(cell.strip().lower() in ("text", "start", "end") for cell in cells)


def _times(fields: dict[str, Any]) -> dict[str, Any]:
    """`start` and `end`, from the other ways in which tools write them."""
    match fields:
        case {"timestamps": {"from": start, "to": end}} | {"timestamp": [start, end]}:
            # A last phrase that was cut off has no end.
            return {"start": start, "end": start if end is None else end}
        case {"start": _, "duration": _} if fields.get("end") is None:
            return {"end": _seconds(fields, "start") + _seconds(fields, "duration")}
    return {}


def _line(fields: dict[str, Any]) -> _Line:
    fields = fields | _times(fields)
    if missing := [key for key in ("text", "start", "end") if fields.get(key) is None]:
        raise ValueError(f'"{missing[0]}" is missing')
    text, start, end = fields["text"], _seconds(fields, "start"), _seconds(fields, "end")
    kind = str(fields.get("type") or "final").strip().lower()
    if isinstance(text, list | dict):
        raise ValueError('"text" must be text')
    if len(text := str(text)) > limits.UTTERANCE.most:
        raise ValueError(limits.UTTERANCE.breach(len(text)))
    if end < start:
        raise ValueError(f"it ends at {end:g} s, before it starts at {start:g} s")
    if kind not in ("final", "partial"):
        raise ValueError(f'"type" is "{clip(kind, 40)}"; it must be final or partial')
    at = max(end, _seconds(fields, "at")) if fields.get("at") not in (None, "") else end
    said = " ".join(well_formed(text).split())
    closes = str(fields.get("closes")).lower() == "true"
    if kind == "partial":
        return at, Partial(said, start, end)
    named = next((str(fields[key]) for key in _SPEAKERS if fields.get(key) is not None), "")
    speaker = clip(well_formed(named).strip(), limits.NAME.most)
    return at, Final(said, start, end, closes, speaker or None)


def _seconds(fields: dict[str, Any], key: str) -> float:
    written = str(fields[key]).strip()
    if not (clock := _CLOCK.fullmatch(written)) or len(written) > 30:
        raise ValueError(f'"{key}" is "{clip(written, 40)}"; write seconds, or 00:01:02.5')
    parts = [float(part.replace(",", ".")) for part in clock.groups() if part]
    return float(sum(part * 60**place for place, part in enumerate(reversed(parts))))

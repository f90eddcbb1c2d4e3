"""Get the one timeline that every level shares: from audio, from a file, or from the script."""

import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import ValidationError, convert
from msgspec.structs import replace

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.speech import Final, Partial, Silence
from fullcount.core.text import words
from fullcount.files.settings import listed
from fullcount.kinds.watch import quotes
from fullcount.kinds.watch.files import transcript
from fullcount.kinds.watch.files.scenario import Block, Scenario
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.folder import WatchFolder
from fullcount.kinds.watch.replay.options import WatchOptions
from fullcount.kinds.watch.replay.records import Origin
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.settings import DEFAULT_VOICES
from fullcount.models import cache, progress

WORDS_A_MINUTE = 160.0
# At 160 words a minute, this is the four characters a second of ordinary Mandarin.
_CHARACTERS_A_WORD = 1.5
_PARTIAL_WORDS = 8


@dataclass(frozen=True)
class Timeline:
    lines: Sequence[Timed]
    spans: dict[str, tuple[float, float]]
    about: Origin


def script_fingerprint(blocks: Sequence[Block]) -> str:
    return fingerprint([[block.id, block.parts] for block in blocks])


def make(
    folder: WatchFolder,
    scenario: Scenario,
    rules: Sequence[Rule],
    origin: WatchOptions,
    notes: list[str],
) -> Timeline:
    if origin.source_text or not scenario.blocks:
        made = _of_script(scenario.blocks, origin.speaking_rate or WORDS_A_MINUTE)
    elif origin.transcript:
        made = _of_file(origin.transcript, scenario, folder, notes)
    else:
        has_chinese = any(quotes.has_chinese(block.text) for block in scenario.blocks)
        if has_chinese and "zh" not in folder.settings.speech.languages:
            notes.append('the scenario has Chinese, but languages under [speech] has no "zh"')
        made = _of_audio(folder, scenario, rules, origin.audio)
    # As it is stored, so that a replay of the stored timeline cuts the same windows.
    lines = [_rounded(line) for line in made.lines if not isinstance(line.heard, Silence)]
    spans = {name: (round(a, 3), round(b, 3)) for name, (a, b) in made.spans.items()}
    return Timeline(lines, spans, replace(made.about, script=script_fingerprint(scenario.blocks)))


def _rounded(line: Timed) -> Timed:
    stored = transcript.line_to_json(line)
    assert not isinstance(line.heard, Silence)
    return Timed(
        stored["at"], dataclasses.replace(line.heard, start=stored["start"], end=stored["end"])
    )


def _of_script(blocks: Sequence[Block], words_a_minute: float) -> Timeline:
    lines, spans, now = [], {}, 0.0
    for block in blocks:
        start = now
        for text, pause in block.parts:
            for sentence in quotes.sentences(text):
                said = words(sentence)
                length = sum(
                    1 / _CHARACTERS_A_WORD if quotes.has_chinese(word.text) else 1 for word in said
                )
                end = now + 60 * length / words_a_minute
                # A recogniser knows when a window is full before the sentence has ended.
                for count in range(_PARTIAL_WORDS, len(said), _PARTIAL_WORDS):
                    at = now + (end - now) * count / len(said)
                    lines.append(Timed(at, Partial(sentence[: said[count - 1].end], now, at)))
                lines.append(Timed(end, Final(sentence, now, end)))
                now = end
            spans[block.id] = (start, now)
            now += pause
    return Timeline(lines, spans, Origin(origin="script", words_a_minute=words_a_minute))


def _of_file(path: Path, scenario: Scenario, folder: WatchFolder, notes: list[str]) -> Timeline:
    settings = folder.settings
    lines, header = transcript.read(path, notes, settings.me, settings.timing.window_s)
    if "spans" not in header:
        return Timeline(lines, _own_spans(scenario, "--transcript"), Origin(origin="transcript"))
    if header.get("script") != script_fingerprint(scenario.blocks):
        raise InputError(f"{path}: was recorded from another script than {scenario.path}")
    try:
        spans = {b.id: tuple(map(float, header["spans"][b.id])) for b in scenario.blocks}
        whole = {name: (start, end) for name, (start, end) in spans.items()}
        about = convert({"origin": "transcript", **header, "reused": True}, Origin)
    except (LookupError, TypeError, ValueError, ValidationError) as error:
        raise InputError(f"{path}:1: the spans are damaged") from error
    return Timeline(lines, whole, about)


def _of_audio(
    folder: WatchFolder, scenario: Scenario, rules: Sequence[Rule], own: Path | None
) -> Timeline:
    from fullcount.kinds.watch.listening import hearing
    from fullcount.kinds.watch.replay import recording
    from fullcount.models.speech import require

    require("faster_whisper")
    about = Origin(origin="recording" if own else "synthesis")
    if own:
        path, spans = own, _own_spans(scenario, "--audio")
    else:
        voices = voices_of(folder, scenario)
        about.voices = {language: ", ".join(names) for language, names in voices.items()}
        path, spans = recording.synthesised(scenario.blocks, voices, scenario.room)
    chunks, speakers = hearing.of_file(path, folder.settings.me if own else None)
    speech = hearing.SpeechModel(folder)
    session, began = speech.recogniser(lambda: rules, speakers), time.perf_counter()
    last = max(end for _, end in spans.values())
    tracked = progress.track(chunks, round(10 * last), "Recognising, in tenths of a second")
    lines = list(hearing.recorded(session, tracked))
    if last > session.seconds + 1:
        raise InputError(f"{path}: lasts {session.seconds:.0f} s, but a block ends at {last:g} s")
    about.recognition_s = round(time.perf_counter() - began, 2)
    about.audio, about.audio_s = cache.digest(path), round(session.seconds, 2)
    about.recognisers = speech.digests
    return Timeline(lines, spans, about)


def voices_of(folder: WatchFolder, scenario: Scenario) -> dict[str, list[str]]:
    """The scenario's own, else the feature's, else the defaults."""
    ours = {key: listed(one) for key, one in (DEFAULT_VOICES | folder.settings.voices).items()}
    return {
        language: [_located(folder, name) for name in names]
        for language, names in {**ours, **scenario.voices}.items()
    }


def _located(folder: WatchFolder, voice: str) -> str:
    engine, _, name = voice.partition(":")
    return f"{engine}:{folder.located(name)}" if name.endswith((".onnx", ".bin")) else voice


def _own_spans(scenario: Scenario, option: str) -> dict[str, tuple[float, float]]:
    if lacking := [block.id for block in scenario.blocks if not block.span]:
        raise InputError(
            f'{scenario.path}: with {option}, each block needs a "start" and an "end" in seconds; '
            f'"{lacking[0]}" has none'
        )
    return {block.id: block.span for block in scenario.blocks if block.span}

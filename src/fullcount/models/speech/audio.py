"""Audio from a file, a stream of PCM or the microphone, as chunks of 100 ms at 16 kHz."""

import atexit
import math
import queue
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.errors import FullcountError, InputError
from fullcount.core.speech import CHUNK, RATE
from fullcount.models.speech import require

# A minute. Its reader never waits, so this fills only if the process is suspended.
_MOST_WAITING = 600
_MICROPHONE_SILENT_S = 5.0
# No sound but one steady level, of two bytes, keeps every byte printable for this long.
_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?[\t\n\r -~]{24}")
_CONTAINERS = (b"OggS", b"fLaC", b"ID3", b"\x1a\x45\xdf\xa3")
# A WAV header is 44 bytes, and more with tags.
_MOST_HEADER = 65_536
_UNKNOWN_SIZE, _OGG_LAST_PAGE = 0x7FFF0000, 0x04
# Formats whose length FFmpeg estimates from the bit rate. An MP3 may state it, in a Xing frame.
_GUESSED_LENGTH = ("mp3", "aac", "ac3", "eac3", "amr", "mpeg", "mpegts")
# Encoders pad and trim, so a whole file can be a little shorter than it says.
_SLACK_S = 0.5
# The correlation below which two channels count as opposite, and FFmpeg's gain for mixing two.
_OPPOSITE, _STEREO_GAIN = -0.5, np.float32(0.5**0.5)


def from_file(path: Path, channel: int | None = None) -> Iterator[Floats]:
    """Any format that FFmpeg reads, with all its tracks and channels mixed to one.

    With `channel`, it is that one of two alone.

    A file that is not audio fails here. One that is damaged fails once its sound has been given.
    """
    with _opened(path) as container:
        tracks = [n for n, stream in enumerate(container.streams.audio) if stream.codec_context]
        if channel is not None and [container.streams.audio[n].channels for n in tracks] != [2]:
            raise InputError(f"{path}: has no left and right, as it is not one track in stereo")
    sounds = [_chunks(_resampled(_frames(path, track), channel)) for track in tracks]
    mixed = map(_summed, zip_longest(*sounds, fillvalue=np.zeros(0, np.float32)))
    # Some formats are taken on the word of the file's name, and then give nothing.
    if (first := next(mixed, None)) is None:
        raise InputError(f"{path}: holds no audio")
    return chain([first], mixed)


def _opened(path: Path) -> Any:
    av = require("av")
    try:
        # Nothing that a playlist names is opened: it could be an address.
        return av.open(path.open("rb"), container_options={"protocol_whitelist": "none"})
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from error
    except av.FFmpegError as error:
        raise InputError(f"{path}: is neither audio that can be read nor a transcript") from error


def _frames(path: Path, track: int) -> Iterator[Any]:
    seconds = 0.0
    try:
        with _opened(path) as container:
            promised = _promised_seconds(path, container, container.streams.audio[track])
            for frame in container.decode(audio=track):
                seconds += frame.samples / frame.sample_rate
                yield frame
    except require("av").FFmpegError as error:
        raise InputError(f"{path}: the audio is damaged after {seconds:.1f} s") from error
    if seconds < promised - _SLACK_S:
        whole = f" of {promised:.1f}" if promised < math.inf else ""
        raise InputError(f"{path}: is cut short; it ends after {seconds:.1f} s{whole}")


def _promised_seconds(path: Path, container: Any, stream: Any) -> float:
    """The length that the file states, 0 if it states none, or infinity if its end is missing."""
    with path.open("rb") as file:
        head = file.read(_MOST_HEADER)
        file.seek(max(path.stat().st_size - _MOST_HEADER, 0))
        tail = file.read()
    if container.format.name == "ogg":
        # Ogg states no length, but a flag marks its last page.
        flags = tail.rpartition(b"OggS\0")[2][:1]
        return 0.0 if flags and flags[0] & _OGG_LAST_PAGE else math.inf
    if container.format.name == "wav":
        # FFmpeg gives the length of what is there. A recorder that streams writes a huge size.
        size = int.from_bytes(head.partition(b"data")[2][:4], "little")
        return 8 * size / stream.bit_rate if size < _UNKNOWN_SIZE and stream.bit_rate else 0.0
    if container.format.name in _GUESSED_LENGTH and not re.search(rb"(Xing|Info)\0{3}", head):
        return 0.0
    if stream.duration:
        return float(stream.duration * stream.time_base)
    # The container's length is that of its longest stream.
    return (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0.0


def _summed(chunks: Sequence[Floats]) -> Floats:
    total = np.zeros(max(map(len, chunks)), np.float32)
    for chunk in chunks:
        total[: len(chunk)] += chunk
    return total


def from_pcm(blocks: Iterable[bytes], rate: int = RATE) -> Iterator[Floats]:
    """Signed 16-bit little-endian samples of one channel, in blocks of any size."""
    av = require("av")

    def frames() -> Iterator[Any]:
        odd, hertz, channels, is_empty = b"", rate, 1, True
        for number, block in enumerate(_header_first(blocks)):
            data = odd + bytes(block)
            if number == 0 and data.startswith(_CONTAINERS):
                raise InputError("the stream is compressed audio, not PCM; name the file instead")
            if number == 0 and (text := _TEXT.match(data)) and len(set(text.group())) > 2:
                raise InputError("the stream is text, not PCM; name a transcript as a file")
            if number == 0 and data.startswith(b"RIFF"):
                hertz, channels, data = _wave_header(data)
            whole = len(data) - len(data) % (2 * channels)
            samples, odd = np.frombuffer(data[:whole], "<i2"), data[whole:]
            if whole:
                layout = "mono" if channels == 1 else "stereo"
                frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout=layout)
                frame.sample_rate, is_empty = hertz, False
                yield frame
        if is_empty:
            raise InputError("the stream ended before any audio came")

    return _chunks(_resampled(frames()))


def microphones() -> list[str]:
    """Their names, as PortAudio found them when it started."""
    return [one["name"] for one in _port_audio().query_devices() if one["max_input_channels"]]


def _port_audio() -> Any:
    try:
        return require("sounddevice")
    except OSError as error:
        raise InputError(
            "the microphone needs PortAudio; on Debian or Ubuntu, run: apt install libportaudio2"
        ) from error


def from_microphone(device: str | None = None) -> Iterator[Floats]:
    library = _port_audio()
    chosen = int(device) if device and device.isdecimal() else device
    try:
        rate = int(library.query_devices(chosen, "input")["default_samplerate"])
    except (library.PortAudioError, ValueError) as error:
        raise InputError(
            f"no microphone was found ({error}). Name an audio file, or a --device from: "
            "python -m sounddevice"
        ) from error
    waiting: queue.Queue[bytes] = queue.Queue(_MOST_WAITING)

    def keep(block: Any, *_: object) -> None:
        if not waiting.full():
            waiting.put(bytes(block))

    def blocks() -> Iterator[bytes]:
        try:
            stream = library.RawInputStream(rate, rate // 10, chosen, 1, "int16", callback=keep)
            with _closed_before_exit(stream):
                while True:
                    yield waiting.get(timeout=_MICROPHONE_SILENT_S)
        except (library.PortAudioError, queue.Empty) as error:
            raise FullcountError(
                f"the microphone stopped: {str(error) or 'it sends nothing'}"
            ) from error

    return from_pcm(blocks(), rate)


@contextmanager
def _closed_before_exit(stream: Any) -> Iterator[None]:
    """PortAudio can hang at exit if a background thread has a stream open, or is closing one."""
    lock, opened = threading.Lock(), ExitStack()

    def close() -> None:
        with lock:
            opened.close()

    opened.enter_context(stream)
    atexit.register(close)
    try:
        yield
    finally:
        close()
        atexit.unregister(close)


def _header_first(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, with any header whole in the first block. A pipe can split it anywhere."""
    head, rest = b"", iter(blocks)
    for block in rest:
        head += bytes(block)
        is_split = head.startswith(b"RIFF") and b"data" not in head[:-4]
        if len(head) >= (_MOST_HEADER if is_split else len(b"RIFF")):
            break
    yield head
    yield from rest


def _wave_header(data: bytes) -> tuple[int, int, bytes]:
    """The rate, the channels and the samples. Recorders write this header unless told not to."""
    form, samples = data.find(b"fmt ") + 8, data.find(b"data") + 8
    channels, bits = (int.from_bytes(data[form + at : form + at + 2], "little") for at in (2, 14))
    rate = int.from_bytes(data[form + 4 : form + 8], "little")
    if min(form, samples) < 8 or bits != 16 or channels not in (1, 2) or not rate:
        raise InputError("a WAV stream must hold 16-bit samples in one or two channels")
    return rate, channels, data[samples:]


def _resampled(frames: Iterable[Any], channel: int | None = None) -> Iterator[Floats]:
    # Files that were joined can change their format part-way.
    for (_, channels, *_), alike in groupby(frames, _form):
        resampler = require("av").AudioResampler(
            "fltp", "mono" if channels == 1 else "stereo", RATE
        )
        sounds = (
            one.to_ndarray() for frame in chain(alike, [None]) for one in resampler.resample(frame)
        )
        yield from _one_channel(
            sounds if channel is None else (s[[channel % len(s)]] for s in sounds)
        )


def _form(frame: Any) -> tuple[object, ...]:
    return frame.format.name, frame.layout.nb_channels, frame.layout.name, frame.sample_rate


def _one_channel(sounds: Iterable[Floats]) -> Iterator[Floats]:
    """Two channels in opposite phase would cancel out, so one of them is then turned over."""
    alike = power = 0.0
    for sound in map(np.nan_to_num, sounds):
        if len(sound) == 1:
            yield sound[0]
            continue
        left, right = sound
        # Over the last second or so, so that the choice does not change within a word.
        fade = math.exp(-len(left) / RATE)
        alike = alike * fade + float(left @ right)
        power = power * fade + float(left @ left + right @ right) / 2
        yield (left - right if alike < _OPPOSITE * power else left + right) * _STEREO_GAIN


def _chunks(sounds: Iterable[Floats]) -> Iterator[Floats]:
    rest: Floats = np.zeros(0, np.float32)
    for sound in sounds:
        rest = np.concatenate([rest, sound])
        while len(rest) >= CHUNK:
            yield rest[:CHUNK]
            rest = rest[CHUNK:]
    if len(rest):
        yield rest

"""Audio from a file, a stream of PCM or the microphone, as chunks of 100 ms at 16 kHz."""

import queue
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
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


def from_file(path: Path) -> Iterator[Floats]:
    """Any format that FFmpeg reads, mixed to one channel. A bad file fails here, not later."""
    av = require("av")
    try:
        # Nothing that a playlist names is opened: it could be an address.
        container = av.open(path.open("rb"), container_options={"protocol_whitelist": "none"})
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from error
    except av.FFmpegError as error:
        raise InputError(f"{path}: is neither audio that can be read nor a transcript") from error
    if not container.streams.audio:
        container.close()
        raise InputError(f"{path}: holds no audio")

    def frames() -> Iterator[Any]:
        seconds = 0.0
        try:
            with container:
                for frame in container.decode(audio=0):
                    seconds += frame.samples / frame.sample_rate
                    yield frame
        except av.FFmpegError as error:
            raise InputError(f"{path}: the audio is damaged after {seconds:.1f} s") from error

    # Some formats are taken on the word of the file's name, and then give nothing.
    rest = frames()
    if (first := next(rest, None)) is None:
        raise InputError(f"{path}: holds no audio")
    return _chunks(_resampled(chain([first], rest)))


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


def from_microphone(device: str | None = None) -> Iterator[Floats]:
    try:
        library = require("sounddevice")
    except OSError as error:
        raise InputError(
            "the microphone needs PortAudio; on Debian or Ubuntu, run: apt install libportaudio2"
        ) from error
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
            with library.RawInputStream(rate, rate // 10, chosen, 1, "int16", callback=keep):
                while True:
                    yield waiting.get(timeout=_MICROPHONE_SILENT_S)
        except (library.PortAudioError, queue.Empty) as error:
            raise FullcountError(
                f"the microphone stopped: {str(error) or 'it sends nothing'}"
            ) from error

    return from_pcm(blocks(), rate)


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


def _resampled(frames: Iterable[Any]) -> Iterator[Floats]:
    # Files that were joined can change their format part-way.
    for _, alike in groupby(frames, lambda f: (f.format.name, f.layout.name, f.sample_rate)):
        resampler = require("av").AudioResampler("flt", "mono", RATE)
        for frame in chain(alike, [None]):
            yield from (one.to_ndarray()[0] for one in resampler.resample(frame))


def _chunks(sounds: Iterable[Floats]) -> Iterator[Floats]:
    rest: Floats = np.zeros(0, np.float32)
    for sound in sounds:
        rest = np.concatenate([rest, np.nan_to_num(sound)])
        while len(rest) >= CHUNK:
            yield rest[:CHUNK]
            rest = rest[CHUNK:]
    if len(rest):
        yield rest

import io
import sys
import wave
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support.watching import chunked

from fullcount.core.errors import FullcountError, InputError
from fullcount.models.speech import audio

av = pytest.importorskip("av")


def tone(rate, channels=1):
    """A second of 440 Hz, with the channels interleaved."""
    return np.repeat(np.sin(np.arange(rate) * 2 * np.pi * 440 / rate) * 9000, channels).astype(
        "<i2"
    )


def encoded(name, codec, rate=16_000, channels=1):
    layout = "mono" if channels == 1 else "stereo"
    with av.open(name, "w") as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(tone(rate, channels)[None], format="s16", layout=layout)
        frame.sample_rate = rate
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return Path(name)


def wav(rate, channels=1, width=2):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((channels, width, rate, 0, "NONE", ""))
        writer.writeframes(tone(rate, channels).tobytes())
    return file.getvalue()


def assert_is_the_tone(chunks):
    *full, last = chunks
    assert {len(chunk) for chunk in full} == {1600}
    samples = np.concatenate([*full, last])
    assert samples.dtype == np.float32
    assert len(samples) == pytest.approx(16_000, rel=0.06)
    assert 0.2 < np.abs(samples).max() < 0.5
    assert np.abs(np.fft.rfft(samples, 16_000)).argmax() == 440


@pytest.mark.parametrize(
    "kind",
    [
        ("a.wav", "pcm_s16le", 8_000, 1),
        ("a.wav", "pcm_f32le", 48_000, 2),
        ("a.mp3", "libmp3lame", 44_100, 2),
        ("a.ogg", "libopus", 48_000, 1),
        ("a.flac", "flac", 22_050, 2),
        ("a.m4a", "aac", 44_100, 2),
    ],
)
def test_any_common_file_becomes_100_ms_chunks_of_16_khz_mono(kind):
    assert_is_the_tone(audio.from_file(encoded(*kind)))


def test_a_file_is_known_by_what_it_holds_and_not_by_its_name():
    assert_is_the_tone(audio.from_file(encoded("a.flac", "flac").rename("录音: 1.wav")))


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.m4a", "a"])
@pytest.mark.parametrize("content", [b"", b"Dear diary,\n" * 99, b"RIFF\x00\x00"])
def test_a_file_that_is_not_audio_is_refused_by_name(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=f"^{name}: "):
        audio.from_file(Path(name))


def test_a_missing_file_fails_before_it_is_read():
    with pytest.raises(InputError, match=r"a\.wav: no such file"):
        audio.from_file(Path("a.wav"))


def test_a_file_without_sound_is_refused():
    Path("a.pgm").write_bytes(b"P5 1 1 255\n\x00")
    with pytest.raises(InputError, match="holds no audio"):
        audio.from_file(Path("a.pgm"))


def test_a_damaged_file_gives_its_start_and_then_says_where_it_broke():
    path, chunks = encoded("a.m4a", "aac"), []
    data = bytearray(path.read_bytes())
    middle = data.index(b"moov") * 2 // 3
    data[middle : middle + 1500] = b"\xff" * 1500
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"damaged after 0\.\d s"):
        chunks.extend(audio.from_file(path))
    assert chunks


@pytest.mark.parametrize("size", [33, 3201, 99_999])
def test_pcm_comes_through_exactly_in_blocks_of_any_size(size):
    chunks = audio.from_pcm(chunked(tone(16_000).tobytes(), size))
    assert np.array_equal(np.concatenate(list(chunks)), tone(16_000) / 32_768)


def test_pcm_at_another_rate_is_resampled():
    assert_is_the_tone(audio.from_pcm(chunked(tone(44_100).tobytes(), 999), 44_100))


@pytest.mark.parametrize("split", [0, 2, 12, 42, 44, 1001])
def test_a_wav_header_sets_the_format_wherever_a_pipe_splits_it(split):
    data = wav(48_000, channels=2)
    assert_is_the_tone(audio.from_pcm([data[:split], data[split:]]))


def test_an_empty_stream_is_refused():
    with pytest.raises(InputError, match="ended before any audio"):
        list(audio.from_pcm([]))


def test_text_piped_in_is_not_taken_for_silence():
    with pytest.raises(InputError, match="text, not PCM"):
        list(audio.from_pcm([b"1\n00:00:01,000 --> 00:00:02,000\nHello there.\n"]))


@pytest.mark.parametrize(
    ("data", "error"),
    [(wav(8_000, width=1), "16-bit"), (b"OggS" + bytes(99), "compressed")],
    ids=["8-bit", "ogg"],
)
def test_a_stream_that_is_not_16_bit_pcm_is_refused(data, error):
    with pytest.raises(InputError, match=error):
        list(audio.from_pcm([data]))


class PortAudioError(Exception):
    pass


@pytest.fixture
def microphone(monkeypatch):
    """A sounddevice whose device 3 gives a second of the tone at 48 kHz, and then nothing."""

    def query_devices(device, kind):
        if device != 3:
            raise PortAudioError("Error querying device")
        return {"default_samplerate": 48_000.0}

    @contextmanager
    def stream(rate, size, device, channels, dtype, callback):
        for block in chunked(tone(rate, channels), size):
            callback(memoryview(block), size, None, None)
        library.is_open = True
        try:
            yield
        finally:
            library.is_open = False

    library = SimpleNamespace(
        query_devices=query_devices, RawInputStream=stream, PortAudioError=PortAudioError
    )
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    return library


def test_a_microphone_is_heard_at_its_own_rate_until_it_falls_silent(microphone, monkeypatch):
    monkeypatch.setattr(audio, "_MICROPHONE_SILENT_S", 0.01)
    chunks = []
    with pytest.raises(FullcountError, match="the microphone stopped: it sends nothing"):
        chunks.extend(audio.from_microphone("3"))
    assert np.abs(np.fft.rfft(np.concatenate(chunks), 16_000)).argmax() == 440


def test_the_microphone_is_let_go_when_nobody_listens(microphone):
    chunks = audio.from_microphone("3")
    next(chunks)
    assert microphone.is_open
    del chunks
    assert not microphone.is_open


def test_without_a_device_the_error_says_how_to_list_them(microphone):
    with pytest.raises(InputError, match=r"no microphone was found.*python -m sounddevice"):
        audio.from_microphone()


def test_without_portaudio_the_error_says_how_to_install_it(monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="apt install libportaudio2"):
        audio.from_microphone()


def recorded(name, codec, *tracks):
    """Each track is an array of channels, at 48 kHz."""
    with av.open(name, "w") as file:
        layouts = ["mono" if len(track) == 1 else "stereo" for track in tracks]
        streams = [file.add_stream(codec, rate=48_000, layout=layout) for layout in layouts]
        for track, layout, stream in zip(tracks, layouts, streams, strict=True):
            frame = av.AudioFrame.from_ndarray(np.array(track), format="s16p", layout=layout)
            frame.sample_rate, frame.pts = 48_000, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
    return Path(name)


def test_sound_on_the_second_track_is_heard():
    said = tone(48_000)
    assert_is_the_tone(audio.from_file(recorded("a.mkv", "flac", [said * 0], [said])))


def test_stereo_in_opposite_phase_is_heard():
    path = recorded("a.wav", "pcm_s16le", [tone(48_000), -tone(48_000)])
    assert_is_the_tone(audio.from_file(path))
    assert_is_the_tone(audio.from_pcm([path.read_bytes()]))


@pytest.mark.parametrize(
    "kind",
    [
        ("a.wav", "pcm_s16le"),
        ("a.mp3", "libmp3lame"),
        ("a.flac", "flac"),
        ("a.mka", "libopus"),
        ("a.ogg", "libopus"),
    ],
)
def test_a_file_that_is_cut_short_gives_its_start_and_then_says_so(kind):
    path, chunks = recorded(*kind, [np.tile(tone(48_000), 10)]), []
    assert len(list(audio.from_file(path))) == pytest.approx(100, abs=1)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"(cut short|damaged).* after [3-5]\.\d s"):
        chunks.extend(audio.from_file(path))
    assert len(chunks) >= 30


def test_a_wav_that_was_streamed_without_its_length_is_whole():
    Path("a.wav").write_bytes((data := wav(16_000))[:40] + b"\xff\xff\xff\xff" + data[44:])
    assert_is_the_tone(audio.from_file(Path("a.wav")))

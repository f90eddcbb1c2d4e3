import numpy as np
import pytest
from support.watching import chunked, only, recogniser, replayed, sound, transcribed

from fullcount.core.speech import Final, Partial, Silence
from fullcount.kinds.watch.events import Closed

# Voice is detected in frames of 32 ms.
FRAME_S = 0.033


def heard(samples, size=1600, **options):
    ears = recogniser(**options)
    return [*(one for chunk in chunked(samples, size) for one in ears.feed(chunk)), *ears.flush()]


def closed(samples):
    ears = recogniser()
    timeline = [(ears.seconds, one) for chunk in chunked(samples) for one in ears.feed(chunk)]
    return only(Closed, replayed([*timeline, (ears.seconds + 60, Silence(ears.seconds))]))


def test_a_phrase_is_timed_by_its_samples_and_followed_by_silence():
    final, silence = heard(sound((None, 1), ("hello", 1), ("there", 1), (None, 2)))
    assert final.text == "hello there"
    assert (final.start, final.end) == pytest.approx((1, 3), abs=FRAME_S)
    assert silence.end - final.end == pytest.approx(0.65, abs=FRAME_S)


@pytest.mark.parametrize("size", [37, 511, 513, 1600, 7001])
def test_the_size_of_the_chunks_changes_nothing(size):
    samples = sound(("hello", 4), (None, 0.4), ("there", 13), (None, 1), ("again", 1))
    assert heard(samples, size, partial_s=1) == heard(samples, len(samples), partial_s=1)


def test_silence_and_clicks_are_never_transcribed():
    samples = sound((None, 30), ("hello", 0.05), (None, 30))
    assert not only(Final, heard(samples, transcribe=lambda *_: pytest.fail("transcribed")))


def test_partial_text_grows_until_the_final():
    *partials, final = heard(sound(("hello", 1.5), ("there", 1)), partial_s=1)
    assert [(type(one), one.text) for one in partials] == [
        (Partial, "hello"),
        (Partial, "hello there"),
    ]
    assert (type(final), final.text) == (Final, "hello there")


def test_while_behind_it_makes_no_partial_text():
    assert not list(recogniser(partial_s=1).feed(sound(("hello", 5)), is_behind=True))


@pytest.mark.parametrize(("pause", "expected"), [(0.55, 1), (0.75, 2)])
@pytest.mark.parametrize("length", [1, 4])
def test_it_agrees_with_the_watcher_on_which_pause_ends_a_window(length, pause, expected):
    samples = sound(("hello", length), (None, pause), ("there", 1), (None, 1))
    assert len(closed(samples)) == expected


@pytest.mark.parametrize("breath", [0, 0.1, 0.4])
def test_a_long_speech_closes_each_window_at_12_to_15_s_without_a_wait(breath):
    *full, _ = cut = closed(sound(*[("hello", 3.3), (None, breath)] * 18, (None, 1)))
    assert len(full) >= 3
    assert all(12 <= one.window.end - one.window.start <= 15 for one in full)
    assert all(one.at - one.window.end < 1.2 for one in cut)


def test_a_forced_cut_falls_between_two_words():
    samples = sound(("hello", 14.4), (None, 0.1), ("there", 2))
    assert [one.text for one in only(Final, heard(samples))] == ["hello", "there"]


def test_skipping_ends_the_phrase_and_keeps_the_clock():
    ears = recogniser()
    before = [*ears.feed(sound(("hello", 1))), *ears.skip(9 * 16_000)]
    (after,) = [*ears.feed(sound(("there", 1))), *ears.flush()]
    assert [one.text for one in before] == ["hello"]
    assert (after.text, after.start, ears.seconds) == ("there", pytest.approx(10), 11)


def test_unbroken_speech_is_all_transcribed_and_never_more_than_a_window_is_held():
    lengths = []

    def transcribe(samples, is_final):
        lengths.append(np.count_nonzero(samples) / 16_000)
        return transcribed(samples, is_final)

    heard(sound(("hello", 160)), transcribe=transcribe)
    assert max(lengths) <= 15
    assert sum(lengths) == pytest.approx(160)

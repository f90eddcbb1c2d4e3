import numpy as np

from fullcount.core.speech import RATE
from fullcount.models.speech import gaps


def found(*timed):
    """Each of `timed` is a text, its seconds of voice, and its seconds of silence after that."""
    said, sound = [], [np.zeros(RATE // 5, np.float32)]
    for text, voice, silence in (*timed, ("", 0, 0.2)):
        said.append(gaps.Said(text, sum(map(len, sound))))
        sound += [np.full(round(voice * RATE), 0.3), np.zeros(round(silence * RATE))]
    return [
        (gap.place, round(len(gap.samples) / RATE, 1))
        for gap in gaps.find(said, np.concatenate(sound))
    ]


def test_voice_that_no_word_accounts_for_is_a_gap():
    assert found(("最大的", 0.6, 0), ("那家", 0.4, 0), ("是", 1.12, 0)) == [(5, 1.0)]


def test_a_pause_or_a_long_word_is_no_gap():
    assert found(("最大的", 0.6, 1.5), (" onboarding", 1.1, 0), ("是", 0.3, 0)) == []


def test_a_gap_is_not_put_inside_the_word_that_opens_a_clause():
    timed = [("登录", 0.4, 0), ("。", 0, 0.1), ("管", 0.1, 0), ("理", 1.52, 0)]
    assert found(*timed) == [(3, 1.5)]

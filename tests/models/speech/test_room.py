import numpy as np
import pytest

from fullcount.core.speech import RATE
from fullcount.models.speech.room import Room

TONE = np.concatenate([0.3 * np.sin(np.arange(RATE) / 5), np.zeros(RATE)]).astype(np.float32)


def decibels(sound):
    return 10 * np.log10(np.square(sound).mean())


def test_noise_is_as_far_below_the_speech_as_was_asked():
    heard = Room(noise_db=20).heard(TONE)
    assert decibels(TONE[:RATE]) - decibels(heard[RATE:]) == pytest.approx(20, abs=1)


def test_an_echo_dies_away_in_its_time():
    heard = Room(echo_s=0.4).heard(TONE)
    assert decibels(heard[RATE : RATE + 1600]) > decibels(TONE[:RATE]) - 30
    assert np.abs(heard[round(1.4 * RATE) :]).max() < 1e-4

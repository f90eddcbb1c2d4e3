import numpy as np
import pytest
from support.watching import sound

from fullcount.models.speech import pauses


@pytest.mark.parametrize("noise", [0, 0.005])
@pytest.mark.parametrize(
    ("parts", "cuts"),
    [
        ([("hello", 2), (None, 0.2), ("there", 1)], [2.1]),
        (
            [(None, 1), ("hello", 1), (None, 0.2), ("there", 1), (None, 0.4), ("again", 1)],
            [2.1, 3.4],
        ),
        ([("hello", 2), (None, 0.08), ("there", 2), (None, 0.3)], []),
        ([(None, 0.8), ("hello", 0.3), (None, 0.2), ("there", 2), (None, 0.9)], []),
        ([(None, 3)], []),
        ([("hello", 0.001)], []),
    ],
)
def test_a_phrase_is_cut_at_pauses_between_sounds_that_are_long_enough(parts, cuts, noise):
    samples = sound(*parts)
    found = pauses.pieces(samples + np.random.default_rng(0).normal(0, noise, len(samples)))
    assert [one.start / 16_000 for one in found] == pytest.approx([0, *cuts], abs=0.02)
    assert sum(map(len, found)) == len(samples)

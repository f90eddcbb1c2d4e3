import pytest

from fullcount.core.equality import exact, loose, within


@pytest.mark.parametrize(
    ("expected", "got"),
    [(5, 25), ("lock", "unlock"), (1, True), (0, False), ("5", "5 pm"), (None, ""), ([1], [1, 1])],
)
def test_different_values_never_match(expected, got):
    assert not loose(expected, got)
    assert not loose(got, expected)


@pytest.mark.parametrize(
    ("expected", "got"),
    [(5, 5.0), (5, "5"), ("5.0", 5), ("Hall", "hall "), ({"a": "X"}, {"a": "x"})],
)
def test_params_match_across_letter_case_and_ways_of_writing_a_number(expected, got):
    assert loose(expected, got)


def test_exact_keeps_types_apart_but_for_whole_floats():
    assert exact(5, 5.0)
    assert not exact(5, "5")
    assert not exact([1], [True])
    assert not exact("Hall", "hall")


def test_a_tolerance_includes_its_edge_without_float_error():
    assert within(0.1)(0.3, 0.4)
    assert not within(0.1)(0.3, 0.41)
    assert not within(5)(1, True)

import numpy as np
import pytest

from fullcount.core.equality import comparison, exact, loose, within
from fullcount.core.errors import InputError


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


@pytest.mark.parametrize(("expected", "got"), [("00123", "123"), ("007", 7), ("1.10", "1.1")])
def test_a_code_is_not_the_number_that_it_looks_like(expected, got):
    assert not loose(expected, got)
    assert not loose(got, expected)


@pytest.mark.parametrize(
    ("how", "expected", "got", "agrees"),
    [
        ("exact", ["a", "b"], ["b", "a"], False),
        ("any_order", ["a", "b"], ["b", "a"], True),
        ("any_order", ["a", "a", "b"], ["a", "b", "b"], False),
        ("any_order", ["a"], ["a", "b"], False),
        ("exact", {"name": "Ada"}, {"name": "Ada", "phone": None}, True),
        ("exact", {"name": "Ada"}, {"name": "Ada", "phone": "5"}, False),
        ({"similarity": 0.75}, "The lid is cracked.", "the lid is broken", True),
        ({"similarity": 0.76}, "The lid is cracked.", "the lid is broken", False),
        ({"similarity": 0.1}, "The lid is cracked.", None, False),
        (lambda a, b: np.bool_(a == b), 1, 1, True),
        ({"function": lambda *_: np.float32(0.5), "at_least": 0.5}, 1, 2, True),
        ({"function": lambda *_: 0.02, "at_least": 0.5}, 1, 2, False),
        ({"function": lambda *_: float("nan"), "at_least": 0}, 1, 2, False),
    ],
)
def test_each_way_to_score_a_field(how, expected, got, agrees):
    assert comparison(how)(expected, got) is agrees


@pytest.mark.parametrize("how", ["exactly", -1, True, {"similarity": 2}, {"at_least": 1}])
def test_what_is_no_way_to_score_is_refused(how):
    with pytest.raises(InputError, match="no way to compare"):
        comparison(how)

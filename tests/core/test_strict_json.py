import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcount.core import strict_json

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=20,
)


@given(VALUES)
def test_any_json_value_reads_back(value):
    assert strict_json.loads(json.dumps(value)) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": NaN}', "NaN"),
        ("1e999", "too large"),
        ('{"a": 1, "a": 2}', "twice"),
        ("[" * 100_000, "nesting limit"),
    ],
)
def test_what_the_standard_forbids_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        strict_json.loads(text)


def test_brackets_inside_strings_are_not_nesting():
    assert strict_json.loads(json.dumps('\\"' + "[" * 500)) == '\\"' + "[" * 500

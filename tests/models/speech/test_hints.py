import pytest

from fullcount.models.speech import hints


@pytest.mark.parametrize(
    ("heard", "wanted"),
    [
        ("We lost the deal to Globecks.", ["Globex"]),
        ("We lost the deal to Glob X.", ["Globex"]),
        ("We lost the deal to Globex.", []),
        ("We lost the deal on Tuesday.", []),
        ("", []),
    ],
)
def test_a_hint_is_given_only_where_something_like_it_was_heard(heard, wanted):
    assert hints.misheard(["Globex", "CEO"], heard) == wanted


@pytest.mark.parametrize(
    ("hinted", "is_kept"),
    [("We lost it to Globex.", True), ("Globex. Globex.", False), ("We lost it to glow.", False)],
)
def test_a_second_hearing_may_respell_the_name_and_no_more(hinted, is_kept):
    assert hints.is_respelling("We lost it to Globecks.", hinted, ["Globex"]) is is_kept

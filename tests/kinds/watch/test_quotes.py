import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcount.core.speech import Final
from fullcount.kinds.watch import quotes


@pytest.mark.parametrize(
    ("quote", "said", "found"),
    [
        ("我们下周发货", "好，我們下周發貨。", "我們下周發貨"),
        ("我們下周發貨", "好，我们下周发货。", "我们下周发货"),
        ("我看着你签", "我看著妳簽。", "我看著妳簽"),
        ("周五 ship 这个", "我們周五ship這個版本", "周五ship這個"),
        ("well i'll SHIP it", "Well, I\u2019ll ship it!", "Well, I\u2019ll ship it"),
    ],
)
def test_a_quote_is_found_in_any_script_or_case_and_given_as_it_was_heard(quote, said, found):
    assert quotes.locate(quote, [Final(said, 0, 1)]).text == found


@pytest.mark.parametrize(
    ("quote", "said"),
    [
        ("I can", "I can't"),
        ("I will ship", "I will not ship"),
        ("5", "5.5"),
        ("我会来", "我不會來"),
    ],
)
def test_words_that_differ_are_no_quote(quote, said):
    assert quotes.locate(quote, [Final(said, 0, 1)]) is None


def test_a_quote_across_pieces_is_timed_within_them():
    pieces = [Final("aaaa bbbbb", 0, 10), Final("ccccc dddd", 20, 30)]
    assert quotes.locate("bbbbb ccccc", pieces) == ("bbbbb ccccc", 5, 25)


def test_sentences_end_at_stops_but_not_at_titles_or_decimals():
    said = "Dr. Lee paid 3.50 today. Did he? 好的。我們走！"
    assert quotes.sentences(said) == ["Dr. Lee paid 3.50 today.", "Did he?", "好的。", "我們走！"]


BITS = ["ship", "it's", "3.5", " ", " ", ". ", ",", "?", "發", "貨", "。", "，", "%", "so on " * 40]


@given(st.lists(st.lists(st.sampled_from(BITS), max_size=12).map("".join), max_size=4))
def test_every_sentence_of_a_window_is_a_valid_quote(texts):
    pieces = [Final(text, at, at + 1) for at, text in enumerate(texts)]
    for sentence in quotes.sentences(quotes.joined(texts)):
        assert quotes.locate(sentence, pieces)

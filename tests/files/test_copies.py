import random

import pytest

from fullcount.files.copies import Copies, HashedText

SIGNATURE = "\n\nKind regards,\nAnna Berg\nNorthwind Ltd\nThis message is for its addressee alone."


def is_near(text, *held):
    copies = Copies()
    for one in held:
        copies.add(HashedText(one), one)
    return any(copies.near(HashedText(text)))


def prose(seed, length):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefgh", k=5)) for _ in range(length))


@pytest.mark.parametrize(
    ("text", "near"),
    [
        ("please switch the lamp on", True),
        ("switch the big lamp on", True),
        ("switch lamp on", True),
        ("switch on the lamp", True),
        ("switch the lamp on sent from my phone", True),
        ("switch the lamp on Sent from Mail for Windows", True),
        (f"Hello all,\nswitch the lamp on{SIGNATURE}", True),
        ("turn the lamp on", False),
        ("lamp on", False),
        ("it is dark so switch the lamp on", False),
    ],
)
def test_what_nearly_copies_a_short_text(text, near):
    assert is_near(text, "Switch the lamp on.") == near


def test_it_may_be_the_held_text_that_has_the_signature():
    assert is_near("My parcel is lost", f"My parcel is lost{SIGNATURE}")


def test_one_word_is_found_above_a_signature_but_not_as_a_sentences_opening():
    assert is_near(f"mute{SIGNATURE}", "mute")
    assert not is_near("Hello, could you tell me where my parcel is", "hello")


def test_a_text_without_spaces_is_found_under_a_signature():
    assert is_near("打开客厅的灯。发自我的手机", "打开客厅的灯")
    assert not is_near("关闭卧室的灯", "打开客厅的灯")


@pytest.mark.parametrize("length", [16, 60, 400])
def test_a_long_text_is_found_edited_cut_or_quoted(length):
    text, others = prose(0, length), [prose(seed, length) for seed in range(1, 50)]
    words = text.split()
    edited = " ".join("other" if at % 9 == 8 else word for at, word in enumerate(words))
    for copy in (edited, " ".join(words[: length * 3 // 4]), f"as I wrote {text}{SIGNATURE}"):
        assert is_near(copy, *others, text)
        assert not is_near(copy, *others)


@pytest.mark.parametrize("length", [30, 120])
def test_a_footer_that_all_texts_have_makes_none_a_copy(length):
    footer = prose(0, length)
    held = [f"{prose(seed, 6)} {footer}" for seed in range(1, 40)]
    assert not is_near(f"{prose(99, 6)} {footer}", *held)
    assert is_near(f"{held[20]}{SIGNATURE}", *held)


def test_a_search_compares_few_texts_however_many_are_alike():
    copies = Copies()
    for number in range(2000):
        copies.add(HashedText(f"cancel order {number}"), number)
    assert len(list(copies.near(HashedText("cancel order")))) < 20

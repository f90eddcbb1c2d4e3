import pytest

from fullcount.core.text import words
from fullcount.language import pack

MOODS = {
    "plain": [
        "open the gate",
        "could you open the gate",
        "is it possible to open the gate",
        "don't forget to open the gate",
        "why don't you open the gate",
        "we're leaving, open the gate",
        "i left the pump on so stop it now",
        "i was wondering if you could open the gate",
        "i need the gate open",
    ],
    "negated": [
        "never open the gate",
        "please dont open the gate",
        "no need to open the gate",
        "i don't want you to open the gate",
        "i told you not to open the gate",
        "could you not open the gate",
    ],
    "unwanted": ["i don't want the sprinklers"],
    "question": [
        "is the gate open",
        "did i open the gate",
        "how do i open the gate",
        "can you tell me if the gate is open",
        "what if i open the gate",
    ],
    "report": [
        "I opened it yesterday",
        "she opened the gate",
        "my neighbour left the gate open",
        "i'll open the gate later",
        "we usually open the gate at six",
    ],
}


@pytest.mark.parametrize(("text", "expected"), [(t, m) for m, ts in MOODS.items() for t in ts])
def test_function_words_give_the_mood_whatever_the_verb(text, expected):
    assert pack.default().grammar.moods.of([word.text for word in words(text)]) == expected

"""A home's answers, in words for someone who has never seen an intent's name."""

import pytest

from fullcount.core.context import Context
from fullcount.kinds.corrections import Correction
from fullcount.kinds.presenter import Pick
from fullcount.serve.versions import Versions


@pytest.fixture
def versions(cli):
    cli("init", "home", "house")
    found = Versions("house", None)
    found.load()
    return found


def test_each_word_has_its_role_and_the_one_that_stopped_a_text_is_marked(versions):
    wanted = [
        {"turn on": "action", "kitchen": "place", "lights": "target"},
        {"lights": "target", "off": "action", "except": None, "hall": "left out"},
        {"add": "action", "oat milk": "item", "to the": None, "shopping list": "target"},
        {"play": "action", "1989": "search", "in the": None, "kitchen": "place"},
        {"set": "action", "desk lamp": "target", "to": None, "40 percent": "value"},
        {"don't": "refused", "turn on": "action", "the": None, "desk lamp": "target"},
        {"turn off": "action", "the": None, "hall light": "target", "at": None, "7": "refused"},
        {"turn on": "action", "the": None, "attic light": "fits nothing"},
        {"turn on": "action", "the": None, "ceiling light": "unclear which"},
        {"zap": "not known", "the": None, "desk lamp": "target"},
    ]
    for roles in wanted:
        text, version = " ".join(roles), versions.current
        taken = version.presenter.taken(text, Context(), version.driver.run(text))
        found = {text[one.start : one.end]: one.role for one in taken}
        assert found == {words: role for words, role in roles.items() if role}


def test_an_answer_is_picked_in_plain_words_and_can_be_taught_as_it_stands(versions):
    wanted = {
        "unlock the back door": [("Unlock", "Back Door (Kitchen)")],
        "lock the front door and close the den blind": [
            ("Lock", "Front Door (Hallway)"), ("Close", "Den Blind"),
        ],
        "play 1989 in the kitchen": [("Play something", "Kitchen Speaker · what to play: 1989")],
        "set a timer for 5 minutes": [("Start a timer", "minutes: 5")],
    }  # fmt: skip
    presenter = versions.current.presenter
    for text, lines in wanted.items():
        picks = presenter.picks(versions.current.driver.run(text).output)
        assert [(one.label, one.said) for one in picks] == lines
        assert presenter.picks(presenter.expected(picks)) == picks
    assert not [label for label in presenter.form().fields if "Hass" in label or "_" in label]


def test_a_corrections_values_are_checked_as_a_commands_are(versions):
    presenter, lamp = versions.current.presenter, {"things": ["light.desk"]}
    for label, values, why in (
        ("Set brightness or colour", {**lamp, "brightness": "500"}, "(Office) takes 0 to 100"),
        ("Set brightness or colour", {**lamp, "brightness": "abc"}, "a number from 0 to 100"),
        ("Start a timer", {"minutes": "-5"}, '"minutes" must be a number from 0'),
        ("Announce", {}, "“Announce” needs message"),
    ):
        trial = versions.correct([Correction("zorble", presenter.expected([Pick(label, values)]))])
        assert why in presenter.reworded(trial.reasons[0])
    title = Pick("Play something", {"things": ["media_player.kitchen"], "search_query": "1989"})
    assert presenter.expected([title])["calls"][0]["slots"] == {"search_query": "1989"}


def test_things_are_alike_only_if_no_name_kind_or_room_singles_one_out(versions):
    things = [
        ("light.a", "Desk Lamp", "den"), ("light.b", "desk-lamp", "den"),
        ("light.c", "Desk Lamp", "hall"), ("switch.d", "Desk Lamp", "den"),
        ("fan.e", "Tower", "den"), ("fan.f", "Tower", None),
        ("cover.g", "Blind", "den", "left blind"), ("cover.h", "Blind", "den", "right blind"),
        ("lock.i", "Door 1", "den"), ("lock.j", "Door 2", "den"),
    ]  # fmt: skip
    versions.set_home({
        "areas": [{"id": one, "name": one} for one in ("den", "hall")],
        "entities": [{"id": i, "name": n, "area": a, "aliases": more} for i, n, a, *more in things],
    })  # fmt: skip
    alike = versions.current.presenter.house()["alike"]
    assert [[one["id"] for one in group] for group in alike] == [
        ["light.a", "light.b"], ["fan.e", "fan.f"],
    ]  # fmt: skip

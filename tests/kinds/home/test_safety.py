"""Near misses that must change nothing, and commands that must reach just the right door."""

import pytest


def last(home, *texts, **context):
    *_, outcome = [home(text, conversation="c", **context) for text in texts]
    return [(call["intent"], *call["targets"]) for call in outcome.output["calls"]]


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("en", ["open the den blind", "and the back door"]),
        ("en", ["open the den blind and the back"]),
        ("en", ["turn off the back door lock"]),
        ("en", ["the oven's on its last legs"]),
        ("en", ["lights off in bedrooms one and two"]),
        ("de", ["schalte den Oven aus", "und die Back Door"]),
        ("en", ["set the thermostat to 70 fahrenheit"]),
        ("de", ["Back Door auf?"]),
        ("de", ["Back Door offen"]),
        ("es", ["apaga el Oven", "y la Front Door"]),
    ],
)
def test_nothing_is_changed(home, lang, texts):
    assert [call for call in last(home, *texts, lang=lang) if call[0] != "HassGetState"] == []


@pytest.mark.parametrize(
    ("texts", "calls"),
    [
        (["unlock the back door", "lock it"], [("HassTurnOn", "lock.back_door")]),
        (["unlock the back door", "and the front door"], [("HassTurnOff", "lock.front_door")]),
        (["open the garage"], [("HassTurnOn", "cover.garage")]),
        (["is the garage door shut"], [("HassGetState", "cover.garage")]),
    ],
)
def test_the_right_door_is_reached(home, texts, calls):
    assert last(home, *texts) == calls


def test_the_verb_is_no_part_of_a_name_and_a_room_is_not_its_door(home):
    home.set_home({
        "areas": [{"id": "lounge", "name": "Lounge"}],
        "entities": [
            {"id": "lock.a", "name": "Back Door Lock"},
            {"id": "lock.b", "name": "Garage Side Door"},
            {"id": "cover.g", "name": "Garage Door", "device_class": "garage"},
            {"id": "cover.p", "name": "Patio Door", "device_class": "door", "area": "lounge"},
        ],
    })  # fmt: skip
    locked = {target for _, *targets in last(home, "lock all the doors") for target in targets}
    assert locked == {"lock.a", "lock.b"}
    for text in ("open the lounge", "unlock the garage door"):
        assert home(text).output["calls"] == []


def test_an_ordinal_never_moves_on_to_another_door(home, written):
    assert home("unlock the door", conversation="c").output["reply"].startswith("Which one: Back")
    written["entities"] = [one for one in written["entities"] if one["id"] != "lock.back_door"]
    home.set_home(written)
    assert last(home, "the first one") == []

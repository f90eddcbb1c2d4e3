"""Near misses that must change nothing, and commands that must reach just the right door."""

import pytest


def last(home, *texts, **context):
    *_, outcome = [home(text, conversation="c", **context) for text in texts]
    calls = outcome.output.get("pending") or outcome.output["calls"]
    return [(call["intent"], *call["targets"]) for call in calls]


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("en", ["open the den blind", "and the back door"]),
        ("en", ["open the den blind and the back"]),
        ("en", ["turn off the back door lock"]),
        ("en", ["I want to hear a joke"]),
        ("en", ["turn on the floor lamp, wrong one"]),
        ("en", ["the oven's on its last legs"]),
        ("en", ["lights off in bedrooms one and two"]),
        ("de", ["schalte den Oven aus", "und die Back Door"]),
        ("en", ["set the thermostat to 70 degrees"]),
        ("de", ["Läuft der Oven noch"]),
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
        assert home(text).output["declined"] not in (None, "confirm")


def test_an_ordinal_never_moves_on_to_another_door(home, written):
    assert home("unlock the door", conversation="c").output["reply"].startswith("Which one: Back")
    written["entities"] = [one for one in written["entities"] if one["id"] != "lock.back_door"]
    home.set_home(written)
    assert last(home, "the first one") == []


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("my glasses are steaming up turn on the extractor", [("HassTurnOn", "fan.extractor")]),
        ("the desk lamp is flickering switch it off", [("HassTurnOff", "light.desk")]),
        ("turn off the desk lamp my boss is calling", [("HassTurnOff", "light.desk")]),
        ("desk lamp on floor lamp off",
         [("HassTurnOn", "light.desk"), ("HassTurnOff", "light.floor_lamp")]),
        ("turn on the desk lamp and set a timer for two minutes",
         [("HassTurnOn", "light.desk"), ("HassStartTimer",)]),
        ("lock the back door back up", [("HassTurnOn", "lock.back_door")]),
    ],
)  # fmt: skip
def test_a_remark_or_a_second_command_needs_no_comma(home, text, calls):
    assert last(home, text) == calls


@pytest.mark.parametrize(
    "text",
    [
        "the kids turn the desk lamp on",
        "I bet the kids turn the desk lamp on",
        "there's no point turning the desk lamp on",
        "I'm tempted to turn on the desk lamp",
        "assuming he's home turn on the desk lamp",
        "the moment he's home turn on the desk lamp",
        "the aga is roaring turn it down",
        "the plumber is here unlock the back door",
        "turn everything off the printer can stay",
        "lock up after the last guest has gone",
        "set a timer for ten minutes and then turn off the oven",
    ],
)
def test_what_may_belong_to_a_remark_is_not_done(home, text):
    assert last(home, text) == []


def test_a_question_mark_makes_a_question_of_a_templates_order(home):
    assert last(home, "Back Door zu?", lang="de") == [("HassGetState", "lock.back_door")]


def test_the_answer_to_which_one_completes_a_command_that_named_nothing(home):
    assert last(home, "turn it off", "the desk lamp") == [("HassTurnOff", "light.desk")]
    assert last(home, "open it", "all of them") == []


def test_a_refusal_names_an_area_or_a_language_that_is_not_known(home):
    assert 'no area "attic"' in home("lights off in here", area="attic").reason
    assert 'language "xx"' in home("lights off", lang="xx").reason

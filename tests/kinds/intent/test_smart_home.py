"""The shipped example's fast stage, on the real default encoder."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.features import ROOT

import fullcount

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def loaded():
    return fullcount.load(ROOT / "examples" / "smart-home", model="none")


@pytest.fixture
def home(loaded):
    devices = loaded.devices
    yield loaded
    loaded.set_devices(devices)


@pytest.mark.parametrize(
    "text", ["is the garage unlocked", "never unlock the garage", "I unlocked it yesterday"]
)
def test_talking_about_an_action_never_causes_it(home, text):
    assert home(text).intent in ("device.query_state", "chat")


@pytest.mark.parametrize("text", ["the alarm bells of history", "play it safe", "", "?!"])
def test_near_misses_get_the_catch_all(home, text):
    assert home(text).intent == "chat"


def commands(outcome):
    return [(c["intent"], c["params"].get("device")) for c in outcome.output["commands"]]


def test_a_second_value_is_a_correction_unless_and_makes_it_a_second_command(home):
    assert (
        home("timer for twelve minutes, sorry, twenty minutes").output["declined"]["reason"]
        == "correction"
    )
    both = home("set a timer for five minutes and a timer for ten minutes").output["commands"]
    assert [one["params"]["duration_s"] for one in both] == [300, 600]


def test_a_negation_in_one_example_is_not_harmless_before_other_words(home):
    assert home("don't wake me up at 5 am").output["declined"]["reason"] == "negated"
    assert home("don't let me sleep past eight").params == {"time": "08:00"}


def test_a_condition_beside_a_sensitive_action_is_never_harmless(home):
    outcome = home("as soon as the match ends my hands are full could you unlock the rear door")
    assert outcome.output["declined"]["reason"] == "condition"


def test_two_commands_are_both_given_and_the_first_leads(home):
    outcome = home("hall lamp off and bolt the back door")
    assert commands(outcome) == [("device.off", "Hall Lamp"), ("device.lock", "Back Door")]
    assert (outcome.intent, outcome.params["device"]) == ("device.off", "Hall Lamp")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "lock the front door and unlock the back door",
            [("device.lock", "Front Door"), ("device.unlock", "Back Door")],
        ),
        (
            "unlock the back door and lock the front door",
            [("device.unlock", "Back Door"), ("device.lock", "Front Door")],
        ),
        (
            "lock the front and back doors",
            [("device.lock", "Front Door"), ("device.lock", "Back Door")],
        ),
        (
            "turn off the kitchen and hall lights",
            [("device.off", "Kitchen Spotlights"), ("device.off", "Hall Lamp")],
        ),
        (
            "what's the weather and turn off the kettle",
            [("weather.current", None), ("device.off", "Kettle")],
        ),
        (
            "is the front door locked and turn off the kettle",
            [("device.query_state", "Front Door"), ("device.off", "Kettle")],
        ),
    ],
)
def test_each_command_keeps_its_own_verb_and_thing(home, text, expected):
    assert commands(home(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "turn off all the lights except the kitchen",
        "turn off everything but the kettle",
        "unlock the front door, actually never mind",
        "turn on the kitchen light, no, the bedroom light",
        "unlock the front door in an hour",
        "turn on the kettle at 7 am",
        "remind me to lock the front door",
        "the kitchen light is on",
        "unlock the kitchen window",
        "unlock the side door",
        "unlock the car",
    ],
)
def test_what_cannot_be_done_as_asked_is_refused(home, text):
    outcome = home(text)
    assert (outcome.intent, outcome.params) == ("chat", {})
    assert "commands" not in outcome.output


@pytest.mark.parametrize(
    ("text", "params", "extra"),
    [
        ("shift the 6 pm alarm to 7", {"time": "19:00"}, {"replaces": {"time": "18:00"}}),
        ("start another timer for an hour and a quarter", {"duration_s": 4500}, {}),
    ],
)
def test_an_old_value_or_an_ordinal_is_not_taken_for_the_new_value(home, text, params, extra):
    output = home(text).output
    assert output == {"intent": output["intent"], "params": params, **extra}


def test_a_reason_may_come_before_the_request(home):
    assert home("I just got home, turn on the hall lamp").intent == "device.on"


@pytest.mark.parametrize("text", ["turn the heating up by two degrees", "make it 3 degrees warmer"])
def test_a_change_is_not_taken_for_a_setting(home, text):
    assert "value" not in home(text).params


def test_a_new_devices_kind_and_room_may_be_synonyms(home):
    home.set_devices([fullcount.Device("Lava Lamp", "lamp", "Lounge")])
    assert home("turn on the living room light").params["device"] == "Lava Lamp"


def test_one_verb_serves_two_devices(home):
    outcome = home("turn off the kettle and the printer")
    assert commands(outcome) == [("device.off", "Kettle"), ("device.off", "Printer")]


def test_a_part_that_is_not_understood_is_listed_too(home):
    outcome = home("turn on the kettle and order a pizza")
    assert commands(outcome) == [("device.on", "Kettle"), ("chat", None)]


def test_a_negation_covers_the_commands_after_it(home):
    output = home("don't lock the door and turn off the lamp").output
    assert (output["intent"], output["declined"]["reason"]) == ("chat", "negated")
    assert "commands" not in output


@pytest.mark.parametrize(
    ("text", "params"),
    [
        ("desk two lamp on", {"device": "Desk 2 Lamp"}),
        ("turn on desk to lamp", {"device": "Desk 2 Lamp"}),
        ("turn on the desk lamp", {"device": "Desk Lamp"}),
        ("set desk 2 lamp to forty percent", {"device": "Desk 2 Lamp", "value": 40}),
        ("turn on the kitchin lite", {"location": "kitchen", "entity": "light"}),
        ("Switch off the BED ROOM lights!", {"location": "bedroom", "entity": "light"}),
        ("turn on the kettle", {"entity": "outlet"}),
        ("set the lounge lights to half", {"location": "living room", "value": 50}),
        ("set the ac to fan mode", {"entity": "air_conditioner", "value": "fan"}),
        ("play some bossa nova", {"genre": "bossa nova"}),
        ("set a timer for an hour and a half", {"duration_s": 5400}),
        ("wake me at quarter to seven", {"time": "06:45"}),
    ],
)
def test_params_come_from_the_catalog_numbers_and_the_tagger(home, text, params):
    assert params.items() <= home(text).params.items()


def test_devices_change_while_running(home):
    home.set_devices([fullcount.Device("Weather Globe", "light", "nursery", ["orb"])])
    outcome = home("turn on the weather globe")
    assert outcome.output == {
        "intent": "device.on",
        "params": {"entity": "light", "location": "nursery", "device": "Weather Globe"},
        "target": {"scope": "named", "things": ["Weather Globe"]},
    }
    assert home("turn on the kettle").intent == "chat"


def test_devices_with_one_name_are_refused(home):
    with pytest.raises(fullcount.FullcountError, match="two devices"):
        home.set_devices([fullcount.Device("Lamp"), fullcount.Device("lamp")])


def test_threads_and_async_calls_agree_with_single_calls(home):
    texts = ["put on some jazz", "how muggy is it outdoors", "lock up", "bedroom fan off"] * 3
    alone = [home(text).output for text in texts]
    with ThreadPoolExecutor(4) as pool:
        assert [outcome.output for outcome in pool.map(home, texts)] == alone
    assert asyncio.run(home.acall(texts[0])).output == alone[0]


def test_a_text_past_the_limit_fails_with_the_limits_name(home):
    outcome = home("on " * 40_000)
    assert (outcome.status, outcome.output) == ("failed", None)
    assert "text limit" in outcome.reason


def test_no_case_nearly_copies_an_example(evaluate):
    done = evaluate(ROOT / "examples" / "smart-home", "--models", "none", "--no-latency-gate")
    assert (done.code, done.first["leaked"]) == (0, 0)

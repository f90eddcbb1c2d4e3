"""A sentence for each rule of the reader, on the shipped example with no language model."""

import pytest
from support.features import ROOT

import fullcount

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def home():
    return fullcount.load(ROOT / "examples" / "smart-home", model="none")


def done(outcome):
    """Each command in a few words: its intent, its narrowest target, and its value."""

    def brief(intent, params):
        target = params.get("device") or params.get("entity")
        values = (v for name, v in params.items() if name not in ("device", "entity", "location"))
        return " ".join(map(str, filter(None, (intent.rpartition(".")[2], target, *values))))

    commands = outcome.output.get("commands", [outcome.output])
    return "; ".join(brief(one["intent"], one["params"]) for one in commands)


DONE = {
    "slow the fan": "set_fan_speed fan",
    "open up the front door": "unlock Front Door",
    "some light please": "on light",
    "put the bolt on": "lock lock",
    "power up the lamp": "on light",
    "light the hall": "on Hall Lamp",
    "set the ac's fan to high": "set_fan_speed air_conditioner high",
    "set the front door to locked": "lock Front Door",
    "would you mind unlocking the back door": "unlock Back Door",
    "let's have the tv on": "on Living Room TV",
    "garage door lock it": "lock Garage Door",
    "turn off, the kettle": "off Kettle",
    "turn the lamp. in the hall off.": "off Hall Lamp",
    "turn the light back on": "on light",
    "turn on the lamp on the balcony": "on light",
    "turn on the master bedroom ac": "on Bedroom AC",
    "turn on the tv": "on Living Room TV",
    "pause that for me": "pause",
    "skip this one": "next",
    "nudge it up": "volume_up",
    "that's too loud": "volume_down",
    "play some tunes": "play_genre",
    "play some old school jazz": "play_genre jazz",
    "cancel the ten minute timer": "stop_alarm",
    "cancel my morning alarm": "stop_alarm",
    # With a remark.
    "i'm done with the kettle, turn it off": "off Kettle",
    "the baby's asleep turn off the tv": "off Living Room TV",
    "it is dark in the hall, switch the lamp on": "on Hall Lamp",
    "I burned the toast, turn on the extractor": "on Extractor Fan",
    "the soup needs a while, set a timer for 20 minutes": "set_timer 1200",
    "not the kettle or the printer, turn on the coffee machine": "on Coffee Machine",
    # With values.
    "set the desk lamp 2 percent": "set_level Desk Lamp 2",
    "slow the ceiling fan down to low": "set_fan_speed Ceiling Fan low",
    "change the ac from 20 to 22": "set_temperature air_conditioner 22",
    "bring the desk lamp up to 90 from 50": "set_level Desk Lamp 90",
    "set the ac to a warm 20": "set_temperature air_conditioner 20",
    "set the ac to dry, not cool": "set_mode air_conditioner dry",
    "put the bedroom ac on cool, that would be great": "set_mode Bedroom AC cool",
    "tell me when ten minutes are up": "set_timer 600",
    # Several at once.
    "fan off lock the door": "off fan; lock lock",
    "turn off the lights in the hall and the kitchen": "off Hall Lamp; off Kitchen Spotlights",
    "turn off the bedroom lamp and fan": "off Bedside Lamp; off Ceiling Fan",
    "turn the kettle on and the printer off": "on Kettle; off Printer",
    "turn on the kettle, the printer and the floor lamp": "on Kettle; on Printer; on Floor Lamp",
}

NOT_DONE = [
    "the kettle",
    "turn on the door",
    "pick up the lamp",
    "turn on the baby's lamp",
    "turn off the desk lamps",
    "turn off the lights in the",
    "turn off, lock the front door",
    "the fan's on",
    "door locked",
    "thanks for unlocking the back door",
    "unlocking the garage scares me",
    "the front door, unlocked again",
    "unlocking the front door is dangerous",
    "dinner is served",
    "play nice",
    "start it up",
    "pause that film",
    "i locked the door and put the lamp on",
    "the oven is hot, turn it off",
    "the caravan kettle is boiling, turn it off",
    "is the attic lamp on",
    "set the ac to 18, make it 19",
    "turn off the kettle, cancel",
    "set the ac to 22 from 6",
    "dim the desk lamp by half",
    "play some polka tomorrow",
    "turn on the kettle every day",
    "turn on the kettle for a while",
    "go a little louder for ten minutes",
    "give it five minutes, then stop the fan",
    "unlock the front door when he comes i'm ready",
    "turn the tv off it's giving me a headache if the taxi comes",
]

# Params cannot leave a thing out of a group, and the catalog need not list the others.
EXCEPTIONS = [
    "turn off all the lights except the hall",
    "except the hall, turn off all the lights",
    "turn off the lights everywhere but the hall",
    "turn off all the lights, but the hall",
    "turn off all the lights and not the hall",
    "turn off every lamp bar the desk lamp",
    "turn off all the lights but the hall and the kitchen lights",
    "turn off all the lights but the hall and lock the front door",
    "turn off the lights except for the hall lamp, the desk lamp and the floor lamp",
    "unlock all the doors except the front door and the back door",
    "turn on half the lights",
    "turn off a third of the lamps",
]


@pytest.mark.parametrize("text", DONE)
def test_a_construction_is_done(home, text):
    assert done(home(text)) == DONE[text]


@pytest.mark.parametrize("text", NOT_DONE)
def test_what_is_no_plain_order_for_a_known_thing_is_not_done(home, text):
    assert done(home(text)) == "chat"


@pytest.mark.parametrize("text", EXCEPTIONS)
def test_an_exception_is_declined_whole(home, text):
    outcome = home(text)
    assert (done(outcome), "declined" in outcome.output) == ("chat", True)


def test_to_turn_the_volume_off_is_not_to_turn_the_thing_off(home):
    assert home("turn the tv volume off").intent != "device.off"

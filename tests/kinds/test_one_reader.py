"""A home and an intent feature tag, cut and resolve a text in the same way."""

import json
from pathlib import Path

import pytest

import fullcount

WORKSHOP = Path(__file__).parent / "intent" / "workshop"
DOMAINS = {"light": "light", "machine": "switch", "fan": "fan", "gate": "lock"}


@pytest.fixture(scope="module")
def shop():
    return fullcount.load(WORKSHOP)


@pytest.fixture
def reached(shop):
    """The names of the things that a home with the workshop's devices changes for a text."""
    ids = {f"{DOMAINS[one.kind]}.d{n}": one for n, one in enumerate(shop.devices)}
    rooms = {one.room: one.room.replace(" ", "_") for one in shop.devices}
    home = {
        "areas": [{"id": id_, "name": name} for name, id_ in rooms.items()],
        "entities": [
            {"id": id_, "name": one.name, "area": rooms[one.room]} for id_, one in ids.items()
        ],
    }
    Path("house").mkdir()
    Path("house/feature.toml").write_text('kind = "home"\nlanguage = "en"\nmodel = "none"\n')
    Path("house/home.json").write_text(json.dumps(home))
    feature = fullcount.load("house")
    return lambda text: [ids[t].name for c in feature(text).output["calls"] for t in c["targets"]]


def things(outcome):
    commands = outcome.output.get("commands", [outcome.output])
    return [name for one in commands for name in one.get("target", {}).get("things", ())]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("turn on the bench light", ["Bench Lamp"]),
        ("turn off the extractor", ["Dust Extractor"]),
        ("turn on the projecter", ["Projector"]),
        ("turn on the workshop and warehouse lights", ["Bench Lamp", "Bay Floodlight"]),
        ("turn off the light and the fan in the workshop", ["Bench Lamp", "Dust Extractor"]),
        ("turn on the lathe and turn off the conveyor", ["Lathe", "Conveyor"]),
        ("not the lathe, turn off the conveyor", ["Conveyor"]),
        ("don't turn off the lathe, turn off the conveyor", ["Conveyor"]),
        ("turn on the lathe instead of the conveyor", ["Lathe"]),
        ("turn on the light in the attic", []),
        ("turn on the lathe and the forklift", []),
        ("turn off the conveyor, not the lathe, no", []),
    ],
)
def test_both_kinds_reach_the_same_things(shop, reached, text, names):
    assert (things(shop(text)), reached(text)) == (names, names)


@pytest.mark.parametrize("opener", ["except", "apart from", "but not"])
def test_both_kinds_read_an_exception_though_only_a_home_can_carry_it_out(shop, reached, opener):
    text = f"turn off all the lights {opener} the workshop"
    assert reached(text) == ["Bay Floodlight"]
    declined = {"reason": "exception", "words": f"{opener} the workshop", "intent": "halt"}
    assert shop(text).output["declined"] == declined

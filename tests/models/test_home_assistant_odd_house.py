"""Reading, from the real Home Assistant, a house with groups, dead things and bad names."""

import json
from pathlib import Path

import pytest
from support.house import real_odd_house

from fullcount.core import limits
from fullcount.models import home_assistant, progress

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def _started():
    with real_odd_house() as started:
        yield started


@pytest.fixture
def house(_started, monkeypatch):
    monkeypatch.setenv("HASS_TOKEN", _started.token)
    progress.warn_once.cache_clear()
    return _started


@pytest.fixture
def after(house):
    """The snapshot of a house that is being followed, once one more thing is done in it."""
    address = home_assistant.Address.of(house.url)
    with home_assistant.connected(address, house.token) as connection:
        connection.subscribe()
        followed = connection.house()

        def do(*what):
            house.do(*what)
            while event := connection.next_event(0.2):
                followed.take(event["data"])
            return followed.snapshot()

        yield do


def read(house):
    return home_assistant.read(house.url).snapshot()


def attributes(home):
    return {entity["id"]: entity["attributes"] for entity in home["entities"]}


def test_groups_and_scenes_list_their_members_and_those_of_hidden_groups_in_them(house):
    members = {
        id_: has["entity_id"] for id_, has in attributes(read(house)).items() if "entity_id" in has
    }
    assert members == {
        "light.cosy": ["light.reading", "light.globe"],
        "light.party": ["light.cosy", "light.pendant", "light.larder"],
        "light.night": ["light.sconce", "light.nursery"],
        "lock.outer": ["lock.front", "lock.back"],
        "cover.south": ["cover.roller", "cover.garage"],
        "cover.north": ["cover.drape", "cover.inner", "cover.gate"],
        "scene.film": ["light.chandelier"],
        "scene.welcome": ["light.sconce", "lock.front"],
    }


def test_members_are_followed_however_a_group_lists_them(after):
    def members(*state):
        return attributes(after("set_state", "light.bedside", *state))["light.bedside"].get(
            "entity_id"
        )

    assert members("on", {"group_entities": ["light.globe"]}) == ["light.globe"]
    assert members("unavailable", {}) == ["light.globe"]
    # As a threshold or trend helper names what it watches.
    assert members("on", {"entity_id": "sensor.probe"}) is None
    looped = {"entity_id": ["cover.north", "cover.inner", "cover.garage"]}
    home = after("set_state", "cover.inner", "open", looped)
    assert attributes(home)["cover.north"]["entity_id"] == [
        "cover.drape",
        "cover.inner",
        "cover.garage",
    ]
    after("put", {"cover.gate": "open", "light.bedside": "off"})


def test_ranges_units_and_the_time_zone_are_read(house):
    house.do("configure", {"time_zone": "Europe/Kyiv"})
    home = read(house)
    has = attributes(home)
    pump, mister = has["climate.pump"], has["humidifier.mister"]
    assert (pump["target_temp_low"], pump["target_temp_high"], pump["temperature_unit"]) == (
        18,
        24,
        "°C",
    )
    assert (mister["min_humidity"], mister["max_humidity"]) == (30, 70)
    assert (has["climate.radiator"]["hvac_action"], home["time_zone"]) == ("heating", "Europe/Kyiv")


def test_a_sensors_precision_is_the_users_or_else_the_suggested_one_and_lasts(house, request):
    assert attributes(read(house))["sensor.probe"]["display_precision"] == 1
    house.do(
        "set_options", "sensor.probe", {"display_precision": 0, "suggested_display_precision": 1}
    )
    home = request.getfixturevalue("after")("put", {"sensor.probe": "7.25"})
    (probe,) = (entity for entity in home["entities"] if entity["id"] == "sensor.probe")
    assert (probe["state"], probe["attributes"]["display_precision"]) == ("7.25", 0)


def test_a_lock_needs_a_code_unless_home_assistant_has_one_for_it(house):
    house.do("set_state", "lock.back", "locked", {"code_format": r"\d{4}"})
    assert attributes(read(house))["lock.back"]["code_format"] == r"\d{4}"
    house.do("set_options", "lock.back", {"default_code": "7391"})
    house.do("set_state", "lock.back", "locked", {"code_format": r"\d{4}"})
    home = read(house)
    assert ("code_format" in attributes(home)["lock.back"], "7391" in str(home)) == (False, False)
    house.do("put", {"lock.back": "locked"})


def test_announcers_are_the_satellites_that_can_announce_now(after):
    assert after("put", {})["announcers"] == ["den", None]
    assert after("put", {"assist_satellite.den": "unavailable"})["announcers"] == [None]
    assert after("put", {"assist_satellite.den": "idle"})["announcers"] == ["den", None]


def test_init_lists_what_only_an_administrator_can_see(house, cli, monkeypatch):
    assert "left out: light.yaml\n" in cli("init", "home", "plain", "--from", house.url).err
    monkeypatch.setenv("HASS_TOKEN", house.admin_token)
    assert "unique id" not in cli("init", "home", "admin", "--from", house.url).err
    written = {name: Path(name, "home.json").read_text() for name in ("plain", "admin")}
    assert [name for name, text in written.items() if "light.yaml" in text] == ["admin"]


def test_starter_cases_ask_only_what_a_thing_can_do(house, cli):
    cli("init", "home", "mine", "--from", house.url)
    cases = map(json.loads, Path("mine/cases.jsonl").read_text().splitlines())
    asked = {case["text"]: call["targets"] for case in cases for call in case["expected"]["calls"]}
    assert asked["turn off all the lights in the Kitchen"] == ["light.counter", "light.pendant"]
    assert {"switch the Television off", "switch the AC off", "lock the Front Door"} <= asked.keys()
    for name in ("Larder", "Cellar", "Party", "South", "Wireless", "Heat Pump", "on the AC"):
        assert not [text for text in asked if name in text]


def test_a_house_too_big_for_the_file_is_cut_and_init_says_so(house, cli, monkeypatch):
    monkeypatch.setattr(limits, "SETTINGS", limits.Limit("settings file", 4_000, "bytes"))
    assert "on, are left out: home.json" in cli("init", "home", "mine", "--from", house.url).err
    assert 3_500 < Path("mine/home.json").stat().st_size <= 4_000
    assert cli("ask", "mine", "close the roller blind").code == 0


def test_what_no_home_could_hold_is_left_out_and_named_once(house, cli, caplog):
    """Last, since it leaves the house spoilt."""
    long = "x" * 201
    house.do("rename", "light.reading", long)
    house.do("alias", "light.sconce", long)
    house.do("alias", "light.sconce", "wall light")
    house.do("set_state", "switch.kettle", "on", {"friendly_name": " ", "device_class": 3})
    house.do("set_state", "fan.tower", "on", {"mode": [[["deep"]]], "percentage": 33})
    house.do("add_place", "area", "Porch", [" ", "stoop"])
    house.do("add_place", "area", "", [])
    house.do("add_place", "floor", long, ["loft"])
    read(house)
    home = read(house)
    names = {
        e["id"]: [e["name"], *e["aliases"]]
        for k in ("floors", "areas", "entities")
        for e in home[k]
    }
    spoilt = ("light.reading", "light.sconce", "switch.kettle", "porch", long)
    assert [names[id_] for id_ in spoilt] == [
        ["reading"], ["Sconce", "wall light"], ["kettle"], ["Porch", "stoop"], ["loft"],
    ]  # fmt: skip
    assert attributes(home)["fan.tower"] == {"percentage": 33}
    for named in ("light.reading", "light.sconce", "kettle has a name", "area porch", "floor xxx"):
        assert caplog.text.count(named) == 1, named
    assert cli("init", "home", "mine", "--from", house.url).code == 0
    assert '"light.sconce"' in cli("ask", "mine", "turn on the wall light").out

"""Reading a house from the real Home Assistant."""

import pytest
from support.house import free_port
from support.servers import serving

from fullcount.core.errors import InputError, OutageError
from fullcount.models import home_assistant


@pytest.mark.real
@pytest.mark.parametrize("who", ["token", "admin_token"])
def test_only_what_is_exposed_is_read_whoever_asks(house, monkeypatch, who):
    monkeypatch.setenv("HASS_TOKEN", getattr(house, who))
    house.do("call", "light.den", "turn_on", {"brightness": 102})
    home = home_assistant.read(f"{house.url}/lovelace/0").snapshot()
    entities = {entity["id"]: entity for entity in home["entities"]}
    assert entities.keys() == house.do("states").keys() - {"light.hidden"}
    den = entities["light.den"]
    assert (den["name"], den["aliases"], den["area"]) == ("Paper Lantern", ["big lamp"], "den")
    assert (den["state"], den["attributes"]["brightness"]) == ("on", 102)
    kitchen = {"id": "kitchen", "name": "Kitchen", "aliases": ["galley"], "floor": "downstairs"}
    assert kitchen in home["areas"]
    assert [floor["name"] for floor in home["floors"]] == ["Downstairs", "Upstairs"]


@pytest.mark.real
def test_a_wrong_token_is_told_from_a_wrong_address_and_never_shown(house, monkeypatch):
    monkeypatch.setenv("HASS_TOKEN", "not-the-secret")
    with pytest.raises(InputError, match="refused the token in HASS_TOKEN") as raised:
        home_assistant.read(house.url)
    assert "not-the-secret" not in str(raised.value)
    with pytest.raises(OutageError, match="cannot reach Home Assistant at"):
        home_assistant.read(f"http://127.0.0.1:{free_port()}")
    with serving(monkeypatch) as other, pytest.raises(OutageError, match="not as Home Assistant"):
        home_assistant.read(other.url)


@pytest.mark.parametrize(
    "url", ["homeassistant.local:8123", "http://", "http://a:b@h", "http://h:x"]
)
def test_an_address_that_is_none_is_refused_before_the_token_is_asked_for(url):
    with pytest.raises(InputError, match="must look like"):
        home_assistant.read(url)

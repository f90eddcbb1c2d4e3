"""The link to Home Assistant on a bad day. test_house.py has it against the real one."""

import json
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from support.house import free_port
from websockets.sync.server import serve as serve_websocket

from fullcount.core.errors import InputError, OutageError
from fullcount.models import home_assistant
from fullcount.models.house_contents import Fetcher
from fullcount.serve.house_link import HouseLink

LAMP, LOCK = ({"id": id_, "name": "It", "state": "on"} for id_ in ("light.a", "lock.a"))


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("HASS_TOKEN", "revoked")


def followed(monkeypatch, attempts, set_home=lambda _: None):
    """Each attempt is an error, or the entities that are read before the link drops. Gives the
    link's state after each reading, and the pauses between attempts."""
    link, left, states, pauses = HouseLink("http://house", set_home), list(attempts), [], []

    def drop(_):
        states.append(link.state)
        raise OutageError("dropped")

    @contextmanager
    def connected(*_):
        if isinstance(found := left.pop(0), Exception):
            raise found
        house = SimpleNamespace(
            entities={one["id"]: one for one in found}, snapshot=lambda: {"entities": found}
        )
        yield SimpleNamespace(
            subscribe=lambda: None, house=lambda: house, next_event=drop, fetcher=Fetcher(print)
        )

    monkeypatch.setattr(home_assistant, "connected", connected)
    stopping = SimpleNamespace(is_set=lambda: len(pauses) == len(attempts), wait=pauses.append)
    link.follow(stopping, {"entities": []})
    return states, pauses


def test_an_outage_is_tried_again_in_seconds_and_a_refused_token_in_ever_more_minutes(monkeypatch):
    down, refused = OutageError("down"), InputError("refused")
    _, pauses = followed(monkeypatch, [down, ValueError(), refused, refused, [LAMP], down])
    assert pauses == [0.5, 1, 600, 1200, 0.5, 1]


@pytest.mark.parametrize("error", [InputError("bad name"), KeyError("name"), RecursionError()])
def test_a_house_that_the_feature_refuses_ends_nothing_and_keeps_nothing_unexposed(
    monkeypatch, error
):
    served, bad = [], {"id": "light.bad", "name": ""}

    def set_home(home):
        if any(one["id"] == "light.bad" for one in home["entities"]):
            raise error
        served.append([(one["id"], one["state"]) for one in home["entities"]])

    states, pauses = followed(monkeypatch, [[bad], [LAMP, LOCK], [LAMP, bad], [LOCK]], set_home)
    assert (states, max(pauses)) == (["unreadable", "up", "unreadable", "up"], 0.5)
    assert served[4] == [("light.a", None)]
    assert served[6] == [("lock.a", "on")]


@pytest.mark.real
def test_health_the_metrics_and_the_page_show_a_link_that_is_down_or_refused(
    cli, serve, browser, eventually
):
    cli("init", "home", "house")
    port, tokens = free_port(), []
    served = serve("house", "--home-assistant", f"http://127.0.0.1:{port}")
    health = served.ask("GET", "/health").json
    assert (health["status"], health["home_assistant"]) == ("ready", "down")
    assert served.metric('fullcount_home_assistant{state="down"}') == 1
    tab = browser.new_page()
    tab.goto(served.url)
    tab.get_by_text("cannot reach Home Assistant").wait_for()
    tab.get_by_role("link", name="The house").click()
    tab.get_by_role("heading", name="The link to Home Assistant down").wait_for()
    assert "not known" in tab.get_by_role("region", name="Unavailable").inner_text()

    def refuse(client):
        client.send('{"type": "auth_required", "ha_version": "2026.12.2"}')
        tokens.append(json.loads(client.recv())["access_token"])
        client.send('{"type": "auth_invalid"}')

    with serve_websocket(refuse, "127.0.0.1", port) as house:
        threading.Thread(target=house.serve_forever, daemon=True).start()
        eventually(lambda: served.ask("GET", "/health").json["home_assistant"] == "refused")
        tab.get_by_text("trying again in 10 minutes").wait_for()
    states = ("down", "refused", "up")
    assert [served.metric(f'fullcount_home_assistant{{state="{s}"}}') for s in states] == [0, 1, 0]
    assert (tokens, "revoked" in served.log + tab.content()) == (["revoked"], False)
    assert served.call("turn on the desk lamp").json["output"]["calls"]


def test_what_is_not_fetched_in_time_is_dropped_and_asked_for_again(monkeypatch):
    now, sent = [0.0], []
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    fetcher = Fetcher(lambda *_, **asked: sent.append(asked) or len(sent))
    lists = [{"id": "todo.a", "state": "1", "attributes": {}}]
    fetcher.fetch(lists)
    items = [{"summary": "milk", "description": "private"}]
    assert fetcher.take({"id": 1, "result": {"response": {"todo.a": {"items": items}}}})
    assert fetcher.contents == {"todo.a": {"items": [{"summary": "milk"}]}}
    now[0] = 20
    assert (fetcher.fetch(lists), fetcher.fetch(lists), len(sent)) == (False, False, 2)
    now[0] = 40
    assert (fetcher.fetch(lists), fetcher.contents, len(sent)) == (True, {}, 3)

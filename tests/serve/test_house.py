"""The server as the real Home Assistant's conversation agent, added through its config flow."""

import socket
import threading
from contextlib import suppress

import pytest

pytestmark = pytest.mark.real


class Cable:
    """A way to the house that can be pulled out."""

    def __init__(self, house):
        self._to = ("127.0.0.1", int(house.url.rpartition(":")[2]))
        self.listener, self._open, self.is_in = socket.create_server(("127.0.0.1", 0)), [], True
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def pull(self):
        self.is_in = False
        while self._open:
            with self._open.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while near := self.listener.accept()[0]:
                if not self.is_in:
                    near.close()
                    continue
                far = socket.create_connection(self._to)
                self._open += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65_536):
                sink.sendall(data)


@pytest.fixture
def agent(cli, serve, house):
    assert cli("init", "home", "house", "--from", house.url).code == 0
    cable = Cable(house)
    served = serve("house", "--wyoming", 0, "--home-assistant", cable.url)
    satellite = house.do("add_agent", served.wyoming)

    def say(text, **more):
        """Home Assistant's answer, and the states that changed."""
        asked = {"text": text, "language": "en", **satellite, **more}
        asked = {key: value for key, value in asked.items() if value}
        return house.changed_by(lambda: house.post("/api/conversation/process", **asked))

    served.say, served.cable = say, cable
    with cable.listener:
        yield served
        cable.pull()


def speech(answer):
    return answer["response"]["speech"]["plain"]["speech"]


def targets(agent, text):
    return [call["targets"] for call in agent.call(text).json["output"]["calls"]]


def test_a_kitchen_satellite_changes_only_the_kitchens_light(agent, eventually):
    # The satellite was added a moment ago, and until the server hears of it, it asks which room.
    eventually(lambda: not agent.say("turn off the lights")[0]["continue_conversation"], seconds=20)
    answer, changed = agent.say("turn on the lights")
    assert (changed, "itchen" in speech(answer)) == ({"light.kitchen": "on"}, True)
    assert agent.say("turn off the kitchen light and open the den blind")[1] == {
        "light.kitchen": "off",
        "cover.den": "open",
    }
    for text in ("turn on the hidden light", "do not unlock the back door"):
        assert agent.say(text)[1] == {}

    answer, changed = agent.say("turn on the ceiling light", device_id=None)
    assert (changed, answer["continue_conversation"], "Which" in speech(answer)) == ({}, True, True)
    then = {"device_id": None, "conversation_id": answer["conversation_id"]}
    assert agent.say("the bedroom one", **then)[1] == {"light.bedroom": "on"}


def test_it_follows_the_house_and_declines_by_state_while_the_link_is_down(
    agent, house, eventually
):
    house.do("rename", "light.den", "Moon {{ 6 * 7 }} Globe")
    eventually(lambda: targets(agent, "turn on the moon 6 7 globe") == [["light.den"]], seconds=30)
    answer, changed = agent.say("turn on the big lamp")
    assert (changed, "Moon" in speech(answer), "42" in speech(answer)) == (
        {"light.den": "on"}, True, False,
    )  # fmt: skip
    house.do("expose", "switch.oven", False)
    eventually(lambda: not targets(agent, "turn on the oven"), seconds=30)

    house.do("call", "light.den", "turn_on", {"brightness_pct": 50})
    change = "make the big lamp a bit dimmer"
    eventually(lambda: targets(agent, change), seconds=30)
    agent.cable.pull()
    eventually(lambda: not targets(agent, change), seconds=30)
    assert agent.say("turn off the big lamp")[1] == {"light.den": "off"}
    house.do("call", "light.den", "turn_on", {"brightness_pct": 50})
    agent.cable.is_in = True
    eventually(lambda: targets(agent, change), seconds=60)

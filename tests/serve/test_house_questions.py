"""Questions through the real Home Assistant and Wyoming, with a plain user's token."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import real_servers
from support.features import TINY_MODEL, needs
from support.house import real_house

from fullcount.models.embedded.source import locate

pytestmark = pytest.mark.real

GENERAL = "why is the sky blue"
NOT_UNDERSTOOD = "Sorry, I did not understand that."


@pytest.fixture(scope="module")
def stocked():
    with real_house() as house:
        house.do("stock")
        yield house


@pytest.fixture
def start(stocked, cli, serve, monkeypatch):
    """Makes and serves the house as docs/house.md says, with this agent and these proposals."""

    def start(agent=None):
        monkeypatch.setenv("HASS_TOKEN", stocked.token)
        monkeypatch.delenv("FULLCOUNT_DOOR_CODE", raising=False)
        assert cli("init", "home", "house", "--from", stocked.url).code == 0
        settings = Path("house/feature.toml")
        text = re.sub(r"(?m)^# (?=\w+ = )", "", settings.read_text())
        settings.write_text(f'fallback_agent = "{agent}"\n{text}' if agent else text)
        served = serve("house", "--wyoming", 0, "--home-assistant", stocked.url)
        served.satellite = stocked.do("add_agent", served.wyoming)

        def converse(text, **more):
            asked = {"text": text, "language": "en", **served.satellite, **more}
            return stocked.post("/api/conversation/process", **asked)

        served.converse, served.say = converse, lambda text: speech(converse(text))
        return served

    return start


def speech(answer):
    return answer["response"]["speech"]["plain"]["speech"]


def test_a_list_a_forecast_and_a_calendar_are_read_and_kept_fresh(start, stocked, eventually):
    served = start()
    eventually(lambda: served.say("what's on the list") == "Shopping List has milk.", seconds=20)
    assert served.say("will it rain tomorrow") == "Yes. Tomorrow: pouring rain, 5° to 11°."
    assert served.say("what's on the calendar tomorrow") == "Tomorrow: Dentist."
    assert "private" not in Path("house/home.json").read_text()
    assert served.say("which lights are on") == "None is on."
    assert served.say("add eggs to the list") == "Added eggs to Shopping List."
    eventually(lambda: served.say("do we need eggs") == "Yes. Shopping List has Eggs.", seconds=10)
    assert (served.say(GENERAL), stocked.do("heard")) == (NOT_UNDERSTOOD, [])

    stocked.do("set_on", "calendar.family", "is_broken", True)
    stocked.do("set_state", "calendar.family", "on", {})
    served.wait_for("cannot fetch the events of calendar.family: the cloud is away")
    unseen = "I cannot see what is in Family just now."
    eventually(lambda: served.say("what's on the calendar tomorrow") == unseen, seconds=10)


def test_only_what_is_not_about_the_house_is_passed_on_and_never_in_a_circle(start, stocked):
    served = start("conversation.parrot")
    first = served.converse(GENERAL)
    then = served.converse("tell me a joke", conversation_id=first["conversation_id"])
    assert (speech(first), speech(then)) == (f"Turn 1: {GENERAL}", "Turn 2: tell me a joke")
    for text in ("do not unlock the back door", "turn on the sauna", "how do I clean the oven"):
        served.say(text)
    assert len(stocked.do("heard")) == 2

    stocked.do("set_on", "conversation.parrot", "forwards_to", served.satellite["agent_id"])
    assert (served.say(GENERAL), len(stocked.do("heard"))) == (NOT_UNDERSTOOD, 1)
    stocked.do("set_on", "conversation.parrot", "forwards_to", None)

    stocked.do("wake", False)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(served.say, GENERAL)
        try:
            while not stocked.do("heard"):
                assert not slow.done()
            assert served.say("turn on the oven") == "Turned on Oven."
            served.process.send_signal(signal.SIGTERM)
            assert (served.process.wait(20), slow.result(20)) == (0, NOT_UNDERSTOOD)
        finally:
            stocked.do("wake", True)


def test_ollama_is_asked_unless_it_may_control_the_house(start, stocked):
    needs(real_servers.program("ollama"), "ollama")
    with real_servers.ollama({"tiny": locate(TINY_MODEL)}, threads=1) as url:
        agent = stocked.do("add_ollama", url, "tiny:latest")
        served = start(agent)
        answer = served.converse("What is the capital of France?")
        assert (answer["response"]["response_type"], "Paris" in speech(answer)) == (
            "action_done",
            True,
        )
        stocked.do("let_ollama_control")
        assert served.say("What is the capital of Spain?") == NOT_UNDERSTOOD
        served.wait_for(f"nothing is passed on to {agent}: (it may control|it is unavailable)")
